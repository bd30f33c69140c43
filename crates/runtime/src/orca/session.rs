//! Keeps one Run and Orca in step, for as long as we act on the Run or somebody watches it.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use model::{Agent, Assembly, Engine, Event, Problem, Run, RunId, RunInfo, Seat, Status, limits};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{
    Orca, OrcaError, additions,
    calls::Authority,
    mirror::{Mirrored, Snapshot, is_starting, mirror},
    seat,
    wire::{GateRow, RunRow},
    write_back::Correction,
};
use crate::{
    Error, Result,
    clock::Backoff,
    coordinator::{Coordinator, Draft, Handle, RunLink, World},
    store::Durability,
};

const CORRECTIONS_AT_ONCE: usize = 4;

#[derive(Clone)]
pub(crate) struct Session(Arc<Shared>);

pub(crate) struct Shared {
    pub(super) orca: Orca,
    pub(super) home: PathBuf,
    pub(super) run: RunLink,
    /// A worker has reported.
    pub(super) mail: Notify,
    /// Orca has refused our terminal.
    pub(super) fenced: Notify,
    troubles: Mutex<[Option<String>; 2]>,
}

/// The two things that can each hold up the Run.
#[derive(Clone, Copy)]
pub(super) enum Duty {
    Seat,
    Mirror,
}

impl std::ops::Deref for Session {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Session {
    pub fn start(world: &World, run: RunLink, over: CancellationToken) -> Self {
        let (mail, fenced) = (Notify::new(), Notify::new());
        let session = Self(Arc::new(Shared {
            orca: world.orca.clone(),
            home: world.home.clone(),
            run,
            mail,
            fenced,
            troubles: Mutex::default(),
        }));
        let duties = session.clone();
        world.tasks.spawn(over.run_until_cancelled_owned(async move {
            // `apply` has only just bound its terminal.
            let sure =
                duties.run.read(|run| run.assembly == Assembly::Underway).await.unwrap_or(false);
            tokio::join!(seat::keep(&duties, sure), duties.keep_in_step());
        }));
        session
    }

    /// Our terminal, once it is bound to the Run.
    pub(super) fn authority(run: &Run) -> Option<Authority> {
        let terminal =
            run.terminal.clone().filter(|terminal| run.seat == Seat::Held(terminal.clone()))?;
        Some(Authority { run: run.id().clone(), terminal })
    }

    /// Shows why `duty` cannot be done, or that it can again.
    pub(super) async fn report(&self, duty: Duty, error: Option<&Error>) {
        let session = self.clone();
        self.troubles.lock().unwrap_or_else(PoisonError::into_inner)[duty as usize] =
            error.map(Error::to_string);
        let show = move |draft: &mut Draft<'_>| {
            let trouble = session
                .troubles
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .iter()
                .flatten()
                .next()
                .cloned();
            if draft.trouble != trouble {
                draft.emit(Event::Trouble(trouble));
            }
        };
        self.run.record(show).await;
    }

    async fn keep_in_step(&self) {
        let watcher = self.orca.watcher();
        let mut step = Step::default();
        let mut backoff = Backoff::default();
        loop {
            let mark = self.orca.mark();
            let stepped = self.step(&mut step).await;
            self.report(Duty::Mirror, stepped.as_ref().err()).await;
            match stepped {
                Ok(Next::Again) => {}
                Ok(Next::Rest { seen, seated }) => {
                    backoff = Backoff::default();
                    tokio::select! {
                        biased;
                        () = self.mail.notified() => step.after_mail = true,
                        _ = self.run.until(move |run| has_news(run, seen, seated).then_some(())) => {}
                        () = watcher.due(mark) => {}
                    }
                }
                Err(_) => self.orca.written_within(backoff.next_wait()).await,
            }
        }
    }

    /// Reads, mirrors and corrects, once.
    async fn step(&self, step: &mut Step) -> Result<Next> {
        let snapshot = loop {
            // While the Run is ours nobody else can make a gate, and any new one shows as `blocked`.
            let gates_unchanged =
                std::mem::take(&mut step.after_mail) && !step.gates.iter().any(GateRow::is_pending);
            let known_gates = gates_unchanged.then(|| step.gates.clone());
            tokio::select! {
                biased;
                // A read that began before a report would only delay the next task.
                () = self.mail.notified(), if !gates_unchanged => step.after_mail = true,
                read = read(&self.orca, self.run.coordinator(), self.run.id(), known_gates) => break read?,
            }
        };
        step.gates.clone_from(&snapshot.gates);
        let write = move |draft: &mut Draft<'_>| {
            (mirror(draft, &snapshot), Self::authority(draft), additions::due(draft), draft.seq)
        };
        let (Mirrored { corrections, outdated }, authority, due, seen) =
            self.run.coordinator().change(self.run.id(), write).await?;

        if let Some(authority) = authority.as_ref().filter(|_| !due.is_empty()) {
            return self.next_after(additions::make(self, authority, due).await, seen);
        }
        let Some(authority) = authority.as_ref().filter(|_| !corrections.is_empty()) else {
            step.corrections.clear();
            return Ok(if outdated {
                Next::Again
            } else {
                Next::Rest { seen, seated: authority.is_some() }
            });
        };
        if std::mem::replace(&mut step.corrections, corrections.clone()) == corrections {
            step.corrections.clear();
            return Err(Problem::new(
                "orca_disagrees",
                "Orca accepted a change to a task but does not show it",
            )
            .into());
        }
        let made = stream::iter(corrections)
            .map(|correction| async move { correction.make(&self.orca, authority).await });
        let made = made.buffer_unordered(CORRECTIONS_AT_ONCE).try_collect::<()>().await;
        self.next_after(made.inspect_err(|_| step.corrections.clear()), seen)
    }

    fn next_after(&self, told: Result<(), OrcaError>, seen: u64) -> Result<Next> {
        match told {
            Ok(()) => Ok(Next::Again),
            Err(error) if error.is_fenced() => {
                self.fenced.notify_one();
                Ok(Next::Rest { seen, seated: true })
            }
            Err(error) => Err(error.into()),
        }
    }
}

#[derive(Default)]
struct Step {
    after_mail: bool,
    gates: Vec<GateRow>,
    corrections: Vec<Correction>,
}

enum Next {
    Again,
    /// Nothing to do about the Run as of event `seen`.
    Rest {
        seen: u64,
        seated: bool,
    },
}

/// Something has happened here that Orca must be read for.
fn has_news(run: &Run, seen: u64, was_seated: bool) -> bool {
    let mut watched =
        run.unsynced().chain(run.live_attempts().map(|(task, _)| task)).map(|task| run.task(task));
    let can_correct =
        !was_seated && Session::authority(run).is_some() && run.unsynced().next().is_some();
    let can_add = !run.editing.adding.is_empty()
        && Session::authority(run).is_some()
        && (!was_seated || run.editing.adding_at > seen);
    can_correct || can_add || watched.any(|task| task.changed_at > seen && !is_starting(task))
}

pub(super) async fn read(
    orca: &Orca,
    coordinator: &Handle,
    run: &RunId,
    known_gates: Option<Vec<GateRow>>,
) -> Result<Snapshot> {
    let as_of = match coordinator.read(run, |run| run.seq).await {
        Err(Error::NoSuchRun(_)) => 0,
        seq => seq?,
    };
    let (tasks, gates) = match known_gates {
        None => tokio::try_join!(orca.tasks(run), orca.gates(run))?,
        Some(gates) => match orca.tasks(run).await? {
            tasks if tasks.iter().any(|task| task.status == Status::Blocked) => {
                (tasks, orca.gates(run).await?)
            }
            tasks => (tasks, gates),
        },
    };
    if tasks.len() > limits::TASKS
        || tasks.iter().map(|task| task.deps.len()).sum::<usize>() > limits::EDGES
    {
        return Err(Problem::new(
            "too_large",
            "this Run is over the limit of 10,000 tasks and 100,000 edges",
        )
        .into());
    }
    Ok(Snapshot { as_of, tasks, gates })
}

/// Reads a Run from Orca now, and stores it if it is new to us. Orca is told nothing.
pub(crate) async fn refresh(orca: &Orca, coordinator: &Handle, id: &RunId) -> Result<()> {
    if orca.hint.is_current(id) {
        return Ok(());
    }
    let mark = orca.mark();
    let info = async {
        match coordinator.read(id, |run| run.info.clone()).await {
            Err(Error::NoSuchRun(_)) => Ok(info_of(&orca.run(id).await?)),
            stored => stored,
        }
    };
    let (info, snapshot) =
        tokio::try_join!(info, read(orca, coordinator, id, None)).map_err(|error| match error {
            Error::Orca(OrcaError::Refused { code, .. }) if code == "run_not_found" => {
                Error::NoSuchRun(id.clone())
            }
            other => other,
        })?;
    let store = move |coordinator: &mut Coordinator| {
        coordinator.create(info, Durability::Crash, |draft| mirror(draft, &snapshot))
    };
    if !coordinator.ask(store).await?.outdated {
        orca.hint.note_read(id, mark);
    }
    Ok(())
}

pub(super) fn info_of(row: &RunRow) -> RunInfo {
    RunInfo {
        id: row.id.clone(),
        objective: row.objective.clone(),
        ticket: None,
        engine: Engine::Orca,
        created_at: row.created_at,
        max_parallel: None,
        reuse_workers: false,
        terms: Default::default(),
        defaults: Agent::default(),
    }
}

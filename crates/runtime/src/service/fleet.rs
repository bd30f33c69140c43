//! The fleet and the inbox: read once, or followed by any number of pages and terminals.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Duration,
};

use model::{News, PullRequest, Refusal, Run, RunId, TaskEvent, TaskId};
use tokio::{
    sync::{broadcast, watch},
    time::Instant,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Caller, Service, follow::not_before};
use crate::{
    Error, Result, clock,
    coordinator::{Coordinator, Draft},
    fleet::{self, Fleet, FleetRow, Origin, Output, Stalled, Standing, Waiting},
};

/// The least time between two readings.
const GAP: Duration = Duration::from_millis(200);
/// The most, as neither output nor a folder's removal is a change to a Run.
const WHILE_RUNNING: Duration = Duration::from_secs(1);
const AT_REST: Duration = Duration::from_secs(5);
const PULL_REQUEST_GAP: Duration = Duration::from_secs(120);
const MOST_LABELS: usize = 12;
const LABEL_CHARS: usize = 40;

/// Reads the fleet once for all who follow it.
#[derive(Default)]
pub(super) struct Publisher(Mutex<Weak<Publication>>);

struct Publication {
    latest: watch::Receiver<Arc<Fleet>>,
    _publishing: DropGuard,
}

/// A reader that stalls only skips to the latest state.
pub struct FleetFeed {
    latest: watch::Receiver<Arc<Fleet>>,
    _publication: Arc<Publication>,
}

impl FleetFeed {
    /// The fleet as it is, and from then on whenever it may have changed. Safe to cancel.
    pub async fn next(&mut self) -> Result<Arc<Fleet>> {
        self.latest.changed().await.map_err(|_| Error::ShuttingDown)?;
        Ok(self.latest.borrow_and_update().clone())
    }
}

/// The Runs that can change by themselves or by an answer. They are few, and all else is in digests.
fn current_runs(coordinator: &mut Coordinator) -> Result<Vec<RunId>> {
    let mut ids = coordinator.store.in_play()?;
    ids.extend(coordinator.loaded_runs().filter(|run| run.is_active()).map(|run| run.id().clone()));
    ids.sort();
    ids.dedup();
    Ok(ids)
}

fn mark_gone<'a>(origins: impl Iterator<Item = &'a mut Origin>) {
    let mut known = HashMap::new();
    for origin in origins {
        let is_gone =
            |path: &Option<String>| path.as_ref().is_some_and(|it| !Path::new(it).is_dir());
        origin.workspace_gone = *known.entry(origin.workspace.clone()).or_insert_with_key(is_gone);
    }
}

impl Service {
    /// Everything that waits for a person, that which holds up the most first.
    pub async fn inbox(&self) -> Result<Vec<Waiting>> {
        let mut inbox = Vec::new();
        for id in self.world.coordinator.ask(current_runs).await? {
            // Nothing else keeps a Run current that is neither active nor open in a page.
            let is_adrift = |run: &Run| run.on_orca() && !run.is_active();
            if self.world.coordinator.read(&id, is_adrift).await? {
                self.fresh_run(&id).await.ok();
            }
            let asking = self.world.coordinator.read(&id, copy_if_asking).await?;
            inbox.extend(asking.iter().flat_map(fleet::waiting_in));
        }
        fleet::rank(&mut inbox);
        mark_gone(inbox.iter_mut().map(|waiting| &mut waiting.origin));
        Ok(inbox)
    }

    /// Never waits for Orca, and replays no finished Run.
    pub async fn fleet(&self) -> Result<Fleet> {
        let home = self.world.home.clone();
        let read = move |coordinator: &mut Coordinator| {
            let (ids, mut rows, mut asking) = (current_runs(coordinator)?, Vec::new(), Vec::new());
            for id in &ids {
                let run = coordinator.run(id)?;
                let with_output = |(task, row)| (row, Output::of(run, task, &home));
                rows.extend(fleet::rows_of(run).into_iter().map(with_output));
                asking.extend(copy_if_asking(run));
            }
            let stalled: Vec<_> = coordinator.loaded_runs().filter_map(Stalled::of).collect();
            Ok((ids, rows, asking, stalled))
        };
        let (ids, current, asking, mut stalled) = self.world.coordinator.ask(read).await?;
        self.read_store(move |store| {
            let at = clock::now();
            let mut rows = store.finished_rows(&ids, at)?;
            for (mut row, output) in current {
                output.inspect(|output| output.describe(&mut row));
                rows.push(row);
            }
            let mut inbox: Vec<_> = asking.iter().flat_map(fleet::waiting_in).collect();
            fleet::rank(&mut inbox);
            fleet::arrange(&mut rows, &inbox, at);
            stalled.sort_by(|one, other| one.run_id.cmp(&other.run_id));
            let of_rows = rows.iter_mut().map(|row| &mut row.origin);
            mark_gone(of_rows.chain(inbox.iter_mut().map(|waiting| &mut waiting.origin)));
            Ok(Fleet { at, inbox, rows, stalled })
        })
        .await
    }

    pub fn follow_fleet(&self) -> FleetFeed {
        let mut current = self.fleet.0.lock().unwrap_or_else(PoisonError::into_inner);
        let publication =
            current.upgrade().unwrap_or_else(|| {
                let ((sender, latest), over) =
                    (watch::channel(Arc::default()), CancellationToken::new());
                tokio::spawn(over.clone().run_until_cancelled_owned(self.clone().publish(sender)));
                tokio::spawn(over.clone().run_until_cancelled_owned(
                    self.clone().ask_after_pull_requests(latest.clone()),
                ));
                Arc::new(Publication { latest, _publishing: over.drop_guard() })
            });
        *current = Arc::downgrade(&publication);
        FleetFeed { latest: publication.latest.clone(), _publication: publication }
    }

    async fn publish(self, latest: watch::Sender<Arc<Fleet>>) -> Result<()> {
        let coordinator = &self.world.coordinator;
        let mut changes = coordinator.ask(|it| Ok(it.summaries.subscribe())).await?;
        // Following a Run keeps it in step with Orca, so that an answer given there is seen.
        let mut followed = Vec::new();
        loop {
            let earlier = std::mem::take(&mut followed);
            for id in coordinator.ask(current_runs).await.unwrap_or_default() {
                followed.extend(self.following(&id).await);
            }
            drop(earlier);
            match self.fleet().await {
                Ok(fleet) => drop(latest.send_replace(Arc::new(fleet))),
                Err(error) => tracing::warn!(%error, "the fleet could not be read"),
            }
            let is_running = latest.borrow().rows.iter().any(|it| it.standing == Standing::Running);
            let (soonest, longest) =
                (Instant::now() + GAP, if is_running { WHILE_RUNNING } else { AT_REST });
            tokio::time::timeout(longest, changes.changed()).await.ok();
            not_before(soonest).await;
        }
    }

    /// Nothing tells us when a review or a check comes in.
    async fn ask_after_pull_requests(self, mut fleet: watch::Receiver<Arc<Fleet>>) {
        while fleet.changed().await.is_ok() {
            let is_open =
                |row: &&FleetRow| row.pull_request.as_ref().is_some_and(PullRequest::is_live);
            let rows = fleet.borrow_and_update().clone();
            let runs: BTreeSet<_> =
                rows.rows.iter().filter(is_open).map(|row| &row.run_id).collect();
            for id in &runs {
                // The row keeps what was last known.
                self.refresh_pull_request(id, &Caller::default()).await.ok();
            }
            if !runs.is_empty() {
                tokio::time::sleep(PULL_REQUEST_GAP).await;
            }
        }
    }

    /// What happens from now on that a person may want to be told.
    pub async fn news(&self) -> Result<broadcast::Receiver<News>> {
        self.world.coordinator.ask(|coordinator| Ok(coordinator.herald.subscribe())).await
    }

    /// Replaces a task's labels.
    pub async fn label(&self, id: &RunId, task: &TaskId, given: &[String]) -> Result<()> {
        let mut labels = Vec::<String>::new();
        for label in given.iter().map(|label| label.trim()).filter(|label| !label.is_empty()) {
            let usual = fleet::USUAL_LABELS.into_iter().find(|it| it.eq_ignore_ascii_case(label));
            let label = usual.unwrap_or(label).to_owned();
            let is_odd = |letter: char| letter.is_control() || letter == ',';
            if labels.len() == MOST_LABELS
                || label.chars().count() > LABEL_CHARS
                || label.contains(is_odd)
            {
                let why = format!(
                    "a task takes {MOST_LABELS} labels, each one line of at most {LABEL_CHARS} characters with no comma"
                );
                return Err(Refusal::BadChoice(why).into());
            }
            labels.extend((!labels.contains(&label)).then_some(label));
        }
        let task = task.clone();
        let write = move |draft: &mut Draft<'_>| {
            let index = draft.find(task.as_str()).ok_or(Refusal::NoSuchTask(task))?;
            draft.emit_for(index, TaskEvent::Labelled(labels));
            Ok(())
        };
        self.world.coordinator.change(id, write).await?
    }

    /// Brings the terminal of a task's worker to the front in Orca.
    pub async fn show_terminal(&self, id: &RunId, task: &TaskId) -> Result<()> {
        let run = self.fresh_run(id).await?;
        let index = run.find(task.as_str()).ok_or_else(|| Refusal::NoSuchTask(task.clone()))?;
        let worker = run.task(index).live_attempt().and_then(model::Attempt::orca_worker);
        let none = || Refusal::WrongState(format!("`{task}` has no terminal in Orca now"));
        let terminal = worker.and_then(|worker| worker.terminal.as_ref()).ok_or_else(none)?;
        Ok(self.orca().show_terminal(terminal).await?)
    }
}

/// Counting what each item holds up can take too long for the coordinator.
fn copy_if_asking(run: &Run) -> Option<Run> {
    (run.waiting_on_people() > 0).then(|| run.clone())
}

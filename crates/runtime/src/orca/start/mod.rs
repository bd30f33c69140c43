//! Gets an agent working on a task: through `worker-start` where Orca can, else in a terminal of ours.

mod own_terminal;

use std::{path::Path, time::Duration};

use model::{Engine, OrcaWorker, Outcome, ResolvedAgent, Status};

use super::{
    Orca, OrcaError, Session,
    calls::Authority,
    cli::{Call, Reply},
    release::save_output,
    wire::{StartReceipt, WorkerReply},
};
use crate::{
    Environment, Error, Result,
    clock::Backoff,
    coordinator::{Ended, Job},
    harness,
};

/// Long enough for a call that is on its way to reach Orca and be seen there.
const IN_FLIGHT: Duration = Duration::from_secs(2);
const MAIL_BYTES: usize = 100_000;

/// A start's result. Without an `outcome` the worker is at work.
pub(super) struct Started {
    pub worker: Option<OrcaWorker>,
    pub outcome: Option<Outcome>,
}

impl Started {
    fn working(worker: OrcaWorker) -> Self {
        Self { worker: Some(worker), outcome: None }
    }

    fn ended(worker: Option<OrcaWorker>, outcome: Outcome) -> Self {
        Self { worker, outcome: Some(outcome) }
    }
}

struct Start<'a> {
    orca: &'a Orca,
    home: &'a Path,
    job: &'a Job,
    agent: &'a ResolvedAgent,
    authority: Authority,
    /// A terminal of our own making, which must be closed whatever happens next.
    own: Option<OrcaWorker>,
}

pub(super) async fn start(
    session: &Session,
    job: &Job,
    environment: &Environment,
    idle: Option<&Ended>,
) -> Started {
    let (Ok(Some(authority)), Some(agent)) =
        (job.run.read(Session::authority).await, &job.attempt.agent)
    else {
        return Started::ended(
            None,
            Outcome::Deferred { why: "waits for the Run to be ours in Orca".to_owned() },
        );
    };
    // Orca would type the prompt into a bare shell, which runs it.
    if let Err(problem) = harness::check(agent, Engine::Orca, &job.workspace, environment).await {
        return Started::ended(None, Outcome::failed(problem.to_string()));
    }
    let mut start =
        Start { orca: &session.orca, home: &session.home, job, agent, authority, own: None };
    let given_up = async {
        job.halt.cancelled().await;
        tokio::time::sleep(IN_FLIGHT).await;
    };
    let result = tokio::select! {
        result = start.run(idle) => result,
        () = given_up => Err(OrcaError::Cut("worker-start".to_owned()).into()),
    };
    let outcome = match result {
        Ok(started) => return started,
        Err(Error::Orca(OrcaError::Cut(_))) => return recover(session, job, start.own).await,
        Err(Error::Orca(error)) if error.code() == "remote_runtime_unavailable" => {
            Outcome::Deferred {
                why: format!(
                    "the Orca server `{}` cannot be reached",
                    agent.on.as_deref().unwrap_or_default()
                ),
            }
        }
        Err(Error::Orca(error)) if error.is_fenced() => {
            session.fenced.notify_one();
            Outcome::Deferred { why: error.to_string() }
        }
        Err(Error::Orca(error)) if error.is_passing() || error.code() == "task_not_startable" => {
            Outcome::Deferred { why: error.to_string() }
        }
        Err(error) => Outcome::failed(error.to_string()),
    };
    Started::ended(start.own, outcome)
}

/// Finds out what became of a start whose answer we never got.
pub(super) async fn recover(session: &Session, job: &Job, own: Option<OrcaWorker>) -> Started {
    let again = |worker| {
        Started::ended(worker, Outcome::Deferred { why: "its start was cut short".to_owned() })
    };
    let locate = job.locator();
    let earlier = job.run.read(move |run| {
        let attempts = locate(run).into_iter().flat_map(|task| &run.task(task).attempts);
        attempts.filter_map(|attempt| attempt.dispatch().cloned()).collect::<Vec<_>>()
    });
    let earlier = earlier.await.unwrap_or_default();
    let mut backoff = Backoff::default();
    loop {
        let look = async {
            let latest = session.orca.latest_dispatch(&job.def.id).await?;
            let Some(dispatch) = latest.filter(|dispatch| !earlier.contains(&dispatch.id)) else {
                return Ok(Some(again(own.clone())));
            };
            let worker = OrcaWorker {
                dispatch: Some(dispatch.id.clone()),
                ..own.clone().unwrap_or_default()
            };
            if own.is_some() {
                // There is no telling whether its prompt was typed.
                return Ok(Some(if dispatch.is_live() {
                    again(Some(worker))
                } else {
                    Started::working(worker)
                }));
            }
            let show = Call::new("orchestration worker-show").with("dispatch", &dispatch.id);
            let shown = session.orca.call::<WorkerReply>(show).await?.worker;
            let worker = OrcaWorker { terminal: shown.agent_terminal_handle, ..worker };
            Ok::<_, OrcaError>(match shown.state.as_str() {
                "starting" if !job.halt.is_cancelled() => None,
                "start_unknown" | "stopped" | "abandoned" => Some(again(Some(worker))),
                _ => Some(Started::working(worker)),
            })
        };
        match look.await {
            Ok(Some(started)) => return started,
            Err(error) if !error.is_passing() => return again(own),
            Ok(None) | Err(_) => backoff.wait().await,
        }
    }
}

impl Start<'_> {
    async fn run(&mut self, idle: Option<&Ended>) -> Result<Started> {
        let started = self.launch(idle).await?;
        // Only a spec that we wrote points to the briefing, and only on this machine.
        let points_to_briefing = self.job.def.alias.is_some() && self.agent.on.is_none();
        let dispatch = started.worker.as_ref().and_then(|worker| worker.dispatch.as_ref());
        if let (Some(dispatch), Some(text), None, false) =
            (dispatch, &self.job.background, &started.outcome, points_to_briefing)
        {
            let mail = self.authority.mail(
                dispatch,
                "Briefing for your task",
                &text[..text.floor_char_boundary(MAIL_BYTES)],
            );
            self.orca.order(mail).await.ok();
        }
        Ok(started)
    }

    async fn launch(&mut self, idle: Option<&Ended>) -> Result<Started> {
        if let Some(idle) = idle
            && let Some(terminal) =
                idle.attempt.orca_worker().and_then(|worker| worker.terminal.as_ref())
        {
            let reuse = self.worker_start("reuse").await?.with("terminal", terminal);
            match tokio::join!(
                self.supervised(reuse),
                save_output(self.orca, &idle.attempt, &idle.log)
            )
            .0
            {
                Err(OrcaError::Refused { .. }) => {}
                started => return Ok(started?),
            }
        }
        let harness = self.agent.harness.as_str();
        if harness == "opencode" {
            return self.one_shot().await;
        }
        // Orca knows more agents by name than we do.
        if harness.chars().all(|character| character.is_ascii_lowercase() || character == '-') {
            let fresh = self.worker_start("fresh").await?.with("agent", harness);
            let fresh = fresh
                .maybe("model", self.agent.model.as_ref())
                .maybe("effort", self.agent.effort.as_ref());
            match self.supervised(fresh).await {
                Err(error)
                    if self.agent.harness.is_command()
                        && matches!(error.code(), "agent_unconfigured" | "invalid_argument") => {}
                started => return Ok(started?),
            }
        }
        self.custom().await
    }

    async fn worker_start(&self, route: &str) -> Reply<Call> {
        let request = format!("orca-dag-{}-{}-{route}", self.job.def.id, self.job.seq);
        let call = self
            .authority
            .call("orchestration worker-start")
            .with("task", &self.job.def.id)
            .with("retry-request", request);
        let worktree = match (&self.job.worktree, &self.agent.on) {
            (None, Some(server)) => {
                Some(self.orca.remote_worktree(server, &self.job.workspace).await?)
            }
            (own, _) => own.clone(),
        };
        Ok(call
            .maybe("on", self.agent.on.as_ref())
            .maybe("worktree", worktree.map(|id| format!("id:{id}"))))
    }

    async fn supervised(&self, call: Call) -> Reply<Started> {
        let mut was_cut = false;
        let receipt: StartReceipt = loop {
            match self.once_ready(call.clone()).await {
                // The connection is dropped after 30 s while the start goes on; the same request joins it.
                Err(OrcaError::Cut(_)) if !was_cut => was_cut = true,
                Err(_) if was_cut => return Err(OrcaError::Cut("worker-start".to_owned())),
                reply => break reply?,
            }
        };
        let worker = OrcaWorker {
            terminal: receipt.terminal(),
            dispatch: Some(receipt.dispatch_id),
            ..OrcaWorker::default()
        };
        Ok(match receipt.state.as_str() {
            "failed" => {
                let why = format!(
                    "Orca could not start {}: {}",
                    self.agent.harness,
                    receipt.last_error.unwrap_or_default()
                );
                Started::ended(Some(worker), Outcome::failed(why))
            }
            state => {
                Started::working(OrcaWorker { unconfirmed: state.ends_with("unknown"), ..worker })
            }
        })
    }

    /// Makes a call that needs the task `ready`. Orca has it `pending` when a need ran here and is
    /// not written back yet.
    async fn once_ready<T: serde::de::DeserializeOwned>(&self, call: Call) -> Reply<T> {
        let refusal = match self.orca.call(call.clone()).await {
            Err(refusal) if matches!(refusal.code(), "task_not_startable" | "runtime_error") => {
                refusal
            }
            reply => return reply,
        };
        let rows = self.orca.tasks(&self.authority.run).await?;
        match rows.iter().find(|row| row.id == self.job.def.id).map(|row| row.status) {
            Some(Status::Pending) => {
                self.orca.order(self.authority.set_status(&self.job.def.id, Status::Ready)).await?
            }
            Some(Status::Ready) => {}
            _ => return Err(refusal),
        }
        self.orca.call(call).await
    }
}

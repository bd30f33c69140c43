//! Everything of an attempt but the engine's part, and so the same on both engines.
//!
//! [`prepare`] makes the checkout from the needs' work, the engine works in it, [`checks`] judges
//! the outcome and [`gather`] commits it. [`clear`] removes spent worktrees, and [`finale`] makes
//! the result branch. Each step can be repeated, which is how it recovers from a crash.

mod by_hand;
mod carry;
mod checks;
mod clear;
mod finale;
mod gather;
mod prepare;
mod site;
mod twin;

use model::{Outcome, Role, TaskEvent};

pub(crate) use self::{
    checks::check,
    clear::{Spent, clear, remove},
    finale::{Finale, finale, merge_work},
    gather::present_tree,
    site::Site,
};
use crate::{
    Error, briefing,
    coordinator::{Ended, Job, Talk},
    folders::write_file,
    local,
    orca::{self, Session},
};

/// What does the engine's part.
pub(crate) enum Engine {
    Shell,
    Hand,
    Agent(Talk),
    /// With a worker that has finished another task and may be given this one.
    Orca(Session, Option<Box<Ended>>),
}

/// The error is how the attempt ends.
type Step<T> = Result<T, Outcome>;

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        match error {
            Error::Orca(error) if error.is_passing() => Self::Deferred { why: error.to_string() },
            Error::ShuttingDown => Self::Deferred { why: error.to_string() },
            error => Self::failed(error.to_string()),
        }
    }
}

/// Carries an attempt up to the end of the engine's part.
pub(crate) async fn attempt(mut job: Job, engine: Engine) {
    let is_new = job.environment.is_some();
    if !is_new
        && (job.needs_checkout || job.attempt.by_hand)
        && job.attempt.prepared_at.is_none()
        && job.attempt.worker.is_none()
    {
        return start_over(&job).await;
    }
    if is_new {
        // Boxed, as most of a large Run's attempts have nothing to prepare.
        let prepared =
            if job.needs_checkout { Box::pin(get_ready(&mut job)).await } else { Ok(()) };
        if let Err(outcome) = prepared.and_then(|()| write_briefing(&job)) {
            return job.conclude(outcome).await;
        }
    }
    match engine {
        Engine::Shell => local::attempt(job).await,
        Engine::Hand => Box::pin(by_hand::attempt(job)).await,
        Engine::Agent(talk) => Box::pin(local::agent::attempt(job, talk)).await,
        Engine::Orca(session, idle) => {
            Box::pin(orca::attempt(session, job, idle.map(|idle| *idle))).await;
        }
    }
}

async fn get_ready(job: &mut Job) -> Step<()> {
    if let Some((site, checkout)) = prepare::prepare(job).await? {
        job.workspace = site.workspace_in(&checkout.path)?;
        job.worktree = checkout.twin.clone().map(|twin| twin.worktree).or(checkout.in_orca.clone());
        if let (Role::Review, Some((start, work))) =
            (job.attempt.role, checkout.start_commit().zip(checkout.work.as_ref()))
        {
            let (patch, is_whole) =
                site.git.diff(start, &work.commit, &[], briefing::DIFF_BYTES).await?;
            job.prompt += &briefing::diff(start, &work.commit, &patch, is_whole);
        }
    }
    if job.halt.is_cancelled() {
        return Err(Outcome::stopped());
    }
    // Whoever does it by hand waits for this, and needs the briefing first.
    if !job.attempt.by_hand {
        job.report(TaskEvent::Prepared).await;
    }
    Ok(())
}

fn write_briefing(job: &Job) -> Step<()> {
    if job.attempt.agent.is_none() && !job.attempt.by_hand && job.background.is_none() {
        return Ok(());
    }
    let path = job.briefing();
    Ok(write_file(&path, &job.prompt).map_err(Error::file(&path))?)
}

/// For a step of ours that an earlier server left. It is done again at once, and spends no retry.
async fn start_over(job: &Job) {
    local::end_processes_of(job).await;
    job.record(|draft, task| {
        let why = "interrupted: the server went down".to_owned();
        draft.emit_all(draft.end_attempt(task, Outcome::Deferred { why }));
        draft.emit_for(task, TaskEvent::Due);
    })
    .await;
}

//! The engine's part of an attempt that somebody does by hand: waiting for them to mark it.

use model::{Outcome, TaskEvent};

use crate::coordinator::Job;

/// It holds no process, so it outlasts a restart.
pub(super) async fn attempt(job: Job) {
    if job.attempt.prepared_at.is_none() {
        job.report(TaskEvent::Prepared).await;
    }
    let locate = job.locator();
    tokio::select! {
        () = job.halt.cancelled() => job.conclude(Outcome::stopped()).await,
        () = job.run_over.cancelled() => {}
        _ = job.run.until(move |run| locate(run).is_none().then_some(())) => {}
    }
}

//! One attempt on Orca, from its start until it has ended. The mirror is what sees a report.

use model::{Attempt, OrcaWorker, Outcome, TaskEvent, Worker};

use super::{
    Session,
    release::{release, save_output},
    start::{self, Started},
    watch,
};
use crate::{
    clock::Backoff,
    coordinator::{Ended, Job},
};

/// `idle` is a worker that has finished another task and may be given this one.
pub(crate) async fn attempt(session: Session, job: Job, idle: Option<Ended>) {
    let worker = match job.attempt.orca_worker().filter(|worker| worker.dispatch.is_some()) {
        Some(worker) => worker.clone(),
        None => {
            let Started { worker, outcome } = match &job.environment {
                Some(environment) => start::start(&session, &job, environment, idle.as_ref()).await,
                None => start::recover(&session, &job, job.attempt.orca_worker().cloned()).await,
            };
            let (placed, is_over) = (worker.clone(), outcome.is_some());
            job.record(|draft, task| {
                placed.into_iter().for_each(|worker| {
                    draft.emit_for(task, TaskEvent::Placed(Worker::Orca(worker)))
                });
                outcome.into_iter().for_each(|outcome| draft.conclude(task, outcome));
            })
            .await;
            if let Some(idle) = idle {
                // Orca keeps a terminal that has passed to another dispatch.
                release(session.orca.clone(), idle).await;
            }
            match worker.filter(|_| !is_over) {
                Some(worker) => worker,
                None => return,
            }
        }
    };

    let locate = job.locator();
    let ended = job.run.until(move |run| locate(run).is_none().then_some(()));
    let tend = async {
        tokio::select! {
            () = job.halt.cancelled() => halt(&session, &job, &worker).await,
            () = watch::watch(&session, &job, &worker) => {}
            () = watch::deliver_answers(&session, &job, &worker) => {}
        }
        std::future::pending().await
    };
    tokio::select! {
        _ = ended => {}
        () = tend => {}
    }
}

async fn halt(session: &Session, job: &Job, worker: &OrcaWorker) {
    // A stopped worker's output is lost with its terminal.
    let attempt = Attempt { worker: Some(Worker::Orca(worker.clone())), ..job.attempt.clone() };
    save_output(&session.orca, &attempt, &job.log()).await;
    let mut backoff = Backoff::default();
    while let Some(dispatch) = &worker.dispatch {
        match session.orca.stop_worker(dispatch).await {
            // It reported first, and its report stands.
            Ok(state) if state == "succeeded" => return session.mail.notify_one(),
            Err(error) if error.is_passing() && error.code() != "remote_runtime_unavailable" => {
                backoff.wait().await
            }
            _ => break,
        }
    }
    job.conclude(Outcome::stopped()).await;
}

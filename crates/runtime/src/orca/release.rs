//! Saves an ended worker's output and closes its terminal, which Orca leaves open.

use std::time::Duration;

use model::{Attempt, DispatchId, OrcaWorker, TaskEvent};

use super::{
    Orca,
    cli::{Call, Reply},
    wire::{ScreenReply, WorkerChange},
};
use crate::{clock::Backoff, coordinator::Ended, logs::Log, plain_text};

/// All that Orca keeps of a terminal.
const MOST_LINES: usize = 2000;
/// The terminal of a worker that has succeeded is left on a server that stays out of reach. Any
/// other may still be at work, so its task waits for as long as it takes.
const REMOTE_PATIENCE: Duration = Duration::from_secs(60);
/// Why Orca keeps a terminal that is somebody's to keep.
const CLAIMED: [&str; 4] =
    ["ownership_transferred", "user_requested", "user_takeover", "external_terminal"];

pub(crate) async fn release(orca: Orca, ended: Ended) {
    let Ended { run, task, attempt, log } = ended;
    let worker = attempt.orca_worker().cloned().unwrap_or_default();
    let terminal = worker.terminal.clone();
    let in_use = run.read(move |run| {
        run.live_attempts().any(|(_, live)| {
            terminal.is_some()
                && live.orca_worker().is_some_and(|worker| worker.terminal == terminal)
        })
    });
    if !in_use.await.unwrap_or(false) {
        let (mut backoff, began) = (Backoff::default(), std::time::Instant::now());
        loop {
            save_output(&orca, &attempt, &log).await;
            match close(&orca, &worker, server(&attempt)).await {
                Err(error)
                    if error.is_passing()
                        && (server(&attempt).is_none()
                            || !attempt.succeeded()
                            || began.elapsed() < REMOTE_PATIENCE) =>
                {
                    backoff.wait().await
                }
                closed => {
                    break closed.unwrap_or_else(
                        |error| tracing::warn!(%task, %error, "a worker may be left open in Orca"),
                    );
                }
            }
        }
    }
    run.output_grew(&task);
    run.record(move |draft| {
        draft.emit(model::Event::Task(task, TaskEvent::Released { attempt: attempt.number }))
    })
    .await;
}

fn server(attempt: &Attempt) -> Option<&str> {
    attempt.agent.as_ref()?.on.as_deref()
}

async fn close(orca: &Orca, worker: &OrcaWorker, server: Option<&str>) -> Reply<()> {
    let released = match &worker.dispatch {
        Some(dispatch) if worker.unsupervised => stop_if_live(orca, dispatch).await.map(|()| None),
        Some(dispatch) => match release_worker(orca, dispatch).await {
            Err(error) if matches!(error.code(), "dispatch_inactive" | "dispatch_not_found") => {
                stop_if_live(orca, dispatch).await?;
                release_worker(orca, dispatch).await.map(Some)
            }
            released => released.map(Some),
        },
        None => Ok(None),
    };
    match (released, &worker.terminal) {
        (Err(error), _) if error.is_passing() => Err(error),
        (Ok(Some(change)), _)
            if change.state.ends_with("released")
                || change.reason.as_deref().is_some_and(|why| CLAIMED.contains(&why)) =>
        {
            Ok(())
        }
        // A failed start, a worker given up, a terminal of our own or one on another server.
        (_, Some(terminal)) => orca.close_terminal(terminal, server).await,
        (released, None) => released.map(drop),
    }
}

async fn release_worker(orca: &Orca, dispatch: &DispatchId) -> Reply<WorkerChange> {
    orca.call(Call::new("orchestration worker-release").with("dispatch", dispatch)).await
}

async fn stop_if_live(orca: &Orca, dispatch: &DispatchId) -> Reply<()> {
    match orca.stop_worker(dispatch).await {
        Err(error) if error.is_passing() => Err(error),
        _ => Ok(()),
    }
}

/// Copies what Orca has of a worker's terminal. What was saved before stays if there is nothing.
pub(crate) async fn save_output(orca: &Orca, attempt: &Attempt, log: &Log) {
    let Some(worker) = attempt.orca_worker() else { return };
    let Ok(screen) = orca.screen(worker, MOST_LINES).await else { return };
    let mut lines = screen.tail;
    if let Some(terminal) = worker.terminal.as_ref().filter(|_| screen.limited) {
        let (mut all, mut cursor) = (Vec::new(), Some("0".to_owned()));
        while let Some(from) = cursor.take() {
            let read = Call::new("terminal read")
                .with("terminal", terminal)
                .with("cursor", &from)
                .maybe("environment", server(attempt));
            if let Ok(ScreenReply { terminal: page }) =
                orca.call(read.with("limit", MOST_LINES)).await
            {
                cursor = page.next_cursor.filter(|next| page.limited && *next != from);
                all.extend(page.tail);
            }
        }
        if all.len() >= lines.len() {
            lines = all;
        }
    }
    if !lines.is_empty()
        && let Err(error) = log
            .save_screen(&(without_capabilities(&plain_text(lines.join("\n").as_bytes())) + "\n"))
    {
        tracing::error!(%error, "a worker's output is not kept");
    }
}

/// The prompt on a worker's screen holds the secret that lets it report.
fn without_capabilities(text: &str) -> String {
    let mut parts = text.split("dcap_");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| {
        kept + "dcap_…"
            + part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
    })
}

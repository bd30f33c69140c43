//! Holds a Run in Orca through a terminal of ours, which is known by its stored handle: its title
//! is whatever its shell last set.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use model::{Event, Run, Seat, TerminalId};

use super::{Session, calls::Authority, cli::Call, mailbox, refresh, session::Duty, strays};
use crate::{Result, clock::Backoff, coordinator::Draft};

pub const COORDINATOR_TITLE: &str = "orca-dag coordinator";

/// A wait for mail that lasted this long was not refused outright.
const STEADY: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq)]
struct Standing {
    seat: Seat,
    terminal: Option<TerminalId>,
    workspace: PathBuf,
}

impl Standing {
    fn of(run: &Run) -> Self {
        Self {
            seat: run.seat.clone(),
            terminal: run.terminal.clone(),
            workspace: run.workspace.clone().unwrap_or_default().into(),
        }
    }
}

/// `sure` is whether Orca has accepted our terminal since the last doubt.
pub(super) async fn keep(session: &Session, mut sure: bool) {
    let mut backoff = Backoff::default();
    while let Ok(standing) = session.run.read(Standing::of).await {
        let before = standing.clone();
        let changed = session.run.until(move |run| (Standing::of(run) != before).then_some(()));
        let done = match (&standing.seat, &standing.terminal) {
            (Seat::Free | Seat::Lost, None) => {
                session.report(Duty::Seat, None).await;
                changed.await
            }
            (Seat::Free | Seat::Lost, Some(terminal)) => close(session, terminal).await,
            (Seat::Wanted, _) => take(session, &standing).await.inspect(|()| sure = true),
            (Seat::Held(bound), _) if !sure => {
                confirm(session, bound, &standing).await.inspect(|()| sure = true)
            }
            (Seat::Held(bound), _) => {
                let authority =
                    Authority { run: session.run.id().clone(), terminal: bound.clone() };
                let began = Instant::now();
                tokio::select! {
                    changed = changed => changed,
                    doubt = listen(session, &authority) => {
                        sure = false;
                        if began.elapsed() > STEADY {
                            backoff = Backoff::default();
                        } else {
                            // A refusal that `confirm` cannot explain must not make a busy loop.
                            backoff.wait().await;
                        }
                        doubt
                    }
                }
            }
        };
        session.report(Duty::Seat, done.as_ref().err()).await;
        if done.is_err() {
            session.orca.written_within(backoff.next_wait()).await;
        }
    }
}

/// Returns when it is in doubt that the Run is still ours.
async fn listen(session: &Session, authority: &Authority) -> Result<()> {
    tokio::select! {
        () = session.fenced.notified() => Ok(()),
        ended = mailbox::listen(session, authority) => ended,
    }
}

async fn close(session: &Session, terminal: &TerminalId) -> Result<()> {
    strays::sweep(&session.orca, &session.home, session.run.coordinator()).await?;
    session.orca.close_terminal(terminal, None).await?;
    session.run.record(|draft| draft.emit(Event::Terminal(None))).await;
    Ok(())
}

/// Binds the Run to our terminal, whoever has it.
async fn take(session: &Session, standing: &Standing) -> Result<()> {
    let (orca, id) = (&session.orca, session.run.id());
    let terminal = match standing.terminal.clone() {
        Some(terminal) if orca.is_open(&terminal).await? => terminal,
        _ => {
            let terminal = strays::open(
                orca,
                &session.home,
                (&standing.workspace, None),
                COORDINATOR_TITLE,
                None,
            )
            .await?;
            let opened = Event::Terminal(Some(terminal.clone()));
            session.run.record(|draft| draft.emit(opened)).await;
            terminal
        }
    };
    orca.order(Call::new("orchestration run-use").with("id", id).with("from", &terminal)).await?;
    // The terminal before us may have added a gate at the last moment.
    refresh(orca, session.run.coordinator(), id).await?;
    let taken = |draft: &mut Draft<'_>| {
        if matches!(draft.seat, Seat::Wanted | Seat::Held(_)) {
            draft.emit(Event::SeatTaken(terminal));
        }
    };
    session.run.record(taken).await;
    Ok(())
}

/// After a restart of ours or of Orca's, or a refusal: goes on only if nobody else has taken the Run.
async fn confirm(session: &Session, bound: &TerminalId, standing: &Standing) -> Result<()> {
    let holder = match session.orca.run(session.run.id()).await {
        Err(error) if error.code() == "run_not_found" => None,
        row => row?.coordinator_handle,
    };
    strays::sweep(&session.orca, &session.home, session.run.coordinator()).await?;
    if holder.as_ref() == Some(bound) || holder.is_some() && holder == standing.terminal {
        return take(session, standing).await;
    }
    let lost = |draft: &mut Draft<'_>| {
        if matches!(draft.seat, Seat::Held(_)) {
            draft.emit(Event::SeatLost);
        }
    };
    session.run.record(lost).await;
    Ok(())
}

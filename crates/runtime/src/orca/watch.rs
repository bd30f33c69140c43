//! Looks after a live worker. Orca says nothing when an agent dies, stalls or waits at a prompt.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use model::{
    Answer, Millis, OrcaWorker, Outcome, Request, RequestKind, Run, TaskEvent, TaskIndex, Timestamp,
};

use super::{
    Orca, Session,
    calls::{Authority, typing},
    cli::{Call, Reply},
    screen::{self, Sight},
    wire::TerminalRow,
};
use crate::{
    clock::{self, Backoff},
    coordinator::{Draft, Job},
};

const ROUND: Duration = Duration::from_secs(10);
/// An agent at work redraws more often than this.
const QUIET: Millis = Millis(2_000);
const SCREEN_LINES: usize = 60;
/// How long a program gets to act on a key.
const REACTION: Duration = Duration::from_millis(400);

/// One `terminal list` a round serves all workers.
#[derive(Default)]
pub(super) struct Terminals(tokio::sync::Mutex<Option<(Instant, Arc<[TerminalRow]>)>>);

impl Orca {
    fn round(&self) -> Duration {
        ROUND.min(self.silence / 4)
    }

    async fn terminals_this_round(&self) -> Reply<Arc<[TerminalRow]>> {
        let mut listed = self.terminals.0.lock().await;
        match &*listed {
            Some((at, rows)) if at.elapsed() < self.round() => Ok(rows.clone()),
            _ => Ok(listed.insert((Instant::now(), self.terminals().await?.into())).1.clone()),
        }
    }
}

#[derive(Clone, PartialEq)]
enum Finding {
    Fine,
    Gone,
    Alarm(RequestKind, String),
    Prompt(String, Vec<String>),
}

struct Vigil<'a> {
    orca: &'a Orca,
    worker: &'a OrcaWorker,
    /// The end of its output, and since when that has stood.
    last_seen: Option<String>,
    active_at: Timestamp,
    /// What its screen showed, if it was read since the output last changed.
    finding: Option<Finding>,
}

pub(super) async fn watch(session: &Session, job: &Job, worker: &OrcaWorker) {
    let mut vigil = Vigil {
        orca: &session.orca,
        worker,
        last_seen: None,
        active_at: clock::now(),
        finding: None,
    };
    loop {
        tokio::time::sleep(session.orca.round()).await;
        // While Orca is out of reach nothing is known, and the Run says so.
        let Ok(finding) = vigil.look().await else { continue };
        let (active_at, silence) =
            (vigil.active_at, Millis(session.orca.silence.as_millis() as u64));
        job.record(move |draft, task| raise(draft, task, finding, active_at, silence)).await;
    }
}

impl Vigil<'_> {
    async fn look(&mut self) -> Reply<Finding> {
        let terminals = self.orca.terminals_this_round().await?;
        let row = terminals
            .iter()
            .find(|row| row.connected && Some(&row.handle) == self.worker.terminal.as_ref());
        let Some(TerminalRow { preview: Some(preview), last_output_at, .. }) = row else {
            // It is on another server, or gone.
            let (finding, text) = self.read().await?;
            return Ok(if self.has_moved(text) && finding != Finding::Gone {
                Finding::Fine
            } else {
                finding
            });
        };
        let is_busy = last_output_at.is_none_or(|at| clock::now().since(Timestamp(at)) < QUIET);
        if self.has_moved(preview.clone()) && is_busy {
            return Ok(Finding::Fine);
        }
        if self.finding.is_none() {
            self.finding = Some(self.read().await?.0);
        }
        Ok(self.finding.clone().unwrap_or(Finding::Fine))
    }

    fn has_moved(&mut self, seen: String) -> bool {
        let moved = self.last_seen.replace(seen.clone()) != Some(seen);
        if moved {
            (self.active_at, self.finding) = (clock::now(), None);
        }
        moved
    }

    async fn read(&self) -> Reply<(Finding, String)> {
        let screen = match self.orca.screen(self.worker, SCREEN_LINES).await {
            Err(error)
                if matches!(error.code(), "terminal_handle_stale" | "worker_identity_changed") =>
            {
                return Ok((Finding::Gone, String::new()));
            }
            screen => screen?,
        };
        let finding = match screen::look(&screen.tail) {
            _ if screen.status.as_deref() == Some("exited") => Finding::Gone,
            Sight::Prompt { text, options } => Finding::Prompt(text, options),
            Sight::Shell => Finding::Alarm(
                RequestKind::Dead,
                "The agent has ended without a report; its terminal shows a shell.".to_owned(),
            ),
            Sight::Nothing => Finding::Fine,
        };
        Ok((finding, screen.tail.join("\n")))
    }
}

/// Brings the requests that we raised in line with `finding`.
fn raise(
    draft: &mut Draft<'_>,
    index: TaskIndex,
    finding: Finding,
    active_at: Timestamp,
    silence: Millis,
) {
    let task = draft.task(index);
    let Some(attempt) = task.live_attempt() else { return };
    let answered_at = attempt
        .requests
        .iter()
        .filter_map(|request| request.answer.as_ref().map(|(at, _)| *at))
        .max();
    let quiet_since = active_at
        .max(answered_at.unwrap_or_default())
        .max(attempt.heartbeat.as_ref().map_or_default(|beat| beat.at));
    let is_ours = |request: &&Request| request.id.as_str().starts_with("flag_");
    let waits_for_us = attempt.open_requests().any(|request| !is_ours(&request));
    let is_long_silent = clock::now().since(quiet_since) >= silence;
    // A person who chose to keep waiting is not asked the same again until the silence is long.
    let just_answered = answered_at.is_some_and(|at| at > active_at) && !is_long_silent;

    let alarm =
        |kind, text: String| Some((kind, text, Request::ALARM_OPTIONS.map(str::to_owned).into()));
    let wanted = match finding {
        Finding::Gone if task.failures < task.def.retries => {
            return draft.conclude(index, Outcome::failed("its worker's terminal ended"));
        }
        _ if just_answered => None,
        Finding::Gone => {
            alarm(RequestKind::Dead, "The worker's terminal has ended without a report.".to_owned())
        }
        Finding::Alarm(kind, text) => alarm(kind, text),
        _ if waits_for_us => None,
        Finding::Prompt(text, options) => Some((RequestKind::Prompt, text, options)),
        Finding::Fine if is_long_silent => alarm(
            RequestKind::Silent,
            format!("The worker has shown no output or heartbeat for {silence}."),
        ),
        Finding::Fine => None,
    };
    let standing = attempt.open_requests().find(is_ours);
    if standing.map(|request| (request.kind, &request.text))
        == wanted.as_ref().map(|(kind, text, _)| (*kind, text))
    {
        return;
    }
    if let Some(id) = standing.map(|request| request.id.clone()) {
        draft.emit_for(index, TaskEvent::RequestWithdrawn { id });
    }
    if let Some((kind, text, options)) = wanted {
        draft.emit_for(
            index,
            TaskEvent::Requested { id: draft.fresh_item_id("flag", index), kind, text, options },
        );
    }
}

/// Takes each stored answer to the worker.
pub(super) async fn deliver_answers(session: &Session, job: &Job, worker: &OrcaWorker) {
    let locate = job.locator();
    let next = move |run: &Run| {
        let task = run.task(locate(run)?);
        let request = task
            .live_attempt()?
            .requests
            .iter()
            .find(|request| task.undelivered.contains(&request.id))?;
        Some((Session::authority(run)?, request.clone(), request.answer.clone()?.1))
    };
    let mut backoff = Backoff::default();
    while let Ok((authority, request, answer)) = job.run.until(next.clone()).await {
        match deliver(&session.orca, &authority, worker, &request, &answer).await {
            Err(error) if error.is_passing() || error.is_fenced() => backoff.wait().await,
            delivered => {
                delivered.unwrap_or_else(
                    |error| tracing::warn!(%error, "an answer did not reach its worker"),
                );
                job.report(TaskEvent::Delivered { id: request.id }).await;
            }
        }
    }
}

async fn deliver(
    orca: &Orca,
    authority: &Authority,
    worker: &OrcaWorker,
    request: &Request,
    answer: &Answer,
) -> Reply<()> {
    match (request.kind, &worker.dispatch) {
        (RequestKind::Question, _) => {
            orca.order(
                authority
                    .unscoped_call("orchestration reply")
                    .with("id", &request.id)
                    .with("body", answer),
            )
            .await
        }
        (RequestKind::Escalation, Some(dispatch)) => {
            let mail = authority.mail(dispatch, "Answer to your escalation", &answer.to_string());
            orca.order(mail.with("retry-request", format!("orca-dag-{}", request.id))).await
        }
        (RequestKind::Prompt, _) => choose(orca, worker, request, answer).await,
        _ => Ok(()),
    }
}

/// Types an option's number, but only into the very prompt that the person saw.
async fn choose(orca: &Orca, worker: &OrcaWorker, request: &Request, answer: &Answer) -> Reply<()> {
    let (Some(terminal), Some((number, _))) = (&worker.terminal, answer.text.split_once(". "))
    else {
        return Ok(());
    };
    // A restart of Orca redraws the spacing.
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let shows = async |typed: &str| {
        let Sight::Prompt { text, .. } =
            screen::look(&orca.screen(worker, SCREEN_LINES).await?.tail)
        else {
            return Reply::Ok(false);
        };
        Ok([bare(&request.text), bare(&request.text) + typed].contains(&bare(&text)))
    };
    if shows("").await? {
        orca.order(Call::new("terminal send").with("terminal", terminal).with("text", number))
            .await?;
        // Some prompts act on the key, and an Enter would then answer whatever comes next.
        tokio::time::sleep(REACTION).await;
        if shows(number).await? {
            orca.order(typing(terminal)).await?;
        }
    }
    Ok(())
}

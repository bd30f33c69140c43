//! Waits for the workers' mail. A report only wakes the mirror, since refused reports arrive too;
//! questions, escalations and heartbeats exist nowhere else and become events here.

use std::time::Duration;

use model::{Attempt, Request, RequestKind, Run, TaskEvent, TaskIndex};

use super::{
    Session,
    calls::Authority,
    cli::Call,
    wire::{Mail, Message, Payload},
};
use crate::{Environment, Result, coordinator::Draft, local::tree::Tree};

const WAIT: Duration = Duration::from_secs(300);
/// Stands where a task's id would. No id has a control character.
const WAITER: &str = "\tmail";

/// Returns `Ok` when Orca refuses our terminal.
pub(super) async fn listen(session: &Session, authority: &Authority) -> Result<()> {
    let mut stored: Option<String> = None;
    loop {
        // Without `--run`, being fenced looks like an empty mailbox.
        let check = Call::new("orchestration check")
            .with("terminal", &authority.terminal)
            .with("run", &authority.run);
        let check = check.maybe("ack", stored.take()).switch("wait").waiting(WAIT);
        let mail = match session
            .orca
            .call::<Mail>(
                check.marked(Environment::RUN, &authority.run).marked(Environment::TASK, WAITER),
            )
            .await
        {
            Ok(mail) if mail.wait_interrupted.is_none() => mail,
            Err(error) if error.code() == "waiter_exists" => {
                // A server that was killed leaves its wait behind, and Orca allows only one.
                Tree::of_run(&authority.run).with_task(WAITER).end().await;
                return Ok(());
            }
            Err(error) if !error.is_fenced() && error.code() != "stale_delivery" => {
                return Err(error.into());
            }
            _ => return Ok(()),
        };
        if mail.messages.iter().any(|message| message.kind == "worker_done") {
            session.mail.notify_one();
        }
        let messages = mail.messages;
        session
            .run
            .record(move |draft| messages.iter().for_each(|message| file(draft, message)))
            .await;
        stored = mail.delivery_id;
    }
}

fn file(draft: &mut Draft<'_>, message: &Message) {
    let payload = message.payload();
    let Some((task, attempt)) = sender(draft, message, &payload) else { return };
    let kind = match message.kind.as_str() {
        "heartbeat" => return draft.emit_for(task, TaskEvent::Heartbeat { phase: payload.phase }),
        // Unacknowledged mail comes again after a restart.
        _ if attempt.requests.iter().any(|request| request.id == message.id) => return,
        "question" => RequestKind::Question,
        "escalation" if payload.stop_reason.is_some() => RequestKind::Dead,
        "escalation" | "decision_gate" => RequestKind::Escalation,
        _ => return,
    };
    let body = message.body.as_deref().filter(|body| !body.trim().is_empty());
    let text = payload.question.unwrap_or_else(|| {
        body.map_or(message.subject.clone(), |body| format!("{}\n\n{body}", message.subject))
    });
    let options = if kind.is_alarm() {
        Request::ALARM_OPTIONS.map(str::to_owned).into()
    } else {
        payload.options
    };
    // A worker that asks the same again, as after a restart of Orca, no longer waits for the first.
    let repeated = attempt
        .open_requests()
        .find(|request| request.text == text)
        .map(|request| request.id.clone());
    repeated.into_iter().for_each(|id| draft.emit_for(task, TaskEvent::RequestWithdrawn { id }));
    draft.emit_for(task, TaskEvent::Requested { id: message.id.clone(), kind, text, options });
}

/// The live attempt that a message is from. Its start may not have returned yet.
fn sender<'r>(
    run: &'r Run,
    message: &Message,
    payload: &Payload,
) -> Option<(TaskIndex, &'r Attempt)> {
    let dispatch = payload
        .dispatch_id
        .clone()
        .or_else(|| message.from_handle.strip_prefix("dispatch:").map(Into::into));
    run.live_attempts().find(|&(task, attempt)| {
        match (&dispatch, attempt.dispatch(), &payload.task_id) {
            (Some(theirs), Some(ours), _) => theirs == ours,
            (.., Some(id)) => run.task(task).def.id == *id,
            _ => attempt
                .orca_worker()
                .and_then(|worker| worker.terminal.as_ref())
                .is_some_and(|ours| ours.as_str() == message.from_handle),
        }
    })
}

//! `send`, and what a worker's report or heartbeat does to its task.

use serde_json::{Map, Value, json};

use super::{
    authority,
    rows::{Dispatch, DispatchStatus, Message, MessageType, TaskStatus, WorkerState},
    tasks,
};
use crate::{
    args::Args,
    call::Call,
    error::{Error, Reply, Result},
    stamp,
    state::State,
};

impl Message {
    pub fn new(run_id: &str, from: &str, to: &str, subject: &str) -> Message {
        Message {
            id: stamp::id("msg"),
            run_id: run_id.into(),
            delivery_contract: "current_delivery".into(),
            from_handle: from.into(),
            to_handle: to.into(),
            subject: subject.into(),
            priority: "normal".into(),
            created_at: stamp::iso(),
            ..Message::default()
        }
    }
}

impl State {
    pub fn post(&mut self, message: Message) -> &Message {
        let sequence = self.messages.len() + 1;
        self.messages.push_mut(Message { sequence, ..message })
    }
}

pub fn send(call: &Call, state: &mut State) -> Reply {
    let args = call.args;
    let (subject, from) = (args.required("subject")?, authority::named_sender(call, "from")?);
    let kind = args.choice("type")?.unwrap_or_default();
    let mut payload = payload(args)?;
    let dispatch = match payload["dispatchId"].as_str() {
        Some(id) => state.dispatch(id).ok().cloned(),
        None => state.active_dispatch_of(&from).cloned(),
    };
    let (run_id, to) = address(args, state, &from, dispatch.as_ref())?;
    let has_outcome = matches!(payload["outcome"].as_str(), Some("succeeded" | "failed"));
    if kind == MessageType::WorkerDone && !has_outcome {
        return Err(Error::invalid("A report needs --outcome succeeded or failed."));
    }
    let mut message = Message {
        kind,
        body: args.owned("body").unwrap_or_default(),
        priority: args.get("priority").unwrap_or("normal").into(),
        thread_id: args.owned("thread-id"),
        payload: (payload != json!({})).then(|| payload.to_string()),
        sender_pane_key: state.terminal(&from).map(|terminal| terminal.pane_key()),
        ..Message::new(&run_id, &from, &to, subject)
    };
    let is_remote = state.terminal(&from).is_some_and(|terminal| terminal.host.is_some());
    if let Some(dispatch) = dispatch.as_ref().filter(|_| is_remote) {
        message.id = stamp::id("relay");
        message.from_handle = format!("dispatch:{}", dispatch.id);
        message.sender_pane_key = None;
    }
    let lifecycle = match (kind, &dispatch) {
        (MessageType::WorkerDone, _) => report(args, state, &from, dispatch, &message, &payload),
        (MessageType::Heartbeat, Some(dispatch)) => heartbeat(args, state, &from, dispatch),
        _ => Ok(Value::Null),
    };
    match lifecycle {
        Ok(Value::Null) => Ok(json!({ "message": state.post(message) })),
        Ok(lifecycle) => Ok(json!({ "message": state.post(message), "lifecycle": lifecycle })),
        // A refused report still arrives, with its type and outcome intact.
        Err(refusal) => {
            payload["_orcaLifecycleRejection"] =
                json!({ "code": refusal.code, "reason": refusal.message });
            state.post(Message {
                subject: format!("Rejected {}: {subject}", args.required("type")?),
                body: refusal.message.clone(),
                priority: "high".into(),
                payload: Some(payload.to_string()),
                ..message
            });
            Err(refusal.local())
        }
    }
}

fn payload(args: &Args) -> Result<Value> {
    let named = [
        ("task-id", "taskId"),
        ("dispatch-id", "dispatchId"),
        ("outcome", "outcome"),
        ("report-path", "reportPath"),
        ("phase", "phase"),
    ];
    let mut fields: Map<_, _> = named
        .iter()
        .filter_map(|(flag, key)| Some((key.to_string(), args.get(flag)?.into())))
        .collect();
    if args.get("files-modified").is_some() {
        fields.insert("filesModified".into(), json!(args.csv("files-modified")));
    }
    match args.get("payload") {
        None => Ok(fields.into()),
        Some(_) if !fields.is_empty() => Err(Error::usage("--payload excludes the payload flags.")),
        Some(text) => (serde_json::from_str(text).map(Value::Object))
            .map_err(|_| Error::invalid("--payload is a JSON object.")),
    }
}

/// The Run that the message belongs to, and its recipient.
fn address(
    args: &Args,
    state: &mut State,
    from: &str,
    own: Option<&Dispatch>,
) -> Result<(String, String)> {
    let run_id = match args.get("to").and_then(|to| to.split_once(':')) {
        Some(("dispatch", id)) => Some(state.dispatch(id)?.run_id.clone()),
        Some(("run", id)) => Some(state.run(id)?.id.clone()),
        _ => (args.owned("run").or(own.map(|dispatch| dispatch.run_id.clone())))
            .or_else(|| authority::run_bound_to(state, from).map(|run| run.id.clone())),
    };
    let run_id = run_id.ok_or_else(|| Error::new("run_required", "The message has no Run."))?;
    let to = args.owned("to").unwrap_or_else(|| format!("run:{run_id}"));
    Ok((run_id, to))
}

/// Whether `from` may speak for the dispatch.
pub fn authorise(args: &Args, from: &str, dispatch: &Dispatch) -> Result<()> {
    let is_assignee = dispatch.assignee_handle.as_deref() == Some(from);
    let why = match dispatch.capability.as_deref() {
        None if is_assignee => return Ok(()),
        None => return Err(Error::bare("sender_not_assignee")),
        _ if dispatch.capability_revoked_at.is_some() => "has been revoked",
        expected if args.get("dispatch-capability") != expected => "was not given",
        _ if !is_assignee => "belongs to another terminal",
        _ => return Ok(()),
    };
    let message = format!("The capability of {} {why}.", dispatch.id);
    Err(Error::new("dispatch_capability_invalid", message))
}

fn heartbeat(args: &Args, state: &mut State, from: &str, dispatch: &Dispatch) -> Reply {
    authorise(args, from, dispatch)?;
    state.dispatch(&dispatch.id)?.last_heartbeat_at = Some(stamp::iso());
    Ok(Value::Null)
}

fn report(
    args: &Args,
    state: &mut State,
    from: &str,
    dispatch: Option<Dispatch>,
    message: &Message,
    payload: &Value,
) -> Reply {
    dispatch.iter().try_for_each(|dispatch| authorise(args, from, dispatch))?;
    let task_id = payload["taskId"].as_str().ok_or_else(|| Error::bare("missing_task_id"))?;
    let id = payload["dispatchId"].as_str().ok_or_else(|| Error::bare("missing_dispatch_id"))?;
    let task_status = state.task(task_id).map_err(|_| Error::bare("unknown_task"))?.status;
    let dispatch = dispatch.ok_or_else(|| Error::bare("unknown_dispatch"))?;
    if dispatch.task_id != task_id {
        return Err(Error::bare("task_dispatch_mismatch"));
    }
    if dispatch.capability_revoked_at.is_some() || task_status != TaskStatus::Dispatched {
        return Err(Error::bare("inactive_dispatch"));
    }
    if state.latest_dispatch(task_id).is_none_or(|latest| latest.id != id) {
        return Err(Error::bare("stale_dispatch"));
    }
    let result = json!({
        "provenance": "worker_report", "outcome": payload["outcome"], "messageId": message.id,
        "reportedBy": message.from_handle, "subject": message.subject, "body": message.body,
        "completedBy": message.from_handle,
        "filesModified": payload.get("filesModified").unwrap_or(&json!([])),
        "reportPath": payload["reportPath"], "completedAt": stamp::iso_millis(),
    });
    let succeeded = payload["outcome"] == "succeeded";
    let (task_status, status, worker_state) = match succeeded {
        true => (TaskStatus::Completed, DispatchStatus::Completed, WorkerState::Succeeded),
        false => (TaskStatus::Failed, DispatchStatus::Failed, WorkerState::Failed),
    };
    let settings = state.settings.clone();
    let dispatch = state.end_dispatch(id, status)?;
    dispatch.last_failure = (!succeeded).then(|| result.to_string());
    if let Some(worker) = &mut dispatch.worker {
        worker.enter(worker_state, "settled");
        let closes_itself = settings.version.is_current() && worker.start_options["name"].is_null();
        worker.auto_release_at = closes_itself.then(|| stamp::now_ms() + settings.auto_release_ms);
    }
    let task = state.task(task_id)?;
    task.status = task_status;
    task.result = Some(result.to_string());
    task.completed_at = Some(stamp::zoneless());
    tasks::promote_dependents(state, task_id);
    Ok(json!({ "action": status, "taskId": task_id, "dispatchId": id }))
}

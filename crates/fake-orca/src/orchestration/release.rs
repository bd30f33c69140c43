//! Ending workers: stop, abandon, release and retain. None needs the coordinator.

use serde_json::{Value, json};

use super::rows::{Dispatch, DispatchStatus, ReleaseState, TaskStatus, WorkerState};
use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    stamp,
    state::State,
};

fn receipt(id: &str, fields: Value) -> Reply {
    Ok(merged(json!({ "dispatchId": id, "processAction": "none" }), fields))
}

fn inactive(id: &str, state: WorkerState) -> Error {
    Error::new("dispatch_inactive", format!("The worker of {id} is {state:?}."))
}

fn is_latest(state: &State, dispatch: &Dispatch) -> bool {
    state.latest_dispatch(&dispatch.task_id).is_some_and(|latest| latest.id == dispatch.id)
}

/// A low-level dispatch ends without its terminal being touched.
fn end_unsupervised(state: &mut State, dispatch: &Dispatch, how: &str) -> Reply {
    let id = &dispatch.id;
    if !dispatch.is_active() {
        return receipt(id, json!({ "state": dispatch.status, "alreadySettled": true }));
    }
    state.end_dispatch(id, DispatchStatus::Failed)?.last_failure = Some(how.into());
    if is_latest(state, dispatch) {
        state.task(&dispatch.task_id)?.status = TaskStatus::Blocked;
    }
    receipt(
        id,
        json!({ "state": how, "alreadySettled": false, "warning": "Its terminal is open." }),
    )
}

pub fn stop(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("dispatch")?;
    let dispatch = state.dispatch(id)?.clone();
    let Some(worker) = &dispatch.worker else {
        return end_unsupervised(state, &dispatch, "stopped");
    };
    if worker.is_settled() {
        return receipt(id, json!({ "state": worker.state, "alreadySettled": true }));
    }
    if !matches!(worker.state, WorkerState::Ready | WorkerState::StartUnknown) {
        return Err(inactive(id, worker.state));
    }
    state.revoke_dispatch(id)?;
    state.task(&dispatch.task_id)?.status = TaskStatus::Blocked;
    let unreachable = worker.host.as_ref().and_then(|name| state.reach(name).err());
    let (action, why) = match (unreachable, worker.observe(state)) {
        (Some(error), _) => ("unknown", error.message),
        (None, (Some(terminal), "running")) => {
            let close = terminal.close()?;
            state.worker(id)?.enter(WorkerState::Stopped, "process_stopped");
            if dispatch.is_active() {
                state.end_dispatch(id, DispatchStatus::Failed)?.last_failure =
                    Some("stopped".into());
            }
            let fields = json!({
                "state": "stopped", "alreadySettled": false,
                "processAction": "closed_agent_terminal", "close": close,
            });
            return receipt(id, fields);
        }
        (None, (_, status)) => ("none", format!("Nothing was closed: the terminal is {status}.")),
    };
    let worker = state.worker(id)?;
    worker.enter(WorkerState::StopUnknown, "stop_outcome_unknown");
    worker.last_error = Some(why.clone());
    let fields = json!({
        "state": worker.state, "alreadySettled": false, "processAction": action, "lastError": why,
    });
    receipt(id, fields)
}

pub fn abandon(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("dispatch")?;
    let dispatch = state.dispatch(id)?.clone();
    let Some(worker) = &dispatch.worker else {
        return end_unsupervised(state, &dispatch, "abandoned");
    };
    let is_repeat = worker.state == WorkerState::Abandoned;
    let is_stale = !is_repeat && !is_latest(state, &dispatch);
    if !is_repeat && !is_stale {
        if worker.state == WorkerState::Succeeded {
            return Err(inactive(id, worker.state));
        }
        state.worker(id)?.enter(WorkerState::Abandoned, "abandoned");
        state.end_dispatch(id, DispatchStatus::Failed)?;
        state.task(&dispatch.task_id)?.status = TaskStatus::Blocked;
    }
    let fields = json!({
        "state": state.worker(id)?.state, "alreadySettled": is_repeat || is_stale, "stale": is_stale,
        "warning": "Its terminal may still be open.", "residualResources": worker.made(),
    });
    receipt(id, fields)
}

fn retained(id: &str, reason: &str) -> Reply {
    receipt(id, json!({ "state": "retained", "reason": reason, "archive": null }))
}

pub fn release(call: &Call, state: &mut State) -> Reply {
    release_worker(state, call.args.required("dispatch")?)
}

fn release_worker(state: &mut State, id: &str) -> Reply {
    state.worker(id)?.auto_release_at = None;
    let worker = state.worker(id)?.clone();
    if worker.host.is_some() {
        let advice = json!({ "recovery": "Close its terminal on that server." });
        return Ok(merged(retained(id, "federation_unsupported")?, advice));
    }
    if !worker.is_settled() {
        return Err(inactive(id, worker.state));
    }
    let Some(mut resource) = worker.resource.clone() else {
        let why =
            if worker.gave_terminal_away { "ownership_transferred" } else { "no_owned_resource" };
        return retained(id, why);
    };
    if resource.release == ReleaseState::Released {
        return receipt(
            id,
            json!({ "state": "already_released", "archive": resource.archive_view() }),
        );
    }
    let was_cut_short = matches!(worker.state, WorkerState::Stopped | WorkerState::Abandoned);
    let action = match worker.observe(state) {
        _ if resource.is_external => return retained(id, "external_terminal"),
        (Some(_), "running") if was_cut_short => return retained(id, "identity_unproven"),
        (Some(terminal), "running") => {
            resource.archive = Some(terminal.pty.screen().last(2_000));
            terminal.close()?;
            "closed_agent_terminal"
        }
        (_, "exited") if was_cut_short => "none",
        _ => return retained(id, "identity_unproven"),
    };
    resource.release = ReleaseState::Released;
    resource.released_at = Some(stamp::zoneless());
    let archive = resource.archive_view();
    state.worker(id)?.resource = Some(resource);
    receipt(id, json!({ "state": "released", "processAction": action, "archive": archive }))
}

pub fn retain(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("dispatch")?;
    let worker = state.worker(id)?;
    worker.auto_release_at = None;
    match &mut worker.resource {
        None => retained(id, "no_owned_resource"),
        Some(resource) if resource.release == ReleaseState::Released => {
            receipt(id, json!({ "state": "already_released", "archive": resource.archive_view() }))
        }
        Some(resource) => {
            resource.release = ReleaseState::Retained;
            retained(id, "user_requested")
        }
    }
}

fn next_auto_release(state: &State) -> Option<String> {
    let is_due = |dispatch: &&Dispatch| {
        let due_at = dispatch.worker.as_ref().and_then(|worker| worker.auto_release_at);
        due_at.is_some_and(|time| time <= stamp::now_ms())
    };
    state.dispatches.iter().find(is_due).map(|dispatch| dispatch.id.clone())
}

pub fn is_auto_release_due(state: &State) -> bool {
    next_auto_release(state).is_some()
}

/// Current releases close a finished worker after a while. With no daemon, the next call does it.
pub fn auto_release(state: &mut State) -> Result<()> {
    while let Some(id) = next_auto_release(state) {
        state.wrote_database = true;
        release_worker(state, &id)?;
    }
    Ok(())
}

/// What Orca does when it sees that a working terminal is gone: the task is offered again.
pub fn notice_lost_terminal(state: &mut State, handle: &str) -> Result<()> {
    const CIRCUIT_BREAKS_AT: u32 = 3;
    let Some(lost) = state.active_dispatch_of(handle).cloned() else { return Ok(()) };
    let (status, task_status) = match lost.failure_count + 1 {
        CIRCUIT_BREAKS_AT.. => (DispatchStatus::CircuitBroken, TaskStatus::Failed),
        _ => (DispatchStatus::Failed, TaskStatus::Ready),
    };
    let dispatch = state.end_dispatch(&lost.id, status)?;
    dispatch.failure_count += 1;
    dispatch.last_failure = Some("The worker's terminal ended.".into());
    if let Some(worker) = &mut dispatch.worker {
        worker.enter(WorkerState::Abandoned, "terminal_missing");
    }
    state.task(&lost.task_id)?.status = task_status;
    state.wrote_database = true;
    Ok(())
}

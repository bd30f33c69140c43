//! `worker-start`. A background process finishes the start, so that it goes on when the caller
//! is killed or loses its connection.

use serde_json::{Value, json};

use super::{
    authority,
    placement::Placement,
    rows::{
        Dispatch, DispatchStatus, ReleaseState, Resource, Task, TaskStatus, Worker, WorkerState,
    },
    workers,
};
use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    settings, stamp,
    state::State,
    store::{self, Store},
    terminal::{Readiness, Terminal},
};

/// Current releases lock a task after this many failed starts in a row.
const FAILED_STARTS: usize = 3;

pub fn start(call: &Call) -> Reply {
    let begun = call.mutate(begin)?;
    let id = begun["dispatchId"].as_str().unwrap_or_default();
    let receipt =
        call.wait(call.settings.connection_ms, |it| Ok(it.worker(id)?.receipt.clone()))?;
    Ok(merged(receipt.ok_or_else(|| Error::connection_lost(&call.request_id))?, begun))
}

fn begin(call: &Call, state: &mut State) -> Reply {
    let args = call.args;
    let (task_id, timeout_ms) = (args.required("task")?, args.timeout_ms(60_000)?);
    let from = authority::named_sender(call, "from")?;
    let run = authority::coordinated(state, &from, args.get("run"))
        .map_err(|refusal| authority::fenced(refusal.message))?;
    let task = state.task_in(&run, task_id)?.clone();
    let mut placement = Placement::check(call, state, authority::pane(state, &from)?)?;
    require_startable(state, &task, args.get("retry-of"))?;
    if args.get("terminal").is_none() && settings::take_one(&mut state.settings.fail_starts) {
        placement.distrust();
    }
    let placed = placement.carry_out(call, state)?;
    let worktree_id = placed.terminal.worktree.id();
    let choice = json!({ "agent": args.get("agent"), "model": args.get("model"), "effort": args.get("effort") });
    let mut start_options = json!({
        "worktree": args.get("worktree").unwrap_or("current"),
        "name": args.get("name"), "repo": args.get("repo"), "baseBranch": args.get("base-branch"),
        "terminal": args.get("terminal"), "agent": args.get("agent"),
        "launch": { "requested": choice, "effective": choice }, "timeoutMs": timeout_ms,
        "setup": placed.setup["requested"], "setupSource": placed.setup["source"],
    });
    match &placed.terminal.host {
        None => start_options["resolvedWorktreeId"] = json!(worktree_id),
        Some(name) => {
            start_options["on"] = json!(args.get("on"));
            start_options["serverName"] = json!(name);
            start_options["launch"]["effective"] = Value::Null;
        }
    }
    let mut worker = Worker {
        runtime_epoch: state.runtime_id.clone(),
        host: placed.terminal.host,
        worktree_id,
        terminal: placed.terminal.handle,
        coordinator: from,
        timeout_ms,
        setup: placed.setup,
        effects: placed.effects,
        start_options,
        ..Worker::default()
    };
    worker.enter(WorkerState::Starting, "terminal_readying");
    let dispatch = Dispatch { worker: Some(worker), ..Dispatch::new(&task) };
    call.store.background("finish-start")?.arg(&dispatch.id).spawn()?;
    state.task(task_id)?.status = TaskStatus::Dispatched;
    let id = &state.dispatches.push_mut(dispatch).id;
    Ok(json!({ "runId": run.id, "taskId": task_id, "dispatchId": id }))
}

fn require_startable(state: &State, task: &Task, retry_of: Option<&str>) -> Result<()> {
    let refuse = |why: String| Err(Error::new("task_not_startable", format!("{} {why}.", task.id)));
    let Some(previous) = retry_of else {
        return match task.status {
            TaskStatus::Ready => Ok(()),
            status => refuse(format!("is {status:?}, not ready")),
        };
    };
    let latest = state.latest_dispatch(&task.id).filter(|dispatch| dispatch.id == previous);
    let has_ended = latest.and_then(|dispatch| dispatch.worker.as_ref()).is_some_and(|worker| {
        matches!(worker.state, WorkerState::Failed | WorkerState::Stopped | WorkerState::Abandoned)
    });
    if !has_ended || !matches!(task.status, TaskStatus::Failed | TaskStatus::Blocked) {
        return refuse(format!("cannot be retried from {previous}"));
    }
    let attempts = state.dispatches.iter().rev().filter(|dispatch| dispatch.task_id == task.id);
    let failed_starts = attempts.take_while(|dispatch| dispatch.assignee_handle.is_none()).count();
    if state.settings.version.is_current() && failed_starts >= FAILED_STARTS {
        return refuse(format!("failed to start {failed_starts} times"));
    }
    Ok(())
}

/// The body of the background process: waits for the agent, then gives it the prompt.
pub fn finish(store: &Store, id: &str) -> Result<()> {
    let (worker, terminal, settings) = store.update(|state| {
        let worker = state.worker(id)?.clone();
        let terminal = state.terminal_on(&worker.host, &worker.terminal)?.clone();
        Ok((worker, terminal, state.settings.clone()))
    })?;
    let outcome = store::poll(worker.timeout_ms, || {
        if !terminal.pty.is_running() {
            return Ok(Some(Err("terminal_exited")));
        }
        Ok(terminal.readiness(settings.quiet_ms).map(|readiness| match readiness {
            Readiness::Idle => Ok(()),
            Readiness::TrustPrompt => Err("Agent startup blocked: codex-trust-workspace"),
        }))
    })?;
    store::poll(settings.start_delay_ms, || Ok((!terminal.pty.is_running()).then_some(())))?;
    let prompt = store.update(|state| {
        // The app that was starting this worker is gone, and the start with it.
        if !state.is_still(&worker.runtime_epoch) {
            return Ok(None);
        }
        state.wrote_database = true;
        let obstacle = match outcome.unwrap_or(Err("timeout")) {
            Err(why) => Some(("agent_readiness", why)),
            Ok(()) if !terminal.pty.is_running() => {
                Some(("dispatch_input", "terminal_not_writable"))
            }
            Ok(()) if state.worker(id)?.state != WorkerState::Starting => {
                Some(("dispatch_input", "the dispatch is no longer starting"))
            }
            Ok(()) => (state.active_dispatch_of(&terminal.handle))
                .map(|_| ("dispatch_input", "the terminal has an active dispatch")),
        };
        match obstacle {
            Some((stage, why)) => fail(state, id, stage, why).map(|()| None),
            None => succeed(state, id, &terminal).map(Some),
        }
    })?;
    prompt.map_or(Ok(()), |prompt| terminal.pty.submit(&prompt))
}

/// The terminal is left open, and belongs to nobody.
fn fail(state: &mut State, id: &str, stage: &str, why: &str) -> Result<()> {
    if state.worker(id)?.state == WorkerState::Starting {
        let dispatch = state.end_dispatch(id, DispatchStatus::Failed)?;
        dispatch.last_failure = Some(why.into());
        let task_id = dispatch.task_id.clone();
        let task = state.task(&task_id)?;
        task.status = TaskStatus::Failed;
        task.completed_at = Some(stamp::zoneless());
        state.worker(id)?.enter(WorkerState::Failed, stage);
    }
    let worker = state.worker(id)?;
    worker.last_error = Some(why.into());
    let left = worker.made();
    write_receipt(
        state,
        id,
        json!({ "failedStage": stage, "lastError": why, "residualResources": left }),
    )
}

fn succeed(state: &mut State, id: &str, terminal: &Terminal) -> Result<String> {
    let inherited = take_resource(state, &terminal.handle);
    let release = state.settings.version;
    let worker = state.worker(id)?;
    worker.enter(WorkerState::Ready, "input_accepted");
    worker.effects.push(
        json!({ "kind": "dispatch_input", "role": "agent", "id": terminal.handle, "state": "accepted" }),
    );
    worker.resource = terminal.host.is_none().then(|| {
        inherited.unwrap_or_else(|| Resource {
            id: stamp::id("wtr"),
            origin_dispatch_id: id.into(),
            is_external: !worker.start_options["terminal"].is_null(),
            release: ReleaseState::NotRequested,
            released_at: None,
            archive: None,
        })
    });
    let coordinator = worker.coordinator.clone();
    let extra = json!({ "timeoutMs": worker.timeout_ms, "residualResources": [] });
    write_receipt(state, id, extra)?;
    let dispatch = state.dispatch(id)?;
    dispatch.hand_to(&terminal.handle, Some(terminal));
    dispatch.mint_capability(release);
    let dispatch = dispatch.clone();
    Ok(dispatch.preamble(&coordinator, &state.task(&dispatch.task_id)?.spec))
}

/// Reusing a terminal moves the claim on it from the worker that had it.
fn take_resource(state: &mut State, handle: &str) -> Option<Resource> {
    let mut workers = state.dispatches.iter_mut().filter_map(|dispatch| dispatch.worker.as_mut());
    let owner = workers.find(|worker| worker.terminal == handle && worker.resource.is_some())?;
    owner.gave_terminal_away = true;
    owner.auto_release_at = None;
    Some(Resource { release: ReleaseState::NotRequested, ..owner.resource.take()? })
}

fn write_receipt(state: &mut State, id: &str, extra: Value) -> Result<()> {
    let worker = state.worker(id)?.clone();
    let choice = &worker.start_options["launch"]["requested"];
    let mut receipt = json!({
        "state": worker.state, "stage": worker.stage, "setup": worker.setup,
        "launch": { "requested": choice, "effective": choice }, "effects": worker.effects,
    });
    if let Some(name) = &worker.host {
        receipt["server"] = workers::server(state, name);
    }
    state.worker(id)?.receipt = Some(merged(receipt, extra));
    Ok(())
}

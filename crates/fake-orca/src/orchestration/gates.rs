//! Gates. They block a task until answered, and any answer makes it ready.

use serde_json::json;

use super::{
    authority,
    rows::{Gate, GateStatus, TaskStatus},
    tasks,
};
use crate::{
    call::Call,
    error::{Error, Reply},
    stamp,
    state::State,
};

pub fn create(call: &Call, state: &mut State) -> Reply {
    let (task_id, question) = (call.args.required("task")?, call.args.required("question")?);
    let options = call.args.json_list("options")?;
    let run = authority::writable_run(call, state)?;
    let is_supervised =
        state.latest_dispatch(task_id).is_some_and(|it| it.is_active() && it.worker.is_some());
    if is_supervised && call.settings.version.is_current() {
        return Err(Error::new("task_not_startable", format!("{task_id} has a live worker.")));
    }
    state.task_in(&run, task_id)?.status = TaskStatus::Blocked;
    tasks::complete_active_dispatch(state, task_id)?;
    let gate = Gate {
        id: stamp::id("gate"),
        run_id: run.id,
        task_id: task_id.into(),
        question: question.into(),
        options: json!(options).to_string(),
        status: GateStatus::Pending,
        resolution: None,
        created_at: stamp::zoneless(),
        resolved_at: None,
    };
    Ok(json!({ "gate": state.gates.push_mut(gate) }))
}

pub fn resolve(call: &Call, state: &mut State) -> Reply {
    let (id, resolution) = (call.args.required("id")?, call.args.required("resolution")?);
    let run = authority::writable_run(call, state)?;
    let gate = state.gates.iter_mut().find(|gate| gate.id == id && gate.run_id == run.id);
    let gate = gate.ok_or_else(|| Error::runtime(format!("There is no gate {id}.")))?;
    gate.status = GateStatus::Resolved;
    gate.resolution = Some(resolution.into());
    gate.resolved_at = Some(stamp::zoneless());
    let (reply, task_id) = (json!({ "gate": gate }), gate.task_id.clone());
    state.task(&task_id)?.status = TaskStatus::Ready;
    Ok(reply)
}

pub fn list(call: &Call, state: &mut State) -> Reply {
    let status: Option<GateStatus> = call.args.choice("status")?;
    let run = authority::readable_run(call, state)?;
    let gates: Vec<_> = (state.gates.iter())
        .filter(|gate| gate.run_id == run.id && status.is_none_or(|status| gate.status == status))
        .filter(|gate| call.args.get("task").is_none_or(|task| gate.task_id == task))
        .collect();
    Ok(json!({ "runId": run.id, "gates": gates, "count": gates.len() }))
}

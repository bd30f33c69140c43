//! Tasks, and the one moment at which Orca makes dependents ready.

use std::collections::HashSet;

use serde_json::json;

use super::{
    authority,
    rows::{DispatchStatus, Task, TaskStatus},
};
use crate::{
    args::variant,
    call::Call,
    error::{Error, Reply, Result},
    stamp,
    state::State,
};

/// `text` on one line, cut to `limit` characters with `mark` at the cut.
fn one_line(text: &str, limit: usize, mark: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    let kept: String = line.chars().take(limit - mark.chars().count()).collect();
    format!("{}{mark}", kept.trim_end())
}

fn label(text: &str, limit: usize) -> Option<String> {
    Some(one_line(text, limit, "...")).filter(|label| !label.is_empty())
}

pub fn create(call: &Call, state: &mut State) -> Reply {
    let args = call.args;
    let spec = args.required("spec")?;
    let run = authority::writable_run(call, state)?;
    let deps = args.json_list("deps")?;
    for other in deps.iter().map(String::as_str).chain(args.get("parent")) {
        state.task_in(&run, other).map_err(|missing| Error::runtime(missing.message))?;
    }
    let title = args.get("task-title").into_iter().chain(spec.lines()).find_map(|it| label(it, 80));
    let creator = run.coordinator_handle.as_ref().and_then(|handle| state.terminal(handle));
    let task = Task {
        id: stamp::id("task"),
        run_id: run.id,
        parent_id: args.owned("parent"),
        created_by_process_incarnation: creator.map(|terminal| terminal.incarnation()),
        created_by_terminal_handle: run.coordinator_handle,
        created_by_pane_key: run.coordinator_pane_key,
        created_by_run_generation: run.consumer_generation,
        display_name: args.get("display-name").and_then(|name| label(name, 160)).or(title.clone()),
        task_title: title,
        spec: spec.into(),
        // Pending even if every dependency has completed already.
        status: if deps.is_empty() { TaskStatus::Ready } else { TaskStatus::Pending },
        deps: json!(deps).to_string(),
        result: None,
        created_at: stamp::zoneless(),
        completed_at: None,
    };
    Ok(json!({ "task": state.tasks.push_mut(task) }))
}

pub fn list(call: &Call, state: &mut State) -> Reply {
    let status = call.args.choice("status")?;
    let status = if call.args.has("ready") { Some(TaskStatus::Ready) } else { status };
    let run = authority::readable_run(call, state)?;
    let mut tasks: Vec<_> = state.tasks.iter().filter(|task| task.run_id == run.id).collect();
    tasks.retain(|task| status.is_none_or(|status| task.status == status));
    // Within one second the order follows the status, so it changes as the Run goes on.
    tasks.sort_by_key(|task| (&task.created_at, task.status));
    let view = |task: &Task| {
        let mut row = json!(task);
        if task.status == TaskStatus::Dispatched {
            let dispatch = state.latest_dispatch(&task.id).filter(|dispatch| dispatch.is_active());
            row["assignee_handle"] =
                json!(dispatch.map(|dispatch| dispatch.view()["assignee_handle"].take()));
            row["dispatch_id"] = json!(dispatch.map(|dispatch| &dispatch.id));
        }
        if call.args.has("brief") {
            let brief = one_line(&task.spec, 160, "…");
            row["spec_truncated"] = json!(brief != one_line(&task.spec, usize::MAX, ""));
            row["spec"] = json!(brief);
        }
        row
    };
    let rows: Vec<_> = tasks.into_iter().map(view).collect();
    Ok(json!({
        "runId": run.id, "legacyReadOnly": run.legacy == 1, "tasks": rows, "count": rows.len(),
    }))
}

/// Any status from any status. An old result and completion time are kept.
pub fn update(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("id")?;
    let status = variant("status", call.args.required("status")?).map_err(Error::local)?;
    let run = authority::writable_run(call, state)?;
    let task = state.task_in(&run, id)?;
    task.status = status;
    task.result = call.args.owned("result").or(task.result.take());
    if matches!(status, TaskStatus::Completed | TaskStatus::Failed) {
        task.completed_at = Some(stamp::iso_millis());
    }
    if status == TaskStatus::Completed {
        promote_dependents(state, id);
        complete_active_dispatch(state, id)?;
    }
    Ok(json!({ "task": state.task(id)? }))
}

/// Its worker is not told, and stays `ready`.
pub fn complete_active_dispatch(state: &mut State, task_id: &str) -> Result<()> {
    let active = state.dispatches.iter().rfind(|it| it.task_id == task_id && it.is_active());
    match active.map(|dispatch| dispatch.id.clone()) {
        Some(id) => state.end_dispatch(&id, DispatchStatus::Completed).map(drop),
        None => Ok(()),
    }
}

pub fn promote_dependents(state: &mut State, completed_id: &str) {
    let completed = state.tasks.iter().filter(|task| task.status == TaskStatus::Completed);
    let completed: HashSet<_> = completed.map(|task| task.id.clone()).collect();
    for task in &mut state.tasks {
        if task.status == TaskStatus::Pending && task.deps.contains(completed_id) {
            let deps: Vec<String> = serde_json::from_str(&task.deps).unwrap_or_default();
            if deps.iter().all(|dep| completed.contains(dep)) {
                task.status = TaskStatus::Ready;
            }
        }
    }
}

//! Looking at workers: `worker-show`, `worker-read` and `worker-list`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::rows::{Dispatch, ReleaseState, Resource, TaskStatus, Worker, WorkerState};
use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    stamp,
    state::State,
    terminal::Terminal,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TerminalState {
    Active,
    Reclaimable,
    Retained,
    ReleasePending,
    ReleaseUnknown,
    Released,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Auto,
    Terminal,
    Transcript,
}

impl Worker {
    pub fn enter(&mut self, state: WorkerState, stage: &str) {
        self.state = state;
        self.stage = stage.into();
        self.updated_at = stamp::zoneless();
    }

    pub fn is_settled(&self) -> bool {
        use WorkerState::{Abandoned, Failed, Stopped, Succeeded};
        matches!(self.state, Succeeded | Failed | Stopped | Abandoned)
    }

    /// The worktree and terminal that the start made, rather than found.
    pub fn made(&self) -> Vec<Value> {
        let is_made = |action: &str| action.starts_with("created") || action.ends_with("terminal");
        self.effects
            .iter()
            .filter(|it| it["action"].as_str().is_some_and(is_made))
            .cloned()
            .collect()
    }

    /// Orca cannot vouch for a terminal until the prompt has been given to it.
    pub fn observe<'a>(&self, state: &'a State) -> (Option<&'a Terminal>, &'static str) {
        let was_prompted = self.effects.iter().any(|effect| effect["kind"] == "dispatch_input");
        match state.terminal(&self.terminal) {
            None => (None, "missing"),
            Some(_) if !was_prompted => (None, "identity_changed"),
            Some(terminal) => (Some(terminal), terminal.status()),
        }
    }

    fn terminal_state(&self) -> TerminalState {
        let Some(resource) = &self.resource else { return TerminalState::Retained };
        match (resource.release, self.state) {
            (ReleaseState::Released, _) => TerminalState::Released,
            (ReleaseState::Retained, _) => TerminalState::Retained,
            _ if resource.is_external => TerminalState::Retained,
            (_, WorkerState::Succeeded | WorkerState::Failed) => TerminalState::Reclaimable,
            _ if self.is_settled() => TerminalState::Retained,
            _ => TerminalState::Active,
        }
    }

    fn resource_view(&self, id: &str) -> Value {
        let Some(resource) = &self.resource else { return Value::Null };
        let (ownership, retained_reason) = match resource.release {
            ReleaseState::Released => ("released", None),
            _ if resource.is_external => ("external", Some("external_terminal")),
            ReleaseState::Retained => ("owned", Some("user_requested")),
            ReleaseState::NotRequested => ("owned", None),
        };
        json!({
            "id": resource.id, "ownershipState": ownership, "releaseState": resource.release,
            "retainedReason": retained_reason, "terminalHandle": self.terminal,
            "worktreeId": self.worktree_id, "originDispatchId": resource.origin_dispatch_id,
            "ownerDispatchId": id, "releaseRequestedAt": resource.released_at,
            "releaseCompletedAt": resource.released_at, "releaseError": null,
            "archive": resource.archive_view().unwrap_or(json!({ "source": null, "status": null })),
        })
    }
}

impl Resource {
    pub fn archive_view(&self) -> Option<Value> {
        let status = if self.archive.as_ref()?.is_empty() { "empty" } else { "captured" };
        Some(json!({ "source": "terminal", "status": status }))
    }
}

pub fn server(state: &State, name: &str) -> Value {
    let saved = state.environments.iter().find(|saved| saved.name == name);
    json!({ "environmentId": saved.map(|saved| &saved.id), "name": name })
}

/// What a reply about a remote worker adds. Fails when its server is down.
fn remote_fields(state: &State, worker: &Worker) -> Result<Value> {
    let Some(name) = &worker.host else { return Ok(json!({})) };
    Ok(json!({ "server": server(state, name), "remoteRuntimeEpoch": state.reach(name)?.id }))
}

pub fn show(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("dispatch")?;
    let task_id = state.dispatch(id)?.task_id.clone();
    // Only this read notices a start that a restart cut short.
    let worker = state.worker(id)?;
    if worker.state == WorkerState::Starting && worker.runtime_epoch != call.runtime_id {
        worker.enter(WorkerState::StartUnknown, "terminal_readying");
        worker.last_error = Some("Orca restarted during the start.".into());
        state.task(&task_id)?.status = TaskStatus::Blocked;
        state.wrote_database = true;
    }
    let (worker, dispatch) = (state.worker(id)?.clone(), state.dispatch(id)?.clone());
    let (terminal, status) = worker.observe(state);
    let residual = if worker.host.is_none() { worker.made() } else { Vec::new() };
    let mut reply = json!({
        "dispatch": dispatch.view(),
        "worker": {
            "dispatch_id": id, "runtime_epoch": worker.runtime_epoch, "state": worker.state,
            "stage": worker.stage, "worktree_id": worker.worktree_id,
            "agent_terminal_handle": worker.terminal, "setup_state": worker.setup["state"],
            "effects": worker.effects, "residual_resources": json!(residual).to_string(),
            "start_options": worker.start_options.to_string(), "last_error": worker.last_error,
            "created_at": dispatch.created_at, "updated_at": worker.updated_at,
            "residualResources": residual, "startOptions": worker.start_options,
        },
        "terminal": terminal.map(Terminal::details),
        "observation": { "status": status, "exactWorker": terminal.is_some() },
    });
    if worker.host.is_none() {
        reply["terminalResource"] = worker.resource_view(id);
    }
    Ok(merged(reply, remote_fields(state, &worker)?))
}

pub fn read(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("dispatch")?;
    let worker = state.worker(id)?.clone();
    let remote = remote_fields(state, &worker)?;
    let source = call.args.choice("source")?.unwrap_or(Source::Auto);
    if source == Source::Transcript {
        return Err(Error::new("transcript_required", format!("{id} has no transcript.")));
    }
    let released = worker.resource.as_ref().filter(|it| it.release == ReleaseState::Released);
    let identity = format!("{}-{id}", if released.is_some() { "archive" } else { "live" });
    let (from, limit) = (position(call, id, &identity)?, call.args.positive("limit")?);
    let mut reply = match released {
        Some(resource) => {
            let lost = || Error::runtime(format!("The output of {id} was not kept."));
            let lines = resource.archive.as_ref().ok_or_else(lost)?;
            let from = from.unwrap_or(0).min(lines.len());
            let to = lines.len().min(from + limit.unwrap_or(lines.len()));
            let next = (to < lines.len()).then(|| to.to_string());
            json!({
                "terminal": {
                    "handle": worker.terminal, "status": "exited", "tail": lines[from..to],
                    "truncated": false, "nextCursor": next, "returnedLineCount": to - from,
                },
                "fallbackReason": null, "archived": true,
            })
        }
        None => {
            let unproven =
                || Error::new("worker_identity_changed", format!("{id} has no terminal."));
            json!({
                "terminal": worker.observe(state).0.ok_or_else(unproven)?.read(from, limit),
                "fallbackReason": (source == Source::Auto && from.is_none()).then_some("session_not_reported"),
            })
        }
    };
    let warnings = redact(&mut reply["terminal"]["tail"], state.dispatch(id)?);
    let next = reply["terminal"]["nextCursor"].as_str();
    let common = json!({
        "dispatchId": id, "source": "terminal", "sourceIdentity": identity,
        "cursor": next.map(|line| format!("owr1_{identity}.{line}")), "warnings": warnings,
        "status": { "worker": worker.state, "terminal": reply["terminal"]["status"] },
    });
    Ok(merged(merged(reply, common), remote))
}

/// Hides the capability where the prompt was echoed, and warns if it was.
fn redact(tail: &mut Value, dispatch: &Dispatch) -> Vec<&'static str> {
    let Some(secret) = &dispatch.capability else { return Vec::new() };
    let mut warnings = Vec::new();
    for line in tail.as_array_mut().into_iter().flatten() {
        if let Some(text) = line.as_str().filter(|text| text.contains(secret)) {
            *line = text.replace(secret, "[hidden]").into();
            warnings = vec!["A capability was hidden."];
        }
    }
    warnings
}

/// The line that `--cursor` stands for. A cursor from before a release no longer fits after it.
fn position(call: &Call, id: &str, identity: &str) -> Result<Option<usize>> {
    let Some(cursor) = call.args.get("cursor") else { return Ok(None) };
    let parts = cursor.strip_prefix("owr1_").and_then(|rest| rest.split_once('.'));
    match parts.map(|(source, line)| (source, line.parse())) {
        Some((source, Ok(line))) if source == identity => Ok(Some(line)),
        Some((source, Ok(_))) if source.ends_with(id) => Err(Error::bare("source_changed")),
        _ => Err(Error::bare("cursor_invalid")),
    }
}

pub fn list(call: &Call, state: &mut State) -> Reply {
    let wanted: Option<TerminalState> = call.args.choice("terminal-state")?;
    let mut rows: Vec<(&Dispatch, &Worker)> = (state.dispatches.iter())
        .filter(|dispatch| call.args.get("run").is_none_or(|run| dispatch.run_id == run))
        .filter_map(|dispatch| Some((dispatch, dispatch.worker.as_ref()?)))
        .collect();
    let mut counts = BTreeMap::new();
    for (_, worker) in &rows {
        *counts.entry(worker.terminal_state()).or_insert(0) += 1;
    }
    rows.retain(|(_, worker)| wanted.is_none_or(|wanted| worker.terminal_state() == wanted));
    let view = |(dispatch, worker): &(&Dispatch, &Worker)| {
        json!({
            "dispatchId": dispatch.id, "taskId": dispatch.task_id, "runId": dispatch.run_id,
            "workerState": worker.state, "dispatchStatus": dispatch.status,
            "agentTerminalHandle": worker.terminal, "terminalState": worker.terminal_state(),
            "resource": worker.resource_view(&dispatch.id),
        })
    };
    if !call.settings.version.is_current() {
        return Ok(json!({ "workers": Value::from_iter(rows.iter().map(view)), "counts": counts }));
    }
    rows.reverse();
    let (page, next) = super::page(&rows, |(dispatch, _)| &dispatch.id, call)?;
    Ok(json!({
        "workers": Value::from_iter(page.iter().map(view)), "counts": counts,
        "page": { "total": rows.len(), "hasMore": next.is_some(), "nextCursor": next },
    }))
}

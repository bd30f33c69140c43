//! A dispatch's life, the prompt that goes with it, and the low-level `dispatch` commands.

use serde_json::{Value, json};

use super::{
    authority,
    rows::{Dispatch, DispatchStatus, QuestionStatus, Task, TaskStatus},
};
use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    settings::Release,
    stamp,
    state::State,
    terminal::Terminal,
};

impl Dispatch {
    pub fn new(task: &Task) -> Dispatch {
        Dispatch {
            id: stamp::id("ctx"),
            run_id: task.run_id.clone(),
            task_id: task.id.clone(),
            created_at: stamp::zoneless(),
            dispatched_at: stamp::zoneless(),
            ..Dispatch::default()
        }
    }

    pub fn is_active(&self) -> bool {
        matches!(self.status, DispatchStatus::Pending | DispatchStatus::Dispatched)
    }

    pub fn hand_to(&mut self, handle: &str, terminal: Option<&Terminal>) {
        self.status = DispatchStatus::Dispatched;

        self.assignee_handle = Some(handle.into());
        self.assignee_pane_key = terminal.map(Terminal::pane_key);
        self.process_incarnation = terminal.map(Terminal::incarnation);
    }

    /// Current releases know a worker by its terminal alone.
    pub fn mint_capability(&mut self, release: Release) {
        self.capability = (!release.is_current()).then(|| format!("dcap_{}", stamp::hex(43)));
    }

    pub fn view(&self) -> Value {
        let mut row = json!(self);
        if let Value::Object(fields) = &mut row {
            fields.retain(|name, _| name != "worker" && name != "capability");
        }
        let hash = self.capability.as_ref().map(|_| "0".repeat(64));
        let hashes =
            json!({ "contract_version": 1, "capability_hash": hash, "launch_token_hash": hash });
        let row = merged(row, hashes);
        if self.worker.as_ref().is_none_or(|worker| worker.host.is_none()) {
            return row;
        }
        // Only the other server knows these.
        let unknown = json!({
            "assignee_handle": null, "assignee_pane_key": null, "process_incarnation": null,
            "capability_hash": null, "launch_token_hash": null,
        });
        merged(row, unknown)
    }

    /// Pasted into a shell instead of an agent, this runs its sample report, as Orca's does.
    pub fn preamble(&self, coordinator: &str, spec: &str) -> String {
        let (id, task) = (&self.id, &self.task_id);
        let worker = self.assignee_handle.as_deref().unwrap_or("unassigned");
        let capability = self.capability.iter().map(|it| format!(" --dispatch-capability {it}"));
        let from = format!("--from {worker}{}", capability.collect::<String>());
        format!(
            r#"# Task {task}, from the coordinator {coordinator}.
# Report once, with outcome succeeded or failed:
  orca orchestration send {from} \
    --type worker_done --subject "<short status>" --body "<summary>" \
    --task-id {task} --dispatch-id {id} --outcome succeeded \
    --files-modified "path/a,path/b" --report-path "<path>"
# Ask:  orca orchestration ask {from} --question TEXT
# Mail: orca orchestration check --terminal {worker}

=== TASK ===
{spec}"#
        )
    }
}

impl State {
    /// From here on its reports are refused and its open questions closed.
    pub fn revoke_dispatch(&mut self, id: &str) -> Result<&mut Dispatch> {
        for question in self.questions.iter_mut().filter(|question| question.dispatch_id == id) {
            if question.status == QuestionStatus::Pending {
                question.status = QuestionStatus::Closed;
                question.closed_at = Some(stamp::iso());
            }
        }
        let dispatch = self.dispatch(id)?;
        dispatch.capability_revoked_at.get_or_insert_with(stamp::zoneless);
        Ok(dispatch)
    }

    /// A dispatch that has ended already keeps its status.
    pub fn end_dispatch(&mut self, id: &str, status: DispatchStatus) -> Result<&mut Dispatch> {
        let dispatch = self.revoke_dispatch(id)?;
        if dispatch.is_active() {
            dispatch.status = status;
            dispatch.completed_at = Some(stamp::zoneless());
        }
        Ok(dispatch)
    }
}

pub fn assign(call: &Call) -> Reply {
    if call.args.has("dry-run") {
        return call.transact(|state| {
            let (from, task) = assignable(call, state)?;
            let assignee_handle = call.args.owned("to");
            let sample =
                Dispatch { id: "ctx_dryrun".into(), assignee_handle, ..Dispatch::new(&task) };
            let preamble = sample.preamble(&from, &task.spec);
            Ok(json!({ "dispatch": null, "injected": false, "dryRun": true, "preamble": preamble }))
        });
    }
    let mut injection = None;
    let reply = call.mutate(|call, state| {
        let (from, task) = assignable(call, state)?;
        let to = call.args.required("to")?;
        if task.status != TaskStatus::Ready {
            return Err(Error::runtime(format!("{} is {:?}, not ready.", task.id, task.status)));
        }
        // A handle that does not exist is accepted.
        let terminal = state.terminal(to);
        let mut dispatch = Dispatch::new(&task);
        let injected = call.args.has("inject");
        if injected {
            if !terminal.is_some_and(Terminal::seems_to_run_an_agent) {
                return Err(Error::runtime(format!("No agent was recognised in {to}.")));
            }
            dispatch.mint_capability(call.settings.version);
        }
        if let Some(other) = state.active_dispatch_of(to) {
            return Err(Error::runtime(format!("{to} is busy with {}.", other.id)));
        }
        dispatch.hand_to(to, terminal);
        dispatch.failure_count = state.latest_dispatch(&task.id).map_or(0, |it| it.failure_count);
        let preamble = dispatch.preamble(&from, &task.spec);
        // Orca prints the row as it was before the capability was made.
        let row = Dispatch { capability: None, ..dispatch.clone() }.view();
        let mut reply = json!({ "dispatch": row, "injected": injected });
        if call.args.has("return-preamble") {
            reply["preamble"] = json!(preamble);
        }
        injection = terminal.filter(|_| injected).map(|terminal| (terminal.pty.clone(), preamble));
        state.dispatches.push(dispatch);
        state.task(&task.id)?.status = TaskStatus::Dispatched;
        Ok(reply)
    })?;
    if let Some((pty, preamble)) = injection {
        pty.submit(&preamble)?;
    }
    Ok(reply)
}

fn assignable(call: &Call, state: &mut State) -> Result<(String, Task)> {
    let id = call.args.required("task")?;
    state.task(id).map_err(|missing| Error::runtime(missing.message))?;
    let run = authority::writable_run(call, state)?;
    Ok((authority::named_sender(call, "from")?, state.task_in(&run, id)?.clone()))
}

pub fn show(call: &Call, state: &mut State) -> Reply {
    let id = call.args.required("task")?;
    let latest = state.latest_dispatch(id).cloned();
    let mut reply = json!({ "dispatch": latest.as_ref().map(Dispatch::view) });
    if call.args.has("preamble") {
        let from = authority::named_sender(call, "from")?;
        let task = state.task(id).map_err(|missing| Error::runtime(missing.message))?;
        // The capability is left out, so a report made from this text is refused.
        let dispatch = Dispatch { capability: None, ..latest.unwrap_or(Dispatch::new(task)) };
        reply["preamble"] = json!(dispatch.preamble(&from, &task.spec));
    }
    Ok(reply)
}

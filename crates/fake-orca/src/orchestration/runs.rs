//! Runs and their binding to a terminal.

use serde_json::json;

use super::{authority, rows::Run};
use crate::{
    call::Call,
    error::{Error, Reply},
    stamp,
    state::State,
    terminal::Terminal,
};

pub const LEGACY: &str = "run_legacy_local";

/// The empty Run that every Orca lists.
pub fn legacy() -> Run {
    Run { legacy: 1, ..new(LEGACY.into(), "State from before Runs", "2026-01-01T00:00:00Z".into()) }
}

fn new(id: String, objective: &str, created_at: String) -> Run {
    Run {
        id,
        objective: objective.into(),
        home_database: "this_database".into(),
        updated_at: created_at.clone(),
        created_at,
        ..Run::default()
    }
}

fn rebind(run: &mut Run, terminal: Option<&Terminal>) {
    run.coordinator_handle = terminal.map(|terminal| terminal.handle.clone());
    run.coordinator_pane_key = terminal.map(Terminal::pane_key);
    run.consumer_generation += 1;
    run.updated_at = stamp::iso();
}

fn bind(state: &mut State, id: &str, terminal: &Terminal) -> Reply {
    state.run(id)?;
    for run in &mut state.runs {
        let is_held = run.coordinator_handle.as_ref() == Some(&terminal.handle);
        match (run.id == id, is_held) {
            (true, false) => rebind(run, Some(terminal)),
            (false, true) => rebind(run, None),
            _ => {}
        }
    }
    let run = state.run(id)?;
    Ok(json!({ "run": run, "binding": { "consumerGeneration": run.consumer_generation } }))
}

pub fn create(call: &Call, state: &mut State) -> Reply {
    let objective = call.args.required("objective")?;
    let terminal = authority::pane(state, &authority::named_sender(call, "from")?)?.clone();
    let id = stamp::id("run");
    state.runs.push(new(id.clone(), objective, stamp::iso()));
    bind(state, &id, &terminal)
}

pub fn take(call: &Call, state: &mut State) -> Reply {
    let terminal = authority::pane(state, &authority::named_sender(call, "from")?)?.clone();
    bind(state, call.args.required("id")?, &terminal)
}

pub fn current(call: &Call, state: &mut State) -> Reply {
    let terminal = authority::pane(state, &authority::named_sender(call, "from")?)?;
    Ok(json!({ "run": authority::run_bound_to(state, &terminal.handle) }))
}

pub fn show(call: &Call, state: &mut State) -> Reply {
    Ok(match call.args.required("id")? {
        LEGACY => json!({ "run": legacy() }),
        id => json!({ "run": state.run(id)? }),
    })
}

pub fn list(call: &Call, state: &mut State) -> Reply {
    let mut runs = state.runs.clone();
    runs.push(legacy());
    runs.sort_by(|a, b| (&b.created_at, &b.id).cmp(&(&a.created_at, &a.id)));
    let (runs, next) = super::page(&runs, |run| &run.id, call)?;
    Ok(json!({ "runs": runs, "nextCursor": next }))
}

/// Covers every Run, and leaves agents running.
pub fn reset(call: &Call, state: &mut State) -> Reply {
    let scopes: Vec<_> =
        ["all", "tasks", "messages"].into_iter().filter(|scope| call.args.has(scope)).collect();
    let [scope] = scopes[..] else {
        return Err(Error::usage("Give one of --all, --tasks and --messages."));
    };
    state.questions.clear();
    if scope != "messages" {
        state.tasks.clear();
        state.gates.clear();
        state.dispatches.clear();
    }
    if scope != "tasks" {
        state.messages.clear();
        state.deliveries.clear();
    }
    if scope == "all" {
        state.runs.clear();
    }
    Ok(json!({ "reset": scope }))
}

pub fn retired(_: &Call, _: &mut State) -> Reply {
    Err(Error::new("orchestration_migration_required", "`run` no longer exists.").local())
}

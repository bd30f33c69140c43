//! `orca terminal ...`

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::{Launch, Readiness, Terminal};
use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    settings,
    state::State,
    store, worktrees,
};

fn named(call: &Call, state: &mut State) -> Result<Terminal> {
    state.terminal_on(&call.host, call.args.required("terminal")?).cloned()
}

pub fn create(call: &Call, state: &mut State) -> Reply {
    let selector = call.args.get("worktree").unwrap_or("active");
    let worktree = worktrees::select(state, &call.host, selector)?;
    let launch = call.args.get("command").map_or(Launch::Shell, Launch::Command);
    let terminal = super::open(call.store, state, &worktree, launch)?;
    terminal.title = call.args.owned("title");
    Ok(json!({ "terminal": {
        "handle": terminal.handle, "tabId": terminal.tab_id, "paneKey": terminal.pane_key(),
        "ptyId": terminal.pty_id(), "worktreeId": worktree.id(), "title": terminal.title,
        "executionHostId": "local", "hostPlatform": std::env::consts::OS, "surface": "background",
    }}))
}

pub fn list(call: &Call, state: &mut State) -> Reply {
    let mut live: Vec<_> =
        state.terminals.iter().filter(|it| it.host == call.host && it.pty.is_running()).collect();
    if let Some(selector) = call.args.get("worktree") {
        let wanted = worktrees::select(state, &call.host, selector)?.id();
        live.retain(|terminal| terminal.worktree.id() == wanted);
    }
    let limit = call.args.positive("limit")?.unwrap_or(200);
    let terminals: Vec<_> = live.iter().take(limit).map(|terminal| terminal.summary()).collect();
    let revisions: Map<_, _> = live.iter().map(|it| (it.worktree.id(), json!(0))).collect();
    Ok(json!({
        "terminals": terminals, "topologyRevisions": revisions,
        "totalCount": live.len(), "truncated": live.len() > limit,
    }))
}

pub fn show(call: &Call, state: &mut State) -> Reply {
    Ok(json!({ "terminal": named(call, state)?.details() }))
}

pub fn switch(call: &Call, state: &mut State) -> Reply {
    let terminal = named(call, state)?;
    Ok(json!({ "focus": { "handle": terminal.handle, "tabId": terminal.tab_id } }))
}

pub fn read(call: &Call, state: &mut State) -> Reply {
    let cursor = call.args.get("cursor").map(str::parse).transpose();
    let cursor = cursor.map_err(|_| Error::usage("--cursor is a line number"))?;
    Ok(json!({ "terminal": named(call, state)?.read(cursor, call.args.positive("limit")?) }))
}

pub fn send(call: &Call) -> Reply {
    let terminal = call.transact(|state| named(call, state))?;
    if !terminal.pty.is_running() {
        return Err(Error::bare("terminal_not_writable"));
    }
    let mut keys = call.args.owned("text").unwrap_or_default();
    keys.extend(call.args.has("enter").then_some('\r'));
    keys.extend(call.args.has("interrupt").then_some('\x03'));
    terminal.pty.write(&keys)?;
    Ok(
        json!({ "send": { "handle": terminal.handle, "accepted": true, "bytesWritten": keys.len() }}),
    )
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Condition {
    Exit,
    TuiIdle,
}

pub fn wait(call: &Call) -> Reply {
    let condition: Condition = crate::args::variant("for", call.args.required("for")?)?;
    let terminal = call.transact(|state| named(call, state))?;
    let _slot = call.long_wait_slot()?;
    let mut seen = call.store.revision();
    let outcome = store::poll(call.args.timeout_ms(300_000)?, || {
        let revision = call.store.revision();
        if std::mem::replace(&mut seen, revision) != revision {
            call.require_connection(&call.store.read()?)?;
        }
        Ok(match (&condition, terminal.pty.is_running()) {
            (Condition::Exit, true) => None,
            (Condition::Exit, false) => Some(json!({ "satisfied": true })),
            // An agent that was idle when its terminal ended still counts as idle.
            (Condition::TuiIdle, _) => {
                terminal.readiness(call.settings.quiet_ms).map(|readiness| match readiness {
                    Readiness::Idle => json!({ "satisfied": true }),
                    Readiness::TrustPrompt => {
                        json!({ "satisfied": false, "blockedReason": "codex-trust-workspace" })
                    }
                })
            }
        })
    })?;
    let facts = json!({
        "handle": terminal.handle, "condition": condition,
        "status": terminal.status(), "exitCode": terminal.pty.exit_code(),
    });
    Ok(json!({ "wait": merged(facts, outcome.ok_or_else(|| Error::bare("timeout"))?) }))
}

pub fn close(call: &Call, state: &mut State) -> Reply {
    let closed = named(call, state)?.close()?;
    if settings::take_one(&mut state.settings.tab_not_found) {
        return Err(Error::runtime("tab_not_found"));
    }
    Ok(json!({ "close": closed }))
}

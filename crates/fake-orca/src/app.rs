//! The app itself: its status, the other servers it knows, and its browser tabs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    stamp,
    state::{Host, Phase, State},
    worktrees,
};

/// No process stands behind the fake, so this is above any pid that a caller could signal.
const PID: u32 = 2_000_000_000;

const CAPABILITIES: &[(u32, &str)] = &[
    (0, "runtime.status.compat.v1"),
    (0, "runtime.environments.v1"),
    (162, "orchestration.contract.v1"),
    (162, "orchestration.federation.v1"),
    (176, "orchestration.worker-launch-preferences.v1"),
    (246, "orchestration.worker-auto-release.v1"),
];

#[derive(Serialize, Deserialize)]
pub struct Environment {
    pub id: String,
    pub name: String,
    pub is_up: bool,
    created_at: u64,
}

impl Environment {
    pub fn new(name: &str) -> Environment {
        let name = name.to_owned();
        Environment { id: stamp::uuid(), name, is_up: true, created_at: stamp::now_ms() }
    }

    fn view(&self) -> Value {
        let endpoint = format!("ws-{}", self.id);
        json!({
            "id": self.id, "name": self.name, "createdAt": self.created_at,
            "updatedAt": self.created_at, "pairingRevision": self.created_at,
            "pairedDeviceId": self.id, "lastUsedAt": null, "runtimeId": null,
            "endpoints": [{
                "id": endpoint, "kind": "websocket", "label": "WebSocket",
                "endpoint": "ws://remote.invalid",
            }],
            "preferredEndpointId": endpoint,
        })
    }
}

impl State {
    /// The environment with this name or id, if it answers.
    pub fn reach(&self, name: &str) -> Result<&Environment> {
        match self.environments.iter().find(|saved| saved.name == name || saved.id == name) {
            None => Err(Error::invalid(format!("Unknown environment: {name}"))),
            Some(saved) if saved.is_up => Ok(saved),
            Some(_) => Err(Error::new("remote_runtime_unavailable", format!("{name} is down."))),
        }
    }
}

pub fn aimed_at(call: &Call, state: &State) -> Result<Host> {
    if call.args.words[0] == "environment" {
        return Ok(None);
    }
    let inherited = std::env::var("ORCA_ENVIRONMENT").ok().filter(|name| !name.is_empty());
    if let Some(name) = call.args.owned("environment").or(inherited) {
        return Ok(Some(state.reach(&name).map_err(Error::local)?.name.clone()));
    }
    let own = std::env::var("ORCA_TERMINAL_HANDLE").unwrap_or_default();
    let host = state.terminal(&own).and_then(|terminal| terminal.host.clone());
    // A remote worker cannot get through while its server is down.
    if let Some(name) = &host {
        state.reach(name).map_err(|_| Error::unavailable())?;
    }
    Ok(host)
}

pub fn status(_: &Call, state: &mut State) -> Reply {
    let release = state.settings.version;
    let down = json!({ "state": state.phase, "reachable": false, "runtimeId": null });
    let capabilities: Vec<_> =
        CAPABILITIES.iter().filter(|(since, _)| release.0 >= *since).map(|entry| entry.1).collect();
    Ok(match state.phase {
        Phase::Ready => json!({
            "app": { "running": true, "pid": PID, "desktopWindowStatus": "openable" },
            "runtime": {
                "state": "ready", "reachable": true, "runtimeId": state.runtime_id,
                "appVersion": release, "capabilities": capabilities,
                "remoteUpdateSupport": {
                    "installMode": "interactive", "automatic": false,
                    "reason": "updater-unavailable",
                },
            },
            "graph": { "state": "ready" },
        }),
        Phase::Starting => json!({
            "app": { "running": true, "pid": PID },
            "runtime": down, "graph": { "state": "starting" },
        }),
        Phase::NotRunning | Phase::StaleBootstrap => json!({
            "app": { "running": false, "pid": null },
            "runtime": down, "graph": { "state": "not_running" },
        }),
    })
}

pub fn add_environment(call: &Call, state: &mut State) -> Reply {
    call.args.required("pairing-code")?;
    let environment = Environment::new(call.args.required("name")?);
    if state.environments.iter().any(|saved| saved.name == environment.name) {
        return Err(Error::usage("An environment has that name already."));
    }
    let reply = json!({ "environment": environment.view() });
    state.environments.push(environment);
    Ok(reply)
}

pub fn list_environments(_: &Call, state: &mut State) -> Reply {
    let environments: Vec<_> = state.environments.iter().map(Environment::view).collect();
    Ok(json!({ "environments": environments }))
}

pub fn create_tab(call: &Call, state: &mut State) -> Reply {
    if let Some(selector) = call.args.get("worktree") {
        worktrees::select(state, &call.host, selector)?;
    }
    if !state.settings.browser {
        return Err(Error::new("browser_error", "This Orca has no browser."));
    }
    let page = json!({ "browserPageId": stamp::uuid() });
    let url = call.args.get("url").unwrap_or("about:blank");
    state.tabs.push(merged(page.clone(), json!({ "index": state.tabs.len(), "url": url })));
    Ok(page)
}

pub fn list_tabs(_: &Call, state: &mut State) -> Reply {
    Ok(json!({ "tabs": state.tabs }))
}

pub fn switch_tab(call: &Call, state: &mut State) -> Reply {
    let tab = match call.args.get("page") {
        Some(page) => state.tabs.iter().find(|tab| tab["browserPageId"] == page),
        None => call.args.required("index")?.parse().ok().and_then(|at: usize| state.tabs.get(at)),
    };
    let tab = tab.ok_or_else(|| Error::bare("browser_no_tab"))?;
    Ok(json!({ "switched": tab["index"], "browserPageId": tab["browserPageId"] }))
}

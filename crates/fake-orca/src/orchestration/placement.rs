//! Where `worker-start` puts a worker: its server, worktree and terminal.

use serde_json::{Value, json};

use super::launch;
use crate::{
    call::{Call, merged},
    error::{Error, Result},
    state::{Host, State},
    terminal::{self, Launch, Terminal},
    worktrees::{self, Worktree},
};

/// A placement that has been checked, with nothing made yet.
pub struct Placement {
    host: Host,
    checkout: Checkout,
    seat: Seat,
}

enum Checkout {
    Existing(Worktree),
    New { repo: String, action: &'static str },
}

enum Seat {
    Reused(String),
    New { command_line: String },
}

pub struct Placed {
    pub terminal: Terminal,
    pub setup: Value,
    pub effects: Vec<Value>,
}

impl Placement {
    pub fn check(call: &Call, state: &State, coordinator: &Terminal) -> Result<Placement> {
        let args = call.args;
        let given = |flags: &[&str]| flags.iter().any(|flag| args.get(flag).is_some());
        let selector = args.get("worktree").unwrap_or("current");
        let is_new = matches!(selector, "new-child" | "new-top-level");
        let is_remote = given(&["on"]);
        let conflicts = [
            (
                is_remote && matches!(selector, "current" | "new-child"),
                "--on needs a worktree there",
            ),
            (is_remote && is_new && !given(&["repo"]), "a new remote worktree needs --repo"),
            (
                given(&["terminal"]) && given(&["agent", "model", "effort"]),
                "--terminal has an agent",
            ),
            (given(&["terminal"]) && is_new, "--terminal has a worktree"),
            (is_new && !given(&["name"]), "a new worktree needs --name"),
            (
                !is_new && given(&["name", "repo", "base-branch", "setup"]),
                "the worktree is not new",
            ),
        ];
        if let Some((_, why)) = conflicts.iter().find(|(applies, _)| *applies) {
            return Err(Error::invalid(*why));
        }
        let seat = match args.owned("terminal") {
            Some(handle) => Seat::Reused(handle),
            None => Seat::New { command_line: launch::command_line(args)? },
        };
        let host = args.get("on").map(|name| state.reach(name)).transpose()?;
        let host = host.map(|environment| environment.name.clone());
        let repo = args.owned("repo").unwrap_or_else(|| coordinator.worktree.repo_id.clone());
        let checkout = match selector {
            "current" => Checkout::Existing(coordinator.worktree.clone()),
            "new-child" => Checkout::New { repo, action: "created_child" },
            "new-top-level" => Checkout::New { repo, action: "created_top_level" },
            _ => Checkout::Existing(worktrees::select(state, &host, selector)?),
        };
        if let (Seat::Reused(handle), Checkout::Existing(worktree)) = (&seat, &checkout) {
            let terminal = state.terminal_on(&host, handle)?;
            if terminal.worktree.id() != worktree.id() {
                let message = format!("{handle} is not in {}.", worktree.id());
                return Err(Error::new("terminal_worktree_mismatch", message));
            }
            if !terminal.seems_to_run_an_agent() {
                return Err(Error::new("agent_unconfigured", format!("{handle} runs no agent.")));
            }
        }
        Ok(Placement { host, checkout, seat })
    }

    /// Makes the agent stop at a trust prompt, through the model name that `fake-agent` knows.
    pub fn distrust(&mut self) {
        if let Seat::New { command_line } = &mut self.seat {
            command_line.push_str(" '--model' 'trust'");
        }
    }

    pub fn carry_out(self, call: &Call, state: &mut State) -> Result<Placed> {
        let worktree = match &self.checkout {
            Checkout::Existing(worktree) => worktree.clone(),
            Checkout::New { repo, .. } => worktrees::make(call, state, &self.host, repo)?,
        };
        let (terminal, action) = match &self.seat {
            Seat::Reused(handle) => (state.terminal_on(&self.host, handle)?.clone(), "reused"),
            Seat::New { command_line } => {
                let launch = Launch::Agent(command_line);
                (terminal::open(call.store, state, &worktree, launch)?.clone(), "created")
            }
        };
        let mut agent =
            json!({ "kind": "terminal", "role": "agent", "action": action, "id": terminal.handle });
        let checkout =
            |action| json!({ "kind": "worktree", "action": action, "id": worktree.id() });
        let Checkout::New { action: made, .. } = self.checkout else {
            if action == "created" && self.host.is_none() {
                agent["surface"] = json!("background");
            }
            let none = "not_applicable";
            let skipped = json!({ "kind": "setup", "action": none, "state": none });
            let effects = vec![checkout("reused"), skipped, agent];
            return Ok(Placed { terminal, setup: setup(none, "existing_worktree", none), effects });
        };
        let setup = match call.args.get("setup") {
            None => setup("run", "orchestration_default", "not_configured"),

            Some(mode) => setup(mode, "explicit_request", "not_configured"),
        };
        // A new worktree comes with its agent's terminal, so Orca calls that one reused.
        let came_with_it = json!({
            "action": "reused_agent_terminal", "tabId": terminal.tab_id, "leafId": terminal.leaf_id,
        });
        let ran = merged(setup.clone(), json!({ "kind": "setup", "action": setup["requested"] }));
        Ok(Placed {
            terminal,
            setup,
            effects: vec![checkout(made), merged(agent, came_with_it), ran],
        })
    }
}

fn setup(mode: &str, source: &str, state: &str) -> Value {
    json!({
        "requested": mode, "effective": mode, "source": source, "hookFound": false,
        "startupPolicy": "start-immediately", "state": state,
    })
}

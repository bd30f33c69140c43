//! Terminals: a real shell each, and what Orca knows about it.

pub mod commands;
pub mod pty;
pub mod screen;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::{pty::Pty, screen::Activity};
use crate::{
    error::{Error, Result},
    stamp,
    state::{Host, State},
    store::{DATA_PATH, Store},
    worktrees::Worktree,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Terminal {
    pub handle: String,
    pub host: Host,
    pub worktree: Worktree,
    pub tab_id: String,
    pub leaf_id: String,
    pub title: Option<String>,
    /// How many of the titles it set a restart has wiped.
    forgotten_titles: usize,
    /// Only a terminal in which Orca launched an agent has one.
    pub launch_token: Option<String>,
    pub pty: Pty,
}

/// What is typed into a new terminal's shell.
pub enum Launch<'a> {
    Shell,
    Command(&'a str),
    Agent(&'a str),
}

pub enum Readiness {
    Idle,
    TrustPrompt,
}

pub fn open<'a>(
    store: &Store,
    state: &'a mut State,
    worktree: &Worktree,
    launch: Launch,
) -> Result<&'a mut Terminal> {
    let handle = format!("term_{}", stamp::uuid());
    let terminal = Terminal {
        pty: Pty::at(store.dir.join("terminals").join(&handle)),
        handle,
        host: worktree.host.clone(),
        worktree: worktree.clone(),
        tab_id: stamp::uuid(),
        leaf_id: stamp::uuid(),
        title: None,
        forgotten_titles: 0,
        launch_token: matches!(launch, Launch::Agent(_)).then(stamp::uuid),
    };
    let mut host = store.background("terminal-host")?;
    host.current_dir(&worktree.path)
        .envs(&state.terminal_env)
        .env(DATA_PATH, &store.dir)
        .env("TERM_PROGRAM", "Orca")
        .env("ORCA_TERMINAL_HANDLE", &terminal.handle)
        .env("ORCA_PANE_KEY", terminal.pane_key())
        .env("ORCA_TAB_ID", &terminal.tab_id)
        .env("ORCA_WORKTREE_ID", worktree.id())
        .envs(terminal.launch_token.iter().map(|token| ("ORCA_AGENT_LAUNCH_TOKEN", token)));
    terminal.pty.spawn(host)?;
    if let Launch::Command(line) | Launch::Agent(line) = launch {
        terminal.pty.write(&format!("{line}\r"))?;
    }
    Ok(state.terminals.push_mut(terminal))
}

impl State {
    /// Includes terminals that have ended, until Orca restarts.
    pub fn terminal(&self, handle: &str) -> Option<&Terminal> {
        self.terminals.iter().find(|terminal| terminal.handle == handle)
    }

    pub fn terminal_on(&self, host: &Host, handle: &str) -> Result<&Terminal> {
        let terminal = self.terminal(handle).filter(|terminal| terminal.host == *host);
        terminal.ok_or_else(|| Error::bare("terminal_handle_stale"))
    }
}

impl Terminal {
    pub fn pane_key(&self) -> String {
        format!("{}:{}", self.tab_id, self.leaf_id)
    }

    pub fn pty_id(&self) -> String {
        format!("{}@@{}", self.worktree.id(), &self.leaf_id[..8])
    }

    pub fn incarnation(&self) -> String {
        format!("{}:{}", self.pty_id(), self.leaf_id)
    }

    pub fn status(&self) -> &'static str {
        if self.pty.is_running() { "running" } else { "exited" }
    }

    /// Orca goes by the title, so an agent that has died still counts.
    pub fn seems_to_run_an_agent(&self) -> bool {
        self.pty.is_running() && self.pty.screen().activity().is_some()
    }

    pub fn readiness(&self, quiet_ms: u64) -> Option<Readiness> {
        let screen = self.pty.screen();
        if screen.shows_trust_prompt() {
            return Some(Readiness::TrustPrompt);
        }
        let is_idle = match screen.activity() {
            // After a restart, an idle agent is not seen as one until it sets its title again.
            Some(activity) => {
                activity == Activity::Idle && screen.titles.len() > self.forgotten_titles
            }
            // Where Orca launched an agent, a quiet shell passes for one.
            None => {
                (self.launch_token.is_some() || !screen.is_at_shell_prompt())
                    && self.pty.last_output_ms() + quiet_ms <= stamp::now_ms()
            }
        };
        is_idle.then_some(Readiness::Idle)
    }

    pub fn forget_title(&mut self) {
        self.title = None;
        self.forgotten_titles = self.pty.screen().titles.len();
    }

    pub fn close(&self) -> Result<Value> {
        self.pty.kill()?;
        Ok(json!({ "handle": self.handle, "tabId": self.tab_id, "ptyKilled": true }))
    }

    pub fn summary(&self) -> Value {
        let (screen, is_running) = (self.pty.screen(), self.pty.is_running());
        json!({
            "handle": self.handle, "ptyId": self.pty_id(), "incarnationId": self.leaf_id,
            "orphaned": false, "worktreeId": self.worktree.id(),
            "worktreePath": self.worktree.path, "branch": self.worktree.branch,
            "tabId": self.tab_id, "leafId": self.leaf_id,
            "title": screen.titles.iter().skip(self.forgotten_titles).next_back().or(self.title.as_ref()),
            "connected": is_running, "writable": is_running,
            "lastOutputAt": self.pty.last_output_ms(), "preview": screen.last(6).join("\n"),
        })
    }

    pub fn details(&self) -> Value {
        crate::call::merged(self.summary(), json!({ "paneRuntimeId": -1, "rendererGraphEpoch": 0 }))
    }

    /// The last lines, or with a cursor the finished lines after it.
    pub fn read(&self, cursor: Option<usize>, limit: Option<usize>) -> Value {
        const KEPT_LINES: usize = 2_000;
        let screen = if self.pty.is_running() { self.pty.screen() } else { Default::default() };
        let latest = screen.lines.len();
        let oldest = latest.saturating_sub(KEPT_LINES);
        let limit =
            limit.unwrap_or(if cursor.is_some() { KEPT_LINES } else { 120 }).min(KEPT_LINES);
        let (tail, next, limited) = match cursor {
            Some(cursor) => {
                let from = cursor.clamp(oldest, latest);
                let to = latest.min(from + limit);
                (screen.lines[from..to].to_vec(), to, to < latest)
            }
            None => (screen.last(limit), latest, latest > limit),
        };
        json!({
            "handle": self.handle, "status": self.status(), "tail": tail,
            "truncated": cursor.unwrap_or(0) < oldest, "limited": limited,
            "oldestCursor": oldest.to_string(), "nextCursor": next.to_string(),
            "latestCursor": latest.to_string(), "returnedLineCount": tail.len(),
        })
    }
}

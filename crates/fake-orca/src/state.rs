//! Everything the fake remembers between calls.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    app::Environment,
    orchestration::rows::{Delivery, Dispatch, Gate, Message, Question, Run, Task},
    settings::Settings,
    terminal::Terminal,
    worktrees::Repo,
};

/// The name of a saved environment, or `None` for this Orca. All servers share one state.
pub type Host = Option<String>;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub settings: Settings,
    pub phase: Phase,
    /// New at each start of the app.
    pub runtime_id: String,
    /// Terminals get the app's environment, not the caller's.
    pub terminal_env: BTreeMap<String, String>,
    pub environments: Vec<Environment>,
    pub repos: Vec<Repo>,
    pub terminals: Vec<Terminal>,
    pub tabs: Vec<Value>,
    pub runs: Vec<Run>,
    pub tasks: Vec<Task>,
    pub gates: Vec<Gate>,
    pub dispatches: Vec<Dispatch>,
    pub messages: Vec<Message>,
    pub deliveries: Vec<Delivery>,
    pub questions: Vec<Question>,
    pub requests: BTreeMap<String, Request>,
    /// Set by whatever would write Orca's database.
    #[serde(skip)]
    pub wrote_database: bool,
}

/// Named as `status` reports it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    NotRunning,
    StaleBootstrap,
    Starting,
    Ready,
}

/// A mutation that `--retry-request` can replay.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub input: Value,
    pub result: Value,
}

impl State {
    /// Whether the app that had this id is still the one running.
    pub fn is_still(&self, runtime_id: &str) -> bool {
        self.phase == Phase::Ready && self.runtime_id == runtime_id
    }
}

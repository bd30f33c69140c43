use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Engine;

/// The agents that are known by name. Any other harness is a shell command.
pub const AGENTS: [&str; 7] = ["claude", "codex", "opencode", "gemini", "kimi", "cursor", "grok"];

/// What does an agent task: one of [`AGENTS`], or a command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Harness(String);

impl Harness {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_command(&self) -> bool {
        !AGENTS.contains(&self.as_str())
    }

    /// The command of an `acp:<command>` harness.
    pub fn acp_command(&self) -> Option<&str> {
        self.0.strip_prefix("acp:").map(str::trim)
    }

    /// The local engine holds a conversation with it, where any other command is only run.
    pub fn speaks_acp(&self) -> bool {
        !self.is_command() || self.acp_command().is_some()
    }

    pub fn takes_model_on(&self, engine: Engine) -> bool {
        self.takes_model() || engine == Engine::Local && self.speaks_acp()
    }

    /// On either engine.
    pub fn takes_model(&self) -> bool {
        self.takes_effort() || self.0 == "opencode"
    }

    pub fn takes_effort(&self) -> bool {
        matches!(self.as_str(), "claude" | "codex" | "cursor")
    }
}

impl Default for Harness {
    fn default() -> Self {
        Self(AGENTS[0].to_owned())
    }
}

impl From<&str> for Harness {
    fn from(text: &str) -> Self {
        let text = text.trim();
        let agent = AGENTS.into_iter().find(|agent| agent.eq_ignore_ascii_case(text));
        Self(agent.unwrap_or(text).to_owned())
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

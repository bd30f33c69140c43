//! All that differs between the agents that are known by name.

use model::{Harness, Permissions};

#[derive(Debug)]
pub struct Facts {
    pub name: &'static str,
    /// The agent's own program, which Orca starts.
    pub program: &'static str,
    pub install: &'static str,
    pub login: &'static str,
    /// What speaks ACP for it, if its own program does not.
    pub(crate) adapter: Option<Adapter>,
    pub(crate) arguments: &'static [&'static str],
    /// The mode in which it asks the client before it acts.
    asking_mode: Option<&'static str>,
    /// A mode without a sandbox, where saying yes to every request is not enough.
    unconfined_mode: Option<&'static str>,
    /// Makes it ask, where no mode does.
    pub(crate) asking_variable: Option<(&'static str, &'static str)>,
    /// Guards an HTTP server that it opens on loopback.
    pub(crate) password_variable: Option<&'static str>,
    /// The method by which `authenticate` takes up the person's stored login.
    pub(crate) authentication: Option<&'static str>,
    /// It opens a conversation without a login, and fails only at the first prompt.
    pub(crate) checks_login_late: bool,
}

#[derive(Debug)]
pub(crate) struct Adapter {
    pub program: &'static str,
    pub install: &'static str,
    /// Names the person's own install; without it the adapter runs a copy that it bundles.
    pub agent_variable: &'static str,
}

const fn agent(name: &'static str, install: &'static str, login: &'static str) -> Facts {
    Facts {
        name,
        program: name,
        install,
        login,
        adapter: None,
        arguments: &[],
        asking_mode: None,
        unconfined_mode: None,
        asking_variable: None,
        password_variable: None,
        authentication: None,
        checks_login_late: false,
    }
}

pub const FACTS: [Facts; 7] = [
    Facts {
        adapter: Some(Adapter {
            program: "claude-agent-acp",
            install: "npm install -g @agentclientprotocol/claude-agent-acp",
            agent_variable: "CLAUDE_CODE_EXECUTABLE",
        }),
        // Its mode that never asks is refused to root, so `allow` answers requests instead.
        asking_mode: Some("default"),
        checks_login_late: true,
        ..agent("claude", "npm install -g @anthropic-ai/claude-code", "claude auth login")
    },
    Facts {
        adapter: Some(Adapter {
            program: "codex-acp",
            install: "npm install -g @agentclientprotocol/codex-acp",
            agent_variable: "CODEX_PATH",
        }),
        asking_mode: Some("read-only"),
        // Its sandbox makes `.git` read-only, and fails a commit without asking.
        unconfined_mode: Some("agent-full-access"),
        ..agent("codex", "npm install -g @openai/codex", "codex login")
    },
    Facts {
        arguments: &["acp"],
        asking_variable: Some((
            "OPENCODE_PERMISSION",
            r#"{"edit":"ask","bash":"ask","webfetch":"ask"}"#,
        )),
        password_variable: Some("OPENCODE_SERVER_PASSWORD"),
        checks_login_late: true,
        ..agent("opencode", "npm install -g opencode-ai", "opencode auth login")
    },
    Facts {
        arguments: &["--acp"],
        asking_mode: Some("default"),
        ..agent("gemini", "npm install -g @google/gemini-cli", "gemini")
    },
    Facts {
        arguments: &["acp"],
        asking_mode: Some("default"),
        ..agent("kimi", "npm install -g @moonshot-ai/kimi-code", "kimi login")
    },
    Facts {
        program: "cursor-agent",
        arguments: &["acp"],
        authentication: Some("cursor_login"),
        ..agent("cursor", "curl -fsS https://cursor.com/install | bash", "cursor-agent login")
    },
    Facts {
        arguments: &["agent", "stdio"],
        ..agent("grok", "curl -fsSL https://x.ai/cli/install.sh | bash", "grok login")
    },
];

impl Facts {
    pub fn of(harness: &Harness) -> Option<&'static Self> {
        FACTS.iter().find(|facts| facts.name == harness.as_str())
    }

    /// The program that speaks ACP, and the command that installs it.
    pub fn acp_program(&self) -> (&'static str, &'static str) {
        self.adapter
            .as_ref()
            .map_or((self.program, self.install), |adapter| (adapter.program, adapter.install))
    }

    /// `None` keeps the agent's own.
    pub(crate) fn mode(&self, permissions: Permissions) -> Option<&'static str> {
        match permissions {
            Permissions::Default => None,
            Permissions::Ask => self.asking_mode,
            // In their own modes Claude and Codex let a model decide, which can say no.
            Permissions::Allow => self.unconfined_mode.or(self.asking_mode),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_named_agent_has_its_facts() {
        assert_eq!(super::FACTS.map(|facts| facts.name), model::AGENTS);
    }
}

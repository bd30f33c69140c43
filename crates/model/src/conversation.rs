//! An attempt that is a conversation with an agent on the local engine.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Attempt, Halt, Harness, Outcome, Role, Run, TaskIndex, is_default};

/// What an agent may do without a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permissions {
    #[default]
    Default,
    Ask,
    Allow,
}

impl Permissions {
    pub const ALL: [Self; 3] = [Self::Default, Self::Ask, Self::Allow];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Ask => "ask",
            Self::Allow => "allow",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Default => {
                "agents keep their own mode, may edit the checkout, and ask for the rest"
            }
            Self::Ask => "agents ask before every edit and command that they can",
            Self::Allow => "agents may do anything without asking",
        }
    }
}

impl FromStr for Permissions {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|one| one.as_str() == word).ok_or("use default, ask or allow")
    }
}

impl fmt::Display for Permissions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// The agent's own id for it, by which a later attempt takes it up.
    pub id: String,
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub models: Vec<String>,
    /// The names of the MCP servers that a person has connected.
    #[serde(skip_serializing_if = "is_default")]
    pub servers: Vec<String>,
}

/// The kind of thing that kept an agent from going on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fault {
    /// Its program could not be started.
    Missing,
    Limit,
    Login,
    /// It reported an error of its own or of its model.
    Agent,
    /// It died, hung or could not be understood.
    Protocol,
    /// It could not take up its earlier conversation.
    Forgotten,
    /// The server went down meanwhile.
    Lost,
}

/// What a person does to a live conversation. The transcript records it; the Run's events do not,
/// as images are large and a server's variables may be secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Steer {
    /// Delivered as soon as no tool is running.
    FollowUp {
        text: String,
        #[serde(default)]
        images: Vec<Image>,
    },
    /// Ends the turn now; the agent then waits for a follow-up.
    Interrupt,
    Model(String),
    /// A new conversation in the same checkout.
    Afresh,
    Connect(McpServer),
    Disconnect(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub mime_type: String,
    /// Base64.
    pub data: String,
}

/// A program that the agent starts and talks MCP to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct McpServer {
    pub name: String,
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

impl Run {
    /// Whether the attempt is a conversation that we hold ourselves.
    pub fn converses(&self, attempt: &Attempt) -> bool {
        (!self.on_orca() || attempt.role != Role::Work)
            && attempt.harness().is_some_and(Harness::speaks_acp)
    }

    /// A choice for the whole Run wins over the plan.
    pub fn permissions(&self, task: TaskIndex) -> Permissions {
        self.chosen.permissions.or(self.task(task).def.permissions).unwrap_or_default()
    }

    /// The permissions of the conversations that are still to come, each once.
    pub fn permissions_in_use(&self) -> Vec<Permissions> {
        let converses = |&task: &TaskIndex| {
            self.task(task).def.is_agent()
                && self.phase(task) != crate::Phase::Completed
                && self.agent(task).harness.speaks_acp()
        };
        let tasks = (0..self.tasks.len()).filter(|_| !self.on_orca()).filter(converses);
        let used: std::collections::BTreeSet<_> =
            tasks.map(|task| self.permissions(task)).collect();
        used.into_iter().collect()
    }

    /// The conversation that the task's live attempt goes on with: a lane's, or one that was cut
    /// short through no fault of its own. A retry starts a new one.
    pub fn conversation_to_resume(&self, task: TaskIndex) -> Option<&Conversation> {
        let (live, earlier) = self.task(task).attempts.split_last()?;
        let goes_on = |attempt: &&Attempt| {
            let cut_short = match attempt.ending.as_ref().map(|ending| &ending.outcome) {
                Some(Outcome::Deferred { .. }) => true,
                Some(Outcome::Stopped { .. }) => attempt.halt == Some(Halt::Stop),
                _ => false,
            };
            attempt.role == live.role
                && attempt.harness() == live.harness()
                && (cut_short || self.lane.is_some())
        };
        let mut earlier = earlier.iter().rev().take_while(goes_on);
        let own = earlier.find_map(|attempt| attempt.conversation.as_deref());
        own.or_else(|| self.lane.as_ref()?.conversation.as_deref())
    }
}

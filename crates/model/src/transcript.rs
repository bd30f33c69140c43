//! What was said and done in an attempt's conversation. It is kept apart from the Run's events.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Timestamp, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Entry {
    /// Counted from 1, through all of a task's attempts.
    pub seq: u64,
    /// Milliseconds since the Unix epoch.
    #[cfg_attr(feature = "schema", schemars(with = "u64"))]
    pub at: Timestamp,
    #[serde(flatten)]
    pub item: Item,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Item {
    /// What the agent was sent, with the number of images.
    Prompt {
        text: String,
        images: usize,
    },
    /// A piece of what the agent says. Neighbours belong together.
    Message {
        text: String,
    },
    Thought {
        text: String,
    },
    /// Replaces what an earlier entry said of the same call.
    Tool(ToolCall),
    /// What git shows as changed since the attempt began.
    Files {
        files: Vec<ChangedFile>,
    },
    Usage(Usage),
    /// Something that happened to the conversation.
    Event {
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ToolCall {
    pub id: String,
    pub title: String,
    #[serde(rename = "tool")]
    pub kind: ToolKind,
    pub status: ToolStatus,
    #[serde(default, skip_serializing_if = "is_default")]
    pub paths: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ToolKind {
    Read,
    Edit,
    Delete,
    Move,
    Search,
    Execute,
    Fetch,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ToolStatus {
    Running,
    Completed,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangedFile {
    pub path: String,
    /// Its hunks. Empty past the first few files.
    pub diff: String,
}

/// How full the model's context is, in tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Usage {
    pub used: u64,
    pub size: u64,
    /// Of the conversation so far.
    pub cost: Option<Cost>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cost {
    pub amount: f64,
    pub currency: String,
}

/// A stretch of one attempt's transcript, with offsets as in a [`LogPage`](crate::LogPage).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TranscriptPage {
    pub entries: Vec<Entry>,
    pub start: u64,
    pub next: u64,
    pub end: u64,
}

impl Item {
    pub fn event(text: impl Into<String>) -> Self {
        Self::Event { text: text.into() }
    }
}

impl Usage {
    pub fn percent(&self) -> u64 {
        self.used.saturating_mul(100).checked_div(self.size).unwrap_or(0)
    }
}

impl ToolStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// As part of a plain log, which leaves out thoughts, usage and the starts of tool calls.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message { text } => f.write_str(text),
            Self::Prompt { text, .. } => {
                writeln!(f)?;
                text.lines().try_for_each(|line| writeln!(f, "> {line}"))
            }
            Self::Tool(call) if call.status != ToolStatus::Running => {
                writeln!(f, "\n[{}] {}", call.status.as_str(), call.title)?;
                call.output.lines().try_for_each(|line| writeln!(f, "    {line}"))
            }
            Self::Files { files } => {
                writeln!(f)?;
                files.iter().try_for_each(|file| writeln!(f, "[changed] {}", file.path))
            }
            Self::Event { text } => writeln!(f, "\n[{text}]"),
            Self::Tool(_) | Self::Thought { .. } | Self::Usage(_) => Ok(()),
        }
    }
}

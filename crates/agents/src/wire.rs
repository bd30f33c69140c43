//! What agents send, as far as we read it. These forgive more than the library's types, and have
//! the fields that agents add to the protocol.

use model::{Cost, ToolKind};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case")]
pub enum Update {
    AgentMessageChunk {
        content: Block,
    },
    AgentThoughtChunk {
        content: Block,
    },
    #[serde(alias = "tool_call_update")]
    ToolCall(Box<CallUpdate>),
    #[serde(rename = "usage_update")]
    Usage {
        used: u64,
        size: u64,
        cost: Option<Cost>,
    },
    Notice {
        title: String,
    },
    #[serde(rename = "session_info_update")]
    SessionInfo {
        #[serde(default, rename = "_meta")]
        meta: Value,
    },
}

#[derive(Deserialize)]
pub struct Block {
    pub text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallUpdate {
    pub tool_call_id: String,
    pub title: Option<String>,
    pub kind: Option<ToolKind>,
    pub status: Option<String>,
    pub content: Option<Vec<CallContent>>,
    pub locations: Option<Vec<CallContent>>,
    pub raw_input: Option<Value>,
    pub raw_output: Value,
    #[serde(rename = "_meta")]
    pub meta: Value,
}

/// Text, or a diff or a location with its path.
#[derive(Deserialize)]
pub struct CallContent {
    pub content: Option<Block>,
    pub path: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub tool_call: CallUpdate,
    pub options: Vec<PermissionOption>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionOption {
    pub option_id: String,
    pub kind: String,
}

/// The answer to `session/new`, `session/load` or `session/resume`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Opened {
    pub session_id: Option<String>,
    pub config_options: Option<Vec<ConfigOption>>,
    /// Gemini's, from before config options.
    pub models: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigOption {
    pub id: String,
    pub category: Option<String>,
    pub current_value: Value,
    pub options: Vec<ConfigValue>,
}

/// A value, or a group of them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfigValue {
    value: Option<String>,
    options: Vec<ConfigValue>,
}

impl ConfigOption {
    pub fn values(&self) -> Vec<String> {
        let ungrouped =
            self.options.iter().flat_map(|one| std::iter::once(one).chain(&one.options));
        ungrouped.filter_map(|one| one.value.clone()).collect()
    }
}

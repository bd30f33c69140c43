//! The tool calls of a turn. Agents send each in pieces, which are merged by its id.

use std::collections::BTreeMap;

use model::{ToolCall, ToolKind, ToolStatus};
use serde_json::Value;

use crate::{shortened, wire::CallUpdate};

const TITLE_BYTES: usize = 500;
const OUTPUT_BYTES: usize = 8 * 1024;
/// An agent that never ends its calls must not fill our memory.
const OPEN_CALLS: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Call {
    pub title: String,
    pub kind: ToolKind,
    pub paths: Vec<String>,
    pub input: Value,
    pub text: String,
    pub mcp_name: Option<String>,
    terminal: String,
}

#[derive(Default)]
pub(crate) struct Calls(BTreeMap<String, Call>);

impl Call {
    fn merge(&mut self, update: CallUpdate) {
        self.title = update.title.unwrap_or_else(|| std::mem::take(&mut self.title));
        // Gemini's title leaves out the server.
        let mcp = &update.meta["gemini-cli"]["mcp"];
        if let Some((server, tool)) = mcp["server_name"].as_str().zip(mcp["tool_name"].as_str()) {
            self.mcp_name = Some(format!("{server}: {tool}"));
        }
        self.kind = update.kind.unwrap_or(self.kind);
        self.input = update.raw_input.unwrap_or_else(|| self.input.take());
        let parts = || update.content.iter().chain(&update.locations).flatten();
        for path in parts().filter_map(|part| part.path.as_ref()) {
            if !self.paths.contains(path) {
                self.paths.push(path.clone());
            }
        }
        let texts: Vec<_> =
            parts().filter_map(|part| part.content.as_ref()?.text.as_deref()).collect();
        if !texts.is_empty() {
            self.text = texts.join("\n");
        } else if let Some(output) = update.raw_output.as_str() {
            output.clone_into(&mut self.text);
        }
        // Codex sends a command's output here and nowhere else.
        if let Some(more) = update.meta["terminal_output_delta"]["data"].as_str()
            && self.terminal.len() <= OUTPUT_BYTES
        {
            self.terminal.push_str(more);
        }
    }

    fn shown(&self, id: &str, status: ToolStatus) -> ToolCall {
        let output = match status {
            ToolStatus::Running => "",
            _ if self.terminal.is_empty() => &self.text,
            _ => &self.terminal,
        };
        ToolCall {
            id: shortened(id, TITLE_BYTES),
            title: shortened(&self.title, TITLE_BYTES),
            kind: self.kind,
            status,
            paths: self.paths.iter().take(20).map(|path| shortened(path, TITLE_BYTES)).collect(),
            output: shortened(output, OUTPUT_BYTES),
        }
    }
}

impl Calls {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The call as it now stands, unless nothing that is shown has changed.
    pub fn update(&mut self, update: CallUpdate, cancelled: bool) -> Option<ToolCall> {
        let id = update.tool_call_id.clone();
        let status = match update.status.as_deref() {
            // opencode and Gemini call a command that a cancel has killed completed.
            Some("completed" | "failed") if cancelled => ToolStatus::Cancelled,
            Some("completed") => ToolStatus::Completed,
            Some("failed") => ToolStatus::Failed,
            _ => ToolStatus::Running,
        };
        let known = self.0.remove(&id);
        // A late word about a call that has ended.
        if known.is_none() && update.title.is_none() {
            return None;
        }
        let before = known.as_ref().map(|call| call.shown(&id, ToolStatus::Running));
        let mut call = known.unwrap_or_default();
        call.merge(update);
        let now = call.shown(&id, status);
        if status == ToolStatus::Running && self.0.len() < OPEN_CALLS {
            self.0.insert(id, call);
        }
        Some(now).filter(|now| before.as_ref() != Some(now))
    }

    /// All that is known of the call that a permission is asked for.
    pub fn asked_about(&self, update: CallUpdate) -> Call {
        let mut call = self.0.get(&update.tool_call_id).cloned().unwrap_or_default();
        call.merge(update);
        call
    }

    /// Those that were still running when the turn ended.
    pub fn abandon(&mut self) -> impl Iterator<Item = ToolCall> + use<> {
        let open = std::mem::take(&mut self.0);
        open.into_iter().map(|(id, call)| call.shown(&id, ToolStatus::Cancelled))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_that_a_cancel_killed_is_not_completed() {
        let mut calls = Calls::default();
        let mut update =
            |update, cancelled| calls.update(serde_json::from_value(update).unwrap(), cancelled);
        update(json!({ "toolCallId": "1", "title": "sleep 9" }), false);
        let ended = update(json!({ "toolCallId": "1", "status": "completed" }), true).unwrap();
        assert_eq!((ended.title.as_str(), ended.status), ("sleep 9", ToolStatus::Cancelled));
    }
}

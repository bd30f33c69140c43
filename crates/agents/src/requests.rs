//! What an agent asks in the middle of a turn, and waits for.

use std::{
    collections::VecDeque,
    path::{Component, Path, PathBuf},
};

use agent_client_protocol::v1::Responder;
use model::{Permissions, ToolKind, stable_hash};
use serde_json::{Map, Value, json};

use crate::{calls::Call, shortened, tools, wire::PermissionOption};

const DESCRIPTION_BYTES: usize = 16_000;

/// A request to use a tool.
pub struct Permission {
    pub(crate) call: Call,
    pub(crate) options: Vec<PermissionOption>,
    pub(crate) responder: Responder,
}

impl Permission {
    /// What would be done. Two requests have the same description only if they ask the same.
    pub fn description(&self) -> String {
        let Call { title, kind, paths, input, text, .. } = &self.call;
        let whole = match (input["command"].as_str(), kind) {
            (Some(command), ToolKind::Execute) => format!("Run: {command}"),
            (_, ToolKind::Edit) if !paths.is_empty() => format!("Edit: {}", paths.join(", ")),
            _ if input.as_object().is_some_and(|fields| !fields.is_empty()) => {
                format!("{title}: {input}")
            }
            _ => format!("{title}\n{text}").trim().to_owned(),
        };
        if whole.len() <= DESCRIPTION_BYTES {
            return whole;
        }
        format!("{} ({:016x})", shortened(&whole, DESCRIPTION_BYTES), stable_hash(&whole))
    }

    /// Whether `permissions` grant it without a person.
    pub fn is_granted(&self, permissions: Permissions, checkout: &Path) -> bool {
        let Call { title, kind, paths, input, mcp_name, .. } = &self.call;
        let is_ours =
            tools::is_ours(mcp_name.as_ref().unwrap_or(title)) && input.get("command").is_none();
        let edits_checkout = || {
            *kind == ToolKind::Edit
                && !paths.is_empty()
                && paths.iter().all(|path| is_inside(Path::new(path), checkout))
        };
        match permissions {
            Permissions::Allow => true,
            Permissions::Default => is_ours || edits_checkout(),
            Permissions::Ask => is_ours,
        }
    }

    /// Never "always": an agent may write that into the person's own settings.
    pub fn allow(self) {
        self.pick(Some("allow_once"));
    }

    pub fn deny(self) {
        self.pick(Some("reject_once"));
    }

    /// For a turn that is being cancelled.
    pub fn withdraw(self) {
        self.pick(None);
    }

    /// By kind, since ids and order differ between agents.
    fn pick(self, kind: Option<&str>) {
        let outcome = match self.options.iter().find(|option| kind == Some(&option.kind)) {
            Some(option) => json!({ "outcome": "selected", "optionId": option.option_id }),
            None => json!({ "outcome": "cancelled" }),
        };
        // An agent that has gone is noticed elsewhere.
        self.responder.respond(json!({ "outcome": outcome })).ok();
    }
}

/// Follows links as far as the path exists. Git's own folder does not count: its hooks are commands.
fn is_inside(path: &Path, checkout: &Path) -> bool {
    let path = checkout.join(path);
    let resolved = || -> Option<PathBuf> {
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
        let whole = existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?);
        Some(whole.strip_prefix(checkout.canonicalize().ok()?).ok()?.to_owned())
    };
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    resolved().is_some_and(|inside| inside.components().all(is_plain))
}

/// A form from the agent's own question tool, asked one field at a time.
pub struct Question {
    message: String,
    /// Never empty.
    fields: VecDeque<(String, Value)>,
    /// Claude gives each choice a second field, for an answer in the person's own words.
    own_words: Vec<String>,
    filled: Map<String, Value>,
    responder: Responder,
}

impl Question {
    /// Declines what is no form, such as a link to open.
    pub(crate) fn new(params: &Value, responder: Responder) -> Option<Self> {
        let all = params["requestedSchema"]["properties"].as_object().into_iter().flatten();
        let (own_words, fields): (VecDeque<_>, VecDeque<_>) = all
            .map(|(name, schema)| (name.clone(), schema.clone()))
            .partition(|(name, _)| name.ends_with("_custom"));
        if fields.is_empty() {
            responder.respond(json!({ "action": "decline" })).ok();
            return None;
        }
        Some(Self {
            message: params["message"].as_str().unwrap_or_default().to_owned(),
            fields,
            own_words: own_words.into_iter().map(|(name, _)| name).collect(),
            filled: Map::new(),
            responder,
        })
    }

    pub fn text(&self) -> String {
        let schema = &self.fields[0].1;
        let is_one_of_several = self.fields.len() + self.filled.len() > 1;
        let title = schema["title"].as_str().filter(|_| is_one_of_several);
        let text = match schema["description"].as_str().or(title) {
            Some(field) if field != self.message => format!("{}\n{field}", self.message),
            _ => self.message.clone(),
        };
        shortened(&text, DESCRIPTION_BYTES)
    }

    pub fn options(&self) -> Vec<String> {
        let field = &self.fields[0].1;
        if field["type"] == "boolean" {
            return vec!["Yes".to_owned(), "No".to_owned()];
        }
        let schema = field.get("items").unwrap_or(field);
        let listed = ["oneOf", "anyOf", "enum"].into_iter().find_map(|key| schema[key].as_array());
        let values = listed.into_iter().flatten().map(|one| one.get("const").unwrap_or(one));
        values.filter_map(|value| Some(value.as_str()?.to_owned())).collect()
    }

    /// Returns the rest of the form, if it has more fields.
    pub fn answer(mut self, text: &str) -> Option<Self> {
        let is_listed = self.options().iter().any(|option| option == text);
        let (name, schema) = self.fields.pop_front()?;
        let own_words = format!("{name}_custom");
        let (name, value) = match schema["type"].as_str() {
            _ if !is_listed && self.own_words.contains(&own_words) => (own_words, json!(text)),
            Some("boolean") => (name, json!(text.eq_ignore_ascii_case("yes"))),
            Some("array") => (name, json!([text])),
            Some("number" | "integer") => (name, text.parse().unwrap_or_else(|_| json!(text))),
            _ => (name, json!(text)),
        };
        self.filled.insert(name, value);
        if !self.fields.is_empty() {
            return Some(self);
        }
        self.responder.respond(json!({ "action": "accept", "content": self.filled })).ok();
        None
    }

    pub fn withdraw(self) {
        self.responder.respond(json!({ "action": "cancel" })).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn only_paths_that_end_up_in_the_checkout_are_inside_it() {
        let root = tempfile::tempdir().unwrap();
        let checkout = root.path().join("project");
        fs::create_dir_all(checkout.join("src")).unwrap();
        symlink(root.path(), checkout.join("up")).unwrap();
        symlink(root.path().join("missing"), checkout.join("dangling")).unwrap();
        for path in ["a.txt", "src/new/deep.rs", "src/../a.txt", "up/project/a.txt"] {
            assert!(is_inside(Path::new(path), &checkout), "{path}");
        }
        let sibling = root.path().join("project-2/a.txt");
        let outside = ["../a.txt", "new/../../a.txt", "up/a.txt", "dangling", ".git/hooks/x"];
        for path in outside.into_iter().chain(sibling.to_str()) {
            assert!(!is_inside(Path::new(path), &checkout), "{path}");
        }
    }
}

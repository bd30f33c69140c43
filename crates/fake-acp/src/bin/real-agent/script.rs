//! What the model does next. It keeps no state: the newest `@@[STEP, ...]@@` in the conversation
//! is the script, and the number of tool results after it picks the step.

use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Say(String),
    Write(String),
    Shell(String),
    /// A command that Codex is to run outside its sandbox, which makes it ask.
    Escalate(String),
    /// The end of a tool's name, and its arguments.
    Tool(String, Value),
    Status(u16),
}

pub enum Turn {
    User(String),
    ToolResult,
}

#[derive(Clone)]
pub struct Tool {
    pub name: String,
    pub namespace: Value,
    pub schema: Value,
}

pub enum Reply {
    Text(String),
    Call(Box<Tool>, Value),
    Status(u16),
}

pub fn next(turns: &[Turn], tools: &[Tool]) -> Reply {
    let script = |(place, turn): (usize, &Turn)| {
        let Turn::User(text) = turn else { return None };
        let steps = text.rsplit_once("@@[")?.1.split_once("]@@")?.0;
        Some((place, serde_json::from_str::<Vec<Step>>(&format!("[{steps}]")).ok()?))
    };
    let step = turns.iter().enumerate().rev().find_map(script).and_then(|(place, steps)| {
        steps
            .get(turns[place..].iter().filter(|turn| matches!(turn, Turn::ToolResult)).count())
            .cloned()
    });
    let call = match step {
        // A request for a title quotes the prompt too.
        _ if tools.is_empty() => return Reply::Text(r#"{"title":"Scripted"}"#.to_owned()),
        None => return Reply::Text("done".to_owned()),
        Some(Step::Say(text)) => return Reply::Text(text),
        Some(Step::Status(status)) => return Reply::Status(status),
        Some(Step::Shell(command)) => shell(tools, &command),
        Some(Step::Escalate(command)) => {
            let arguments = json!({ "cmd": command, "sandbox_permissions": "require_escalated", "justification": "scripted" });
            call(tools, &["exec_command"], &arguments).or_else(|| shell(tools, &command))
        }
        Some(Step::Write(path)) => {
            let arguments =
                json!({ "file_path": path, "filePath": path, "path": path, "content": "hello\n" });
            let patch = format!(
                "apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+hello\n*** End Patch\nEND"
            );
            call(tools, &["write", "write_file"], &arguments).or_else(|| shell(tools, &patch))
        }
        Some(Step::Tool(name, arguments)) => {
            let is_it = |tool: &&Tool| {
                tool.name == name
                    || tool.name.ends_with(&format!("orca_dag_{name}"))
                    || tool.name.ends_with(&format!("orca_dag__{name}"))
            };
            tools.iter().find(is_it).map(|tool| Reply::Call(Box::new(tool.clone()), arguments))
        }
    };
    let names = || tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(" ");
    call.unwrap_or_else(|| Reply::Text(format!("no such tool among: {}", names())))
}

fn shell(tools: &[Tool], command: &str) -> Option<Reply> {
    let arguments = json!({ "command": command, "cmd": command, "description": "scripted" });
    call(tools, &["bash", "exec_command", "run_shell_command"], &arguments)
}

/// Calls whichever of `names` the agent offers, with those of `arguments` that it takes.
fn call(tools: &[Tool], names: &[&str], arguments: &Value) -> Option<Reply> {
    let tool = tools.iter().find(|tool| names.contains(&&*tool.name.to_lowercase()))?;
    let mut taken: Map<_, _> = arguments.as_object()?.clone();
    taken.retain(|key, _| tool.schema["properties"].get(key).is_some());
    Some(Reply::Call(Box::new(tool.clone()), taken.into()))
}

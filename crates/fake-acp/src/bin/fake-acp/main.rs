//! An ACP agent that follows the script in its prompt. It writes its JSON by hand, so that it
//! shares no mistake with the library that the product uses.
//!
//! Each line of a prompt that starts with `@ ` is a step ([`steps`]). A prompt with steps replaces
//! those that are left; any other goes on with them. Conversations, and a log of all that it is
//! sent, are kept in `$HOME`.

mod peer;
mod steps;

use std::{collections::VecDeque, fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::peer::{Client, Tools};

const MODELS: [&str; 2] = ["small", "large"];

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    steps: VecDeque<String>,
    /// The prompts so far, without their steps.
    heard: Vec<String>,
}

struct Agent {
    client: Client,
    session: String,
    memory: Memory,
    model: String,
    tools: Option<Tools>,
    /// What it says of the turn when that ends.
    tokens: Option<u64>,
}

fn home() -> PathBuf {
    std::env::var_os("HOME").expect("tests set HOME").into()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn error(code: i64, message: &str) -> Value {
    json!({ "code": code, "message": message })
}

fn main() {
    let mut agent = Agent {
        client: Client::new(),
        session: String::new(),
        memory: Memory::default(),
        model: MODELS[0].to_owned(),
        tools: None,
        tokens: None,
    };
    loop {
        let request = agent.client.receive();
        let Some((id, method)) = request.get("id").zip(request["method"].as_str()) else {
            continue;
        };
        peer::send(match agent.answer(method, &request["params"]) {
            Ok(result) => json!({ "id": id, "result": result }),
            Err(error) => json!({ "id": id, "error": error }),
        });
    }
}

impl Agent {
    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Value> {
        match method {
            "initialize" => Ok(json!({
                "protocolVersion": 1,
                "agentCapabilities": { "loadSession": true, "sessionCapabilities": { "list": {} }, "promptCapabilities": { "image": true } },
            })),
            "session/new" if home().join("logged-out").exists() => {
                Err(error(-32000, "Log in first"))
            }
            "session/new" => {
                self.session = format!("session-{}", std::process::id());
                self.save();
                Ok(self.open(params))
            }
            "session/load" => {
                text(&params["sessionId"]).clone_into(&mut self.session);
                let stored = fs::read(self.file()).map_err(|_| error(-32002, "No such session"))?;
                self.memory = serde_json::from_slice(&stored).unwrap();
                self.say("agent_message_chunk", "a replay");
                Ok(self.open(params))
            }
            "session/list" => {
                let files = fs::read_dir(home().join("sessions")).into_iter().flatten().flatten();
                let describe = |file: fs::DirEntry| {
                    let memory: Memory =
                        serde_json::from_slice(&fs::read(file.path()).ok()?).ok()?;
                    let (id, title) = (file.file_name().into_string().ok(), memory.heard.first());
                    Some(json!({ "sessionId": id, "cwd": params["cwd"], "title": title }))
                };
                Ok(json!({ "sessions": files.filter_map(describe).collect::<Vec<_>>() }))
            }
            "session/set_mode" => Ok(json!({})),
            "session/set_config_option" if MODELS.contains(&text(&params["value"])) => {
                text(&params["value"]).clone_into(&mut self.model);
                Ok(json!({}))
            }
            "session/set_config_option" => Err(error(-32602, "No such value")),
            "session/prompt" => self.turn(text(&params["prompt"][0]["text"])),
            _ => Err(error(-32601, "No such method")),
        }
    }

    fn open(&mut self, params: &Value) -> Value {
        self.tools = params["mcpServers"].get(0).map(Tools::start);
        let options = MODELS.map(|model| json!({ "value": model, "name": model }));
        let model = json!({ "id": "model", "category": "model", "currentValue": self.model, "options": options });
        json!({ "sessionId": self.session, "configOptions": [model] })
    }

    fn file(&self) -> PathBuf {
        home().join("sessions").join(&self.session)
    }

    fn save(&self) {
        fs::create_dir_all(home().join("sessions")).unwrap();
        fs::write(self.file(), serde_json::to_vec(&self.memory).unwrap()).unwrap();
    }

    fn turn(&mut self, prompt: &str) -> Result<Value, Value> {
        let (steps, prose): (Vec<_>, Vec<_>) =
            prompt.lines().partition(|line| line.starts_with("@ "));
        if !steps.is_empty() {
            self.memory.steps = steps.iter().map(|line| line[2..].to_owned()).collect();
        }
        self.memory.heard.push(prose.join("\n"));
        self.client.is_cancelled = false;
        while let Some(step) = self.memory.steps.pop_front() {
            self.save();
            if let Some(end) = self.step(&step) {
                return end.map(|reason| json!({ "stopReason": reason }));
            }
        }
        Ok(json!({ "stopReason": "end_turn", "usage": { "totalTokens": self.tokens.take() } }))
    }

    fn update(&self, update: Value) {
        let params = json!({ "sessionId": self.session, "update": update });
        peer::send(json!({ "method": "session/update", "params": params }));
    }

    fn say(&self, kind: &str, text: &str) {
        self.update(json!({ "sessionUpdate": kind, "content": { "type": "text", "text": text } }));
    }
}

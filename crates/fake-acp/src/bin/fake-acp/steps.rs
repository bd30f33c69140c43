//! The steps of a script.

use std::{
    fs,
    process::Command,
    thread,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::{Agent, error, home, peer, text};

const MESSAGE: &str = "agent_message_chunk";

/// A stop reason, or an error.
type TurnEnd = Result<&'static str, Value>;

fn split(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

impl Agent {
    pub fn step(&mut self, step: &str) -> Option<TurnEnd> {
        let (verb, rest) = split(step);
        let (first, others) = split(rest);
        match verb {
            // `when WORD STEP`: only if a prompt of this conversation had the word.
            "when" if self.memory.heard.iter().any(|heard| heard.contains(first)) => {
                return self.step(others);
            }
            // `once NAME STEP`: only the first time, in any conversation.
            "once" if fs::File::create_new(home().join(first)).is_ok() => return self.step(others),
            "when" | "once" => {}
            "say" => self.say(MESSAGE, rest),
            "think" => self.say("agent_thought_chunk", rest),
            "echo" => self.say(MESSAGE, self.memory.heard.last()?),
            "model" => self.say(MESSAGE, &self.model),
            "usage" => {
                let (used, cost) =
                    (first.parse::<u64>().unwrap(), json!({ "amount": 0.25, "currency": "USD" }));
                self.update(json!({ "sessionUpdate": "usage_update", "used": used, "size": 100, "cost": cost }));
            }
            "write" => {
                let call =
                    json!({ "kind": "edit", "title": "Write", "locations": [{ "path": first }] });
                return self.use_tool(call, || {
                    fs::write(first, format!("{others}\n")).map(|()| Vec::new())
                });
            }
            "shell" => {
                let call =
                    json!({ "kind": "execute", "title": rest, "rawInput": { "command": rest } });
                return self
                    .use_tool(call, || Ok(Command::new("sh").args(["-c", rest]).output()?.stdout));
            }
            "report" => self.call_ours("report", json!({ "outcome": first, "summary": others })),
            "ask" => self.call_ours("ask", json!({ "question": rest, "options": ["Red", "Blue"] })),
            "elicit" => {
                let choice =
                    json!({ "type": "string", "oneOf": [{ "const": "Red" }, { "const": "Blue" }] });
                let schema =
                    json!({ "properties": { "q": choice, "q_custom": { "type": "string" } } });
                let form = json!({ "mode": "form", "message": rest, "requestedSchema": schema });
                let answer = self.client.call("elicitation/create", form);
                self.say(MESSAGE, &answer["result"]["content"].to_string());
            }
            "unknown" => {
                peer::send(json!({ "method": "quota/status_update", "params": {} }));
                self.update(json!({ "sessionUpdate": "novelty" }));
                let answer =
                    self.client.call("fs/write_text_file", json!({ "sessionId": self.session }));
                self.say(MESSAGE, &answer["error"]["code"].to_string());
            }
            "tokens" => self.tokens = first.parse().ok(),
            "end" => return Some(Ok("end_turn")),
            "wait" => {
                while !self.client.is_cancelled {
                    self.client.receive();
                }
                return Some(Ok("cancelled"));
            }
            "fail" => return Some(Err(error(first.parse().unwrap(), others))),
            // As Codex fails.
            "system-error" => {
                let meta = json!({ "codex": { "threadStatus": { "type": "systemError" } } });
                self.update(json!({ "sessionUpdate": "session_info_update", "_meta": meta }));
                self.say(MESSAGE, rest);
                return Some(Ok("end_turn"));
            }
            "crash" => {
                eprintln!("{rest}");
                std::process::exit(7);
            }
            "hang" => loop {
                thread::park();
            },
            "garbage" => {
                (0..first.parse().unwrap()).for_each(|line: u32| println!("garbage {line}"))
            }
            "long-line" => println!("{}", "x".repeat(17 << 20)),
            "flood" => (0..first.parse().unwrap())
                .for_each(|line: u64| self.say(MESSAGE, &format!("line {line}\n"))),
            // 100 updates a second, each with the microsecond at which it was sent.
            "stream" => (0..first.parse().unwrap()).for_each(|_: u32| {
                self.say(
                    MESSAGE,
                    &format!("{}\n", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros()),
                );
                thread::sleep(Duration::from_millis(10));
            }),
            _ => panic!("no such step: {step}"),
        }
        None
    }

    fn call_ours(&mut self, name: &str, arguments: Value) {
        let asked = json!({ "title": format!("mcp__orca_dag__{name}"), "kind": "other" });
        assert!(self.is_allowed(&asked), "the task's own tools need no person");
        let call = json!({ "name": name, "arguments": arguments });
        let answer = self.tools.as_mut().unwrap().call("tools/call", call);
        if answer["result"]["isError"] != false {
            self.say(MESSAGE, &answer.to_string());
        }
    }

    /// Reject comes first, and no id says what it means.
    fn is_allowed(&mut self, call: &Value) -> bool {
        let option = |(id, kind)| json!({ "optionId": id, "name": id, "kind": kind });
        let options =
            [("a", "reject_once"), ("b", "allow_always"), ("c", "allow_once")].map(option);
        let request = json!({ "sessionId": self.session, "toolCall": call, "options": options });
        let answer = self.client.call("session/request_permission", request);
        text(&answer["result"]["outcome"]["optionId"]) == "c"
    }

    /// A refusal ends the turn, as it does for Codex.
    fn use_tool(
        &mut self,
        mut call: Value,
        act: impl FnOnce() -> std::io::Result<Vec<u8>>,
    ) -> Option<TurnEnd> {
        let id = format!("call-{}", self.memory.steps.len());
        (call["sessionUpdate"], call["toolCallId"]) = (json!("tool_call"), json!(id));
        self.update(call);
        if !self.is_allowed(&json!({ "toolCallId": id })) {
            return Some(Ok("cancelled"));
        }
        let meta = json!({ "terminal_output_delta": { "data": String::from_utf8_lossy(&act().unwrap()) } });
        self.update(json!({ "sessionUpdate": "tool_call_update", "toolCallId": id, "status": "completed", "_meta": meta }));
        None
    }
}

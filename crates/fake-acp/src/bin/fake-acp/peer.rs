//! JSON-RPC, one message a line, with the client and with the task's MCP server.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::{home, text};

pub fn send(message: Value) {
    write(&mut io::stdout(), message);
}

fn write(to: &mut impl Write, mut message: Value) {
    message["jsonrpc"] = json!("2.0");
    to.write_all(format!("{message}\n").as_bytes()).unwrap();
}

pub struct Client {
    pub is_cancelled: bool,
    requests: u64,
    log: File,
}

impl Client {
    pub fn new() -> Self {
        let log = File::options().create(true).append(true).open(home().join("received.jsonl"));
        Self { is_cancelled: false, requests: 0, log: log.unwrap() }
    }

    /// Leaves once its input is closed, as the real ones do.
    pub fn receive(&mut self) -> Value {
        let Some(Ok(line)) = io::stdin().lines().next() else { std::process::exit(0) };
        let message: Value = serde_json::from_str(&line).unwrap();
        self.is_cancelled |= message["method"] == "session/cancel";
        write(&mut self.log, message.clone());
        message
    }

    /// Returns the whole response.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        send(json!({ "id": id, "method": method, "params": params }));
        loop {
            let message = self.receive();
            if message["id"] == id && message.get("method").is_none() {
                return message;
            }
        }
    }
}

pub struct Tools(Child);

impl Tools {
    pub fn start(server: &Value) -> Self {
        let list = |key: &str| server[key].as_array().into_iter().flatten();
        let child = Command::new(text(&server["command"]))
            .args(list("args").map(text))
            .env_clear()
            .envs(list("env").map(|one| (text(&one["name"]), text(&one["value"]))))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut tools = Self(child.unwrap());
        let client = json!({ "name": "fake-acp", "version": "0" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        tools.call("initialize", hello);
        write(tools.0.stdin.as_mut().unwrap(), json!({ "method": "notifications/initialized" }));
        tools
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        write(
            self.0.stdin.as_mut().unwrap(),
            json!({ "id": 1, "method": method, "params": params }),
        );
        let line = BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next();
        serde_json::from_str(&line.unwrap().unwrap()).unwrap()
    }
}

//! A task as read from Orca's preamble, and the calls that a worker makes about it.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

/// How long a call is repeated while Orca is down.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Assignment {
    pub task: String,
    pub dispatch: String,
    pub spec: String,
    program: String,
    handle: String,
    capability: Option<String>,
}

impl Assignment {
    /// Takes the ids from the sample report, which both Orcas put before the spec.
    pub fn read(prompt: &str) -> Option<Assignment> {
        let (preamble, spec) = prompt.split_once("=== TASK ===")?;
        let words: Vec<_> = preamble.split_whitespace().collect();
        let start = words.windows(3).position(|it| it[1..] == ["orchestration", "send"])?;
        let sample = &words[start..];
        let value = |flag| Some(sample.windows(2).find(|pair| pair[0] == flag)?[1].to_owned());
        Some(Assignment {
            task: value("--task-id")?,
            dispatch: value("--dispatch-id")?,
            spec: spec.to_owned(),
            program: sample[0].to_owned(),
            handle: value("--from")?,
            capability: value("--dispatch-capability"),
        })
    }

    pub fn report(&self, outcome: &str, subject: &str, body: &str) {
        self.send("worker_done", subject, &[("outcome", outcome), ("body", body)]);
    }

    /// Refused for naming no task, whether or not the dispatch has a capability.
    pub fn report_badly(&self) {
        let flags = [("type", "worker_done"), ("subject", "Done"), ("outcome", "succeeded")];
        self.as_worker("send", &flags);
    }

    pub fn heartbeat(&self) {
        self.send("heartbeat", "alive", &[("phase", "implementing")]);
    }

    pub fn ask(&self, question: &str, options: &str) -> Option<String> {
        let mut reply = self.as_worker("ask", &[("question", question), ("options", options)]);
        while reply["timedOut"] == true {
            reply = self.as_worker("ask", &[("resume", reply["messageId"].as_str()?)]);
        }
        reply["answer"].as_str().map(str::to_owned)
    }

    /// Escalates, then waits for mail to this dispatch.
    pub fn escalate(&self, text: &str) -> Option<String> {
        // As in Orca's sample, an escalation names its task and not its dispatch.
        let subject = format!("Blocked: {text}");
        let flags = [
            ("type", "escalation"),
            ("subject", &subject),
            ("body", text),
            ("task-id", &self.task),
        ];
        self.as_worker("send", &flags);
        loop {
            let reply = self.call("check", &[("terminal", &self.handle)], &["--wait"]);
            if let Some(mail) = reply["result"]["messages"].as_array()?.last() {
                let body = mail["body"].as_str().filter(|body| !body.is_empty());
                return body.or(mail["subject"].as_str()).map(str::to_owned);
            }
        }
    }

    fn send(&self, kind: &str, subject: &str, more: &[(&str, &str)]) {
        let ids = [("task-id", self.task.as_str()), ("dispatch-id", &self.dispatch)];
        self.as_worker("send", &[&[("type", kind), ("subject", subject)], &ids[..], more].concat());
    }

    fn as_worker(&self, command: &str, flags: &[(&str, &str)]) -> Value {
        let mut flags = flags.to_vec();
        flags.push(("from", &self.handle));
        flags.extend(self.capability.as_deref().map(|it| ("dispatch-capability", it)));
        self.call(command, &flags, &[])
    }

    fn call(&self, command: &str, flags: &[(&str, &str)], switches: &[&str]) -> Value {
        let mut orca = Command::new(&self.program);
        orca.args(["orchestration", command, "--json"]).args(switches).stdin(Stdio::null());
        let given = flags.iter().filter(|(_, value)| !value.is_empty());
        orca.args(given.map(|(flag, value)| format!("--{flag}={value}")));
        let mut down_since = None;
        loop {
            let output = orca.output().map_or_default(|output| output.stdout);
            let reply: Value = serde_json::from_slice(&output).unwrap_or_default();
            let code = reply["error"]["code"].as_str();
            if code == Some("runtime_unavailable")
                && down_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE
            {
                std::thread::sleep(Duration::from_millis(200));
                continue;
            }
            if code.is_some() || reply.is_null() {
                println!("{command} refused: {}", code.unwrap_or("no answer"));
            }
            return reply;
        }
    }
}

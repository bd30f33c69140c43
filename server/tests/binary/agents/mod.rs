//! Agents on the local engine: a scripted one for what can go wrong, and the real ones.

mod failures;
mod lanes;
mod outages;
mod people;
mod real;
mod reports;
mod reviews;
mod steering;

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use serde_json::{Value, json};

use crate::space::{BINARY, Space, eventually, list, text};

fn built(program: &str) -> PathBuf {
    let path = PathBuf::from(BINARY).with_file_name(program);
    assert!(path.exists(), "build the fakes first: cargo build --workspace");
    path
}

/// A space where `claude` and `codex` are the scripted agent.
pub fn space() -> Space {
    let mut space = Space::new();
    let programs = space.scratch("bin");
    fs::create_dir(&programs).unwrap();
    for name in ["claude-agent-acp", "codex-acp"] {
        symlink(built("fake-acp"), programs.join(name)).unwrap();
    }
    space.set("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    space
}

pub fn script(steps: &[&str]) -> String {
    steps.iter().fold("Do it.".to_owned(), |script, step| format!("{script}\n@ {step}"))
}

/// A plan of one task, `a`, with `fields` besides its script.
fn plan_with(mut fields: Value, steps: &[&str]) -> String {
    (fields["id"], fields["spec"]) = (json!("a"), json!(script(steps)));
    json!({ "tasks": [fields] }).to_string()
}

pub fn plan(steps: &[&str]) -> String {
    plan_with(json!({}), steps)
}

impl Space {
    /// The parameters of each `method` that the scripted agents were sent.
    fn received(&self, method: &str) -> Vec<Value> {
        let log = self.read(self.scratch("user/received.jsonl"));
        let messages = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        messages.filter(|one| one["method"] == method).map(|one| one["params"].clone()).collect()
    }

    pub fn prompts(&self) -> Vec<String> {
        let prompts = self.received("session/prompt");
        prompts.iter().map(|one| text(&one["prompt"][0]["text"]).to_owned()).collect()
    }

    fn log(&self, run: &str) -> String {
        self.cli(&["logs", run, "a"]).exits(0).out
    }

    #[track_caller]
    pub fn until_logged(&self, run: &str, words: &str) {
        // Not in a quoted prompt, which has the whole script.
        let has =
            |log: &str| log.lines().any(|line| !line.starts_with('>') && line.contains(words));
        eventually(|| Some(self.log(run)).filter(|log| !has(log)).map_or(Ok(()), Err));
    }

    /// The last page of the first attempt's transcript.
    fn entries(&self, run: &str) -> Vec<Value> {
        list(&self.get(&format!("/api/runs/{run}/transcript?task=a&attempt=1"))["entries"]).to_vec()
    }

    #[track_caller]
    pub fn steer(&self, run: &str, steer: Value) {
        let order = json!({ "task": "a", "steer": steer });
        let (status, body) = self.api("POST", &format!("/api/runs/{run}/steer"), &order);
        assert_eq!(status, 200, "{body}");
    }
}

/// A step that leaves a process outside the agent's group, and notes its id and the agent's.
const LEAVE_A_CHILD: &str =
    "shell perl -e 'setpgrp; sleep 600' >/dev/null 2>&1 & echo $! $PPID > pids";

#[track_caller]
fn assert_none_left(space: &Space) {
    for pid in space.written("pids").split_whitespace() {
        assert!(!crate::space::is_alive(pid), "{pid} is still there");
    }
}

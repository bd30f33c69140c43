//! A fake Orca in a temporary folder, with one git repository registered.

use std::{
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

pub struct Orca {
    _scratch: TempDir,
    pub root: PathBuf,
}

pub struct Answer {
    pub exit: i32,
    pub json: Value,
}

impl Answer {
    pub fn of(call: Child) -> Answer {
        let output = call.wait_with_output().unwrap();
        let text = || String::from_utf8_lossy(&output.stdout).into();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| text());
        Answer { exit: output.status.code().unwrap(), json }
    }

    pub fn code(&self) -> &Value {
        &self.json["error"]["code"]
    }
}

impl Orca {
    pub fn new(settings: &[&str]) -> Orca {
        let scratch = TempDir::new().unwrap();
        let orca = Orca { root: scratch.path().canonicalize().unwrap(), _scratch: scratch };
        orca.make_repo("repo");
        orca.control(&[&["init", "--folder=."], settings].concat());
        orca
    }

    pub fn make_repo(&self, name: &str) {
        std::fs::create_dir(self.root.join(name)).unwrap();
        self.git(name, "init -q -b main");
        self.git(
            name,
            "-c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m start",
        );
    }

    pub fn git(&self, repo: &str, line: &str) {
        let mut git = Command::new("git");
        git.current_dir(self.root.join(repo)).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.args(line.split(' ')).status().unwrap().success(), "git {line}");
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fake-orca"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.root);
        command.env("ORCA_USER_DATA_PATH", self.root.join("data"));
        command.current_dir(self.root.join("repo")).stdout(Stdio::piped());
        command
    }

    pub fn control(&self, args: &[&str]) {
        assert!(self.command().arg("fake").args(args).status().unwrap().success(), "{args:?}");
    }

    /// `line` is split at spaces; `more` is not.
    pub fn begin(&self, line: &str, more: &[&str]) -> Child {
        self.command().args(line.split(' ')).args(more).arg("--json").spawn().unwrap()
    }

    pub fn call(&self, line: &str) -> Answer {
        Answer::of(self.begin(line, &[]))
    }

    pub fn ok(&self, line: &str, more: &[&str]) -> Value {
        let mut answer = Answer::of(self.begin(line, more));
        assert_eq!(answer.exit, 0, "{line}: {}", answer.json);
        answer.json["result"].take()
    }

    pub fn terminal(&self) -> String {
        text(&self.ok("terminal create --worktree=active", &[])["terminal"]["handle"])
    }

    pub fn screen(&self, handle: &str) -> String {
        let read = self.ok("terminal read --terminal", &[handle]);
        read["terminal"]["tail"].as_array().unwrap().iter().map(|line| text(line) + "\n").collect()
    }

    pub fn wait_for_text(&self, handle: &str, wanted: &str) {
        until(wanted, || self.screen(handle).contains(wanted).then_some(()));
    }

    pub fn coordinator(&self) -> Coordinator<'_> {
        let handle = self.terminal();
        self.ok("orchestration run-create --objective=test --from", &[&handle]);
        Coordinator { orca: self, handle }
    }

    pub fn state(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.root.join("data/state.json")).unwrap()).unwrap()
    }
}

impl Drop for Orca {
    fn drop(&mut self) {
        let _ = self.command().args(["fake", "teardown"]).status();
    }
}

pub struct Coordinator<'a> {
    orca: &'a Orca,
    pub handle: String,
}

pub struct Worker {
    pub task: String,
    pub dispatch: String,
    pub terminal: String,
}

impl Coordinator<'_> {
    pub fn call(&self, line: &str) -> Answer {
        self.orca.call(&format!("orchestration {line} --from={}", self.handle))
    }

    pub fn ok(&self, line: &str, more: &[&str]) -> Value {
        self.orca.ok(&format!("orchestration {line} --from={}", self.handle), more)
    }

    pub fn task(&self, spec: &str) -> String {
        text(&self.ok("task-create", &["--spec", spec])["task"]["id"])
    }

    pub fn start(&self, spec: &str) -> Worker {
        let task = self.task(spec);
        let started = self.ok("worker-start --agent=claude", &["--task", &task]);
        let terminal = text(&started["effects"][2]["id"]);
        Worker { task, dispatch: text(&started["dispatchId"]), terminal }
    }

    /// The task's report, once it has this status.
    pub fn report(&self, task: &str, status: &str) -> Value {
        until(status, || {
            let list = self.ok("task-list", &["--status", status]);
            let row = list["tasks"].as_array()?.iter().find(|row| row["id"] == task)?;
            serde_json::from_str(row["result"].as_str()?).ok()
        })
    }

    pub fn message(&self, kind: &str) -> Value {
        until(kind, || {
            let inbox = self.orca.ok("orchestration inbox", &[]);
            inbox["messages"].as_array()?.iter().rfind(|message| message["type"] == kind).cloned()
        })
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(30), "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

//! A [`Space`] with an Orca, and a planning agent's ways to act in it.

use std::{
    fs,
    ops::{Deref, DerefMut},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::space::{BINARY, Said, Space, eventually, list, text};

pub struct InOrca {
    space: Space,
    /// Stands for the agent that made the plan.
    pub planner: String,
    /// The terminals that are not ours.
    others: Vec<String>,
}

impl Deref for InOrca {
    type Target = Space;

    fn deref(&self) -> &Space {
        &self.space
    }
}

impl DerefMut for InOrca {
    fn deref_mut(&mut self) -> &mut Space {
        &mut self.space
    }
}

fn is_real() -> bool {
    std::env::var_os("ORCA_CLI_COMMAND").is_some()
}

impl InOrca {
    pub fn new() -> Self {
        Self::fake(&[]).unwrap_or_else(|| {
            let mut space = Space::new();
            space.workspace = std::env::var("WORKSPACE_DIR")
                .expect("WORKSPACE_DIR names a folder that Orca knows")
                .into();
            for name in ["ORCA_CLI_COMMAND", "ORCA_USER_DATA_PATH", "PATH", "HOME"] {
                std::env::var(name).into_iter().for_each(|value| space.set(name, value));
            }
            Self::with_planner(space)
        })
    }

    /// `None` when the suite is pointed at a real Orca.
    pub fn fake(settings: &[&str]) -> Option<Self> {
        if is_real() {
            return None;
        }
        let (mut space, program) = (Space::new(), Path::new(BINARY).with_file_name("fake-orca"));
        assert!(program.exists(), "build the fake first: cargo build --workspace");
        let data = space.scratch("orca");
        space.set("ORCA_USER_DATA_PATH", &data);
        space.set("ORCA_CLI_COMMAND", data.join("bin/orca-ide"));
        space.set("PATH", format!("{}/bin:/usr/bin:/bin", data.display()));
        let init = [&["fake", "init", "--folder=."], settings].concat();
        Said::of(space.program(program.to_str()?, &init).output().unwrap()).exits(0);
        Some(Self::with_planner(space))
    }

    fn with_planner(space: Space) -> Self {
        let mut orca = Self { space, planner: String::new(), others: Vec::new() };
        orca.planner =
            text(&orca.call(&["terminal", "create", "--worktree=active"])["terminal"]["handle"])
                .to_owned();
        orca.others = orca.terminals();
        orca
    }

    /// Watches workers in rounds of a quarter of `silence`.
    pub fn impatient(mut self, silence: &str) -> Self {
        self.set("ORCA_DAG_SILENCE", silence);
        self
    }

    pub fn envelope(&self, args: &[&str]) -> Value {
        Said::of(self.program(&self.env["ORCA_CLI_COMMAND"], args).arg("--json").output().unwrap())
            .json()
    }

    #[track_caller]
    pub fn call(&self, args: &[&str]) -> Value {
        let full = self.envelope(&[args, &["--full"]].concat());
        let mut reply =
            if full["error"]["code"] == "invalid_argument" { self.envelope(args) } else { full };
        assert_eq!(reply["ok"], true, "{args:?}: {reply}");
        reply["result"].take()
    }

    /// An orchestration command from the planner's terminal.
    #[track_caller]
    pub fn planner(&self, command: &str, flags: &[&str]) -> Value {
        self.call(
            &[&["orchestration", command, &format!("--from={}", self.planner)], flags].concat(),
        )
    }

    pub fn control(&self, args: &[&str]) {
        Said::of(
            self.program(&self.env["ORCA_CLI_COMMAND"], &[&["fake"], args].concat())
                .output()
                .unwrap(),
        )
        .exits(0);
    }

    pub fn new_run(&self) -> String {
        text(&self.planner("run-create", &["--objective=made in Orca"])["run"]["id"]).to_owned()
    }

    pub fn task(&self, title: &str, spec: &str, needs: &[&str]) -> String {
        let flags = [
            format!("--task-title={title}"),
            format!("--spec={title}\n{spec}"),
            format!("--deps={}", json!(needs)),
        ];
        text(&self.planner("task-create", &flags.each_ref().map(String::as_str))["task"]["id"])
            .to_owned()
    }

    pub fn gate(&self, task: &str, question: &str) -> String {
        text(
            &self.planner(
                "gate-create",
                &[&format!("--task={task}"), &format!("--question={question}")],
            )["gate"]["id"],
        )
        .to_owned()
    }

    pub fn resolve(&self, gate: &str, answer: &str) {
        self.planner("gate-resolve", &[&format!("--id={gate}"), &format!("--resolution={answer}")]);
    }

    #[track_caller]
    pub fn press_run(&self, run: &str) {
        self.cli(&["run", run, "--detach"]).exits(0);
    }

    /// The task's row in Orca.
    #[track_caller]
    pub fn row(&self, run: &str, title: &str) -> Value {
        let rows = self.call(&["orchestration", "task-list", &format!("--run={run}")]);
        list(&rows["tasks"]).iter().find(|row| row["task_title"] == title).unwrap().clone()
    }

    pub fn terminals(&self) -> Vec<String> {
        let all = self.call(&["terminal", "list"]);
        list(&all["terminals"])
            .iter()
            .filter(|row| row["connected"] == true)
            .map(|row| text(&row["handle"]).to_owned())
            .collect()
    }

    /// Those that orca-dag opened.
    pub fn terminals_left(&self) -> Vec<String> {
        self.terminals().into_iter().filter(|handle| !self.others.contains(handle)).collect()
    }

    #[track_caller]
    pub fn assert_no_terminal_left(&self) {
        assert_eq!(self.terminals_left(), [""; 0]);
    }

    /// Waits until the task's worker has its prompt, and returns its node.
    #[track_caller]
    pub fn worker_of(&self, run: &str, task: &str) -> Value {
        self.until(run, |dag| dag.node(task)["dispatchId"].is_string()).node(task).clone()
    }

    /// A directive that notes `word` in the journal.
    pub fn note(&self, word: &str) -> String {
        format!("@sh echo {word} >> {}", self.scratch("journal").display())
    }

    pub fn journal(&self) -> Vec<String> {
        self.read(self.scratch("journal")).lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn until_noted(&self, count: usize) {
        eventually(|| {
            Some(self.journal())
                .filter(|journal| journal.len() >= count)
                .ok_or_else(|| self.journal())
        });
    }

    /// A directive that waits for [`InOrca::let_go`].
    pub fn hold(&self) -> String {
        format!("@wait-file {}", self.go_file().display())
    }

    pub fn let_go(&self) {
        fs::write(self.go_file(), "").unwrap();
    }

    fn go_file(&self) -> PathBuf {
        self.scratch("go")
    }

    /// The arguments of each finished call of `command` to the fake, from outside its terminals.
    pub fn calls(&self, command: &str) -> Vec<String> {
        let log = self.read(self.scratch("orca/calls.jsonl"));
        let calls = log
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|call| call["terminal"].is_null());
        let lines =
            calls.map(|call| list(&call["argv"]).iter().map(text).collect::<Vec<_>>().join(" "));
        lines.filter(|line| line.contains(command)).collect()
    }
}

impl Drop for InOrca {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "calls:\n{}",
                self.calls("")
                    .iter()
                    .map(|call| call.chars().take(150).collect::<String>() + "\n")
                    .collect::<String>()
            );
        }
        self.cli(&["shutdown"]);
        let last = if is_real() {
            ["terminal", "close", &format!("--terminal={}", self.planner)]
                .map(str::to_owned)
                .to_vec()
        } else {
            vec!["fake".to_owned(), "teardown".to_owned()]
        };
        self.program(&self.env["ORCA_CLI_COMMAND"], &[]).args(last).output().ok();
    }
}

/// A plan in JSON, which needs no care with line breaks in specs.
pub fn plan(tasks: Value) -> String {
    json!({ "engine": "orca", "isolation": "shared", "tasks": tasks }).to_string()
}

//! A scratch home and workspace, and the ways to act in them.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_orca-dag");
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Space {
    root: TempDir,
    pub workspace: PathBuf,
    pub env: BTreeMap<String, String>,
}

pub struct Said {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Said {
    pub fn of(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no `{text}` in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}:\n{}{}", self.out, self.err))
    }
}

/// `status RUN --json`.
#[derive(Debug)]
pub struct Dag(pub Value);

impl Dag {
    pub fn state(&self) -> &str {
        text(&self.0["state"])
    }

    /// By the plan's id, or by its label.
    #[track_caller]
    pub fn node(&self, name: &str) -> &Value {
        let found = list(&self.0["nodes"])
            .iter()
            .find(|node| node["name"] == name || node["label"] == name);
        found.unwrap_or_else(|| panic!("no task `{name}` in {:#}", self.0))
    }

    pub fn status(&self, name: &str) -> &str {
        text(&self.node(name)["status"])
    }

    pub fn reason(&self, name: &str) -> &str {
        text(&self.node(name)["reason"])
    }

    pub fn result(&self, name: &str) -> &str {
        text(&self.node(name)["result"])
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Polls until `look` gives `Ok`, and fails with its last `Err`.
#[track_caller]
pub fn eventually<T, E: std::fmt::Debug>(mut look: impl FnMut() -> Result<T, E>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(last) => assert!(began.elapsed() < PATIENCE, "still not so: {last:#?}"),
        }
        thread::sleep(Duration::from_millis(25));
    }
}

pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !state.is_empty() && !state.trim_ascii().starts_with(b"Z")
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

impl Space {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().canonicalize().unwrap();
        let workspace = base.join("my project's 工作");
        [&workspace, &base.join("user")]
            .into_iter()
            .for_each(|folder| fs::create_dir(folder).unwrap());
        let path = |name: &str| base.join(name).display().to_string();
        let env = [
            ("HOME", path("user")),
            ("ORCA_DAG_HOME", path("orca-dag's home")),
            ("ORCA_CLI_COMMAND", path("no-orca")),
            ("PATH", "/usr/bin:/bin".to_owned()),
            ("PORT", "0".to_owned()),
            ("NO_OPEN", "1".to_owned()),
        ];
        Self {
            root,
            workspace,
            env: env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.env.insert(name.to_owned(), value.as_ref().display().to_string());
    }

    /// A path outside the workspace.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.env["ORCA_DAG_HOME"].clone().into()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.workspace.join(name), text).unwrap();
    }

    /// Empty if the file is not there.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.workspace.join(name)).unwrap_or_default()
    }

    /// Waits for a file to have a whole line, and returns its text.
    #[track_caller]
    pub fn written(&self, name: impl AsRef<Path>) -> String {
        eventually(|| {
            Some(self.read(&name)).filter(|text| text.ends_with('\n')).ok_or(name.as_ref())
        })
    }

    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.workspace)
            .env_clear()
            .envs(&self.env)
            .stdin(Stdio::null());
        command
    }

    pub fn cli(&self, args: &[&str]) -> Said {
        Said::of(self.program(BINARY, args).output().unwrap())
    }

    pub fn spawn(&self, args: &[&str]) -> Child {
        self.program(BINARY, args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn plan_file(&self, plan: &str) -> String {
        let path = self.scratch("plan.yaml");
        fs::write(&path, plan).unwrap();
        path.display().to_string()
    }

    #[track_caller]
    pub fn apply(&self, plan: &str) -> String {
        text(&self.cli(&["apply", &self.plan_file(plan), "--json"]).exits(0).json()["runId"])
            .to_owned()
    }

    #[track_caller]
    pub fn start(&self, plan: &str) -> String {
        text(&self.cli(&["run", &self.plan_file(plan), "--detach", "--json"]).exits(0).json()["runId"]).to_owned()
    }

    /// Runs a plan to its end.
    #[track_caller]
    pub fn run(&self, plan: &str, state: &str) -> (String, Dag) {
        let run = self.start(plan);
        let dag = self.until_state(&run, state);
        (run, dag)
    }

    #[track_caller]
    pub fn dag(&self, run: &str) -> Dag {
        Dag(self.cli(&["status", run, "--json"]).exits(0).json())
    }

    #[track_caller]
    pub fn until(&self, run: &str, condition: impl Fn(&Dag) -> bool) -> Dag {
        eventually(|| {
            let dag = self.dag(run);
            if condition(&dag) { Ok(dag) } else { Err(dag) }
        })
    }

    #[track_caller]
    pub fn until_state(&self, run: &str, state: &str) -> Dag {
        let dag = self.until(run, |dag| {
            dag.state() == state || matches!(dag.state(), "completed" | "failed")
        });
        assert_eq!(dag.state(), state, "{:#}", dag.0);
        dag
    }

    pub fn inbox(&self) -> Vec<Value> {
        list(&self.cli(&["inbox", "--json"]).exits(0).json()).to_vec()
    }

    /// Waits for an inbox item of `kind`.
    #[track_caller]
    pub fn item(&self, kind: &str) -> Value {
        eventually(|| {
            let inbox = self.inbox();
            inbox.iter().find(|item| item["kind"] == kind).cloned().ok_or(inbox)
        })
    }

    #[track_caller]
    pub fn answer(&self, kind: &str, answer: &str) -> String {
        let id = text(&self.item(kind)["id"]).to_owned();
        self.cli(&["answer", &id, answer]).exits(0);
        id
    }

    /// `server.json`, once there is one.
    pub fn server(&self) -> Value {
        eventually(|| serde_json::from_str(&self.read(self.home().join("server.json"))))
    }

    pub fn token(&self) -> String {
        self.read(self.home().join("token"))
    }

    pub fn crash(&self) {
        let pid = self.server()["pid"].as_u64().unwrap() as u32;
        signal(pid, Signal::KILL);
        eventually(|| if is_alive(&pid.to_string()) { Err("the server lives") } else { Ok(()) });
    }

    /// A request with exactly these headers.
    pub fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> ureq::http::Response<String> {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://127.0.0.1:{}{path}", self.server()["port"]));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        agent
            .run(request.body(body).unwrap())
            .unwrap()
            .map(|mut body| body.read_to_string().unwrap_or_default())
    }

    /// A request with the token. Returns the status and the JSON.
    pub fn api(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let response = self.request(
            method,
            path,
            &[("Authorization", &format!("Bearer {}", self.token()))],
            &body,
        );
        (
            response.status().as_u16(),
            serde_json::from_str(response.body()).unwrap_or_else(|_| panic!("{}", response.body())),
        )
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let (status, body) = self.api("GET", path, &Value::Null);
        assert_eq!(status, 200, "{body}");
        body
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        self.cli(&["shutdown"]);
        let log = self.read(self.home().join("server.log"));
        if thread::panicking() {
            eprintln!("server.log:\n{log}");
        } else {
            assert!(!log.contains("panicked"), "{log}");
        }
    }
}

/// A command that goes on once the workspace has the file `name`.
pub fn until_file(name: &str) -> String {
    format!("until test -e {name}; do sleep 0.02; done")
}

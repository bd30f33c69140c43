//! A server's start, and its cost while idle.

use std::{
    fs,
    net::TcpListener,
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    median, millis,
    space::{BINARY, Space, signal},
};

const STARTS: usize = 9;
const IDLE: Duration = Duration::from_secs(10);
pub const TOKEN: &str = "bench";

#[derive(Clone, Debug)]
pub enum Contender {
    Ours,
    Original(String),
}

pub fn contenders() -> impl Iterator<Item = Contender> {
    [Contender::Ours].into_iter().chain(std::env::var("ORIGINAL").ok().map(Contender::Original))
}

pub struct Serving {
    child: Child,
    pub port: u16,
}

impl Contender {
    pub fn name(&self) -> &str {
        if matches!(self, Self::Ours) { "orca-dag" } else { "original" }
    }

    /// Returns once it answers.
    pub fn serve(&self, space: &Space) -> Serving {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = match self {
            Self::Ours => space.program(BINARY, &[]),
            Self::Original(command) => space.program("sh", &["-c", &format!("exec {command}")]),
        };
        command
            .env("PORT", port.to_string())
            .env("ORCA_DAG_NO_SKILL", "1")
            .env("ORCA_DAG_TOKEN", TOKEN);
        let serving = Serving { child: command.stdout(Stdio::null()).spawn().unwrap(), port };
        while serving.request("/api/health", None).is_none() {
            thread::sleep(Duration::from_micros(500));
        }
        serving
    }
}

impl Serving {
    pub fn request(&self, path: &str, body: Option<Value>) -> Option<Value> {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let (url, bearer) =
            (format!("http://127.0.0.1:{}{path}", self.port), format!("Bearer {TOKEN}"));
        let response = match body {
            Some(body) => agent.post(url).header("Authorization", bearer).send_json(body),
            None => agent.get(url).header("Authorization", bearer).call(),
        };
        response.ok()?.body_mut().read_json().ok()
    }

    fn proc_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.child.id())).unwrap_or_default()
    }

    /// The resident set, and how much of it is not a file's pages.
    fn memory(&self) -> String {
        let status = self.proc_file("status");
        let megabytes = |field| {
            let figure = status.lines().find_map(|line| line.strip_circumfix(field, "kB"));
            figure.and_then(|figure| figure.trim().parse().ok()).unwrap_or(f64::NAN) / 1024.0
        };
        format!("{:.1} MB ({:.1} of data)", megabytes("VmRSS:"), megabytes("RssAnon:"))
    }

    /// User and system time, in the kernel's ticks of 10 ms.
    fn cpu_ticks(&self) -> u64 {
        let stat = self.proc_file("stat");
        stat.rsplit(')')
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .skip(11)
            .take(2)
            .filter_map(|ticks| ticks.parse::<u64>().ok())
            .sum()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        signal(self.child.id(), Signal::TERM);
        self.child.wait().unwrap();
    }
}

pub fn bench() {
    for contender in contenders() {
        let space = Space::new();
        let start = |_| {
            let mut serving = None;
            millis(|| serving = Some(contender.serve(&space)))
        };
        let ready = median((0..STARTS).map(start).collect());
        let serving = contender.serve(&space);
        if matches!(contender, Contender::Ours) {
            println!("orca-dag: {} when just started", serving.memory());
            let tasks: Vec<_> = (0..1000).map(|id| json!({ "id": id, "run": "true" })).collect();
            let (run, _) = space.run(&json!({ "tasks": tasks }).to_string(), "completed");
            serving.request(&format!("/runs/{run}"), None);
            println!("orca-dag: has now run 1,000 tasks and rendered their page");
        }
        thread::sleep(IDLE / 2);
        let before = serving.cpu_ticks();
        thread::sleep(IDLE);
        let (memory, cpu) = (serving.memory(), (serving.cpu_ticks() - before) * 10);
        println!(
            "{}: ready in {ready:.1} ms; idle for {IDLE:?}: {memory}, {cpu} ms of CPU",
            contender.name()
        );
    }
}

//! Replays calls recorded from a real Orca, when `ORCA_RECORDINGS` names their folder.
//!
//! The recordings hold the workers' calls too, so here the agents stay idle and the test speaks
//! for them.

use std::{collections::HashMap, fs, path::Path, process::Child};

use serde::Deserialize;
use serde_json::Value;

use self::Note::{AgentsDo, Begin, Control, Do, Skip};
use crate::{
    compare::Comparison,
    fixture::{Answer, Orca, text, until},
};

#[derive(Deserialize)]
struct Recorded {
    argv: Vec<String>,
    exit: Option<i32>,
    stdout: Value,
}

/// What happened around a call, which the recordings say only in prose.
enum Note {
    Skip(&'static str),
    /// A control that runs first.
    Control(&'static str),
    /// This later line's call begins here, and the state shows it by this text.
    Begin(usize, &'static str),
    Do(fn(&mut Replay)),
    /// On line 0: the directive that every agent follows instead of staying idle.
    AgentsDo(&'static str),
}

const NO_AGENT_ENV: &str = "made from an agent's environment; `traps` covers it";
const RANDOM_PAGES: &str = "pages depend on random ids; `controls` covers paging";
const OLD_ROWS: &str = "older releases are played for their commands and flags, not their rows";

/// Recording, line (from 1), and what to do there.
#[rustfmt::skip]
const NOTES: &[(&str, usize, Note)] = &[
    ("ask-reply", 5, Begin(11, "Which database?")),
    ("ask-reply", 21, Skip("lists the mail of another recording")),
    ("check", 6, Skip("waits 16 s")),
    ("check", 22, Begin(27, "")),
    ("coordinator-closed", 6, Control("set --tab-not-found=1")),
    ("coordinator-closed", 12, Do(Replay::report_for_latest_worker)),
    ("coordinator-closed", 19, Control("restart")),
    ("dispatch-low-level", 14, Skip("reads a file that was not recorded; `agent` covers it")),
    ("fencing", 24, Begin(25, "")),
    ("inside-orca-terminal", 5, Skip(NO_AGENT_ENV)),
    ("inside-orca-terminal", 6, Skip(NO_AGENT_ENV)),
    ("own-worktree", 4, Do(Replay::add_plain_worktree)),
    ("own-worktree", 11, Control("set --worktree-scan-ms=0")),
    ("remote-placement", 3, Do(Replay::register_remote_repo)),
    ("remote-placement", 9, Do(Replay::report_for_latest_worker)),
    ("remote-placement", 19, Control("remote box --down")),
    ("retry-request", 11, Begin(11, "never-ready")),
    ("retry-request", 11, Do(Replay::wait_for_title)),
    ("retry-request", 11, Control("restart")),
    ("runs", 12, Skip(RANDOM_PAGES)),
    ("runs", 13, Skip(RANDOM_PAGES)),
    ("status", 5, Skip("made from another directory")),
    ("status", 6, Control("suspend")),
    ("status", 7, Control("kill")),
    ("status", 10, Control("stop")),
    ("terminals", 10, Skip("waits 6 s")),
    ("terminals", 11, Control("set --tab-not-found=1")),
    ("version-1.4.160", 1, Control("set --version=1.4.160")),
    ("version-1.4.160", 6, Skip("the task pool from before Runs is not played")),
    ("version-1.4.162", 1, Control("set --version=1.4.162")),
    ("worker-agent-missing", 1, Do(Replay::uninstall_claude)),
    ("worker-agent-missing", 6, Do(Replay::wait_for_report)),
    ("worker-agent-missing", 11, Do(Replay::wait_for_report)),
    ("worker-dies", 0, AgentsDo("@die")),
    ("worker-dies", 11, Skip("`worktree ps` is not played")),
    ("worker-dies", 16, Do(Replay::wait_for_shell)),
    ("worker-dies", 17, Do(Replay::wait_for_exit)),
    ("worker-start-slow", 4, Control("set --connection-ms=100")),
    ("worker-start-slow", 7, Do(Replay::end_start_soon)),
];

struct Replay {
    orca: Orca,
    comparison: Comparison,
    begun: HashMap<usize, Child>,
}

impl Replay {
    fn begin(&mut self, call: &Recorded) -> Child {
        let after = |flag| call.argv.iter().skip_while(|arg| *arg != flag).nth(1);
        if let (Some(placeholder), Some(from)) = (after("--dispatch-capability"), after("--from")) {
            let (state, from) = (self.orca.state(), self.comparison.translate(from));
            let dispatches = state["dispatches"].as_array().unwrap();
            if let Some(theirs) = dispatches.iter().rfind(|it| it["assignee_handle"] == from) {
                self.comparison.ours_for.insert(placeholder.clone(), text(&theirs["capability"]));
            }
        }
        let repo = format!("path:{}/repo", self.orca.root.display());
        let argv = call.argv.iter().map(|arg| match arg.as_str() {
            "path:/repo" => repo.clone(),
            _ => self.comparison.translate(arg),
        });
        self.orca.command().args(argv).stderr(std::process::Stdio::null()).spawn().unwrap()
    }

    /// A wait leaves no trace in the state, only a lock of its own.
    fn wait_until_begun(&self, trace: &str) {
        until("the call to begin", || {
            let mut locks = fs::read_dir(self.orca.root.join("data/locks")).unwrap().flatten();
            match trace {
                "" => locks.any(|lock| is_waiters_lock(&lock.path())),
                _ => self.orca.state().to_string().contains(trace),
            }
            .then_some(())
        });
    }

    fn latest_dispatch(&self) -> Value {
        self.orca.state()["dispatches"].as_array().unwrap().last().unwrap().clone()
    }

    fn latest_terminal(&self) -> String {
        text(&self.latest_dispatch()["worker"]["terminal"])
    }

    fn report_for_latest_worker(&mut self) {
        let dispatch = self.latest_dispatch();
        let [id, task, from, capability] =
            ["id", "task_id", "assignee_handle", "capability"].map(|key| text(&dispatch[key]));
        let line = format!(
            "orchestration send --type=worker_done --subject=Done --outcome=succeeded --from={from} \
             --task-id={task} --dispatch-id={id} --dispatch-capability={capability}"
        );
        self.orca.ok(&line, &["--files-modified=a.txt,b.txt"]);
    }

    fn wait_for_report(&mut self) {
        until("a report", || (self.latest_dispatch()["status"] == "completed").then_some(()));
    }

    fn wait_for_shell(&mut self) {
        let terminal = self.latest_terminal();
        until("the shell", || self.orca.screen(&terminal).ends_with("$\n").then_some(()));
    }

    fn wait_for_title(&mut self) {
        let show = || self.orca.ok("terminal show --terminal", &[&self.latest_terminal()]);
        until("a title", || show()["terminal"]["title"].is_string().then_some(()));
    }

    fn wait_for_exit(&mut self) {
        self.orca.ok("terminal wait --for=exit --terminal", &[&self.latest_terminal()]);
    }

    /// The recorded start ran out of its 60 s; this one ends the same way, sooner.
    fn end_start_soon(&mut self) {
        self.orca.control(&["set", "--connection-ms=30000"]);
        self.orca.control(&["kill-terminal", &self.latest_terminal()]);
    }

    fn uninstall_claude(&mut self) {
        fs::remove_file(self.orca.root.join("data/bin/claude")).unwrap();
        self.orca.control(&["set", "--quiet-ms=200"]);
    }

    fn add_plain_worktree(&mut self) {
        self.orca.git("repo", "worktree add -q -b orca-dag/t1 ../t1");
        let theirs = "/home/user/.local/share/orca-dag/worktrees/t1";
        self.comparison.ours_for.insert(theirs.into(), format!("{}/t1", self.orca.root.display()));
    }

    fn register_remote_repo(&mut self) {
        self.orca.make_repo("far");
        self.orca.control(&["remote", "box", "--folder=../far"]);
    }
}

fn is_waiters_lock(path: &Path) -> bool {
    let is_named = path.file_name().unwrap().to_string_lossy().starts_with("run_");
    is_named && fs::File::open(path).unwrap().try_lock_shared().is_err()
}

/// How many calls were replayed, and how they differed.
fn replay(path: &Path) -> (usize, Vec<String>) {
    let name = path.file_stem().unwrap().to_str().unwrap();
    let recording = fs::read_to_string(path).unwrap();
    let calls: Vec<Recorded> =
        recording.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let notes = |line| NOTES.iter().filter(move |it| (it.0, it.1) == (name, line)).map(|it| &it.2);
    let directive =
        if let Some(AgentsDo(directive)) = notes(0).next() { directive } else { "@idle" };
    let orca = Orca::new(&[
        "--agents=claude,codex,opencode,cursor-agent,gemini,kimi,grok,myagent",
        &format!("--env=FAKE_AGENT_PRELUDE={directive}"),
    ]);
    let mut replay = Replay { orca, comparison: Comparison::default(), begun: HashMap::new() };
    let mut replayed = 0;
    'calls: for (line, call) in (1..).zip(&calls) {
        for note in notes(line) {
            match note {
                Skip(why) => {
                    println!("not replayed: {name}:{line}: {why}");
                    continue 'calls;
                }
                Control(words) => replay.orca.control(&words.split(' ').collect::<Vec<_>>()),
                Begin(later, trace) => {
                    let child = replay.begin(&calls[later - 1]);
                    replay.begun.insert(*later, child);
                    replay.wait_until_begun(trace);
                }
                Do(action) => action(&mut replay),
                AgentsDo(_) => {}
            }
        }
        let child = replay.begun.remove(&line).unwrap_or_else(|| replay.begin(call));
        let (answer, at) = (Answer::of(child), format!("{name}:{line}"));
        let Some(exit) = call.exit else {
            println!("not compared: {at}: the recorded call was killed");
            continue;
        };
        let comparison = &mut replay.comparison;
        let before = comparison.differences.len();
        comparison.compare(&at, &call.stdout, &answer.json);
        if name.starts_with("version-") && exit == 0 && comparison.differences.len() > before {
            println!("only the exit code compared: {at}: {OLD_ROWS}");
            comparison.differences.truncate(before);
        }
        if exit != answer.exit {
            comparison.differences.push(format!("{at}: exit {}: {}", answer.exit, answer.json));
        }
        replayed += 1;
    }
    (replayed, replay.comparison.differences)
}

#[test]
fn the_fake_answers_as_orca_was_recorded_to() {
    let Some(folder) = std::env::var_os("ORCA_RECORDINGS") else {
        return println!("skipped: ORCA_RECORDINGS is not set");
    };
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).collect();
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let replay_all = |paths: &[_]| {
            paths.iter().map(|it: &std::path::PathBuf| replay(it)).collect::<Vec<_>>()
        };
        let threads: Vec<_> =
            paths.chunks(8).map(|some| scope.spawn(move || replay_all(some))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let replayed: usize = outcomes.iter().map(|outcome| outcome.0).sum();
    println!("replayed {replayed} calls of {} recordings", paths.len());
    let differences: Vec<_> = outcomes.into_iter().flat_map(|outcome| outcome.1).collect();
    assert!(replayed > 0, "ORCA_RECORDINGS holds no recordings");
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

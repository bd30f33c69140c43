//! The controls, and the current release, of which there are no recordings.

use std::fs;

use rustix::process::{Pid, test_kill_process};
use serde_json::json;

use crate::fixture::{Orca, text, until};

#[test]
fn only_the_current_release_is_concise_and_takes_full() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let task = run.task("Write it.");
    assert_eq!(run.call("task-list --full").code(), "invalid_argument");
    orca.control(&["set", "--version=current"]);
    let concise = json!([{ "id": task, "status": "ready", "title": "Write it." }]);
    assert_eq!(run.ok("task-list", &[])["tasks"], concise);
    assert_eq!(run.ok("task-list --full", &[])["tasks"][0]["spec"], "Write it.");
    assert_eq!(orca.call("status --full").code(), "invalid_argument");
    orca.control(&["set", "--drop-field=spec"]);
    assert_eq!(run.ok("task-list --full", &[])["tasks"][0].get("spec"), None);
}

#[test]
fn cursors_lead_through_every_run_and_worker() {
    let orca = Orca::new(&[]);
    for _ in 0..3 {
        orca.coordinator().start("Work.");
    }
    orca.control(&["set", "--version=current", "--page-size=2"]);
    let lists =
        [("run-list", "runs", "/nextCursor", 2), ("worker-list", "workers", "/page/nextCursor", 1)];
    for (command, rows, cursor, rest) in lists {
        let line = format!("orchestration {command} --full");
        let first = orca.ok(&line, &[]);
        let second = orca.ok(&line, &["--cursor", &text(first.pointer(cursor).unwrap())]);
        assert_eq!(second[rows].as_array().unwrap().len(), rest);
        assert_eq!(second.pointer(cursor), Some(&json!(null)));
    }
}

#[test]
fn the_current_release_closes_a_finished_worker_itself() {
    let orca = Orca::new(&["--version=current", "--auto-release-ms=0"]);
    let run = orca.coordinator();
    let task = text(&run.ok("task-create --spec=Work", &[])["taskId"]);
    run.ok("worker-start --agent=codex", &["--task", &task]);
    run.message("worker_done");
    assert_eq!(orca.ok("orchestration worker-list", &[])["counts"], json!({ "released": 1 }));
}

#[test]
fn the_hint_file_moves_on_writes_only() {
    let orca = Orca::new(&[]);
    let (run, hint) = (orca.coordinator(), orca.root.join("data/orchestration.db-wal"));
    let modified = || hint.metadata().unwrap().modified().unwrap();
    let before = modified();
    run.ok("task-list", &[]);
    assert_eq!(modified(), before);
    run.task("New.");
    assert_ne!(modified(), before);
    orca.control(&["set", "--wal=false"]);
    run.task("Newer.");
    assert!(!hint.exists());
}

#[test]
fn a_start_can_be_made_to_fail_once() {
    let orca = Orca::new(&["--fail-starts=1"]);
    let run = orca.coordinator();
    let start = format!("worker-start --agent=claude --task={}", run.task("Work."));
    let failed = run.call(&start);
    assert_eq!((failed.exit, &failed.json["result"]["state"]), (1, &json!("failed")));
    let previous = text(&failed.json["result"]["dispatchId"]);
    assert_eq!(run.ok(&start, &["--retry-of", &previous])["state"], "ready");
}

#[test]
fn teardown_ends_what_an_agent_started() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let worker = run.start("@sh sleep 600 & echo $! > pid");
    run.report(&worker.task, "completed");
    let pid = fs::read_to_string(orca.root.join("repo/pid")).unwrap().trim().parse().unwrap();
    let pid = Pid::from_raw(pid).unwrap();
    assert!(test_kill_process(pid).is_ok());
    orca.control(&["teardown"]);
    // Where nothing reaps orphans, it stays as a zombie.
    let is_zombie =
        || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| it.contains(") Z"));
    until("the process to end", || (test_kill_process(pid).is_err() || is_zombie()).then_some(()));
}

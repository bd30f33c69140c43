//! Edges that carry code on Orca.

use serde_json::{Value, json};

use super::fixture::InOrca;
use crate::space::{eventually, text};

/// A real Orca's workspace is a repository already, and is shared by all tests.
pub(super) fn in_repository() -> InOrca {
    let orca = InOrca::new();
    if !orca.workspace.join(".git").exists() {
        orca.make_repository();
    }
    orca
}

fn plan(tasks: Value) -> String {
    json!({ "engine": "orca", "tasks": tasks }).to_string()
}

#[test]
fn a_diamond_works_in_orcas_worktrees_and_leaves_none() {
    let orca = in_repository();
    let before = orca.worktrees();
    let (run, dag) = orca.run(
        &plan(json!([
            { "id": "root", "spec": "@sh echo r > root" },
            { "id": "left", "needs": "root", "spec": "@sh test -s root -a ! -e right && echo l > left", "harness": "opencode" },
            { "id": "right", "needs": "root", "run": "test -s root -a ! -e left && echo r > right" },
            { "id": "join", "needs": ["left", "right"], "spec": "@sh cat root left right > join" },
        ])),
        "completed",
    );
    assert_eq!(orca.result_file(&dag, "join"), "r\nl\nr");
    assert!(!orca.workspace.join("root").exists());
    assert_eq!(orca.worktrees(), before);
    orca.assert_no_terminal_left();
    orca.cli(&["archive", &run]).exits(0);
    assert_eq!(
        orca.sh(&format!("git branch --list '*{}*' | xargs", &run[run.len() - 6..])),
        dag.branch()
    );
}

#[test]
fn a_report_in_orca_is_not_acceptance() {
    let orca = in_repository();
    let go = orca.scratch("checked");
    let verify = format!(
        "{}; test $(wc -l < work) = 2",
        crate::space::until_file(&go.display().to_string())
    );
    let run = orca.start(&plan(json!([
        { "id": "a", "spec": "@sh echo x >> work", "verify": verify, "retries": 1, "review": "human" },
        { "id": "b", "needs": "a", "spec": orca.note("b") },
    ])));
    orca.until(&run, |dag| dag.reason("a") == "its work is being checked");
    assert_eq!(orca.row(&run, "a")["status"], "completed");
    std::fs::write(go, "").unwrap();
    orca.item("review");
    eventually(|| Some(orca.row(&run, "a")).filter(|row| row["status"] == "blocked").ok_or(()));
    assert_eq!(orca.journal(), [""; 0]);
    orca.answer("review", "approve");
    assert_eq!(orca.result_file(&orca.until_state(&run, "completed"), "work"), "x\nx");
    assert_eq!(orca.row(&run, "a")["status"], "completed");

    orca.cli(&["retry", &run, "b"]).exits(0);
    orca.until_noted(2);
    orca.until_state(&run, "completed");
    orca.assert_no_terminal_left();
}

#[test]
fn a_failed_check_fails_the_task_in_orca_and_a_reviewer_runs_here() {
    let orca = in_repository();
    let (run, dag) = orca.run(
        &plan(json!([
            { "id": "red", "spec": "@sh true", "verify": "false" },
            { "id": "reviewed", "spec": "@sh echo x >> work", "review": "test $(grep -c '^+x') = 2" },
        ])),
        "failed",
    );
    assert_eq!(
        [dag.status("reviewed"), text(&orca.row(&run, "red")["status"])],
        ["completed", "failed"]
    );
    orca.assert_no_terminal_left();
    orca.cli(&["accept", &run, "red"]).exits(0);
    assert_eq!(orca.result_file(&orca.until_state(&run, "completed"), "work"), "x\nx");
    assert_eq!(orca.row(&run, "red")["status"], "completed");
}

#[test]
fn a_run_made_in_orca_can_be_isolated_and_its_last_conflict_held() {
    let orca = in_repository();
    let run = orca.new_run();
    for title in ["a", "b"] {
        orca.task(title, &format!("@sh echo {title} >> both"), &[]);
    }
    orca.dag(&run);
    let notes = orca.get(&format!("/api/runs/{run}/preview"))["code"]["notes"].to_string();
    assert!(notes.contains("in parallel"), "{notes}");
    orca.cli(&["run", &run, "--detach", "--isolation", "worktree"]).exits(0);
    orca.answer("conflict", "Rerun b on top of a");
    assert_eq!(orca.result_file(&orca.until_state(&run, "completed"), "both"), "a\nb");
    orca.assert_no_terminal_left();
}

#[test]
fn code_reaches_another_server_only_through_a_remote_and_with_consent() {
    let orca = in_repository();
    let there = std::env::var("REAL_ORCA_SCRATCH")
        .map_or_else(|_| orca.scratch("there"), |real| format!("{real}/remote-repo").into());
    let (hub, there) = (orca.scratch("hub.git").display().to_string(), there.display().to_string());
    orca.sh(&format!("git init -q --bare {hub}; git remote add hub {hub}; test -e {there} || git clone -q . {there}; git -C {there} remote add hub {hub}"));
    if std::env::var_os("ORCA_CLI_COMMAND").is_none() {
        orca.control(&["remote", "box", &format!("--folder={there}")]);
    }
    let tasks = json!([
        { "id": "here", "run": "echo h > here" },
        { "id": "far", "needs": "here", "on": "box", "spec": "@sh test -s made && cat here draft > far && git rev-parse --git-common-dir > where" },
        { "id": "back", "needs": "far", "run": "cp far back" },
    ]);
    let refused = orca.plan_file(&plan(tasks.clone()));
    for verb in ["check", "run"] {
        orca.cli(&[verb, &refused]).exits(2).says("only through a git remote");
    }

    orca.write("draft", "d\n");
    let file = orca.plan_file(
        &json!({ "engine": "orca", "remote": "hub", "setup": "echo s > made", "tasks": tasks })
            .to_string(),
    );
    orca.cli(&["run", &file]).exits(2).says("  draft").says("--yes");
    assert_eq!(orca.sh(&format!("git -C {hub} for-each-ref")), "");
    let dag = crate::space::Dag(orca.cli(&["run", &file, "--yes", "--json"]).exits(0).json());
    orca.sh("rm draft");
    assert_eq!(orca.result_file(&dag, "back"), "h\nd");
    assert!(
        orca.result_file(&dag, "where")
            .ends_with(&format!("{}/.git", there.rsplit('/').next().unwrap()))
    );
    assert!(!orca.result_files(&dag).contains("made"));
    assert_eq!(
        orca.sh(&format!("git -C {hub} for-each-ref; git -C {there} worktree list | sed 1d")),
        ""
    );
}

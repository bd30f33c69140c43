use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::{InOrca, fake_only, plan};
use crate::space::{eventually, list, text};

#[test]
fn after_a_crash_live_workers_are_adopted_and_count_toward_the_cap() {
    let orca = InOrca::new();
    let task = |id| json!({ "id": id, "spec": format!("{}\n{}", orca.note(id), orca.hold()) });
    let run =
        orca.start(&json!({ "max_parallel": 2, "tasks": (["a", "b", "c"].map(task)) }).to_string());
    orca.until_noted(2);
    orca.crash();
    orca.press_run(&run);
    let dag = orca.dag(&run);
    assert_eq!(["a", "b", "c"].map(|task| dag.status(task)), ["dispatched", "dispatched", "ready"]);
    orca.let_go();
    orca.until_state(&run, "completed");
    assert_eq!(orca.journal().len(), 3);
    orca.assert_no_terminal_left();
}

#[test]
fn a_crash_in_the_middle_of_a_start_makes_no_second_worker() {
    let orca = fake_only!("--start-delay-ms=1500");
    let run = orca.start(&plan(json!([{ "id": "a", "spec": orca.note("a") }])));
    eventually(|| Some(orca.row(&run, "a")).filter(|row| row["status"] == "dispatched").ok_or(()));
    orca.crash();
    orca.cli(&["run", &run]).exits(0);
    assert_eq!(orca.journal(), ["a"]);
    orca.assert_no_terminal_left();
}

#[test]
fn a_question_outlasts_a_crash() {
    let orca = InOrca::new();
    let run = orca.start(&plan(json!([{ "id": "a", "spec": "@ask Which? | this,that" }])));
    orca.item("question");
    orca.crash();
    orca.answer("question", "that");
    assert!(orca.until_state(&run, "completed").result("a").contains("answer: that"));
}

#[test]
fn a_run_that_was_taken_while_we_were_down_is_not_taken_back_unasked() {
    let orca = InOrca::new();
    let run = orca.start(&plan(json!([{ "id": "a", "gate": "Go?" }])));
    orca.item("gate");
    orca.cli(&["shutdown"]).exits(0);
    orca.assert_no_terminal_left();
    orca.planner("run-use", &[&format!("--id={run}")]);
    orca.cli(&["open"]).exits(0);
    orca.until(&run, |dag| text(&dag.0["reason"]).contains("another terminal"));
}

#[test]
fn it_says_when_orca_is_down_keeps_an_answer_and_goes_on_when_it_is_back() {
    let orca = fake_only!();
    let run = orca.start(&plan(json!([
        { "id": "a", "spec": format!("{}\n{}", orca.note("a"), orca.hold()) },
        { "id": "b", "gate": "Go?", "spec": orca.note("b") },
    ])));
    orca.until_noted(1);
    let gate = orca.item("gate");
    orca.control(&["kill"]);
    let dag = orca.until(&run, |dag| text(&dag.0["reason"]).contains("Orca is not running"));
    assert_eq!(list(&dag.0["nodes"]).len(), 2);
    orca.cli(&["answer", text(&gate["id"]), "approved"]).exits(0);
    orca.crash();
    orca.let_go();
    orca.control(&["restart"]);
    orca.cli(&["run", &run]).exits(0);
    assert_eq!(orca.journal(), ["a", "b"]);
    orca.assert_no_terminal_left();
}

#[test]
fn a_restart_of_orca_in_the_middle_of_a_start_spends_no_retry() {
    let orca = fake_only!("--start-delay-ms=3000");
    let run = orca.start(&plan(json!([{ "id": "a", "spec": orca.note("a") }])));
    eventually(|| Some(orca.row(&run, "a")).filter(|row| row["status"] == "dispatched").ok_or(()));
    orca.control(&["restart"]);
    orca.control(&["set", "--start-delay-ms=0"]);
    orca.until_state(&run, "completed");
    assert_eq!(orca.journal(), ["a"]);
    orca.assert_no_terminal_left();
}

#[test]
fn half_a_plan_never_runs() {
    let orca = fake_only!("--delay-ms=100");
    let chain: Vec<_> =
        (0..30).map(|n| json!({ "id": n, "needs": (n > 0).then(|| n - 1), "spec": "x" })).collect();
    let mut applying = orca.spawn(&["apply", &orca.plan_file(&plan(json!(chain)))]);
    eventually(|| (orca.calls("task-create").len() >= 2).ok_or(()));
    orca.crash();
    assert!(!applying.wait().unwrap().success());
    let run = orca.cli(&["status", "--json"]).json()["runs"][0]["id"].clone();
    orca.cli(&["run", text(&run)]).exits(2).says("cut short");
    orca.cli(&["shutdown"]).exits(0);
    orca.assert_no_terminal_left();
}

#[test]
fn uninstall_closes_the_terminals_that_a_crash_left() {
    let orca = InOrca::new();
    let run = orca.start(&plan(json!([{ "id": "a", "spec": "@hang" }])));
    orca.worker_of(&run, "a");
    orca.cli(&["uninstall"]).exits(2).says("a Run is active");
    orca.crash();
    let before = orca.terminals();
    assert_eq!(
        list(&orca.cli(&["uninstall", "--dry-run", "--json"]).exits(0).json()["terminals"]).len(),
        2
    );
    assert_eq!(orca.terminals(), before);
    orca.cli(&["uninstall"]).exits(0);
    orca.assert_no_terminal_left();
}

#[test]
fn a_terminal_that_a_crash_left_unrecorded_is_closed() {
    let orca = fake_only!();
    let run = orca
        .start(&plan(json!([{ "id": "a", "gate": "Go?", "harness": "opencode", "spec": "x" }])));
    let gate = orca.item("gate");
    // Holds the reply back, so that the crash comes between Orca's act and our record of it.
    let (real, slow) = (orca.scratch("orca/bin/orca"), orca.scratch("orca/bin/orca-ide"));
    let (hold, held) = (orca.scratch("hold"), orca.scratch("held"));
    let script = format!(
        "#!/bin/sh\nif [ $2 = create ] && rm {hold:?}; then {real:?} \"$@\" > {held:?}; sleep 2; exit; fi\nexec {real:?} \"$@\"\n"
    );
    let draft = orca.scratch("wrapper");
    fs::write(&draft, script).unwrap();
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
    fs::rename(draft, slow).unwrap();
    fs::write(&hold, "").unwrap();
    orca.cli(&["answer", text(&gate["id"]), "approved"]).exits(0);
    orca.written(&held);
    orca.crash();
    orca.cli(&["run", &run]).exits(0);
    orca.assert_no_terminal_left();
}

#[test]
fn a_worker_that_could_not_be_stopped_on_its_server_gets_no_twin() {
    let orca = fake_only!();
    orca.control(&["remote", "box", &format!("--folder={}", orca.scratch("user").display())]);
    let task = |on| {
        plan(
            json!([{ "id": "a", "on": on, "spec": format!("{}\n{}", orca.hold(), orca.note("a")) }]),
        )
    };
    orca.cli(&["run", &orca.plan_file(&task("bxo"))])
        .exits(2)
        .says("no server named `bxo`; it has: [box]");
    let run = orca.start(&task("box"));
    orca.worker_of(&run, "a");
    orca.control(&["remote", "box", "--down"]);
    orca.cli(&["stop", &run]).exits(1).says("`box` may still be running");
    orca.press_run(&run);
    assert_eq!(orca.dag(&run).state(), "waiting");
    orca.control(&["remote", "box"]);
    orca.worker_of(&run, "a");
    orca.let_go();
    orca.until_state(&run, "completed");
    assert_eq!(orca.journal(), ["a"]);
}

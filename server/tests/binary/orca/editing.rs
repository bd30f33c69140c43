//! Editing a Run in Orca, which can only add a task.

use serde_json::{Value, json};

use super::{InOrca, plan};
use crate::space::{list, text};

fn agent(orca: &InOrca, id: &str, needs: &[&str], word: &str) -> Value {
    json!({ "id": id, "needs": needs, "spec": format!("{id}\n{}", orca.note(word)) })
}

#[test]
fn a_task_is_added_in_place_and_starts_although_its_needs_are_long_done() {
    let orca = InOrca::new();
    let first = agent(&orca, "a", &[], "a");
    let (run, _) = orca.run(&plan(json!([first])), "completed");
    let more = json!([first, agent(&orca, "b", &["a"], "b"), { "id": "c", "needs": ["b"], "run": "echo here" }]);
    let report = orca.reapply(&run, &plan(more), &["--json"]).exits(0).json();
    assert_eq!((text(&report["runId"]), text(&report["landing"])), (&*run, "inPlace"));

    let dag = orca.until_state(&run, "completed");
    assert_eq!((dag.result("c").trim(), list(&dag.0["nodes"]).len()), ("here", 3));
    assert_eq!(orca.journal(), ["a", "b"]);
    assert_eq!(orca.row(&run, "c")["status"], "completed");
    orca.assert_no_terminal_left();
}

#[test]
fn other_edits_wait_in_a_draft_and_the_successor_goes_on_from_the_finished_work() {
    let orca = InOrca::new();
    let a = json!({ "id": "a", "run": "echo first" });
    let b = json!({ "id": "b", "needs": ["a"], "spec": format!("b\n{}\n{}", orca.note("b"), orca.hold()) });
    let gate = json!({ "id": "g", "gate": "Ship?" });
    let run = orca.start(&plan(json!([
        a,
        b,
        agent(&orca, "c", &["b"], "old"),
        agent(&orca, "x", &["b"], "x"),
        gate
    ])));
    orca.until_noted(1);
    let choose = |choice: Value| {
        orca.api(
            "POST",
            &format!("/api/runs/{run}/commands"),
            &json!({ "command": { "choose": choice } }),
        )
        .0
    };
    let moved = json!({ "positions": [[orca.dag(&run).node("a")["id"], { "x": 7, "y": 9 }]] });
    assert_eq!([choose(moved), choose(json!({ "maxParallel": 3 }))], [200; 2]);

    let edited = plan(json!([a, b, agent(&orca, "c", &["b"], "new"), gate]));
    orca.reapply(&run, &edited, &[]).exits(0).says("in the draft");
    orca.cli(&["publish", &run]).exits(2).says("`b` is running");
    orca.let_go();
    let result = orca
        .until(&run, |dag| dag.reason("c").contains("held until the draft"))
        .result("b")
        .to_owned();
    orca.crash();
    orca.press_run(&run);

    let published = crate::space::eventually(|| {
        let said = orca.cli(&["publish", &run, "--json"]);
        if said.code == 0 { Ok(said.json()) } else { Err(said.out) }
    });
    let next = text(&published["runId"]);
    orca.answer("gate", "approved");
    let dag = orca.until_state(next, "completed");
    assert_eq!(orca.journal(), ["b", "new"]);
    assert_eq!((dag.result("b"), list(&dag.0["nodes"]).len()), (&*result, 4));
    assert_eq!(orca.row(next, "b")["status"], "completed");
    orca.cli(&["logs", next, "a"]).exits(0).says("first");
    let facts = orca.get(&format!("/api/runs/{next}"));
    assert_eq!(facts["positions"], json!({ text(&dag.node("a")["id"]): { "x": 7, "y": 9 } }));
    assert_eq!(facts["chosen"]["maxParallel"], 3);

    orca.cli(&["run", &run, "--detach"]).exits(2).says(&format!("goes on as `{next}`"));
    assert_eq!(orca.inbox(), [Value::Null; 0]);
    orca.assert_no_terminal_left();
}

#[test]
fn with_nothing_running_apply_makes_the_successor_at_once() {
    let orca = InOrca::new();
    let tasks = |word| plan(json!([agent(&orca, "a", &[], word), agent(&orca, "b", &["a"], "b")]));
    let (run, _) = orca.run(&tasks("a"), "completed");
    orca.reapply(&run, &tasks("A"), &["--dry-run"]).exits(0).says("as a new Run");
    let report = orca.reapply(&run, &tasks("A"), &["--json"]).exits(0).json();
    let dag = orca.dag(text(&report["runId"]));
    assert_eq!([dag.reason("a"), dag.reason("b")], ["out of date"; 2]);
    assert_eq!(orca.journal(), ["a", "b"]);
    orca.assert_no_terminal_left();
}

#[test]
fn a_run_made_in_orca_keeps_its_gate_in_the_successor() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let [kept, dropped] = ["kept", "dropped"].map(|title| orca.task(title, "", &[]));
    orca.gate(&kept, "Sure?");
    let exported = orca.cli(&["export", &run]).exits(0).says("Sure?").out;
    orca.reapply(&run, &exported, &[]).exits(0).says("Nothing to change");
    assert_eq!(orca.edit(&run, json!({ "remove": [dropped] })).1["landing"], "draft");
    let published = orca.cli(&["publish", &run, "--json"]).exits(0).json();
    let dag = orca.dag(text(&published["runId"]));
    assert_eq!((dag.status("kept"), list(&dag.0["nodes"]).len()), ("blocked", 1));
    assert_eq!(orca.item("gate")["runId"], published["runId"]);
}

#[test]
fn the_successor_has_the_code_even_once_the_old_run_is_deleted() {
    let orca = super::code::in_repository();
    let tasks = |last: &str| {
        let tasks = json!([
            { "id": "a", "spec": "@sh echo first > a" },
            { "id": "b", "needs": "a", "run": format!("echo try >> b; {last}") },
        ]);
        json!({ "engine": "orca", "tasks": tasks }).to_string()
    };
    let (run, _) = orca.run(&tasks("false"), "failed");
    let report = orca.reapply(&run, &tasks("cat a >> b"), &["--json"]).exits(0).json();
    let next = text(&report["runId"]);
    orca.cli(&["delete", &run]).exits(0);
    orca.sh("git gc -q --prune=now");
    orca.cli(&["run", next, "--detach"]).exits(0);
    orca.cli(&["retry", next, "b"]).exits(0);
    let dag = orca.until(next, |dag| dag.state() == "completed");
    assert_eq!(orca.result_file(&dag, "b"), "try\ntry\nfirst");
}

#[test]
fn a_one_off_task_and_work_by_hand_reach_orca() {
    let orca = InOrca::new();
    let run =
        orca.apply(&plan(json!([agent(&orca, "a", &[], "a"), agent(&orca, "b", &["a"], "b")])));
    orca.cli(&["mark", &run, "a", "done", "By me"]).exits(0);
    assert_eq!(orca.row(&run, "a")["result"], "By me");
    orca.cli(&["jit", &run, &format!("Look\n{}", orca.note("looked"))]).exits(0);
    orca.until(&run, |dag| dag.status("Look") == "completed");
    assert_eq!(orca.journal(), ["looked"]);

    orca.cli(&["mark", &run, "b", "pause", "Sure?"]).exits(0);
    orca.answer("gate", "approved");
    orca.cli(&["mark", &run, "b", "done"]).exits(0);
    orca.until_state(&run, "completed");
    orca.assert_no_terminal_left();
}

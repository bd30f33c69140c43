//! `next`, `mark` and `jit`.

use serde_json::json;

use crate::space::{Space, text, until_file};

/// No agent is installed, and none is needed.
const CHECKED: &str = "objective: Write it up
tasks:
  - {id: draft, spec: Write the notes, artifacts: [notes.md], verify: grep -q ready notes.md}
  - {id: polish, needs: [draft], spec: Polish them}
";

#[test]
fn a_run_is_done_by_hand_under_its_checks() {
    let space = Space::new();
    let run = space.apply(CHECKED);
    space
        .cli(&["next", &run])
        .exits(0)
        .says("Write the notes")
        .says("grep -q ready")
        .says("draft done");
    assert_eq!(space.dag(&run).state(), "idle");
    space.cli(&["mark", &run, "polish", "done"]).exits(2).says("waits for draft");

    space.cli(&["mark", &run, "draft", "done"]).exits(1).says("not accepted").says("notes.md");
    space.write("notes.md", "not yet");
    space.cli(&["mark", &run, "draft", "done"]).exits(1).says("verify");
    space.write("notes.md", "ready");
    space
        .cli(&["mark", &run, "draft", "done", "-- Three pages"])
        .exits(0)
        .says("draft is completed");

    assert_eq!(space.dag(&run).status("polish"), "ready");
    space.cli(&["next", &run]).exits(0).says("Polish them").says("-- Three pages");
    space.cli(&["mark", &run, "polish", "done"]).exits(0);
    space.until_state(&run, "completed");
    assert!(space.cli(&["next", &run, "--json"]).exits(0).json()["task"].is_null());
}

#[test]
fn work_by_hand_has_a_worktree_outlasts_a_crash_and_is_reviewed() {
    let space = Space::new();
    space.make_repository();
    let run = space.apply(
        "tasks:
  - {id: a, spec: Write it, review: {harness: 'grep -q good mine || { echo Make it good; exit 1; }', rounds: 2}}
  - {id: b, needs: [a], run: cp mine copy}",
    );
    assert!(space.cli(&["next", &run, "--dry", "--json"]).exits(0).json()["folder"].is_null());
    let folder =
        || text(&space.cli(&["next", &run, "--json"]).exits(0).json()["folder"]).to_owned();
    let mine = format!("{}/mine", folder());
    space.write(&mine, "bad");
    space.crash();
    space.cli(&["mark", &run, "a", "done"]).exits(1).says("Make it good");

    assert_eq!(format!("{}/mine", folder()), mine);
    space.write(&mine, "good");
    space.cli(&["mark", &run, "a", "done"]).exits(0);
    space.cli(&["run", &run]).exits(0);
    assert_eq!(space.result_file(&space.dag(&run), "copy"), "good");
    assert_eq!(space.read("mine"), "");
}

#[test]
fn a_pause_asks_a_person_and_gates_hold() {
    let space = Space::new();
    let run = space.apply(
        "tasks: [{id: a, spec: Do it, gate: Begin?, retries: 3}, {id: b, needs: a, run: touch b}]",
    );
    space.cli(&["next", &run]).exits(0).says("No task is ready").says("Begin?");
    space.cli(&["mark", &run, "a", "done"]).exits(2).says("blocked");
    space.answer("gate", "approved");

    space.cli(&["mark", &run, "a", "pause", "Which colour?"]).exits(0).says("a is blocked");
    space.cli(&["answer", text(&space.item("gate")["id"]), "approved", "--note", "red"]).exits(0);
    space.cli(&["next", &run]).exits(0).says("Which colour? **approved (red)**");
    space.cli(&["mark", &run, "a", "failed", "No paint"]).exits(0);
    assert_eq!(space.until_state(&run, "failed").reason("a"), "No paint");
}

#[test]
fn a_task_that_a_worker_has_cannot_be_marked() {
    let space = Space::new();
    let tasks =
        json!([{ "id": "a", "run": until_file("go") }, { "id": "b", "run": "echo by the engine" }]);
    let run = space.start(&json!({ "max_parallel": 1, "tasks": tasks }).to_string());
    space.cli(&["mark", &run, "a", "done"]).exits(2).says("dispatched");
    space.cli(&["next", &run]).exits(0).says("No agent starts it");
    space.write("go", "");
    assert!(space.until_state(&run, "waiting").reason("b").contains("taken by hand"));
    space.cli(&["retry", &run, "b"]).exits(0);
    assert_eq!(space.until_state(&run, "completed").result("b").trim(), "by the engine");
}

#[test]
fn a_one_off_task_sees_the_run_and_holds_nothing_up() {
    let space = Space::new();
    space.make_repository();
    let [go, seen] = ["go", "seen"].map(|name| space.scratch(name).display().to_string());
    let tasks = json!([
        { "id": "a", "run": "echo made > made; echo the first result" },
        { "id": "b", "needs": ["a"], "run": until_file(&go) },
    ]);
    let plan = json!({ "objective": "Make things", "max_parallel": 1, "tasks": tasks }).to_string();
    let run = space.start(&plan);
    space.until(&run, |dag| dag.status("b") == "dispatched");
    let jit = |instruction: &str, harness: &str| {
        let said = space.cli(&["jit", &run, instruction, "--harness", harness, "--json"]);
        text(&said.exits(0).json()["task"]).to_owned()
    };
    let looking = jit("Look: $(around)", &format!("cat - made > {seen}; echo mine > stray"));
    let failing = jit("Fail", "exit 1");
    space
        .until(&run, |dag| [dag.status(&looking), dag.status(&failing)] == ["completed", "failed"]);
    for part in
        ["Look: $(around)", "Make things", "the first result", "b (b): dispatched", "\nmade\n"]
    {
        assert!(space.read(&seen).contains(part), "no `{part}` in {}", space.read(&seen));
    }

    space.write(&go, "");
    let dag = space.until_state(&run, "completed");
    assert_eq!(space.result_files(&dag), "file.txt made");
    space.reapply(&run, &plan, &[]).exits(0).says("Nothing to change");
    let late = jit("Once more", "echo late");
    let after =
        space.until(&run, |dag| dag.status(&late) == "completed" && dag.state() == "completed");
    assert_eq!(after.branch(), dag.branch());
}

#[test]
fn a_one_off_task_starts_no_other() {
    let space = Space::new();
    let run = space.apply("tasks: [{id: a, run: touch ran}]");
    space.cli(&["jit", &run, " "]).exits(2).says("empty");
    space.cli(&["jit", &run, "Look", "--harness", "codex"]).exits(2).says("codex");
    space.cli(&["jit", &run, "Look", "--harness", "cat"]).exits(0);
    let dag = space.until(&run, |dag| dag.status("jit-look") == "completed");
    assert_eq!((dag.state(), dag.status("a")), ("paused", "ready"));
}

#[test]
fn a_task_stays_in_hand_over_a_shutdown_and_a_pause_keeps_its_gates_answer() {
    let space = Space::new();
    let run = space.start(
        "tasks: [{id: a, run: 'echo $ORCA_DAG_ANSWER', gate: {question: Where?, options: [staging]}}]",
    );
    space.cli(&["pause", &run]).exits(0);
    space.answer("gate", "staging");
    space.cli(&["mark", &run, "a", "pause"]).exits(0);
    space.answer("gate", "approved");
    space.cli(&["run", &run]).exits(0);
    assert_eq!(space.dag(&run).result("a"), "staging");

    space.make_repository();
    let run = space.apply(CHECKED);
    space.cli(&["next", &run]).exits(0);
    space.cli(&["shutdown"]).exits(0);
    let dag = space.dag(&run);
    assert_eq!([dag.state(), dag.status("draft")], ["paused", "dispatched"]);
}

#[test]
fn mark_returns_when_the_run_is_stopped_during_its_checks() {
    let space = Space::new();
    let run = space.apply("tasks: [{id: a, spec: x, verify: 'echo > began; sleep 600'}]");
    let mut marking = space.spawn(&["mark", &run, "a", "done"]);
    space.written("began");
    space.cli(&["stop", &run]).exits(0);
    assert!(!crate::space::eventually(|| marking.try_wait().unwrap().ok_or("it waits")).success());
}

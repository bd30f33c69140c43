use serde_json::{Value, json};

use super::{plan, repository, rivals};
use crate::space::{Space, eventually, list, text};

/// The next conflict that is not the one answered last.
fn conflict_after(space: &Space, answered: &str) -> Value {
    eventually(|| Some(space.item("conflict")).filter(|item| item["id"] != answered).ok_or(()))
}

#[test]
fn siblings_that_edit_one_line_hold_their_dependent_until_it_is_resolved_by_hand() {
    let space = repository();
    let mut tasks = rivals();
    tasks.push(json!({ "id": "d", "needs": ["b", "a"], "run": "cp file.txt also.txt" }));
    tasks.push(json!({ "id": "free", "needs": "a", "run": "echo x > free" }));
    let run = space.start(&json!({ "max_parallel": 1, "tasks": tasks }).to_string());
    let dag = space.until_state(&run, "waiting");
    assert_eq!(
        [dag.status("c"), dag.status("d"), dag.status("free")],
        ["blocked", "blocked", "completed"]
    );
    assert_eq!(dag.reason("c"), "the work of a and b is in conflict in file.txt");
    let item = space.inbox().into_iter().find(|item| item["taskId"] == "c").unwrap();
    let offered: Vec<_> =
        list(&item["options"]).iter().map(|option| text(&option["label"])).collect();
    assert_eq!(
        offered,
        [
            "Let an agent resolve it",
            "Resolved by hand",
            "Rerun b on top of a",
            "Rerun a on top of b"
        ]
    );

    space.cli(&["answer", text(&item["id"]), "Resolved by hand"]).exits(0);
    let again = eventually(|| {
        let is_new = |one: &Value| one["taskId"] == "c" && one["id"] != item["id"];
        space.inbox().into_iter().find(is_new).ok_or(())
    });
    assert!(text(&again["question"]).contains("not resolved yet"), "{again}");
    space.write(&format!("{}/file.txt", dag.worktree("c")), "one a b\n");
    space.cli(&["answer", text(&again["id"]), "resolved by hand"]).exits(0);

    let dag = space.until_state(&run, "completed");
    for name in ["file.txt", "seen.txt", "also.txt"] {
        assert_eq!(space.result_file(&dag, name), "one a b");
    }
    assert_eq!(space.worktrees(), 0);
}

#[test]
fn rerunning_one_on_top_of_the_other_goes_to_the_tasks_that_wrote_the_lines() {
    let space = repository();
    let mut tasks = rivals();
    tasks[2]["needs"] = json!(["a", "after-b"]);
    tasks.push(json!({ "id": "after-b", "needs": "b", "run": "cp file.txt copy" }));
    let run = space.start(&plan(json!(tasks)));
    space.answer("conflict", "Rerun b on top of a");
    let dag = space.until_state(&run, "completed");
    assert_eq!(
        [space.result_file(&dag, "seen.txt"), space.result_file(&dag, "copy")],
        ["one a b"; 2]
    );
    assert!(list(&dag.0["edges"]).iter().any(|edge| edge["id"] == "a__b"));
    assert_eq!(space.worktrees(), 0);
}

#[test]
fn an_agent_resolves_a_conflict_at_the_end_and_is_not_taken_at_its_word() {
    let space = repository();
    let (prompt, tried) = (space.scratch("prompt"), space.scratch("tried"));
    let agent = format!(
        "cat > {}; if test -e {1}; then echo one a b > file.txt; else touch {1}; fi",
        prompt.display(),
        tried.display()
    );
    let run = space
        .start(&json!({ "defaults": { "harness": agent }, "tasks": rivals()[..2] }).to_string());
    let first = space.answer("conflict", "Let an agent resolve it");
    let second = conflict_after(&space, &first);
    assert!(space.dag(&run).0["branch"].is_null());
    assert!(
        space.read(&prompt).contains("- file.txt")
            && space.read(&prompt).contains("echo $(cat file.txt) b")
    );
    space.cli(&["answer", text(&second["id"]), "Let an agent resolve it"]).exits(0);
    assert_eq!(space.result_file(&space.until_state(&run, "completed"), "file.txt"), "one a b");
}

#[test]
fn a_conflict_without_markers_is_not_resolved_by_leaving_it() {
    let space = repository();
    let mut tasks = rivals();
    tasks[1]["run"] = json!("rm file.txt");
    tasks[2]["run"] = json!("test ! -e file.txt");
    let run = space.start(&plan(json!(tasks)));
    let first = space.answer("conflict", "Resolved by hand");
    let second = conflict_after(&space, &first);
    space.crash();
    space.cli(&["open"]).exits(0);
    std::fs::remove_file(format!("{}/file.txt", space.dag(&run).worktree("c"))).unwrap();
    space.cli(&["answer", text(&second["id"]), "Resolved by hand"]).exits(0);
    assert_eq!(space.result_files(&space.until_state(&run, "completed")), "");
}

#[test]
fn a_conflict_can_be_read_and_the_plans_file_does_not_undo_its_answer() {
    let space = repository();
    let run = space.start(&plan(json!(rivals())));
    space.item("conflict");
    space.cli(&["diff", &run, "c"]).exits(0).says("+<<<<<<<").says("one a").says("one b");
    space.answer("conflict", "Rerun b on top of a");
    space.until_state(&run, "completed");
    space.reapply(&run, &plan(json!(rivals())), &[]).exits(0).says("Nothing to change");
}

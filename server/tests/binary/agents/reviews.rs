use serde_json::json;

use super::{script, space};

#[test]
fn one_agent_reviews_another_in_its_worktree() {
    let space = space();
    space.make_repository();
    // The reviewer is shown the spec, and so follows the same script.
    let spec = script(&[
        "when Review once objection report failed name it better",
        "when Review once objected end",
        "when Review report succeeded fine now",
        "when Review end",
        "shell echo line >> work",
        "report succeeded wrote it",
    ]);
    let task = json!({ "id": "a", "spec": spec, "permissions": "allow", "review": { "harness": "codex" } });
    let (_, dag) = space.run(&json!({ "tasks": [task] }).to_string(), "completed");
    assert_eq!([dag.result("a"), &space.result_file(&dag, "work")], ["wrote it", "line\nline"]);
    let prompts = space.prompts();
    assert!(prompts[1].contains("+line") && prompts[1].contains("wrote it"), "{}", prompts[1]);
    assert!(prompts[2].contains("name it better") && prompts.len() == 4, "{prompts:#?}");
}

//! Permissions and questions.

use serde_json::json;

use super::{plan, plan_with, script, space};
use crate::space::text;

#[test]
fn by_default_only_edits_inside_the_checkout_need_nobody() {
    let space = space();
    let run = space.start(&plan(&[
        "write in.txt x",
        "write ../out.txt x",
        "shell touch ran",
        "report succeeded ok",
    ]));
    assert_eq!(text(&space.item("permission")["question"]), "Edit: ../out.txt");
    assert_eq!(space.read("in.txt"), "x\n");
    assert_eq!(space.dag(&run).reason("a"), "its agent waits for permission");
    space.answer("permission", "deny");
    assert_eq!(text(&space.item("permission")["question"]), "Run: touch ran");
    space.answer("permission", "allow once");
    space.until_state(&run, "completed");
    assert!(space.workspace.join("ran").exists() && !space.scratch("out.txt").exists());
    assert!(space.prompts()[1].contains("denied that request"));
    assert!(space.received("session/set_mode").is_empty());
}

#[test]
fn ask_sends_edits_too_and_sets_the_asking_mode() {
    let space = space();
    let fields = json!({ "harness": "codex", "permissions": "ask" });
    let run = space.start(&plan_with(fields, &["write in.txt x", "report succeeded ok"]));
    let item = space.item("permission");
    space.cli(&["answer", text(&item["id"]), "sure"]).exits(2).says("Allow once");
    space.answer("permission", "Allow once");
    space.until_state(&run, "completed");
    assert_eq!(space.received("session/set_mode")[0]["modeId"], "read-only");
}

#[test]
fn allowing_for_the_run_covers_that_request_in_every_task_and_no_other() {
    let space = space();
    let plan = json!({ "tasks": [
        { "id": "a", "spec": script(&["shell echo same", "report succeeded ok"]) },
        { "id": "b", "spec": script(&["shell echo same", "shell echo same", "shell echo other", "report succeeded ok"]) },
    ] });
    let run = space.start(&plan.to_string());
    space.until(&run, |dag| dag.state() == "waiting");
    space.answer("permission", "Allow for this Run");
    space.until(&run, |dag| {
        dag.status("a") == "completed"
            && space.inbox().iter().any(|item| item["question"] == "Run: echo other")
    });
    space.answer("permission", "Allow once");
    space.until_state(&run, "completed");
}

#[test]
fn the_runs_own_setting_wins_over_the_plan_also_for_what_already_waits() {
    let space = space();
    let run = space.start(&plan_with(
        json!({ "permissions": "ask" }),
        &["shell true", "shell true", "report succeeded ok"],
    ));
    space.item("permission");
    space.cli(&["run", &run, "--permissions", "allow", "--detach"]).exits(0);
    space.until_state(&run, "completed");
}

#[test]
fn an_answer_to_our_tool_comes_as_the_next_prompt() {
    let space = space();
    let run =
        space.start(&plan(&["ask Which colour?", "end", "when Green report succeeded green"]));
    assert_eq!(space.item("question")["options"][1]["label"], "Blue");
    space.answer("question", "Green");
    assert_eq!(space.until_state(&run, "completed").result("a"), "green");
    assert_eq!(space.prompts()[1], "You asked: Which colour?\n\nThe answer: Green");
}

#[test]
fn an_agents_own_question_is_answered_within_its_turn() {
    let space = space();
    let run = space.start(&plan(&["elicit First?", "elicit Second?", "report succeeded ok"]));
    space.answer("question", "blue");
    space.answer("question", "Teal");
    space.until_state(&run, "completed");
    space.until_logged(&run, r#"{"q":"Blue"}"#);
    space.until_logged(&run, r#"{"q_custom":"Teal"}"#);
    assert_eq!(space.prompts().len(), 1);
}

#[test]
fn a_task_cannot_grant_what_an_agent_asks_for() {
    let mut space = space();
    let run = space.start(&plan(&["shell true", "report succeeded ok"]));
    let request = space.item("permission");
    space.set("ORCA_DAG_TASK", "a");
    space.cli(&["run", &run, "--detach", "--permissions", "allow"]).exits(2).says("inside a task");
    assert_eq!(space.inbox(), [request]);
}

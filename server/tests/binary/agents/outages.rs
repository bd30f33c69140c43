//! Usage limits and lost logins.

use serde_json::json;

use super::{plan, script, space};
use crate::space::text;

#[test]
fn a_limit_pauses_only_its_harness_and_spends_no_retry() {
    let space = space();
    let done = script(&["report succeeded ok"]);
    let plan = json!({ "max_parallel": 1, "tasks": [
        { "id": "a", "harness": "codex", "spec": script(&["system-error last status: 429 Too Many Requests", "report succeeded resumed"]) },
        { "id": "b", "harness": "codex", "spec": done },
        { "id": "c", "harness": "claude", "spec": done },
    ] });
    let run = space.start(&plan.to_string());
    let dag = space.until(&run, |dag| dag.status("c") == "completed");
    assert_eq!((dag.state(), dag.status("a"), dag.status("b")), ("waiting", "ready", "ready"));
    assert!(dag.reason("b").starts_with("codex has reached a usage limit"));
    assert_eq!(space.inbox().len(), 1);

    let item = space.answer("limit", "Wait");
    assert!(space.inbox().is_empty());
    space.cli(&["answer", &item, "Try now"]).exits(0);
    assert_eq!(space.until_state(&run, "completed").result("a"), "resumed");
}

#[test]
fn switching_moves_the_harnesss_tasks_to_another() {
    let space = space();
    let run = space.start(&plan(&["once limit fail 429 slow down", "report succeeded ok"]));
    space.answer("limit", "Switch to codex");
    space.until_state(&run, "completed");
    let attempts = &space.get(&format!("/api/runs/{run}"))["tasks"][0]["attempts"];
    assert_eq!(attempts[1]["agent"]["harness"], "codex");
    assert!(space.received("session/load").is_empty());
}

#[test]
fn a_lost_login_says_how_to_log_in() {
    let space = space();
    space.write("../user/logged-out", "");
    let run = space.start(&plan(&["report succeeded ok"]));
    assert!(text(&space.item("limit")["question"]).ends_with("to log in, run `claude auth login`"));
    std::fs::remove_file(space.scratch("user/logged-out")).unwrap();
    space.answer("limit", "Try now");
    space.until_state(&run, "completed");
}

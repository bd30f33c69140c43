//! Usage limits and lost logins.

use serde_json::json;

use super::{plan, script, space};
use crate::space::{list, text, until_file};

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

#[test]
fn a_limit_pauses_every_run_with_one_item() {
    let space = space();
    let early = json!({ "tasks": [
        { "id": "hold", "run": until_file("go") },
        { "id": "a", "needs": ["hold"], "spec": script(&["report succeeded ok"]) },
    ] });
    let early = space.start(&early.to_string());
    let first = space.start(&plan(&["fail 429 slow down", "report succeeded ok"]));
    let item = space.item("limit");
    space.write("go", "");
    let late = space.start(&plan(&["report succeeded ok"]));
    for run in [&early, &late] {
        assert!(space.until_state(run, "waiting").reason("a").contains("usage limit"));
    }
    space.cli(&["dispatch", "--agent", "claude", "hello"]).exits(3).says("agent_unavailable");
    assert_eq!((space.inbox(), space.prompts().len()), (vec![item.clone()], 1));

    space.cli(&["stop", &first]);
    let inbox = space.inbox();
    assert!(inbox.len() == 1 && inbox[0]["id"] == item["id"] && inbox[0]["runId"] != first);

    space.answer("limit", "Switch to codex");
    for run in [&early, &late] {
        space.until_state(run, "completed");
        let run = space.get(&format!("/api/runs/{run}"));
        assert_eq!(list(&run["tasks"]).last().unwrap()["attempts"][0]["agent"]["harness"], "codex");
    }
}

#[test]
fn trying_again_lets_every_run_go_on() {
    let space = space();
    let first = space.start(&plan(&["fail 429 slow down", "report succeeded ok"]));
    space.item("limit");
    let second = space.start(&plan(&["report succeeded ok"]));
    space.answer("limit", "Try now");
    space.until_state(&first, "completed");
    space.until_state(&second, "completed");
}

#[test]
fn a_reviewers_limit_comes_to_the_inbox_too() {
    let space = space();
    let spec = script(&["when Review once limit fail 429 slow down", "report succeeded ok"]);
    let task = json!({ "id": "a", "spec": spec, "review": { "harness": "codex" } });
    let run = space.start(&json!({ "tasks": [task] }).to_string());
    assert!(text(&space.item("limit")["question"]).starts_with("codex has reached"));
    space.answer("limit", "Try now");
    space.until_state(&run, "completed");
}

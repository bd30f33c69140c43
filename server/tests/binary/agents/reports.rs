//! How a task ends, and what its transcript holds.

use serde_json::json;

use super::{built, plan, plan_with, script, space};
use crate::space::{Said, Space, list, text};

#[test]
fn a_report_is_the_result_and_reaches_the_next_task() {
    let space = space();
    let custom = format!("acp:'{}'", built("fake-acp").display());
    let plan = json!({ "tasks": [
        { "id": "a", "model": "large", "spec": script(&["model", "report succeeded the port is 81"]) },
        { "id": "b", "needs": "a", "harness": custom, "spec": script(&["report succeeded fine"]) },
    ] });
    let (run, dag) = space.run(&plan.to_string(), "completed");
    assert_eq!(dag.result("a"), "the port is 81");
    assert!(space.prompts()[1].contains("### a\n\nthe port is 81"));
    space.until_logged(&run, "large");
}

#[test]
fn prose_is_no_report_and_earns_one_reminder() {
    let space = space();
    let (_, dag) = space.run(
        &plan(&["say All done, it succeeded!", "end", "end", "report succeeded late"]),
        "failed",
    );
    assert_eq!(dag.reason("a"), "the agent ended its turn without a report, also after a reminder");
    assert_eq!(space.prompts().len(), 2);
    space.run(&plan(&["end", "report succeeded reminded"]), "completed");
}

#[test]
fn a_malformed_report_is_refused_to_the_agent() {
    let space = space();
    let (run, _) = space.run(&plan(&["report perfect done"]), "failed");
    space.until_logged(&run, "unknown variant `perfect`");
}

#[test]
fn a_retry_is_a_new_conversation_that_is_told_what_happened() {
    let space = space();
    let steps = ["report failed the tests are red", "when red report succeeded mended"];
    let (_, dag) = space.run(&plan_with(json!({ "retries": 1 }), &steps), "completed");
    assert_eq!(dag.result("a"), "mended");
    assert!(
        space.prompts()[1].contains("Attempt 1: the agent reported failure: the tests are red")
    );
    assert!(space.received("session/load").is_empty());
}

#[test]
fn the_tools_take_only_their_own_key_and_end_with_the_attempt() {
    let space = space();
    let run = space.start(&plan(&["say ready", "wait"]));
    space.until_logged(&run, "ready");
    let server = space.received("session/new")[0]["mcpServers"][0].clone();
    let greet = |key: Option<&str>| {
        let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }).to_string();
        let line = "echo \"$1\" | \"$0\" task-tools";
        let mut relay = space.program("sh", &["-c", line, text(&server["command"]), &hello]);
        relay
            .envs(list(&server["env"]).iter().map(|one| (text(&one["name"]), text(&one["value"]))));
        relay.envs(key.map(|key| ("ORCA_DAG_TOOLS_KEY", key)));
        Said::of(relay.output().unwrap())
    };
    greet(None).says("result");
    assert!(!greet(Some(&"0".repeat(32))).out.contains("result"));
    space.cli(&["stop", &run]).exits(0);
    greet(None).exits(1).says("this attempt has ended");
}

#[test]
fn the_transcript_has_messages_tools_usage_and_the_files_that_git_shows() {
    let space = space();
    space.write("old.txt", "before\n");
    space.make_repository();
    space.write("mine.txt", "the person's own\n");
    assert!(
        space.program("touch", &["-t", "202001010000", "mine.txt"]).status().unwrap().success()
    );
    let steps = [
        "think hm",
        "write new.txt hi",
        "shell echo after > old.txt; echo ran",
        "usage 10",
        "usage 0",
        "unknown",
        "report succeeded ok",
    ];
    let (run, _) = space.run(&plan_with(json!({ "permissions": "allow" }), &steps), "completed");
    let entries = space.entries(&run);
    let last = |kind: &str| entries.iter().rfind(|entry| entry["type"] == kind).unwrap();
    assert_eq!(last("thought")["text"], "hm");
    assert_eq!(last("message")["text"], "-32601");
    assert_eq!(
        (text(&last("tool")["status"]), text(&last("tool")["output"])),
        ("completed", "ran\n")
    );
    assert_eq!(
        (&last("usage")["used"], &last("usage")["cost"]["amount"]),
        (&json!(10), &json!(0.25))
    );
    let files = json!([
        { "path": "old.txt", "diff": "@@ -1 +1 @@\n-before\n+after\n" },
        { "path": "new.txt", "diff": "@@ -0,0 +1 @@\n+hi\n" },
    ]);
    assert_eq!(last("files")["files"], files);
}

#[test]
fn a_full_context_is_handed_over_once() {
    let space = space();
    let steps = [
        "usage 85",
        "when NOTE-7 report succeeded went on",
        "when NOTE-7 end",
        "wait",
        "say NOTE-7",
    ];
    let (_, dag) = space.run(&plan(&steps), "completed");
    assert_eq!(dag.result("a"), "went on");
    assert!(space.prompts()[1].contains("hand-over note"));
    assert_eq!(space.received("session/new").len(), 2);
}

#[test]
fn a_missing_adapter_comes_with_its_install_command() {
    let space = Space::new();
    let plan = space.plan_file(&plan_with(json!({ "harness": "codex" }), &[]));
    space.cli(&["run", &plan]).exits(2).says("npm install -g @agentclientprotocol/codex-acp");
}

#[test]
fn doctor_shows_logins_and_models() {
    let space = space();
    space.cli(&["doctor"]).says("codex is logged in; models: small, large");
    space.write("../user/logged-out", "");
    space.cli(&["doctor"]).exits(1).says("codex is not logged in").says("codex login");
}

//! Agents that break. Each ends in a clear reason and leaves no process.

use serde_json::json;

use super::{LEAVE_A_CHILD, assert_none_left, plan, plan_with, space};
use crate::space::{eventually, text};

#[track_caller]
fn fails(step: &str, reason: &str) -> String {
    let space = space();
    let (_, dag) =
        space.run(&plan_with(json!({ "permissions": "allow" }), &[LEAVE_A_CHILD, step]), "failed");
    assert_eq!(dag.reason("a"), reason);
    assert_none_left(&space);
    dag.result("a").to_owned()
}

#[test]
fn a_crash_mid_turn() {
    assert_eq!(fails("crash out of cheese", "the agent exited with status 7"), "out of cheese");
}

#[test]
fn garbage_on_standard_output() {
    fails("garbage 500", "the agent's output is not ACP: garbage 100");
    fails("long-line", "the agent sent a line of over 16 MB");
}

#[test]
fn an_error_from_the_model_however_it_is_sent() {
    fails("fail -32603 the model is down", "the model is down");
    fails("system-error status 500", "status 500");
}

#[test]
fn a_banner_is_forgiven() {
    let space = space();
    let (run, _) = space.run(&plan(&["garbage 2", "report succeeded ok"]), "completed");
    space.until_logged(&run, "Not ACP, ignored: garbage 1");
}

#[test]
fn a_hang_is_flagged_and_can_be_stopped() {
    let mut space = space();
    space.set("ORCA_DAG_SILENCE", "2s");
    let run = space.start(&plan_with(
        json!({ "permissions": "allow" }),
        &[LEAVE_A_CHILD, "say stuck", "hang"],
    ));
    space.until_logged(&run, "stuck");
    assert_eq!(text(&space.item("silent")["question"]), "The agent has sent nothing for 2s.");
    space.answer("silent", "Stop");
    assert_eq!(space.until_state(&run, "failed").reason("a"), "stopped by a person");
    assert_none_left(&space);
}

#[test]
fn a_program_that_never_answers_times_out() {
    let space = space();
    let fields = json!({ "harness": "acp:echo $$ > pids; exec sleep 600", "timeout": "2s" });
    let (_, dag) = space.run(&plan_with(fields, &[]), "failed");
    assert_eq!(dag.reason("a"), "timed out after 2s");
    assert_none_left(&space);
}

#[test]
fn an_endless_flood_can_be_stopped() {
    let space = space();
    let steps = [LEAVE_A_CHILD, "flood 99999999999"];
    let run = space.start(&plan_with(json!({ "permissions": "allow" }), &steps));
    let is_flooded =
        || space.entries(&run).last().is_some_and(|last| last["seq"].as_u64() > Some(2000));
    eventually(|| is_flooded().ok_or("no flood yet"));
    space.cli(&["stop", &run]).exits(0);
    assert_eq!(space.dag(&run).state(), "stopped");
    assert_none_left(&space);
}

#[test]
fn a_flood_loses_nothing() {
    let space = space();
    let (run, _) = space.run(&plan(&["flood 5000", "report succeeded ok"]), "completed");
    let log = space.log(&run);
    let lines = log.lines().filter_map(|line| line.strip_prefix("line ")?.parse::<u32>().ok());
    assert!(lines.eq(0..5000));
}

#[test]
fn an_unknown_model_is_refused_with_the_known_ones() {
    let (_, dag) = space().run(&plan_with(json!({ "model": "huge" }), &[]), "failed");
    assert_eq!(
        dag.reason("a"),
        "`claude` refused the model `huge` (No such value); it has: small, large"
    );
}

#[test]
fn after_a_crash_of_the_server_the_conversation_goes_on() {
    let space = space();
    let steps = [LEAVE_A_CHILD, "say ready", "hang", "report succeeded resumed"];
    let run = space.start(&plan_with(json!({ "permissions": "allow", "model": "large" }), &steps));
    space.until_logged(&run, "ready");
    space.crash();
    space.cli(&["run", &run, "--detach"]).exits(0);
    assert_eq!(space.until_state(&run, "completed").result("a"), "resumed");
    assert_none_left(&space);
    assert!(!space.log(&run).contains("a replay"));
    // Both are set again, as not every agent remembers them.
    assert_eq!(space.received("session/set_mode").len(), 2);
    assert_eq!(space.received("session/set_config_option").len(), 2);
}

#[test]
fn a_forgotten_conversation_starts_again_and_says_so() {
    let space = space();
    let run = space.start(&plan(&[
        "when begun report succeeded again",
        "when begun end",
        "say ready",
        "wait",
    ]));
    space.until_logged(&run, "ready");
    space.cli(&["shutdown"]).exits(0);
    std::fs::remove_dir_all(space.scratch("user/sessions")).unwrap();
    space.cli(&["run", &run, "--detach"]).exits(0);
    assert_eq!(space.until_state(&run, "completed").result("a"), "again");
    space.until_logged(&run, "starts again with its work kept");
}

#[test]
fn parking_ends_the_processes_and_keeps_the_conversation() {
    let space = space();
    let steps = [LEAVE_A_CHILD, "say ready", "wait", "report succeeded unparked"];
    let run = space.start(&plan_with(json!({ "permissions": "allow" }), &steps));
    space.until_logged(&run, "ready");
    space.cli(&["pause", "--park"]).exits(0);
    assert_none_left(&space);
    assert_eq!(space.dag(&run).state(), "paused");
    assert_eq!(space.received("session/cancel").len(), 1);
    space.cli(&["run", &run, "--detach"]).exits(0);
    assert_eq!(space.until_state(&run, "completed").result("a"), "unparked");
    assert_eq!(space.received("session/new").len(), 1);
}

//! Runs in Orca, coordinated by us or by an agent.

use serde_json::json;

use super::fixture::InSlack;
use crate::{
    orca::{InOrca, plan},
    space::{eventually, list, text},
};

/// `None` when the suite is pointed at a real Orca, which cannot be stopped or listened in on.
fn joined() -> Option<(InSlack, InOrca)> {
    let mut orca = InOrca::fake(&[])?;
    Some((InSlack::join(&mut orca), orca))
}

#[track_caller]
fn until_woken(orca: &InOrca) -> String {
    eventually(|| orca.calls("terminal send").pop().ok_or("nothing was typed"))
}

#[test]
fn an_agent_keeps_its_run_and_is_woken_with_only_the_gates_id() {
    let Some((slack, orca)) = joined() else { return };
    orca.cli(&["open"]).exits(0);
    let run = orca.new_run();
    let gate = orca.gate(&orca.task("deploy", "", &[]), "Deploy?");
    slack.press(&slack.card("C1", "Deploy?"), "Reject");

    let typed = until_woken(&orca);
    assert!(typed.contains(&orca.planner) && typed.contains(&gate) && !typed.contains("reject"));
    let gates = orca.planner("gate-list", &[&format!("--run={run}")]);
    assert_eq!(list(&gates["gates"])[0]["resolution"], "rejected");
    assert_eq!(orca.row(&run, "deploy")["status"], "failed");
    assert_eq!(text(&orca.planner("run-current", &[])["run"]["id"]), run);
    slack.card("C1", "by <@U1>");
    slack.card("C2", "1 failed");
    orca.assert_no_terminal_left();
}

#[test]
fn a_stored_click_outlasts_orca_being_down_and_a_crash() {
    let Some((slack, orca)) = joined() else { return };
    let run = orca.new_run();
    orca.gate(&orca.task("deploy", "", &[]), "Deploy?");
    orca.cli(&["open"]).exits(0);
    let card = slack.card("C1", "Deploy?");
    orca.control(&["stop"]);
    slack.press(&card, "Approve");
    slack.card("C1", "Stored from <@U1>");
    orca.crash();
    orca.control(&["restart"]);
    orca.cli(&["open"]).exits(0);
    until_woken(&orca);
    assert_eq!(orca.row(&run, "deploy")["status"], "ready");
    assert_eq!(slack.card("C1", "by <@U1>").ts, card.ts);
    assert_eq!(slack.cards("C1").len(), 1);
}

#[test]
fn a_run_of_ours_takes_a_gate_and_a_stuck_prompt() {
    let Some((slack, orca)) = joined() else { return };
    let orca = orca.impatient("4s");
    let run = orca.start(&plan(json!([{ "id": "a", "gate": "Begin?", "spec": "@menu" }])));
    slack.press(&slack.card("C1", "Begin?"), "Approve");
    let prompt = slack.card("C1", "stuck on a prompt");
    slack.press(&prompt, text(&prompt.buttons()[1]["text"]["text"]));
    assert!(orca.until_state(&run, "completed").result("a").contains("chose: 2"));
    slack.card("C2", "Completed");
}

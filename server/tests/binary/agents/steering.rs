//! What a person can do to a live conversation.

use serde_json::json;

use super::{plan, space};
use crate::space::list;

#[test]
fn a_follow_up_with_an_image_reaches_a_working_agent() {
    let space = space();
    let run = space.start(&plan(&["say ready", "wait", "when picture report succeeded seen"]));
    space.until_logged(&run, "ready");
    let image = json!({ "mimeType": "image/png", "data": "aGk=" });
    space.steer(&run, json!({ "followUp": { "text": "see the picture", "images": [image] } }));
    space.until_state(&run, "completed");
    assert_eq!(space.received("session/prompt")[1]["prompt"][1]["data"], "aGk=");

    let late = json!({ "task": "a", "steer": "interrupt" });
    assert_eq!(space.api("POST", &format!("/api/runs/{run}/steer"), &late).0, 409);
}

#[test]
fn an_interrupted_agent_waits_to_be_told_what_to_do() {
    let space = space();
    let run = space.start(&plan(&["say ready", "wait", "when instead report succeeded ok"]));
    space.until_logged(&run, "ready");
    space.steer(&run, json!("interrupt"));
    space.answer("question", "do this instead");
    space.until_state(&run, "completed");
    assert_eq!(space.prompts().len(), 2);
}

#[test]
fn the_model_and_the_servers_change_within_one_conversation() {
    let space = space();
    let steps = ["say one", "wait", "model", "wait", "say three", "wait", "report succeeded ok"];
    let run = space.start(&plan(&steps));
    space.until_logged(&run, "one");
    space.steer(&run, json!({ "model": "huge" }));
    space.until_logged(&run, "no model huge");
    space.steer(&run, json!({ "model": "large" }));
    crate::space::eventually(|| space.log(&run).ends_with("\nlarge").ok_or("not yet"));
    space.steer(&run, json!({ "connect": { "name": "docs", "command": "docs-server" } }));
    space.until_logged(&run, "three");
    space.steer(&run, json!({ "disconnect": "docs" }));
    space.until_state(&run, "completed");
    let loads = space.received("session/load");
    let servers: Vec<_> = loads.iter().map(|load| list(&load["mcpServers"]).len()).collect();
    assert_eq!(servers, [1, 2, 1]);
}

#[test]
fn starting_afresh_gives_the_task_to_a_new_conversation() {
    let space = space();
    let run = space.start(&plan(&[
        "when begun report succeeded ok",
        "when begun end",
        "say ready",
        "wait",
    ]));
    space.until_logged(&run, "ready");
    space.steer(&run, json!("afresh"));
    space.until_state(&run, "completed");
    assert_eq!(space.received("session/new").len(), 2);
}

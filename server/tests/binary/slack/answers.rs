//! Clicks and typed answers.

use fake_slack::submission;
use serde_json::json;

use super::{
    fixture::{GATED, OTHER_OWNER, OWNER},
    joined,
};
use crate::{
    agents,
    space::{Space, text},
};

#[test]
fn many_clicks_give_one_answer_and_the_card_says_whose() {
    let (slack, space) = joined(Space::new());
    let run = space.start(GATED);
    let card = slack.card("C1", "Where to?");
    assert!(card.text().contains("2 tasks wait") && card.text().contains("Recommended: staging"));
    let styles: Vec<_> = card.buttons().iter().map(|it| text(&it["style"]).to_owned()).collect();
    assert_eq!(styles, ["primary", "", "danger", ""]);

    let first = card.press("production", OTHER_OWNER).unwrap();
    for click in [&first, &first, &card.press("staging", OWNER).unwrap()] {
        slack.send(click);
    }
    space.until_state(&run, "completed");
    assert_eq!(space.read("shipped"), "production\n");
    let answered = slack.card("C1", "by <@U2>\nproduction");
    assert_eq!((answered.buttons().len(), &answered.ts), (0, &card.ts));
    let gate = text(&space.dag(&run).0["gates"][0]["id"]).to_owned();
    space.cli(&["answer", &gate, "staging"]).exits(2).says("already answered in Slack");
}

#[test]
fn only_an_owner_of_the_team_counts() {
    let (slack, space) = joined(Space::new());
    let run = space.start(GATED);
    let card = slack.card("C1", "Where to?");
    slack.send(&card.press("production", "U9").unwrap());
    slack.send(&submission(&slack.dialog(&card), &["production"], "U9"));
    for team in [json!({ "id": "T9" }), json!(null)] {
        let mut click = card.press("production", OWNER).unwrap();
        click["team"] = team;
        slack.send(&click);
    }
    slack.send(&json!({ "type": "block_actions", "actions": 7 }));
    slack.press(&card, "staging");
    space.until_state(&run, "completed");
    assert_eq!(space.read("shipped"), "staging\n");
}

#[test]
fn an_answer_from_elsewhere_wins_and_is_shown() {
    let (slack, space) = joined(Space::new());
    let run = space.start(GATED);
    let card = slack.card("C1", "Where to?");
    let dialog = slack.dialog(&card);
    space.answer("gate", "staging");
    slack.press(&card, "Reject");
    let late = slack.send(&submission(&dialog, &["production"], OWNER));
    assert!(text(&late["payload"]["errors"]["answer"]).contains("answered"), "{late}");
    slack.card("C1", "at the command line\nstaging");
    space.until_state(&run, "completed");
}

#[test]
fn a_dialog_keeps_an_unclear_answer_and_passes_on_a_note() {
    let (slack, space) = joined(Space::new());
    let run = space.start(GATED);
    let dialog = slack.dialog(&slack.card("C1", "Where to?"));
    let unclear = slack.send(&submission(&dialog, &["maybe"], OWNER));
    assert!(text(&unclear["payload"]["errors"]["answer"]).contains("one of: staging, production"));
    assert!(slack.send(&submission(&dialog, &["Staging", " & $(go)"], OWNER))["payload"].is_null());
    space.until_state(&run, "completed");
    assert_eq!(space.read("shipped"), "staging & $(go)\n");
}

#[test]
fn an_agents_requests_are_answered_and_its_transcript_stays_here() {
    let (slack, space) = joined(agents::space());
    let too_long = format!("shell touch unread; true {}", "x".repeat(3000));
    let steps =
        ["say private", "shell touch made", &too_long, "elicit Colour?", "report succeeded ok"];
    let run = space.start(&agents::plan(&steps));
    slack.press(&slack.card("C1", "Run: touch made"), "Allow once");

    let unread = slack.card("C1", "too long to show");
    assert_eq!(unread.buttons().len(), 1);
    slack.press(&unread, "Deny");

    let dialog = slack.dialog(&slack.card("C1", "Colour?"));
    slack.send(&submission(&dialog, &["Sea green"], OWNER));
    space.until_state(&run, "completed");
    space.cli(&["logs", &run, "a"]).says(r#"{"q_custom":"Sea green"}"#);
    assert!(space.workspace.join("made").exists() && !space.workspace.join("unread").exists());
    slack.card("C2", "Completed");
    assert!(slack.state().messages.iter().all(|card| !card.text().contains("private")));
}

#[test]
fn a_paused_harness_keeps_its_one_card_through_every_try() {
    let (slack, space) = joined(agents::space());
    let run =
        space.start(&agents::plan(&["fail 429 first", "fail 429 second", "report succeeded ok"]));
    slack.press(&slack.card("C1", "limit: first"), "Try now");
    slack.press(&slack.card("C1", "limit: second"), "Try now");
    space.until_state(&run, "completed");
    slack.card("C1", "by <@U1>");
    assert_eq!(slack.cards("C1").len(), 1);
}

//! Slack failing, and the server failing.

use fake_slack::Mishap;

use super::{fixture::GATED, joined};
use crate::space::{Space, eventually};

#[track_caller]
fn until_doctor_says(space: &Space, words: &str) {
    eventually(|| {
        Some(space.cli(&["doctor"]).out).filter(|out| !out.contains(words)).map_or(Ok(()), Err)
    });
}

#[test]
fn runs_go_on_while_slack_is_down_and_their_cards_follow() {
    let (slack, space) = joined(Space::new());
    slack.state().is_down = true;
    let run = space.start(GATED);
    eventually(|| (slack.calls("chat.postMessage") > 0).ok_or("no call"));
    space.answer("gate", "staging");
    space.until_state(&run, "completed");
    until_doctor_says(&space, "Slack cannot be reached");
    space.cli(&["shutdown"]).exits(0);

    space.cli(&["status"]).exits(0);
    until_doctor_says(&space, "Slack cannot be reached");
    slack.state().is_down = false;
    slack.card("C2", "Completed");
    until_doctor_says(&space, "the server uses Slack");
    assert!(slack.cards("C1").is_empty(), "what was answered meanwhile is not asked");
}

#[test]
fn retry_after_is_honoured_and_a_lost_answer_posts_no_second_card() {
    let (slack, space) = joined(Space::new());
    let mishaps = [Mishap::Limited(3), Mishap::AnswerLost];
    slack.state().mishaps.extend(mishaps.map(|mishap| ("chat.postMessage", mishap)));
    space.start(GATED);
    slack.press(&slack.card("C1", "Where to?"), "staging");
    slack.card("C1", "Answered");
    slack.card("C2", "Completed");
    let state = slack.state();
    assert_eq!((state.messages.len(), state.too_fast.len(), state.mishaps.len()), (2, 0, 0));
}

#[test]
fn a_click_on_a_socket_that_is_being_replaced_counts() {
    let (slack, space) = joined(Space::new());
    let run = space.start(GATED);
    let card = slack.card("C1", "Where to?");
    slack.until_sockets(1);
    slack.cut();
    slack.until_sockets(1);

    // No successor can be opened, so the old socket must go on hearing.
    slack.state().is_down = true;
    let opened = slack.calls("apps.connections.open");
    slack.disconnect("refresh_requested");
    eventually(|| (slack.calls("apps.connections.open") > opened).ok_or("no call"));
    slack.press(&card, "staging");
    space.until_state(&run, "completed");

    slack.state().is_down = false;
    until_doctor_says(&space, "the server uses Slack");
    slack.until_sockets(1);
    slack.disconnect("link_disabled");
    until_doctor_says(&space, "Socket Mode is switched off");
}

#[test]
fn a_crash_after_the_acknowledgement_loses_nothing_and_posts_no_second_card() {
    let (slack, space) = joined(Space::new());
    let run = space.start("tasks: [{ id: a, gate: Go on? }]");
    slack.card("C2", "Waiting");
    slack.press(&slack.card("C1", "Go on?"), "Approve");
    space.crash();
    space.cli(&["open"]).exits(0);
    space.until_state(&run, "completed");
    slack.card("C1", "by <@U1>");
    slack.card("C2", "Completed");
    assert_eq!(slack.state().messages.len(), 2);
}

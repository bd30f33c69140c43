//! What the cards show, and what they cost.

use fake_slack::submission;
use serde_json::{Value, json};

use super::{
    fixture::{GATED, OWNER},
    joined,
};
use crate::{
    code::delivery::with_github,
    space::{Space, until_file},
};

#[test]
fn a_run_has_one_card_that_is_edited_only_when_it_changes() {
    let (slack, space) = joined(Space::new());
    let plan = json!({ "objective": "Nightly", "tasks": [
        { "id": "build", "title": "Build it", "run": until_file("go") },
        { "id": "lint", "run": "echo private; exit 3" },
        { "id": "ship", "needs": ["build"], "gate": "Ship?" },
    ] });
    let run = space.start(&plan.to_string());
    let card = slack.card("C2", "• lint: exited with status 3");
    assert!(card.text().contains("• Build it: shell") && !card.text().contains("private"));
    space.write("go", "");
    slack.card("C2", "Waiting for you\n• ship: gate");
    slack.press(&slack.card("C1", "Ship?"), "Approve");
    assert!(slack.card("C2", "*Failed*").text().contains("2 of 3 done"));
    slack.card("C1", "Answered");

    // A change that the card does not show. The server sends all that it owes before it leaves.
    let edits = slack.calls("chat.update");
    let choice = json!({ "command": { "choose": { "maxParallel": 2 } } });
    assert_eq!(space.api("POST", &format!("/api/runs/{run}/commands"), &choice).0, 200);
    space.cli(&["shutdown"]).exits(0);
    assert_eq!((slack.calls("chat.update"), slack.cards("C2").len()), (edits, 1));
}

#[test]
fn many_quick_tasks_stay_within_the_rates() {
    let (slack, space) = joined(Space::new());
    let task = |number| json!({ "id": format!("t{number}"), "run": "true" });
    space.start(&json!({ "tasks": (0..300).map(task).collect::<Vec<_>>() }).to_string());
    assert!(slack.card("C2", "300 of 300 done").text().contains("Completed"));
    assert_eq!((slack.cards("C2").len(), slack.state().too_fast.len()), (1, 0));
}

/// Every text of `kind` in a message.
fn texts(value: &Value, kind: &str) -> String {
    match value {
        Value::Object(object) if value["type"] == kind => object["text"].to_string(),
        Value::Object(object) => object.values().map(|inner| texts(inner, kind)).collect(),
        Value::Array(list) => list.iter().map(|inner| texts(inner, kind)).collect(),
        _ => String::new(),
    }
}

#[test]
fn any_text_fits_and_forms_no_mention_or_link() {
    let (slack, space) = joined(Space::new());
    let odd = |times| "<!channel> <https://odd.example|x> & 😀 ".repeat(times);
    let options: Vec<_> = (0..20).map(|number| format!("{}{number}", odd(2))).collect();
    let gate = json!({ "question": odd(100), "options": options });
    let task = json!({ "id": "a", "title": odd(3), "gate": gate });
    let run = space.start(&json!({ "objective": odd(20), "tasks": [task] }).to_string());
    let cards = [slack.card("C1", "&lt;!channel&gt;"), slack.card("C2", "&lt;!channel&gt;")];
    slack.dialog(&cards[0]);
    for card in &cards {
        assert!(!card.body.to_string().contains("<!") && card.body["parse"] == "none");
        assert!(!texts(&card.body, "mrkdwn").contains("odd.example"));
    }
    let label = cards[0].buttons()[19]["text"]["text"].clone();
    slack.press(&cards[0], label.as_str().unwrap());
    assert_eq!(space.until_state(&run, "completed").result("a"), options[19]);
}

#[test]
fn a_deleted_card_is_posted_again() {
    let (slack, space) = joined(Space::new());
    space.start(GATED);
    slack.send(&slack.delete(&slack.card("C1", "Where to?")));
    // This one is missed, and shows when the card is next edited.
    slack.delete(&slack.card("C2", "Waiting"));
    slack.press(&slack.card("C1", "Where to?"), "staging");
    slack.card("C2", "Completed");
}

#[test]
fn a_pull_request_has_a_card_of_the_results_that_follows_gh() {
    let mut space = Space::new();
    space.make_repository();
    with_github(&mut space);
    let (slack, space) = joined(space);
    let view = |view: Value| space.write("../view.json", &view.to_string());
    let checks = |conclusion| json!([{ "conclusion": conclusion }]);
    view(json!({ "state": "OPEN", "statusCheckRollup": checks("FAILURE") }));
    let plan = json!({ "tasks": [
        { "id": "api", "spec": "x", "harness": "touch new; echo Added the endpoint" },
        { "id": "test", "run": "echo private" },
    ] });
    let (run, _) = space.run(&plan.to_string(), "completed");
    space.cli(&["pr", &run]).exits(0);
    let card = slack.card("C3", "*Needs work* · not reviewed · checks fail").text();
    assert!(card.contains("• api: Added the endpoint\n• test\n"), "{card}");
    assert!(card.contains("<https://example.com/pull/7|"), "{card}");

    // Only the server asks, and a new one does so at once.
    space.cli(&["shutdown"]).exits(0);
    view(
        json!({ "state": "OPEN", "reviewDecision": "APPROVED", "statusCheckRollup": checks("SUCCESS") }),
    );
    space.cli(&["status"]).exits(0);
    slack.card("C3", "*Ready to merge* · approved · checks pass");
    space.cli(&["delete", &run]).exits(0);
    slack.card("C3", "was deleted");
    assert_eq!(slack.cards("C3").len(), 1);
}

#[test]
fn a_review_is_asked_and_takes_a_comment() {
    let (slack, space) = joined(Space::new());
    let task = json!({ "id": "a", "spec": "x", "harness": "echo go >> tries", "review": "human" });
    let run = space.start(&json!({ "tasks": [task] }).to_string());
    let card = slack.card("C1", "Review: a");
    slack.press(&card, "Request changes");
    let dialog = crate::space::eventually(|| slack.state().views.pop().ok_or("no dialog"));
    slack.send(&submission(&dialog, &["Use commas"], OWNER));
    slack.card("C1", "Request changes (Use commas)");
    slack.press(&slack.card("C1", "Approve"), "Approve");
    space.until_state(&run, "completed");
    assert_eq!(space.read("tries"), "go\ngo\n");
}

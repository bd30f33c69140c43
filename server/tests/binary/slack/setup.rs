//! Settings, tokens and the two commands.

use std::fs;

use fake_slack::{APP_TOKEN, BOT_TOKEN};
use serde_json::json;

use super::{
    fixture::{GATED, write_settings},
    joined,
};
use crate::space::Space;

#[test]
fn it_is_off_without_settings_of_the_persons_own_or_an_owner() {
    let (slack, space) = joined(Space::new());
    fs::rename(space.home().join("slack.json"), space.workspace.join("slack.json")).unwrap();
    space.run(GATED, "waiting");
    assert_eq!(
        space.get("/api/troubles"),
        json!({ "store": null, "slack": null, "usesSlack": false })
    );
    space.cli(&["slack", "check"]).exits(1).says("Slack is not set up");
    space.cli(&["shutdown"]).exits(0);

    write_settings(&space, &json!({ "team": "T1", "channel": "C1", "owners": [] }));
    space.run(GATED, "waiting");
    space.cli(&["doctor"]).exits(1).says("`owners` lists nobody");
    space.cli(&["shutdown"]).exits(0);
    assert_eq!(slack.state().calls, [""; 0]);
}

#[test]
fn check_names_what_is_wrong_and_posts_nothing() {
    let (slack, mut space) = joined(Space::new());
    assert_eq!(space.cli(&["slack", "manifest"]).json()["settings"]["socket_mode_enabled"], true);
    let check = |space: &Space| space.cli(&["slack", "check"]);
    check(&space).exits(0).says("the app is in the channel C3");
    write_settings(&space, &json!({ "team": "T1", "channel": "C9", "owners": ["U1"] }));
    check(&space).exits(1).says("the channel C9").says("invite the app");
    write_settings(&space, &json!({ "team": "T9", "channel": "C1", "owners": ["U1"] }));
    check(&space).exits(1).says("of the team T1, not T9");
    space.set("ORCA_DAG_SLACK_APP_TOKEN", "xapp-old");
    check(&space).exits(1).says("the app token: Slack refused");
    space.set("ORCA_DAG_SLACK_API_URL", slack.url().replace("http:", "https:"));
    check(&space).exits(1).says("Slack cannot be reached");
    space.set("ORCA_DAG_SLACK_APP_TOKEN", BOT_TOKEN);
    check(&space).exits(1).says("ORCA_DAG_SLACK_APP_TOKEN holds the other kind");
    assert!(slack.state().messages.is_empty());
}

#[test]
fn no_token_reaches_a_task_a_log_or_a_file() {
    let (slack, space) = joined(Space::new());
    slack.state().is_down = true;
    space.run("tasks: [{ id: a, run: 'env | tee seen' }]", "completed");
    assert!(space.read("seen").contains("ORCA_DAG_TASK"));
    space.cli(&["shutdown"]).exits(0);
    let everything = space.scratch("").display().to_string();
    let mut grep = space.program("grep", &["-rl", "-e", BOT_TOKEN, "-e", APP_TOKEN, &everything]);
    let found = grep.output().unwrap();
    assert_eq!(found.status.code(), Some(1), "{found:?}");
}

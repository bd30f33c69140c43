//! What Slack adds to a Run, measured with the stand-in.

use std::time::{Instant, SystemTime};

use serde_json::json;

use crate::{
    in_slack::{InSlack, OWNER},
    median, millis,
    space::{Space, text},
};

const CLICKS: usize = 9;
const TASKS: usize = 1000;

pub fn bench() {
    click();
    quick_tasks();
}

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() * 1000.0
}

/// From the answer's sending to the task's first command, by Slack and by the API in turn.
fn click() {
    let mut space = Space::new();
    let slack = InSlack::join(&mut space);
    let (mut by_slack, mut by_api) = (Vec::new(), Vec::new());
    for round in 0..2 * CLICKS {
        let (gate, run) = (format!("Round {round}?"), format!("date +%s%N > {round}"));
        space.start(&json!({ "tasks": [{ "id": "a", "gate": gate, "run": run }] }).to_string());
        let click = slack.card("C1", &gate).press("Approve", OWNER).unwrap();
        let path = format!("/api/inbox/{}", text(&space.item("gate")["id"]));
        let sent = now();
        let delays = if round % 2 == 0 {
            slack.send(&click);
            &mut by_slack
        } else {
            space.api("POST", &path, &json!({ "text": "approved" }));
            &mut by_api
        };
        let started: f64 = space.written(round.to_string()).trim().parse().unwrap();
        delays.push(started / 1e6 - sent);
    }
    let [by_slack, by_api] = [by_slack, by_api].map(median);
    println!("a click to its task's command: {by_slack:.0} ms; through the API: {by_api:.0} ms");
    space.cli(&["shutdown"]);
}

fn quick_tasks() {
    let task = |number| json!({ "id": format!("t{number}"), "run": "true" });
    let plan = json!({ "tasks": (0..TASKS).map(task).collect::<Vec<_>>() }).to_string();
    let time = |space: &Space| {
        let run = space.apply(&plan);
        millis(|| drop(space.cli(&["run", &run]).exits(0)))
    };
    let without = time(&Space::new());
    let mut space = Space::new();
    let slack = InSlack::join(&mut space);
    let (with, ended) = (time(&space), Instant::now());
    slack.card("C2", &format!("{TASKS} of {TASKS} done"));
    let calls = slack.calls("chat.postMessage") + slack.calls("chat.update");
    println!("{TASKS} quick tasks: {with:.0} ms; without Slack: {without:.0} ms");
    println!(
        "their card: {calls} calls, {} too fast, and right {} ms after the end",
        slack.state().too_fast.len(),
        ended.elapsed().as_millis()
    );
    space.cli(&["shutdown"]);
}

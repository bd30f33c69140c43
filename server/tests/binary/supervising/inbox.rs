use std::fs;

use serde_json::{Value, json};

use crate::{
    agents::{plan, space},
    space::{Space, eventually, text, until_file},
};

#[test]
fn the_inbox_spans_workspaces_and_puts_first_what_holds_up_most() {
    let space = Space::new();
    space.start("tasks: [{id: small, gate: Small?}]");
    let tasks = json!([
        { "id": "big", "gate": "Big?" },
        { "id": "left", "needs": "big", "run": "true" },
        { "id": "right", "needs": "big", "run": "true" },
        { "id": "join", "needs": ["left", "right"], "run": "true" },
        { "id": "free", "run": until_file("never") },
        { "id": "broken", "run": "false" },
        { "id": "doomed", "needs": ["big", "broken"], "run": "true" },
    ]);
    let (run, folder) = space.start_elsewhere("shop", &json!({ "tasks": tasks }).to_string());
    space.until(&run, |dag| dag.status("broken") == "failed");
    let facts = |item: &Value| {
        json!([item["taskId"], item["holdsUp"], item["canGoOn"], item["workspaceGone"]])
    };
    let inbox = || space.inbox().iter().map(facts).collect::<Vec<_>>();
    assert_eq!(inbox(), [json!(["big", 4, 1, false]), json!(["small", 1, 0, false])]);
    space.cli(&["inbox"]).says("4 tasks wait, 1 can go on");

    fs::remove_dir_all(folder).unwrap();
    assert_eq!(inbox()[0], json!(["big", 4, 1, true]));
    space.row("free", &json!({ "workspaceGone": true }));
    space.cli(&["answer", text(&space.inbox()[1]["id"]), "approved"]).exits(0);
    assert_eq!(inbox(), [json!(["big", 4, 1, true])]);
}

#[test]
fn a_late_answer_is_told_who_won_even_after_a_restart() {
    let space = space();
    let run = space.start(&plan(&["ask Which?", "end", "report succeeded done"]));
    let item = text(&space.item("question")["id"]).to_owned();
    assert_eq!(space.api("POST", &format!("/api/inbox/{item}"), &json!({ "text": "Red" })).0, 200);
    space.until_state(&run, "completed");
    space.cli(&["shutdown"]).exits(0);
    space.cli(&["answer", &item, "Blue"]).exits(2).says("already answered through the API: Red");
    space.cli(&["answer", "ask_unheard_of", "Blue"]).exits(2).says("nothing with the id");
}

#[test]
fn a_late_answer_about_a_limit_is_told_who_won() {
    let space = space();
    let run = space.start(&plan(&["once limit fail 429 Rate limit", "report succeeded done"]));
    let item = space.answer("limit", "Switch to codex");
    space.until_state(&run, "completed");
    let late = space.cli(&["answer", &item, "Wait"]).exits(2);
    late.says("already answered at the command line: Switch to codex");
}

#[test]
fn the_notify_command_hears_of_everything_and_holds_up_nothing() {
    let mut space = Space::new();
    let heard = space.scratch("heard");
    space.set("HEARD", &heard);
    space.set("ORCA_DAG_TOKEN", "a-secret");
    fs::create_dir(&heard).unwrap();
    fs::create_dir(space.home()).unwrap();
    let notify = r#"{ cat; echo "$ORCA_DAG_TEXT$ORCA_DAG_TOKEN"; } > "$HEARD/$ORCA_DAG_EVENT"; while test -d "$HEARD"; do sleep 0.1; done"#;
    let settings = format!("\u{feff}{}\r\n", json!({ "notify": notify }));
    fs::write(space.home().join("settings.json"), settings).unwrap();
    let run =
        space.start("{objective: Ship, tasks: [{id: a, gate: '$(touch oops)?', run: exit 3}]}");
    space.answer("gate", "approved");
    space.until_state(&run, "failed");

    let told = |event: &str| {
        let both = |said: &String| said.lines().count() == 2;
        let said = eventually(|| Some(space.read(heard.join(event))).filter(both).ok_or(event));
        let (json, words) = said.trim_end().split_once('\n').unwrap();
        (serde_json::from_str::<Value>(json).unwrap(), words.to_owned())
    };
    let (blocked, question) = told("blocked");
    assert_eq!((text(&blocked["title"]), &*question), ("a needs you · Ship", "$(touch oops)?"));
    assert!(text(&blocked["link"]).ends_with(&format!("/runs/{run}?task=a")), "{blocked}");
    assert_eq!(told("failed").0["title"], "a failed · Ship");
    assert_eq!(told("finished").1, "0 of 1 done");

    fs::write(space.home().join("settings.json"), "{notify").unwrap();
    space.cli(&["doctor"]).exits(1).says("settings.json cannot be read");
}

#[test]
fn failures_and_runs_that_a_restart_holds_up_are_listed_beside_the_questions() {
    let space = Space::new();
    let run =
        space.start("tasks: [{ id: bad, run: exit 3 }, { id: later, gate: Go?, run: 'true' }]");
    space.until(&run, |dag| dag.status("bad") == "failed");
    space.crash();
    space.answer("gate", "approved");
    let said = space.cli(&["inbox"]).exits(0);
    said.says("is held up\n! the server restarted").says("x bad: exited with status 3");
    space.cli(&["skip", &run, "bad"]).exits(0);
    space.cli(&["run", &run]).exits(0);
    space.cli(&["inbox"]).says("Nothing waits for you.");
}

#[test]
fn an_option_and_its_note_both_reach_the_agent() {
    let space = space();
    let run = space.start(&plan(&["ask Which?", "end", "echo", "report succeeded ok"]));
    let item = space.item("question");
    space.cli(&["answer", text(&item["id"]), "red", "--note", "but dark"]).exits(0);
    space.until_state(&run, "completed");
    assert!(space.prompts()[1].contains("Red\nbut dark"), "{:?}", space.prompts());
}

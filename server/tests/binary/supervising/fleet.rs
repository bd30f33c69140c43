use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::ClientRequestBuilder;

use crate::{
    agents::{plan, space},
    space::{Space, text, until_file},
};

fn connect(space: &Space, path: &str) -> tungstenite::WebSocket<TcpStream> {
    let address = format!("127.0.0.1:{}", space.server()["port"]);
    let request = ClientRequestBuilder::new(format!("ws://{address}{path}").parse().unwrap())
        .with_header("Authorization", format!("Bearer {}", space.token()));
    tungstenite::client(request, TcpStream::connect(address).unwrap()).unwrap().0
}

#[test]
fn rows_follow_the_work_and_outlast_the_server() {
    let space = space();
    let steps = ["usage 42", "say Reading", "say  the docs", "wait"];
    let agent = space.start(&plan(&steps));
    let at_work = json!({
        "standing": "running", "harness": "claude", "model": "small", "context": 42,
        "cost": { "amount": 0.25, "currency": "USD" }, "activity": "Reading the docs",
    });
    space.row("a", &at_work);
    let build = format!("printf 'one\\n\\033[2Jtwo\\n'; {}", until_file("go"));
    let tasks = json!([{ "id": "build", "run": build }, { "id": "later", "needs": "build", "run": "false" }]);
    let run = space.start(&json!({ "tasks": tasks }).to_string());
    space.row(
        "build",
        &json!({ "activity": "two", "harness": null, "context": null, "cost": null }),
    );
    assert_eq!(space.rows().len(), 2, "a task that has not begun is not listed");

    space.write("go", "");
    space.until_state(&run, "failed");
    let label = |labels: Value| {
        space.api(
            "POST",
            &format!("/api/runs/{run}/labels"),
            &json!({ "task": "build", "labels": labels }),
        )
    };
    assert_eq!(label(json!([" in review ", "mine", "mine", ""])).0, 200);
    assert_eq!(label(json!(["two\nlines"])).1["code"], "bad_setting");
    space.cli(&["stop", &agent]).exits(0);
    space.cli(&["shutdown"]).exits(0);
    space.cli(&["status"]).exits(0);
    let facts = |row: &Value| json!([row["taskId"], row["standing"], row["labels"]]);
    assert_eq!(
        space.rows().iter().map(facts).collect::<Vec<_>>(),
        [
            json!(["later", "failed", []]),
            json!(["a", "stopped", []]),
            json!(["build", "done", ["In Review", "mine"]])
        ]
    );
}

#[test]
fn only_the_latest_finished_rows_are_listed_and_a_label_keeps_one() {
    let space = Space::new();
    let (first, _) =
        space.run("tasks: [{id: kept, run: 'true'}, {id: old, run: 'true'}]", "completed");
    space.api(
        "POST",
        &format!("/api/runs/{first}/labels"),
        &json!({ "task": "kept", "labels": ["Draft"] }),
    );
    for batch in ["x", "y", "z"] {
        let tasks: Vec<_> =
            (0..110).map(|id| json!({ "id": format!("{batch}{id}"), "run": "true" })).collect();
        space.run(&json!({ "tasks": tasks }).to_string(), "completed");
    }
    let rows = space.rows();
    let count =
        |start: &str| rows.iter().filter(|row| text(&row["taskId"]).starts_with(start)).count();
    assert_eq!(["kept", "old", "x", "y", "z"].map(count), [1, 0, 0, 90, 110]);
}

#[test]
fn readers_that_never_read_hold_up_neither_a_run_nor_other_readers() {
    let space = Space::new();
    let tasks: Vec<_> = (0..300).map(|id| json!({ "id": id, "run": "seq 3000" })).collect();
    let run = space.apply(&json!({ "tasks": tasks }).to_string());
    let tab = format!("/api/stream?run={run}&runs=true&news=true&desk=fleet");
    let _stalled =
        [connect(&space, &tab), connect(&space, &tab), connect(&space, "/api/fleet/stream")];
    space.cli(&["run", &run]).exits(0);
    let mut reader = connect(&space, "/api/fleet/stream");
    space.start("tasks: [{id: last, gate: Seen?}]");
    while !reader.read().unwrap().to_text().unwrap().contains("Seen?") {}
}

#[test]
fn a_followed_fleet_asks_how_its_pull_requests_stand() {
    let mut space = Space::new();
    space.make_repository();
    space.sh("mkdir ../bin; printf '#!/bin/sh\\ncat \"$0.json\"' > ../bin/gh; chmod +x ../bin/gh");
    space.set("PATH", format!("{}:/usr/bin:/bin", space.scratch("bin").display()));
    let stands = |state: &str| {
        let view = json!({ "state": state, "reviewDecision": "", "statusCheckRollup": [] });
        std::fs::write(space.scratch("bin/gh.json"), view.to_string()).unwrap();
    };
    stands("OPEN");
    let (run, _) = space.run("tasks: [{id: a, run: touch new}]", "completed");
    space.cli(&["pr", &run, "--link", "https://example.com/pull/8"]).exits(0);
    stands("MERGED");
    let _reader = connect(&space, "/api/fleet/stream");
    let standing = json!({ "merge": "merged", "review": "not reviewed", "ci": "no checks" });
    space.row(
        "a",
        &json!({ "pullRequest": { "url": "https://example.com/pull/8", "standing": standing } }),
    );
}

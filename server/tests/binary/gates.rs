use std::{io::Write, process::Stdio, thread};

use serde_json::json;

use crate::space::{BINARY, Said, Space, eventually, list, text, until_file};

const GATED: &str = "tasks:
  - id: ship
    gate: { question: Where to?, options: [staging, production, { label: not today, refuses: true }] }
    run: echo \"$ORCA_DAG_ANSWER/$ORCA_DAG_NOTE\" >> shipped";

#[test]
fn a_gate_is_asked_once_its_needs_are_met_and_its_answer_reaches_the_task() {
    let space = Space::new();
    let run = space.start(&format!(
        "{GATED}\n    needs: build\n  - {{ id: build, run: '{}' }}",
        until_file("built")
    ));
    assert!(space.inbox().is_empty());
    space.cli(&["skip", &run, "ship"]).exits(2).says("not answered");
    space.write("built", "");

    let gate = space.item("gate");
    let labels: Vec<_> =
        list(&gate["options"]).iter().map(|option| text(&option["label"])).collect();
    assert_eq!(labels, ["staging", "production", "not today", "rejected"]);
    assert_eq!([space.dag(&run).state(), space.dag(&run).status("ship")], ["waiting", "blocked"]);
    for unclear in ["yes", "ok", "approve", "stag"] {
        space.cli(&["answer", text(&gate["id"]), unclear]).exits(2).says("still waits");
    }
    space.cli(&["answer", text(&gate["id"]), "Staging", "--note", "$(be careful)"]).exits(0);
    space.until_state(&run, "completed");
    assert_eq!(space.read("shipped"), "staging/$(be careful)\n");
    space
        .cli(&["answer", text(&gate["id"]), "no"])
        .exits(2)
        .says("already answered at the command line: staging");
}

#[test]
fn a_refusal_stands_across_restarts_until_a_retry_asks_again() {
    let space = Space::new();
    let run = space.start(GATED);
    let mut asked = Vec::new();
    for refusal in ["rejected", "REJECT", "No", "deny", "cancel", "Abort", "not today"] {
        asked.push(space.answer("gate", refusal));
        space.crash();
        space.cli(&["run", &run]).exits(1).says("refused at its gate");
        space.cli(&["retry", &run, "ship"]).exits(0);
    }
    space.cli(&["answer", &asked[0], "approved"]).exits(2);
    assert_eq!(space.read("shipped"), "");
    space.answer("gate", "approved");
    space.until_state(&run, "completed");
    assert_eq!(space.read("shipped"), "approved/\n");
}

#[test]
fn of_racing_answers_exactly_one_wins() {
    let space = Space::new();
    let run = space.start(GATED);
    let path = format!("/api/gates/{}/resolve", text(&space.item("gate")["id"]));
    let answers = ["staging", "production"].repeat(4);
    let (space, run, path) = (&space, &run, &path);
    let statuses: Vec<_> = thread::scope(|scope| {
        let answer = |&text| {
            scope.spawn(move || {
                space.api("POST", path, &json!({ "runId": run, "resolution": text })).0
            })
        };
        answers
            .iter()
            .map(answer)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    });
    assert_eq!(statuses.iter().filter(|&&status| status == 409).count(), answers.len() - 1);
    space.until_state(run, "completed");
    assert_eq!(
        space.read("shipped"),
        format!("{}/\n", answers[statuses.iter().position(|&status| status == 200).unwrap()])
    );
}

#[test]
fn a_task_cannot_answer_or_skip() {
    let space = Space::new();
    let run = space.start(&format!(
        "{GATED}\n  - id: other\n    run: exit 1\n  - id: sly\n    run: |\n      {}\n      '{BINARY}' answer $(cat gate) approved || '{BINARY}' skip $ORCA_DAG_RUN other",
        until_file("go")
    ));
    space.write("gate", text(&space.item("gate")["id"]));
    space.write("go", "");
    let dag = space.until(&run, |dag| dag.status("sly") == "failed");
    assert_eq!(dag.result("sly").matches("refused from inside a task").count(), 2);
    assert_eq!([dag.status("ship"), dag.status("other")], ["blocked", "failed"]);
}

#[test]
#[cfg(target_os = "linux")]
fn run_asks_at_the_terminal_and_keys_for_one_gate_do_not_answer_the_next() {
    let space = Space::new();
    let plan = format!("{GATED}\n    needs: first\n  - {{ id: first, gate: Begin? }}");
    let command = format!("'{BINARY}' run '{}'", space.plan_file(&plan));
    let mut script = space.program("script", &["-qefc", &command, "screen"]);
    let mut terminal = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let shows = |text| {
        eventually(|| Some(space.read("screen")).filter(|screen| screen.contains(text)).ok_or(text))
    };
    let mut keys = terminal.stdin.take().unwrap();
    shows("[1] approved");
    keys.write_all(b"1 half typed").unwrap();
    shows("half typed");
    space.answer("gate", "approved");
    shows("[2] production");
    keys.write_all(b"\n2 after lunch\n").unwrap();
    Said::of(terminal.wait_with_output().unwrap()).exits(0).says("2 completed");
    assert_eq!(space.read("shipped"), "production/after lunch\n");
}

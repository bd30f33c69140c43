use serde_json::{Value, json};

use crate::{
    agents::{script, space},
    space::{Space, eventually, list, until_file},
};

fn report(space: &Space, run: &str) -> Value {
    space.cli(&["report", run, "--json"]).exits(0).json()
}

fn task<'a>(report: &'a Value, id: &str) -> &'a Value {
    list(&report["tasks"]).iter().find(|task| task["id"] == id).unwrap()
}

#[test]
fn tokens_and_cost_add_up_and_what_is_unknown_stays_so() {
    let space = space();
    let plan = |tokens: u64| {
        let counted = ["usage 10", &format!("tokens {tokens}"), "report succeeded done"];
        let tasks = json!([
            { "id": "counted", "spec": script(&counted) },
            { "id": "mute", "spec": script(&["report succeeded done"]) },
            { "id": "flaky", "run": "test -e $ORCA_DAG_RUN || ! touch $ORCA_DAG_RUN", "retries": 1 },
        ]);
        json!({ "tasks": tasks }).to_string()
    };
    let [_, _, last] = [100, 900, 300].map(|tokens| space.run(&plan(tokens), "completed").0);
    space.run("objective: Another\ntasks: [{id: counted, run: 'true'}]", "completed");

    let report = report(&space, &last);
    let figures = |of: &Value| json!([of["attempts"], of["tokens"], of["cost"]["amount"]]);
    assert_eq!(figures(task(&report, "counted")), json!([1, 300, 0.25]));
    assert_eq!(figures(task(&report, "mute")), json!([1, null, null]));
    assert_eq!(figures(task(&report, "flaky")), json!([2, null, null]));
    assert_eq!((figures(&report), &report["tasksWithoutCost"]), (json!([4, 300, 0.25]), &json!(1)));
    assert_eq!(report["medians"]["runs"], 3);
    assert_eq!(figures(&report["medians"]["tasks"]["counted"]), json!([1, 300, 0.25]));
    assert_eq!(figures(&report["medians"]["tasks"]["mute"]), json!([1, null, null]));
    let said = space.cli(&["report", &last]).exits(0).says("0.25 USD, and unknown for 1 task");
    let mute = said.out.lines().find(|line| line.starts_with("mute")).unwrap();
    assert_eq!(mute.matches("unknown").count(), 2, "{mute}");
    space.cli(&["report"]).exits(0).says("Critical path  counted");
}

#[test]
fn time_is_split_by_what_was_waited_for_and_the_path_follows_the_slowest() {
    let space = Space::new();
    let tasks = json!([
        { "id": "first", "run": until_file("go"), "estimate": "2h" },
        { "id": "queued", "run": "true", "estimate": "1m" },
        { "id": "asked", "gate": "Now?", "run": "true", "estimate": "1m" },
        { "id": "last", "needs": ["first", "queued", "asked"], "run": "true", "estimate": "1h" },
    ]);
    let run = space.start(&json!({ "max_parallel": 1, "tasks": tasks }).to_string());
    let under_way = report(&space, &run);
    assert_eq!(under_way["criticalPath"], json!(["first", "last"]));
    let minutes_left = under_way["timeLeftMs"].as_u64().unwrap() / 60_000;
    assert!((175..=182).contains(&minutes_left), "{under_way}");

    space.write("go", "");
    space.until(&run, |dag| dag.status("queued") == "completed");
    space.answer("gate", "approved");
    space.until_state(&run, "completed");
    let done = report(&space, &run);
    assert_eq!(
        (&done["criticalPath"], &done["timeLeftMs"]),
        (&json!(["asked", "last"]), &Value::Null)
    );
    let span = |id, name: &str| task(&done, id)[name].as_u64().unwrap();
    assert_eq!(span("queued", "waitingForSlotMs"), span("first", "workingMs"));
    assert!(span("asked", "waitingForPersonMs") > span("first", "workingMs"), "{done}");
    assert_eq!((span("first", "waitingForSlotMs"), span("queued", "waitingForPersonMs")), (0, 0));

    let unestimated =
        space.start(&json!({ "tasks": [{ "id": "a", "run": until_file("never") }] }).to_string());
    space.cli(&["report", &unestimated]).says("Time left      unknown");
}

#[test]
fn checks_are_timed_apart_from_the_work() {
    let space = Space::new();
    let verify = until_file("go");
    let run = space
        .start(&json!({ "tasks": [{ "id": "a", "run": "true", "verify": verify }] }).to_string());
    let spans = || {
        let report = report(&space, &run);
        ["workingMs", "checkingMs"].map(|name| task(&report, "a")[name].as_u64().unwrap())
    };
    let [working, _] =
        eventually(|| Some(spans()).filter(|[working, checking]| checking > working).ok_or(()));
    space.write("go", "");
    space.until_state(&run, "completed");
    let [worked, checked] = spans();
    assert!(worked == working && checked > worked, "{worked} {checked}");
}

//! Checking and importing 10,000 tasks, beside a run of the same command on one task.

use serde_json::{Value, json};

use crate::{median, millis, space::Space};

const ROUNDS: usize = 9;
const TASKS: usize = 10_000;
const TEXT: &str = "Add the route, with tests for quoting and for an empty report";

/// A file with that many tasks.
type FileOf = fn(usize) -> String;

pub fn bench() {
    let formats: [(&str, FileOf); 5] = [
        ("plan", plan),
        ("task-master", task_master),
        ("spec-kit", spec_kit),
        ("beads", beads),
        ("Mermaid", mermaid),
    ];
    let space = Space::new();
    println!(
        "{:<14}{:>7}{:>10}{:>11}{:>20}",
        "format", "kB", "check ms", "import ms", "one task, check ms"
    );
    for (name, make) in formats {
        let time = |command: &str, tasks: usize| {
            let file = space.plan_file(&make(tasks));
            median(
                (0..ROUNDS)
                    .map(|_| millis(|| drop(space.cli(&[command, &file]).exits(0))))
                    .collect(),
            )
        };
        let (check, import, baseline) =
            (time("check", TASKS), time("import", TASKS), time("check", 1));
        println!(
            "{name:<14}{:>7}{check:>10.0}{import:>11.0}{baseline:>20.0}",
            make(TASKS).len() / 1000
        );
    }
}

/// Up to three earlier tasks, near and far.
fn needs(task: usize) -> Vec<usize> {
    [7, 31, 500].iter().filter_map(|back| task.checked_sub(*back)).collect()
}

fn names(task: usize, prefix: &str) -> String {
    needs(task).iter().map(|need| format!("{prefix}{need}")).collect::<Vec<_>>().join(", ")
}

fn plan(tasks: usize) -> String {
    let task = |id| {
        format!(
            "\n  - id: t{id}\n    needs: [{}]\n    estimate: 5m\n    spec: {TEXT}",
            names(id, "t")
        )
    };
    "tasks:".to_owned() + &(0..tasks).map(task).collect::<String>()
}

fn task_master(tasks: usize) -> String {
    let task = |id| json!({ "id": id, "title": "Route", "description": TEXT, "status": "pending", "dependencies": needs(id) });
    format!("{:#}", json!({ "master": { "tasks": (0..tasks).map(task).collect::<Value>() } }))
}

fn spec_kit(tasks: usize) -> String {
    let task = |id: usize| {
        let phase = if id.is_multiple_of(50) {
            format!("\n## Phase {id}: More\n\n")
        } else {
            String::new()
        };
        let mark = if id.is_multiple_of(3) { "" } else { "[P] " };
        format!("{phase}- [ ] T{id} {mark}{TEXT} (depends on {})\n", names(id, "T"))
    };
    (0..tasks).map(task).collect()
}

fn beads(tasks: usize) -> String {
    let issue = |id| {
        let blocker = |need| json!({ "issue_id": format!("b-{id}"), "depends_on_id": format!("b-{need}"), "type": "blocks" });
        let dependencies: Value = needs(id).into_iter().map(blocker).collect();
        json!({ "id": format!("b-{id}"), "title": TEXT, "status": "open", "dependencies": dependencies }).to_string() + "\n"
    };
    (0..tasks).map(issue).collect()
}

fn mermaid(tasks: usize) -> String {
    let node = |id| {
        let sources = if needs(id).is_empty() {
            String::new()
        } else {
            names(id, "n").replace(',', " &") + " --> "
        };
        format!("\n  {sources}n{id}[\"{TEXT}\"]")
    };
    "flowchart TD".to_owned() + &(0..tasks).map(node).collect::<String>()
}

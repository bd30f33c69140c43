use std::collections::BTreeSet;

use model::{Plan, TaskDef, Work};
use orca_dag_plan::{document, parse, schema, write};
use serde_json::Value;

const EVERYTHING: &str = include_str!("everything.yaml");
/// Reading a plan turns these into other keys.
const RESOLVED: [&str; 8] = [
    "$schema",
    "inputs",
    "defaults.permissions",
    "defaults.retries",
    "defaults.timeout",
    "defaults.worker",
    "tasks.worker",
    "tasks.review.worker",
];

fn read(text: &str) -> Plan {
    parse(text.as_bytes()).unwrap_or_else(|problems| panic!("{problems}\n{text}")).plan().clone()
}

/// The dotted path of every key that `children` finds.
fn keys(
    value: &Value,
    path: &str,
    children: fn(&Value) -> Vec<(&str, &Value)>,
) -> BTreeSet<String> {
    let below = |(key, child): (&str, &Value)| {
        let path = [path, key].join(".").trim_matches('.').to_owned();
        if RESOLVED.contains(&path.as_str()) {
            return BTreeSet::new();
        }
        keys(child, &path, children).into_iter().chain([path]).collect()
    };
    children(value).into_iter().flat_map(below).collect()
}

fn entries(value: &Value) -> Vec<(&str, &Value)> {
    let items = value.as_array().into_iter().flatten().map(|item| ("", item));
    value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
        .chain(items)
        .collect()
}

fn properties(schema: &Value) -> Vec<(&str, &Value)> {
    let items = schema.get("items").map(|items| ("", items));
    entries(&schema["properties"])
        .into_iter()
        .chain(entries(&schema["anyOf"]))
        .chain(items)
        .collect()
}

#[test]
fn every_key_of_the_schema_is_written_and_read_back() {
    let plan = read(EVERYTHING);
    assert_eq!(read(&write(&plan)), plan);
    assert_eq!(read(&document(&plan).to_string()), plan);
    let mut written = keys(&document(&plan), "", entries);
    // It cannot stand beside worktrees.
    written.extend(keys(
        &document(&read("{reuse_workers: true, tasks: [{id: a, run: a}]}")),
        "",
        entries,
    ));
    assert_eq!(
        written,
        keys(&schema(), "", properties),
        "add the new key to everything.yaml and write.rs"
    );
}

#[test]
fn any_text_is_written_so_that_it_reads_back() {
    let pieces = [
        "a", "1", "no", "null", "true", " ", "\n", "\n", "\t", "\r", ":", ": ", "#", " #1", "-",
        "- ", "---", "...", "\"", "'", "\\", "[", "}", ",", "?", "!", "&", "*", "|", ">", "%", "@",
        "`", "~", "报", "🚀", "\u{a0}", "\u{85}", "\u{1b}", "\u{2028}", "\u{feff}",
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..3_000 {
        let text: String =
            (0..rng.usize(1..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let id = text.replace(char::is_control, "");
        if id.trim().is_empty() {
            continue;
        }
        let first = TaskDef::new(id.trim().into(), Work::Spec(text.clone()));
        let second = TaskDef {
            needs: vec![first.id.clone()],
            ..TaskDef::new("last".into(), Work::Run(text))
        };
        let plan = Plan { tasks: vec![first, second], ..Plan::default() };
        assert_eq!(read(&write(&plan)), plan, "{}", write(&plan));
    }
}

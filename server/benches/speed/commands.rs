//! Commands that do nothing, through `orca-dag run` and through `make`.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    median, millis,
    space::{Said, Space, list, text},
};

const ROUNDS: usize = 5;
const TASKS: usize = 1_000;

/// For each task, the tasks it needs.
type Graph = Vec<Vec<usize>>;

pub fn bench() {
    let chain = |count: usize| {
        (0..count).map(|task| task.checked_sub(1).into_iter().collect()).collect::<Graph>()
    };
    println!(
        "{:<24}{:>7}{:>9}{:>12}{:>10}{:>7}",
        "graph", "tasks", "at once", "orca-dag ms", "make ms", "ratio"
    );
    let short = compare("chain", &chain(TASKS), 64);
    let long = compare("chain", &chain(10 * TASKS), 64);
    for (name, graph) in real_graphs() {
        compare(&name, &repeated(&graph), 4);
        compare(&name, &repeated(&graph), 64);
    }
    println!("ten times the tasks costs {:.1} times as much", long / short);
}

/// With 64 at once, our limit, make gets a bare `-j`.
fn compare(name: &str, graph: &Graph, at_once: usize) -> f64 {
    let space = Space::new();
    let tasks: Vec<_> = graph
        .iter()
        .enumerate()
        .map(|(id, needs)| json!({ "id": id, "needs": needs, "run": "true" }))
        .collect();
    let plan = space.plan_file(&json!({ "engine": "local", "isolation": "shared", "max_parallel": at_once, "tasks": tasks }).to_string());
    let names = |tasks: &mut dyn Iterator<Item = usize>| {
        tasks.map(|task| format!(" t{task}")).collect::<String>()
    };
    // The semicolon makes make use the shell, as we do.
    let rules = graph
        .iter()
        .enumerate()
        .map(|(id, needs)| format!("t{id}:{}\n\t@true;\n", names(&mut needs.iter().copied())));
    space.write(
        "Makefile",
        &format!(
            ".PHONY: all{0}\nall:{0}\n{1}",
            names(&mut (0..graph.len())),
            rules.collect::<String>()
        ),
    );
    let jobs = if at_once == 64 { "-j".to_owned() } else { format!("-j{at_once}") };

    space.cli(&["status"]).exits(0);
    let round = |_| {
        let make =
            millis(|| drop(Said::of(space.program("make", &[&jobs]).output().unwrap()).exits(0)));
        (millis(|| drop(space.cli(&["run", &plan]).exits(0))), make)
    };
    let (ours, make): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let (ours, make) = (median(ours), median(make));
    println!(
        "{name:<24}{:>7}{at_once:>9}{ours:>12.0}{make:>10.0}{:>7.2}",
        graph.len(),
        ours / make
    );
    ours
}

/// Copies of `graph` side by side, until there are enough tasks.
fn repeated(graph: &Graph) -> Graph {
    let copy = |number: usize| {
        graph
            .iter()
            .map(move |needs| needs.iter().map(|need| need + number * graph.len()).collect())
    };
    (0..TASKS.div_ceil(graph.len())).flat_map(copy).collect()
}

fn real_graphs() -> Vec<(String, Graph)> {
    let folder = std::env::var_os("GRAPHS").map_or(
        PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/graphs")),
        PathBuf::from,
    );
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let read = |path: PathBuf| {
        let json: Value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        let nodes = list(&json["nodes"]);
        let index = |id: &Value| nodes.iter().position(|node| text(&node["id"]) == text(id));
        let mut graph = vec![Vec::new(); nodes.len()];
        for edge in list(&json["edges"]) {
            graph[index(&edge[1])?].push(index(&edge[0])?);
        }
        Some((path.file_stem()?.to_string_lossy().into_owned(), graph))
    };
    let mut graphs: Vec<_> = files.filter_map(read).collect();
    graphs.sort();
    graphs
}

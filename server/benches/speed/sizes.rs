//! Each way to look at or change one Run, as the Run grows tenfold twice.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    median, millis,
    screen::Screen,
    space::{Space, text},
};

const SIZES: [usize; 3] = [100, 1000, 10_000];
const ROUNDS: usize = 5;

pub fn bench() {
    let mut table = BTreeMap::<_, String>::new();
    for (name, took) in SIZES.into_iter().flat_map(times) {
        *table.entry(name).or_default() += &format!("{took:>9.1}");
    }
    println!("{:<26}{}", "ms, by tasks", SIZES.map(|size| format!("{size:>9}")).concat());
    table.iter().for_each(|(name, row)| println!("{name:<26}{row}"));
}

/// Half can finish. Then a tenth of the tasks ask a gate, and the rest wait behind those.
fn plan(size: usize, last_command: &str) -> String {
    let task = |id: usize| {
        let needs: Vec<_> =
            [10, 10 + id % 7].iter().filter_map(|back| id.checked_sub(*back)).collect();
        match id * 10 / size {
            5 => json!({ "id": id, "needs": [id - size / 10], "gate": "Go on?", "run": "true" }),
            _ if id + 1 == size => json!({ "id": id, "needs": needs, "run": last_command }),
            _ => json!({ "id": id, "needs": needs, "run": "true" }),
        }
    };
    json!({ "max_parallel": 16, "tasks": (0..size).map(task).collect::<Value>() }).to_string()
}

fn times(size: usize) -> Vec<(&'static str, f64)> {
    let space = Space::new();
    let run = space.start(&plan(size, "true"));
    space.until_state(&run, "waiting");
    let gates = space.inbox();
    assert_eq!(gates.len(), size / 10);

    let bearer = format!("Bearer {}", space.token());
    let typical =
        |work: &dyn Fn(usize)| median((0..ROUNDS).map(|round| millis(|| work(round))).collect());
    let command = |args: &[&str]| typical(&|_| drop(space.cli(args).exits(0)));
    let get = |path: &str| {
        let fetch = || space.request("GET", path, &[("Authorization", &bearer)], "");
        typical(&|_| assert!(fetch().status().is_success(), "{path}"))
    };
    let edited: Vec<_> = (0..ROUNDS).map(|round| format!("edit-{round}.json")).collect();
    edited.iter().for_each(|file| space.write(file, &plan(size, &format!(": {file}"))));
    let cli = |args: &[&str]| drop(space.cli(args).exits(0));
    vec![
        ("status RUN", command(&["status", &run])),
        ("inbox", command(&["inbox"])),
        ("report", command(&["report", &run])),
        ("export", command(&["export", &run])),
        ("export --format svg", command(&["export", &run, "--format", "svg"])),
        ("watch", typical(&|_| drop(Screen::open(&space, &["watch"], (120, 40)).shows("Go on?")))),
        ("GET /api/dag", get(&format!("/api/dag?run={run}"))),
        ("GET /api/fleet", get("/api/fleet")),
        ("HTML of the Run", get(&format!("/runs/{run}"))),
        ("HTML of the inbox", get("/inbox")),
        ("HTML of the timeline", get(&format!("/api/page/timeline?run={run}"))),
        ("apply --run", typical(&|round| cli(&["apply", &edited[round], "--run", &run]))),
        ("answer", typical(&|round| cli(&["answer", text(&gates[round]["id"]), "approved"]))),
        ("apply", command(&["apply", &edited[0]])),
    ]
}

//! What a person waits for, each beside its baseline. See docs/performance.md.
//!
//! `GRAPHS` names a folder of real graphs. `ORIGINAL` is a command that starts the original Orca DAG.

mod agents;
mod commands;
#[path = "../../tests/binary/orca/fixture.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod fixture;
mod fleet;
#[path = "../../tests/binary/slack/fixture.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod in_slack;
mod orca;
mod plans;
#[path = "../../tests/binary/supervising/screen.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod screen;
mod server;
mod sizes;
mod slack;
#[path = "../../tests/binary/space.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod space;
mod worktrees;

use std::time::Instant;

fn main() {
    let asked: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let parts: [(&str, fn()); _] = [
        ("commands", commands::bench),
        ("plans", plans::bench),
        ("worktrees", worktrees::bench),
        ("server", server::bench),
        ("orca", orca::bench),
        ("agents", agents::bench),
        ("slack", slack::bench),
        ("fleet", fleet::bench),
        ("sizes", sizes::bench),
    ];
    for (name, bench) in parts {
        if asked.is_empty() || asked.iter().any(|arg| arg == name) {
            println!("\n== {name}");
            bench();
        }
    }
}

fn millis(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

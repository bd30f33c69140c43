//! A server with a long past, beside one with none.

use serde_json::json;

use crate::{
    median, millis,
    server::{Contender, TOKEN},
    space::Space,
};

const ATTEMPTS_A_RUN: usize = 100;
const ROUNDS: usize = 9;

pub fn bench() {
    let runs = std::env::var("PAST_RUNS").map_or(1000, |count| count.parse().unwrap());
    for past in [0, runs] {
        let mut space = Space::new();
        space.set("ORCA_DAG_TOKEN", TOKEN);
        let tasks: Vec<_> =
            (0..ATTEMPTS_A_RUN).map(|id| json!({ "id": id, "run": "true" })).collect();
        let plan = json!({ "tasks": tasks }).to_string();
        let file = space.plan_file(&plan);
        (0..past).for_each(|_| drop(space.cli(&["run", &file]).exits(0)));
        let latest = space.apply(&plan);
        space.cli(&["shutdown"]).exits(0);

        let start = || {
            let mut serving = None;
            millis(|| serving = Some(Contender::Ours.serve(&space)))
        };
        let ready = median((0..ROUNDS).map(|_| start()).collect());
        let _serving = Contender::Ours.serve(&space);
        let typical = |work: &dyn Fn()| median((0..ROUNDS).map(|_| millis(work)).collect());
        let bearer = format!("Bearer {TOKEN}");
        let page = typical(&|| {
            let page = space.request("GET", "/fleet", &[("Authorization", &bearer)], "");
            assert!(page.status().is_success());
        });
        let [all, one, report] = [&["status"][..], &["status", &latest], &["report", &latest]]
            .map(|args| typical(&|| drop(space.cli(args).exits(0))));
        println!(
            "{past} past Runs, {} attempts: ready in {ready:.1} ms; the fleet's HTML {page:.1} ms; \
             status {all:.1} ms; status RUN {one:.1} ms; report {report:.1} ms",
            past * ATTEMPTS_A_RUN
        );
    }
}

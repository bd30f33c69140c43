//! Coordinating through the fake Orca, slowed to a real one's pace.

use std::{
    net::TcpStream,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tungstenite::ClientRequestBuilder;

use crate::{
    fixture::InOrca,
    median, millis,
    server::{Contender, Serving, TOKEN, contenders},
    space::{eventually, list, text},
};

const CHAIN: usize = 10;
const TABS: usize = 3;
const SETTLE: Duration = Duration::from_secs(3);
const MINUTE: Duration = Duration::from_secs(60);
/// How often a tab of the original asks.
const ORIGINAL_POLL: Duration = Duration::from_secs(2);

pub fn bench() {
    for contender in contenders() {
        chain(&contender);
        idle(&contender);
    }
}

fn at_real_pace(orca: &InOrca) {
    if std::env::var_os("ORCA_CLI_COMMAND").is_none() {
        orca.control(&["set", "--delay-ms=130", "--start-delay-ms=500"]);
    }
}

fn calls(orca: &InOrca) -> Vec<Value> {
    orca.read(orca.scratch("orca/calls.jsonl"))
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

fn chain(contender: &Contender) {
    let orca = InOrca::new();
    let run = orca.new_run();
    let spec = format!("@sleep 1000\n{}", orca.note("done"));
    (0..CHAIN).fold(None, |before: Option<String>, n| {
        Some(orca.task(&n.to_string(), &spec, &Vec::from_iter(before.as_deref())))
    });
    at_real_pace(&orca);
    let serving = contender.serve(&orca);
    let _tab = matches!(contender, Contender::Ours).then(|| tab(&serving, &run));
    thread::sleep(SETTLE);
    let took = millis(|| {
        serving.request("/api/run", Some(json!({ "runId": run }))).unwrap();
        (1..=CHAIN).for_each(|count| orca.until_noted(count));
        eventually(|| {
            serving
                .request("/api/run-status", None)
                .filter(|status| status["running"] == false)
                .ok_or(())
        });
    });

    let times = |word: &str, end: &str| -> Vec<f64> {
        let has_word =
            |call: &&Value| list(&call["argv"]).iter().any(|arg| text(arg).ends_with(word));
        calls(&orca).iter().filter(has_word).filter_map(|call| call[end].as_f64()).collect()
    };
    let gaps: Vec<_> = times("worker_done", "end")
        .iter()
        .zip(times("worker-start", "start").iter().skip(1))
        .map(|(report, start)| start - report)
        .collect();
    println!(
        "{}: a chain of {CHAIN} one-second tasks takes {:.1} s",
        contender.name(),
        took / 1000.0
    );
    if !gaps.is_empty() {
        let worst = gaps.iter().copied().fold(0.0, f64::max);
        println!(
            "{}: from a report to the next worker-start: median {:.0} ms, worst {worst:.0} ms",
            contender.name(),
            median(gaps)
        );
    }
}

fn idle(contender: &Contender) {
    let Some(orca) = InOrca::fake(&[]) else { return };
    let run = orca.new_run();
    orca.task("a", "", &[]);
    at_real_pace(&orca);
    let serving = contender.serve(&orca);
    let count_during = |wait: &dyn Fn()| {
        thread::sleep(SETTLE);
        let before = calls(&orca).len();
        wait();
        calls(&orca).len() - before
    };
    println!(
        "{}: {} calls in 15 s with no tab",
        contender.name(),
        count_during(&|| thread::sleep(MINUTE / 4))
    );

    let tabs: Vec<_> = (0..TABS)
        .filter(|_| matches!(contender, Contender::Ours))
        .map(|_| tab(&serving, &run))
        .collect();
    let poll = || {
        let began = Instant::now();
        for round in (1..).take_while(|_| began.elapsed() < MINUTE) {
            serving.request(&format!("/api/dag?run={run}"), None);
            thread::sleep((ORIGINAL_POLL * round).saturating_sub(began.elapsed()));
        }
    };
    let minute = || {
        if tabs.is_empty() {
            thread::scope(|scope| (0..TABS).for_each(|_| drop(scope.spawn(poll))))
        } else {
            thread::sleep(MINUTE)
        }
    };
    println!("{}: {} calls in a minute with {TABS} tabs", contender.name(), count_during(&minute));

    if let Some(messages) = tabs.first() {
        let shows = |n| {
            let id = orca.task(&format!("new {n}"), "", &[]);
            millis(|| drop(messages.iter().find(|message| message.contains(&id))))
        };
        println!(
            "orca-dag: a change in Orca reaches a tab in {:.0} ms",
            median((0..9).map(shows).collect())
        );
    }
}

/// Follows the Run and the list of Runs, as a page does.
fn tab(serving: &Serving, run: &str) -> Receiver<String> {
    serving.request(&format!("/api/dag?run={run}"), None).unwrap();
    let url = format!("ws://127.0.0.1:{}/api/stream?run={run}&runs=true", serving.port);
    let request = ClientRequestBuilder::new(url.parse().unwrap())
        .with_header("Authorization", format!("Bearer {TOKEN}"));
    let (mut socket, _) =
        tungstenite::client(request, TcpStream::connect(("127.0.0.1", serving.port)).unwrap())
            .unwrap();
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || {
        while socket.read().is_ok_and(|message| sender.send(message.to_string()).is_ok()) {}
    });
    messages
}

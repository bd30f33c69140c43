//! What we add to an agent's own time, measured with the scripted agent.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde_json::{Value, json};
use tungstenite::ClientRequestBuilder;

use crate::{
    median, millis,
    space::{BINARY, Space, eventually, list, text},
};

fn plan(count: usize, chained: bool, step: &str) -> String {
    let harness = format!("acp:exec '{}'", Path::new(BINARY).with_file_name("fake-acp").display());
    let task = |number: usize| {
        let needs = number.checked_sub(1).filter(|_| chained).map(|need| format!("t{need}"));
        let spec = format!("@ {step}\n@ report succeeded ok");
        json!({ "id": format!("t{number}"), "needs": Vec::from_iter(needs), "harness": harness, "spec": spec })
    };
    json!({ "max_parallel": count, "tasks": (0..count).map(task).collect::<Vec<_>>() }).to_string()
}

fn page(space: &Space, run: &str, from: Option<u64>) -> Value {
    let from = from.map_or_default(|from| format!("&from={from}"));
    space.get(&format!("/api/runs/{run}/transcript?task=t0&attempt=1{from}"))
}

pub fn bench() {
    dispatch();
    latency();
    load();
    long_transcript();
}

fn dispatch() {
    let space = Space::new();
    let (run, _) = space.run(&plan(20, true, "say hi"), "completed");
    let delay = |task: &Value| {
        let attempt = &task["attempts"][0];
        attempt["worker"]["process"]["at"].as_f64().unwrap()
            - attempt["startedAt"].as_f64().unwrap()
    };
    let delays = list(&space.get(&format!("/api/runs/{run}"))["tasks"]).iter().map(delay).collect();
    println!("dispatch to the agent's process: {:.0} ms", median(delays));
}

/// As the page reads: it hears on the stream that there is more, and asks for it.
fn latency() {
    let space = Space::new();
    let run = space.start(&plan(1, false, "stream 600"));
    let url = format!("ws://127.0.0.1:{}/api/stream?run={run}", space.server()["port"]);
    let request = ClientRequestBuilder::new(url.parse().unwrap())
        .with_header("Authorization", format!("Bearer {}", space.token()));
    let (mut socket, _) = tungstenite::connect(request).unwrap();
    let (mut from, mut delays) = (page(&space, &run, None)["next"].as_u64(), Vec::new());
    while delays.len() < 400 {
        socket.read().unwrap();
        let page = page(&space, &run, from);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as f64;
        let sent = list(&page["entries"])
            .iter()
            .filter_map(|entry| text(&entry["text"]).trim().parse::<f64>().ok());
        delays.extend(sent.map(|sent| (now - sent) / 1000.0));
        from = page["next"].as_u64();
    }
    println!("a streaming agent's message to a reader: {:.0} ms", median(delays));
}

fn load() {
    let space = Space::new();
    let run = space.start(&plan(32, false, "stream 3000"));
    eventually(|| (list(&page(&space, &run, None)["entries"]).len() > 200).ok_or("starting"));
    let about = |file: &str| space.read(format!("/proc/{}/{file}", space.server()["pid"]));
    // User and system time, in hundredths of a second.
    let ticks =
        || about("stat").split(' ').skip(13).take(2).flat_map(str::parse::<f64>).sum::<f64>();
    let (began, before) = (Instant::now(), ticks());
    thread::sleep(Duration::from_secs(8));
    let share = (ticks() - before) / began.elapsed().as_secs_f64();
    let status = about("status");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    println!(
        "32 agents, 100 updates a second each: {share:.0}% of a core, at most {}",
        peak.trim()
    );
}

fn long_transcript() {
    let space = Space::new();
    let (run, _) = space.run(&plan(1, false, "flood 100000"), "completed");
    let samples = (0..9).map(|_| millis(|| drop(page(&space, &run, None)))).collect();
    println!("the end of a transcript of 100,000 events: {:.1} ms", median(samples));
}

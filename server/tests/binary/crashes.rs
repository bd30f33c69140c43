use std::{fs, thread};

use serde_json::json;

use crate::{
    processes::{STUBBORN, assert_all_gone},
    space::{Space, eventually, until_file},
};

#[test]
fn a_command_that_was_cut_off_is_ended_and_fails_as_interrupted() {
    let space = Space::new();
    let run = space.start(&format!("tasks:\n  - {{ id: done, run: echo >> done }}\n  - id: cut\n    needs: done\n    run: {STUBBORN}"));
    space.written("began");
    // What is still in the pipe goes with the server.
    eventually(|| {
        let logged = space.cli(&["logs", &run, "cut"]).out;
        if logged.contains("before the end") { Ok(()) } else { Err(logged) }
    });
    space.crash();
    space.cli(&["run", &run]).exits(1).says("cut: interrupted").says("before the end");
    assert_all_gone(&space);
    assert_eq!(space.read("done"), "\n");
}

#[test]
fn with_retries_it_runs_again_but_only_once_the_environment_is_supplied() {
    let mut space = Space::new();
    space.set("WHO", "the-first-caller");
    let run = space.start(&format!(
        "tasks: [{{ id: a, retries: 1, run: 'echo $WHO >> who; {}' }}]",
        until_file("go")
    ));
    space.written("who");
    space.crash();
    let stored = ["orca-dag.db", "orca-dag.db-wal"]
        .map(|name| fs::read(space.home().join(name)).unwrap())
        .concat();
    assert!(!String::from_utf8_lossy(&stored).contains("the-first-caller"));

    space.set("WHO", "status");
    let dag = space.until(&run, |dag| dag.status("a") == "ready");
    assert!(
        dag.state() == "waiting" && dag.reason("a").contains("the server restarted"),
        "{dag:?}"
    );
    space.write("go", "");
    space.set("WHO", "bare");
    space.cli(&["--no-skill"]).exits(0);
    space.until_state(&run, "completed");
    assert_eq!(space.read("who"), "the-first-caller\nbare\n");
}

#[test]
fn a_paused_run_stays_paused_and_an_answer_is_kept() {
    let space = Space::new();
    let run = space.start("tasks: [{ id: a, gate: Go?, run: echo > ran }]");
    space.cli(&["pause", &run]).exits(0);
    space.answer("gate", "approved");
    space.crash();
    space.cli(&["open"]).exits(0);
    assert_eq!([space.dag(&run).state(), &space.read("ran")], ["paused", ""]);
    space.cli(&["run", &run]).exits(0);
}

#[test]
fn run_pressed_many_times_at_once_starts_each_task_once() {
    let space = Space::new();
    let run =
        space.apply(&format!("tasks: [{{ id: a, run: 'echo >> ran; {}' }}]", until_file("go")));
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                assert_eq!(space.api("POST", "/api/run", &json!({ "runId": run })).0, 200)
            });
        }
    });
    space.write("go", "");
    space.until_state(&run, "completed");
    assert_eq!(space.read("ran"), "\n");
}

#[test]
fn clients_that_start_together_share_one_server() {
    let space = Space::new();
    let plan = space.plan_file("tasks: [{ id: a, run: 'true' }]");
    thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(|| space.cli(&["run", &plan]).exits(0))))
    });
    assert_eq!(space.get("/api/runs")["runs"].as_array().unwrap().len(), 6);
}

#[test]
fn killed_again_and_again_it_keeps_order_and_never_has_two_live_attempts() {
    let space = Space::new();
    // Each attempt looks whether the one before it is still there.
    let work = "'t=$ORCA_DAG_TASK; ps -o stat= -p $(cat $t.pid || echo 99999) | grep -qv Z && test -e $t.pid && echo $t >> twice; \
                echo $$ > $t.new; mv $t.new $t.pid; sleep 0.05; echo $t >> order'";
    let tasks: String = (0..40)
        .map(|n| {
            format!(
                "  - {{ id: t{n}, retries: 50, needs: [{}], run: {work} }}\n",
                if n < 4 { String::new() } else { format!("t{}", n - 4) }
            )
        })
        .collect();
    let run = space.start(&format!("tasks:\n{tasks}"));
    for progress in [3, 9, 14, 22, 29] {
        eventually(|| (space.read("order").lines().count() >= progress).ok_or(progress));
        space.crash();
        space.cli(&["run", &run, "--detach"]).exits(0);
    }
    space.until_state(&run, "completed");
    assert_eq!(space.read("twice"), "");
    let order = space.read("order");
    let order: Vec<usize> = order.lines().map(|line| line[1..].parse().unwrap()).collect();
    for n in 4..40 {
        assert!(
            order.iter().rposition(|&done| done == n - 4).unwrap()
                < order.iter().position(|&done| done == n).unwrap()
        );
    }
}

use crate::space::{Space, eventually, is_alive};

/// A shell and three descendants, none of which a plain kill of the shell would end.
pub const STUBBORN: &str = "|
      trap '' TERM
      (sleep 600 & echo $! >> pids)
      (perl -MPOSIX -e 'setsid; exec qw(sleep 600)' & echo $! >> pids)
      (env -i /bin/sleep 600 & echo $! >> pids)
      echo $$ >> pids; echo before the end; echo > began
      sleep 600";

#[track_caller]
pub fn assert_all_gone(space: &Space) {
    let pids = space.read("pids");
    assert_eq!(pids.lines().count(), 4);
    assert_eq!(pids.lines().filter(|pid| is_alive(pid)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn stop_ends_the_whole_tree() {
    let space = Space::new();
    let run = space.start(&format!("tasks:\n  - id: a\n    run: {STUBBORN}"));
    space.written("began");
    space.cli(&["stop", &run]).exits(0);
    assert_all_gone(&space);
    assert_eq!(space.dag(&run).reason("a"), "stopped; starts again on Run");
}

#[test]
fn a_timeout_ends_the_whole_tree_and_fails_the_task() {
    let space = Space::new();
    let (_, dag) =
        space.run(&format!("tasks:\n  - id: a\n    timeout: 2s\n    run: {STUBBORN}"), "failed");
    assert_all_gone(&space);
    assert_eq!([dag.reason("a"), dag.result("a")], ["timed out after 2s", "before the end"]);
}

#[test]
fn shutdown_ends_the_whole_tree_and_leaves_the_run_stopped() {
    let space = Space::new();
    let run = space.start(&format!("tasks:\n  - id: a\n    run: {STUBBORN}"));
    space.written("began");
    space.cli(&["shutdown"]).exits(0);
    assert_all_gone(&space);
    assert_eq!(space.dag(&run).state(), "stopped");
}

#[test]
fn exiting_cleanly_on_a_timeout_is_no_success() {
    let space = Space::new();
    let (_, dag) = space.run("tasks: [{ id: a, timeout: 500ms, retries: 1, run: 'trap \"exit 0\" TERM; sleep 600 & wait' }]", "failed");
    assert_eq!(dag.node("a")["attempts"], 2);
}

#[test]
fn a_background_child_that_holds_the_pipe_serves_later_tasks_and_ends_with_the_run() {
    let space = Space::new();
    let (_, dag) = space.run(
        "tasks:
  - { id: serve, run: 'sleep 600 & echo $! > pid; echo started' }
  - { id: use, needs: serve, run: 'kill -0 $(cat pid)' }",
        "completed",
    );
    assert_eq!(dag.result("serve"), "started");
    eventually(|| if is_alive(&space.read("pid")) { Err("it lives") } else { Ok(()) });
}

#[test]
fn one_task_can_be_stopped_while_the_others_go_on() {
    let space = Space::new();
    let run =
        space.start("tasks: [{ id: a, retries: 3, run: sleep 600 }, { id: b, run: sleep 600 }]");
    space.cli(&["stop", &run, "a"]).exits(0);
    let dag = space.until(&run, |dag| dag.status("a") == "failed");
    assert_eq!([dag.reason("a"), dag.status("b")], ["stopped by a person", "dispatched"]);
}

//! Oddities that depend on real processes. The recordings cover the rest.

use crate::fixture::{Orca, text, until};

#[test]
fn an_agent_that_is_not_installed_succeeds() {
    let orca = Orca::new(&["--agents=", "--quiet-ms=100"]);
    let run = orca.coordinator();
    let worker = run.start("Do the work.");
    assert_eq!(run.report(&worker.task, "completed")["subject"], "<short status>");
}

#[test]
fn a_dead_agent_still_looks_alive() {
    let orca = Orca::new(&[]);
    let worker = orca.coordinator().start("@die");
    until("the shell", || orca.screen(&worker.terminal).ends_with("\n$\n").then_some(()));
    let shown = orca.ok("orchestration worker-show --dispatch", &[&worker.dispatch]);
    assert_eq!(shown["observation"]["status"], "running");
    let idle = orca.ok("terminal wait --for=tui-idle --terminal", &[&worker.terminal]);
    assert_eq!(idle["wait"]["satisfied"], true);
}

#[test]
fn a_start_goes_on_after_its_connection_is_lost() {
    let orca = Orca::new(&["--connection-ms=1", "--start-delay-ms=1000"]);
    let run = orca.coordinator();
    let start = format!("worker-start --agent=claude --task={}", run.task("Slow."));
    let lost = run.call(&start);
    assert_eq!(lost.code(), "runtime_unavailable");
    orca.control(&["set", "--connection-ms=30000"]);
    let request = text(&lost.json["error"]["data"]["orchestrationRequestId"]);
    assert_eq!(run.ok(&start, &["--retry-request", &request])["state"], "ready");
    assert_eq!(orca.ok("orchestration worker-list", &[])["workers"].as_array().unwrap().len(), 1);
}

#[test]
fn a_refused_report_arrives_as_mail() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    run.start("@bad-report\n@hang");
    assert!(text(&run.message("worker_done")["payload"]).contains("_orcaLifecycleRejection"));
    assert_eq!(run.ok("task-list", &[])["tasks"][0]["status"], "dispatched");
}

#[test]
fn an_agents_child_cannot_act_as_another_terminal() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let line = format!("orca orchestration task-create --spec=x --from={} --json", run.handle);
    let worker = run.start(&format!("@sh {line}"));
    run.report(&worker.task, "failed");
    assert!(orca.screen(&worker.terminal).contains("consumer_fenced"));

    let shell = orca.terminal();
    orca.ok("terminal send --enter --terminal", &[&shell, "--text", &line]);
    orca.wait_for_text(&shell, r#""ok": true"#);
}

#[test]
fn an_agent_that_was_idle_before_a_restart_cannot_be_reused() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let worker = run.start("Work.");
    run.report(&worker.task, "completed");
    orca.ok("terminal wait --for=tui-idle --terminal", &[&worker.terminal]);
    orca.control(&["restart"]);
    let (task, terminal) = (run.task("More."), worker.terminal);
    let start =
        run.call(&format!("worker-start --task={task} --terminal={terminal} --timeout-ms=50"));
    assert_eq!(start.json["result"]["lastError"], "timeout");
}

#[test]
fn a_worker_whose_terminal_was_closed_is_never_released() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let worker = run.start("Work.");
    run.report(&worker.task, "completed");
    orca.control(&["kill-terminal", &worker.terminal]);
    let release = orca.ok("orchestration worker-release --dispatch", &[&worker.dispatch]);
    assert_eq!(release["reason"], "identity_unproven");
}

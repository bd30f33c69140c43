//! One test for each way in which Orca surprises a coordinator.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::{InOrca, fake_only, plan};
use crate::space::{eventually, list, text};

#[test]
fn an_agent_that_is_not_installed_is_refused_before_anything_starts() {
    let orca = InOrca::new();
    let run = orca.new_run();
    orca.task("a", "", &[]);
    orca.cli(&["run", &run, "--harness", "kimi"])
        .exits(2)
        .says("there is no program `kimi`")
        .says("npm install");
    assert_eq!(orca.row(&run, "a")["status"], "ready");
    orca.assert_no_terminal_left();
}

#[test]
fn the_sample_report_that_a_bare_shell_sends_is_a_failure() {
    let mut orca = InOrca::new();
    // On our PATH, and not on that of Orca's terminals.
    let only_here = orca.scratch("user/kimi");
    fs::write(&only_here, "").unwrap();
    fs::set_permissions(&only_here, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", orca.env["PATH"], orca.scratch("user").display());
    orca.set("PATH", path);
    let (run, dag) = orca.run(&plan(json!([{ "id": "a", "spec": "x", "harness": "kimi" }, { "id": "b", "needs": "a", "spec": orca.note("b") }])), "failed");
    assert!(dag.reason("a").contains("harness did not start"), "{dag:?}");
    assert_eq!(
        [&orca.row(&run, "a")["status"], &orca.row(&run, "b")["status"]],
        ["failed", "pending"]
    );
    assert!(orca.journal().is_empty());
}

#[test]
fn a_resolution_in_orca_opens_nothing_by_itself() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let build = orca.task("build", &format!("{}\n{}", orca.hold(), orca.note("build")), &[]);
    let [early, rejected, unclear, two] = ["early", "rejected", "unclear", "two"]
        .map(|title| orca.task(title, &orca.note(title), &[&build]));
    orca.resolve(&orca.gate(&early, "Early?"), "approved");
    orca.resolve(&orca.gate(&rejected, "Really?"), "Rejected");
    orca.resolve(&orca.gate(&unclear, "Sure?"), "hmm, maybe");
    orca.gate(&two, "Second?");
    orca.resolve(&orca.gate(&two, "First?"), "approved");
    orca.press_run(&run);
    orca.worker_of(&run, "build");
    orca.let_go();

    let dag =
        orca.until(&run, |dag| dag.status("early") == "completed" && dag.state() == "waiting");
    assert_eq!(orca.journal(), ["build", "early"]);
    assert_eq!(
        [dag.status("rejected"), dag.status("unclear"), dag.status("two")],
        ["failed", "blocked", "blocked"]
    );
    assert_eq!(
        ["rejected", "unclear", "two"].map(|title| orca.row(&run, title)["status"].clone()),
        ["failed", "blocked", "blocked"]
    );
    let mut asked: Vec<_> =
        orca.inbox().iter().map(|item| text(&item["question"]).to_owned()).collect();
    asked.sort();
    assert_eq!(asked, ["Second?", "Sure?"]);
}

#[test]
fn a_gate_on_a_completed_task_does_not_run_it_again() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let first = orca.task("first", &orca.note("first"), &[]);
    orca.cli(&["run", &run]).exits(0);
    orca.planner("run-use", &[&format!("--id={run}")]);
    orca.resolve(&orca.gate(&first, "Was it good?"), "approved");
    orca.task("second", &orca.note("second"), &[&first]);
    orca.cli(&["run", &run]).exits(0);
    assert_eq!(orca.journal(), ["first", "second"]);
    assert_eq!(orca.row(&run, "first")["status"], "completed");
}

#[test]
fn a_task_made_after_its_needs_completed_starts() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let done = orca.task("done", &orca.note("done"), &[]);
    orca.planner(
        "task-update",
        &[&format!("--id={done}"), "--status=completed", "--result=by hand"],
    );
    orca.task("late", &orca.note("late"), &[&done]);
    assert_eq!(orca.row(&run, "late")["status"], "pending");
    assert_eq!(orca.cli(&["run", &run, "--json"]).exits(0).json()["state"], "completed");
    assert_eq!(orca.journal(), ["late"]);
    assert_eq!(orca.dag(&run).result("done"), "by hand");
}

#[test]
fn a_start_that_loses_its_connection_is_joined_and_not_repeated() {
    let orca = fake_only!("--connection-ms=400", "--start-delay-ms=1500");
    let (_, dag) = orca.run(&plan(json!([{ "id": "a", "spec": orca.note("a") }])), "completed");
    assert_eq!((orca.journal().len(), &dag.node("a")["attempts"]), (1, &json!(1)));
    assert!(orca.calls("worker-start").len() >= 2);
    orca.assert_no_terminal_left();
}

#[test]
fn a_dead_agent_is_flagged_and_can_be_retried() {
    let orca = InOrca::new().impatient("8s");
    let run =
        orca.start(&plan(json!([{ "id": "a", "spec": format!("{}\n@die", orca.note("a")) }])));
    assert_eq!(orca.item("dead")["options"][0]["label"], "Retry");
    orca.answer("dead", "retry");
    orca.until_noted(2);
    orca.answer("dead", "Stop");
    assert_eq!(orca.until_state(&run, "failed").reason("a"), "stopped by a person");
    orca.assert_no_terminal_left();
}

#[test]
fn a_worker_whose_terminal_is_gone_is_given_up_and_tried_again() {
    let orca = InOrca::new().impatient("8s");
    let run = orca.start(&plan(json!([{ "id": "a", "retries": 1, "spec": format!("{}\n{}", orca.note("a"), orca.hold()) }])));
    let terminal = orca.worker_of(&run, "a")["assigneeHandle"].clone();
    orca.until_noted(1);
    orca.envelope(&["terminal", "close", &format!("--terminal={}", text(&terminal))]);
    orca.until_noted(2);
    orca.let_go();
    orca.until_state(&run, "completed");
    orca.assert_no_terminal_left();
}

#[test]
fn retries_are_counted_by_us_and_a_failed_start_leaves_no_terminal() {
    let orca = InOrca::new();
    let once = format!("@fail-once {}", orca.scratch("once").display());
    let (run, dag) = orca.run(&plan(json!([{ "id": "never", "spec": "x", "model": "trust", "retries": 1 }, { "id": "flaky", "spec": once, "retries": 1 }])), "failed");
    assert!(dag.reason("never").contains("Orca could not start claude"), "{dag:?}");
    assert_eq!([&dag.node("never")["attempts"], &dag.node("flaky")["attempts"]], [2, 2]);
    assert_eq!(dag.status("flaky"), "completed");
    orca.cli(&["logs", &run, "never"]).says("trust");
    orca.assert_no_terminal_left();
}

#[test]
fn blocked_without_a_gate_is_no_question_and_goes_on() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let task = orca.task("a", &format!("{}\n{}", orca.note("a"), orca.hold()), &[]);
    let worker = orca.planner("worker-start", &[&format!("--task={task}"), "--agent=claude"]);
    orca.until_noted(1);
    orca.call(&[
        "orchestration",
        "worker-stop",
        &format!("--dispatch={}", text(&worker["dispatchId"])),
    ]);
    assert_eq!(orca.dag(&run).status("a"), "ready");
    assert!(orca.inbox().is_empty());
    orca.let_go();
    orca.cli(&["run", &run]).exits(0);
}

#[test]
fn output_is_saved_before_a_worker_is_released_or_stopped() {
    let orca = InOrca::new();
    let slow = format!("@print half way\n{}\n{}", orca.note("slow"), orca.hold());
    let run = orca.start(&plan(json!([{ "id": "quick", "spec": "@print all done" }, { "id": "slow", "needs": "quick", "spec": slow }])));
    orca.until_noted(1);
    assert_eq!(orca.cli(&["stop", &run, "--json"]).exits(0).json()["state"], "stopped");
    orca.assert_no_terminal_left();
    orca.cli(&["logs", &run]).says("all done").says("half way");

    orca.let_go();
    orca.cli(&["run", &run]).exits(0);
    assert_eq!(orca.dag(&run).node("quick")["attempts"], 1);
    orca.assert_no_terminal_left();
}

#[test]
fn a_refused_report_completes_nothing() {
    let orca = InOrca::new();
    let spec = format!("@bad-report\n@heartbeat\n{}", orca.hold());
    let run = orca.start(&plan(
        json!([{ "id": "a", "spec": spec }, { "id": "b", "needs": "a", "spec": "x" }]),
    ));
    // The heartbeat comes after the report, so that has been read by now.
    eventually(|| {
        orca.get("/api/run-status")["attempts"][0]["lastHeartbeatAt"]
            .as_str()
            .map(drop)
            .ok_or("no heartbeat")
    });
    assert_eq!([orca.dag(&run).status("a"), orca.dag(&run).status("b")], ["dispatched", "pending"]);
    orca.let_go();
    orca.until_state(&run, "completed");
}

#[test]
fn losing_the_run_is_said_starts_nothing_and_is_undone_only_when_asked() {
    let orca = InOrca::new();
    let run = orca.start(&plan(json!([{ "id": "a", "spec": orca.hold() }, { "id": "b", "needs": "a", "spec": orca.note("b") }])));
    orca.worker_of(&run, "a");
    orca.planner("run-use", &[&format!("--id={run}")]);
    orca.until(&run, |dag| text(&dag.0["reason"]).contains("another terminal took this Run"));
    orca.let_go();
    let dag = orca.until(&run, |dag| dag.status("a") == "completed");
    assert_eq!([dag.state(), dag.status("b")], ["waiting", "ready"]);
    assert_eq!(
        orca.call(&["orchestration", "run-show", &format!("--id={run}")])["run"]["coordinator_handle"],
        orca.planner
    );

    orca.cli(&["run", &run])
        .exits(0)
        .says(&format!("takes the Run from the Orca terminal {}", orca.planner));
    assert_eq!(orca.journal(), ["b"]);
    orca.assert_no_terminal_left();
}

#[test]
fn questions_and_escalations_reach_the_inbox_and_their_answers_the_worker() {
    let orca = InOrca::new();
    let run = orca.start(&plan(json!([{ "id": "a", "spec": "@ask Which database? | sqlite,postgres\n@escalate No access" }])));
    let question = orca.item("question");
    assert_eq!(
        [&question["question"], &question["options"][1]["label"]],
        ["Which database?", "postgres"]
    );
    assert_eq!(orca.dag(&run).state(), "waiting");
    orca.answer("question", "--neither, use $files");
    orca.answer("escalation", "use the mirror");
    let result = orca.until_state(&run, "completed").result("a").to_owned();
    assert!(
        result.contains("answer: --neither, use $files") && result.contains("use the mirror"),
        "{result}"
    );
}

#[test]
fn a_running_task_that_is_set_ready_never_has_two_workers() {
    let orca = InOrca::new();
    let alone = format!(
        "@sh cd {} && ! ps -o stat= -p $(cat pid) | grep -qv Z && echo $PPID > pid",
        orca.scratch("user").display()
    );
    let run = orca.start(&plan(json!([{ "id": "a", "retries": 1, "spec": format!("{alone}\n{}\n{}", orca.note("a"), orca.hold()) }])));
    let task = orca.worker_of(&run, "a")["id"].clone();
    orca.until_noted(1);
    let ours = orca.get("/api/run-status")["coordinatorHandle"].clone();
    orca.call(&[
        "orchestration",
        "task-update",
        &format!("--id={}", text(&task)),
        "--status=ready",
        &format!("--from={}", text(&ours)),
    ]);
    orca.until_noted(2);
    orca.let_go();
    orca.until_state(&run, "completed");
    orca.assert_no_terminal_left();
}

#[test]
fn a_reset_in_orca_leaves_no_agent_running() {
    let orca = fake_only!();
    let run = orca.start(&plan(json!([{ "id": "a", "spec": "@hang" }])));
    orca.worker_of(&run, "a");
    orca.call(&["orchestration", "reset", "--tasks"]);
    orca.until(&run, |dag| list(&dag.0["nodes"]).is_empty() && dag.state() == "failed");
    orca.assert_no_terminal_left();
}

#[test]
fn the_order_of_tasks_is_stable_and_a_repeated_need_is_one_edge() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let first = orca.task("first", "", &[]);
    ["b", "c", "d"].into_iter().for_each(|title| drop(orca.task(title, "", &[&first, &first])));
    let before = orca.dag(&run).0;
    assert_eq!(list(&before["edges"]).len(), 3);
    orca.task("e", "", &[]);
    assert_eq!(list(&orca.dag(&run).0["nodes"])[..4], *list(&before["nodes"]));
}

#[test]
fn our_terminal_is_known_by_its_handle_and_a_close_that_fails_is_no_fault() {
    let orca = fake_only!("--tab-not-found=9");
    let run = orca.start(&plan(json!([{ "id": "a", "gate": "Go?", "spec": "x" }])));
    orca.item("gate");
    // A restart drops the titles.
    orca.control(&["restart"]);
    orca.answer("gate", "approved");
    orca.until_state(&run, "completed");
    assert_eq!(
        orca.calls("terminal create").iter().filter(|call| call.contains("coordinator")).count(),
        1
    );
    orca.assert_no_terminal_left();
}

#[test]
fn workers_in_terminals_of_our_own_are_stopped_and_closed_by_us() {
    let orca = InOrca::new();
    let spec = format!("{}\n{}", orca.note("began"), orca.hold());
    let model = "a/b c'$(touch pwned)";
    let run = orca.start(&plan(json!([
        { "id": "one-shot", "harness": "opencode", "model": model, "spec": format!("\"$(touch pwned)\n{spec}") },
        { "id": "custom", "harness": "codex --profile 'my own'", "spec": spec },
    ])));
    orca.until_noted(2);
    ["one-shot", "custom"].into_iter().for_each(|task| drop(orca.worker_of(&run, task)));
    orca.cli(&["stop", &run]).exits(0);
    orca.assert_no_terminal_left();
    orca.let_go();
    orca.cli(&["run", &run]).exits(0);
    orca.cli(&["logs", &run]).says("my own").says("$(touch pwned)");
    assert!(!orca.workspace.join("pwned").exists());
    assert_eq!(orca.get("/api/models/opencode")["models"][0], "alpha/large");
    orca.assert_no_terminal_left();
}

#[test]
fn a_worker_learns_the_results_and_answers_that_orcas_prompt_leaves_out() {
    let orca = InOrca::new();
    let run = orca.start(&plan(json!([{ "id": "a", "run": "echo forty-two" }, { "id": "b", "needs": "a", "gate": "Go?", "spec": "x" }])));
    orca.cli(&["answer", text(&orca.item("gate")["id"]), "approved", "--note", "gently"]).exits(0);
    orca.until_state(&run, "completed");
    let briefing = orca.read(text(&orca.row(&run, "b")["spec"]).lines().last().unwrap());
    assert!(briefing.contains("forty-two") && briefing.contains("approved (gently)"), "{briefing}");

    let run = orca.new_run();
    let gated = orca.task("gated", &orca.hold(), &[]);
    orca.resolve(&orca.gate(&gated, "Is it mail?"), "approved");
    orca.press_run(&run);
    let mail = || orca.call(&["orchestration", "inbox"]).to_string();
    eventually(|| {
        Some(mail()).filter(|mail| mail.contains("Is it mail? **approved**")).ok_or_else(mail)
    });
}

#[test]
fn a_worktree_that_orca_has_not_found_yet_is_named_and_nothing_starts() {
    let mut orca = fake_only!();
    let git = "git init -q . && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a && git worktree add -q ../linked";
    assert!(orca.program("sh", &["-c", git]).status().unwrap().success());
    let run = orca.new_run();
    orca.task("a", &orca.note("a"), &[]);
    let (known, linked) = (orca.workspace.clone(), orca.scratch("linked"));
    orca.workspace = linked;
    orca.cli(&["run", &run]).exits(2).says("Orca does not know the workspace");
    orca.workspace = known;
    orca.cli(&["run", &run]).exits(0);
    assert_eq!(orca.journal(), ["a"]);
}

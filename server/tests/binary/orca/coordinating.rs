use serde_json::json;

use super::{InOrca, fake_only, plan};
use crate::{
    http::assert_has,
    space::{BINARY, eventually, list, text},
};

fn check_a_whole_plan(orca: &InOrca) {
    let tasks = json!([
        { "id": "ship", "needs": ["test", "ok"], "gate": { "question": "--Where?", "options": ["staging"] }, "spec": orca.note("ship") },
        { "id": "ok", "needs": "test", "gate": "Fine so far?" },
        { "id": "test", "needs": ["api", "ui"], "run": format!("echo $ORCA_DAG_TASK >> {}", orca.scratch("journal").display()) },
        { "id": "api", "title": "--接口 API", "model": "opus", "effort": "high", "spec": orca.note("build") },
        { "id": "ui", "harness": "codex", "spec": orca.note("build") },
    ]);
    let applied = orca
        .cli(&["apply", &orca.plan_file(&json!({ "tasks": tasks }).to_string()), "--json"])
        .exits(0)
        .json();
    let run = text(&applied["runId"]);
    assert_eq!(applied["engine"], "orca");
    assert_eq!(orca.row(run, "ship")["status"], "blocked");
    assert_eq!(orca.row(run, "--接口 API")["id"], orca.dag(run).node("api")["id"]);
    assert!(orca.inbox().is_empty());
    orca.assert_no_terminal_left();

    orca.press_run(run);
    orca.answer("gate", "approved");
    orca.answer("gate", "no");
    orca.until_state(run, "failed");
    assert_eq!(
        ["ok", "test", "ship"].map(|title| orca.row(run, title)["status"].clone()),
        ["completed", "completed", "failed"]
    );
    orca.cli(&["retry", run, "ship"]).exits(0);
    orca.answer("gate", "staging");
    orca.until_state(run, "completed");
    assert_eq!(orca.journal(), ["build", "build", "test", "ship"]);
    orca.cli(&["logs", run, "api"]).says("opus").says("high");
    orca.assert_no_terminal_left();
}

#[test]
fn a_plan_becomes_a_real_run_in_orca_and_runs() {
    check_a_whole_plan(&InOrca::new());
}

#[test]
fn and_so_on_an_orca_that_needs_full() {
    let orca = fake_only!("--version=current");
    check_a_whole_plan(&orca);
    assert_eq!(orca.calls("run-list --limit=1 ").len(), 1);
}

#[test]
fn workers_start_side_by_side_up_to_the_cap() {
    let orca = InOrca::new();
    let run = orca.new_run();
    ["a", "b", "c"].into_iter().for_each(|title| {
        drop(orca.task(title, &format!("{}\n{}", orca.note(title), orca.hold()), &[]))
    });
    orca.cli(&["status"]).says("made in Orca");
    assert_eq!(
        orca.api(
            "POST",
            "/api/run",
            &json!({ "runId": run, "maxConcurrency": 2, "defaultHarness": "codex" })
        )
        .1["busy"],
        2
    );
    orca.until_noted(2);
    assert_eq!(
        list(&orca.dag(&run).0["nodes"]).iter().filter(|node| node["status"] == "ready").count(),
        1
    );
    assert_has(
        &orca.get("/api/terminals")["terminals"][0],
        "handle worktreePath worktreeId branch title connected writable",
    );
    orca.let_go();
    orca.until_state(&run, "completed");
    orca.assert_no_terminal_left();
}

#[test]
fn an_idle_worker_is_reused_only_when_asked_and_alike() {
    let orca = InOrca::new();
    let spec = format!("@sh echo $PPID >> {}", orca.scratch("journal").display());
    let tasks = json!([{ "id": "a", "spec": spec }, { "id": "b", "needs": "a", "spec": spec }, { "id": "c", "needs": "b", "model": "other", "spec": spec }]);
    for reuse in [true, false] {
        orca.run(&json!({ "reuse_workers": reuse, "tasks": tasks }).to_string(), "completed");
        orca.assert_no_terminal_left();
    }
    let same_as_before: Vec<_> = orca.journal().windows(2).map(|pair| pair[0] == pair[1]).collect();
    assert_eq!(same_as_before, [true, false, false, false, false]);
}

#[test]
fn a_timeout_stops_the_worker_and_fails_the_task_in_orca_too() {
    let orca = InOrca::new();
    let (run, dag) =
        orca.run(&plan(json!([{ "id": "a", "spec": "@hang", "timeout": "3s" }])), "failed");
    assert_eq!(
        [dag.reason("a"), text(&orca.row(&run, "a")["status"])],
        ["timed out after 3s", "failed"]
    );
    orca.assert_no_terminal_left();
}

#[test]
fn a_numbered_prompt_shows_its_options_and_the_choice_is_typed() {
    let orca = InOrca::new().impatient("8s");
    let run = orca.start(&plan(json!([{ "id": "a", "spec": "@menu" }])));
    let prompt = orca.item("prompt");
    assert_eq!(list(&prompt["options"]).len(), 3);
    orca.cli(&["answer", text(&prompt["id"]), "rm -rf"]).exits(2);
    orca.answer("prompt", "2");
    assert!(orca.until_state(&run, "completed").result("a").contains("chose: 2"));
}

#[test]
fn a_choice_is_not_typed_into_a_screen_that_has_changed() {
    let orca = fake_only!().impatient("20s");
    let run = orca.start(&plan(
        json!([{ "id": "a", "spec": format!("@menu\n{}\n{}", orca.note("chosen"), orca.hold()) }]),
    ));
    let prompt = orca.item("prompt");
    orca.call(&[
        "terminal",
        "send",
        &format!("--terminal={}", text(&orca.worker_of(&run, "a")["assigneeHandle"])),
        "--text=1",
    ]);
    orca.until_noted(1);
    orca.cli(&["answer", text(&prompt["id"]), "3"]);
    eventually(|| {
        (orca.get(&format!("/api/runs/{run}"))["tasks"][0]["undelivered"].is_null())
            .ok_or("undelivered")
    });
    assert_eq!(orca.calls("--text=3"), [""; 0]);
}

#[test]
fn a_long_silent_worker_is_flagged_and_may_still_finish() {
    let orca = InOrca::new().impatient("2s");
    let run = orca.start(&plan(json!([{ "id": "a", "spec": orca.hold() }])));
    orca.item("silent");
    orca.let_go();
    orca.until_state(&run, "completed");
    assert!(orca.inbox().is_empty());
}

#[test]
fn a_worker_cannot_answer_a_gate() {
    let orca = InOrca::new();
    let gate = orca.scratch("gate");
    let sly = format!(
        "{}\n@sh ORCA_DAG_HOME=\"{}\" {BINARY} answer $(cat {}) approved",
        orca.hold(),
        orca.home().display(),
        gate.display()
    );
    let run = orca.start(&plan(
        json!([{ "id": "sly", "spec": sly }, { "id": "ship", "gate": "Go?", "run": "true" }]),
    ));
    orca.worker_of(&run, "sly");
    std::fs::write(gate, text(&orca.item("gate")["id"])).unwrap();
    orca.let_go();
    assert_eq!(orca.until(&run, |dag| dag.status("sly") == "failed").status("ship"), "blocked");
    orca.cli(&["logs", &run, "sly"]).says("refused from inside a task");
}

#[test]
fn a_gate_of_a_run_that_is_not_ours_is_answered_and_the_run_let_go() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let gate = orca.gate(&orca.task("a", "", &[]), "Go?");
    assert_eq!(orca.dag(&run).0["gates"][0]["id"], gate);
    orca.cli(&["answer", &gate, "deny"]).exits(0).says("takes the Run from");
    assert_eq!(
        orca.call(&["orchestration", "gate-list", &format!("--run={run}")])["gates"][0]["resolution"],
        "deny"
    );
    assert_eq!(orca.row(&run, "a")["status"], "failed");
    orca.assert_no_terminal_left();
}

#[test]
fn a_task_on_an_unreachable_server_waits_while_the_rest_go_on() {
    let orca = fake_only!();
    let folder = format!("--folder={}", orca.scratch("user").display());
    orca.control(&["remote", "box", &folder, "--down"]);
    let run = orca.start(&plan(
        json!([{ "id": "far", "on": "box", "spec": "@sh pwd" }, { "id": "near", "spec": "x" }]),
    ));
    orca.until(&run, |dag| {
        dag.status("near") == "completed"
            && dag.reason("far") == "the Orca server `box` cannot be reached"
    });
    orca.control(&["remote", "box"]);
    assert_eq!(orca.until_state(&run, "completed").node("far")["attempts"], 1);
    orca.cli(&["logs", &run, "far"]).says("/user");
    assert!(
        !orca
            .call(&["terminal", "list", "--environment=box"])
            .to_string()
            .contains("\"connected\":true")
    );
}

#[test]
fn with_several_workspaces_an_unpinned_start_is_refused() {
    let mut orca = fake_only!();
    let (run, first) = (orca.new_run(), orca.workspace.clone());
    orca.task("a", "", &[]);
    orca.cli(&["open"]).exits(0);
    orca.workspace = orca.scratch("user");
    orca.cli(&["open"]).exits(0);
    assert_eq!(
        orca.api("POST", "/api/run", &json!({ "runId": run })).1["code"],
        "workspace_required"
    );
    assert_eq!(orca.api("POST", "/api/run", &json!({ "runId": run, "workspace": first })).0, 200);
    orca.until_state(&run, "completed");
}

#[test]
fn a_ninth_active_run_is_refused() {
    let orca = fake_only!();
    let gated = plan(json!([{ "id": "a", "gate": "Go?" }]));
    (0..8).for_each(|_| drop(orca.start(&gated)));
    orca.cli(&["run", &orca.apply(&gated)]).exits(2).says("8 Runs are active in Orca");
    orca.cli(&["shutdown"]).exits(0);
    orca.assert_no_terminal_left();
}

#[test]
fn new_run_every_page_of_the_list_and_reset() {
    let orca = fake_only!("--page-size=2");
    let runs = [(); 4].map(|()| orca.new_run());
    orca.task("a", "", &[]);
    orca.dag(&runs[3]);
    let made = orca.api("POST", "/api/runs", &json!({ "objective": "--New" })).1;
    assert_eq!(
        orca.call(&["orchestration", "run-show", &format!("--id={}", text(&made["run"]["id"]))])["run"]
            ["objective"],
        "--New"
    );
    assert_eq!(list(&orca.get("/api/runs")["runs"]).len(), 5);
    assert_eq!(orca.api("POST", "/api/reset", &json!({ "confirmAllRuns": true })).0, 200);
    assert!(list(&orca.dag(&runs[3]).0["nodes"]).is_empty());
    orca.assert_no_terminal_left();
}

#[test]
fn a_custom_harness_that_ends_at_once_fails_with_its_output_and_runs_no_prompt() {
    let orca = InOrca::new();
    let spec = format!("\ntouch {}", orca.scratch("pwned").display());
    let (run, dag) = orca.run(
        &plan(json!([{ "id": "a", "harness": "echo $ORCA_DAG_TASK gone", "spec": spec }])),
        "failed",
    );
    assert!(dag.reason("a").contains("ended before it was given the prompt"), "{dag:?}");
    orca.cli(&["logs", &run]).says("a gone");
    assert!(!orca.scratch("pwned").exists());
    orca.assert_no_terminal_left();
}

#[test]
fn a_chain_that_goes_well_needs_no_correction_in_orca() {
    let orca = fake_only!();
    let last_first =
        (0..6).rev().map(|n| json!({ "id": n, "needs": (n > 0).then(|| n - 1), "spec": "x" }));
    orca.run(&plan(last_first.collect()), "completed");
    assert_eq!(orca.calls("task-update"), [""; 0]);
}

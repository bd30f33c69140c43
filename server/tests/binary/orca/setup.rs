//! Finding Orca, and saying what is wrong with it.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use super::{InOrca, fake_only, plan};
use crate::space::{BINARY, Said, Space, eventually, list, text};

fn problems(space: &Space) -> Vec<Value> {
    list(&space.cli(&["doctor", "--json"]).json()["checks"])
        .iter()
        .filter(|check| check["ok"] == false)
        .cloned()
        .collect()
}

#[test]
fn doctor_names_each_problem_and_its_fix_mends_it() {
    let mut orca = fake_only!();
    orca.cli(&["doctor"])
        .exits(0)
        .says("1.4.184 is running")
        .says("@agentclientprotocol/codex-acp");
    orca.workspace = orca.scratch("user");
    let unregistered = &problems(&orca)[0];
    assert_eq!(unregistered["code"], "workspace_not_registered");
    assert!(orca.program("sh", &["-c", "git init -q ."]).status().unwrap().success());
    Said::of(orca.program("sh", &["-c", text(&unregistered["fix"])]).output().unwrap()).exits(0);
    orca.cli(&["doctor"]).exits(0);

    orca.control(&["set", "--version=1.4.162"]);
    orca.cli(&["doctor"]).exits(1).says("Orca 1.4.162 is too old");
    orca.cli(&["status"]).exits(0).says("warning: Orca 1.4.162 is too old");
    orca.control(&["stop"]);
    orca.cli(&["doctor"]).exits(1).says("Orca is not running").says("orca-ide open");
    orca.cli(&["run", &orca.plan_file(&plan(json!([{ "id": "a", "run": "true" }])))])
        .exits(1)
        .says("Orca is not running");

    let codes: Vec<_> =
        problems(&Space::new()).iter().map(|problem| problem["code"].clone()).collect();
    assert_eq!(codes, ["orca_missing", "harness_missing"]);
}

#[test]
fn a_reply_without_a_field_is_an_error_that_names_the_version() {
    let orca = fake_only!();
    let run = orca.new_run();
    orca.task("a", "", &[]);
    for field in ["spec", "deps", "result", "tasks"] {
        orca.control(&["set", &format!("--drop-field={field}")]);
        orca.cli(&["status", &run])
            .exits(1)
            .says("Orca 1.4.184")
            .says(&format!("missing field `{field}`"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_screen_reader_is_never_started() {
    let mut space = Space::new();
    let reader = space.scratch("user/orca");
    fs::write(&reader, "#!/bin/sh\necho >> \"$HOME/spoke\"\n").unwrap();
    fs::set_permissions(&reader, fs::Permissions::from_mode(0o755)).unwrap();
    space.env.remove("ORCA_CLI_COMMAND");
    space.set("PATH", format!("{}:/usr/bin:/bin", space.scratch("user").display()));
    space.cli(&["doctor"]).says("there is no program `orca-ide`");
    space.run("tasks: [{ id: a, run: 'true' }]", "completed");
    assert!(!space.scratch("user/spoke").exists());

    space.set("ORCA_TERMINAL_HANDLE", "term_inside");
    space.cli(&["doctor"]);
    assert!(space.scratch("user/spoke").exists(), "inside Orca's terminals `orca` is Orca");
}

#[test]
fn an_orca_agent_can_apply_and_start_a_plan() {
    let orca = InOrca::new();
    let file = orca.plan_file(&plan(json!([{ "id": "a", "spec": orca.note("a") }])));
    let printed = orca.scratch("printed");
    let command = format!(
        "@sh ORCA_DAG_HOME=\"{}\" PORT=0 {BINARY} run {file} --detach --json > {}",
        orca.home().display(),
        printed.display()
    );
    orca.new_run();
    let worker = orca.planner(
        "worker-start",
        &[&format!("--task={}", orca.task("planning", &command, &[])), "--agent=claude"],
    );
    let started: Value = eventually(|| serde_json::from_str(&orca.read(&printed)));
    orca.until_state(started["runId"].as_str().unwrap_or_else(|| panic!("{started}")), "completed");
    assert_eq!(orca.journal(), ["a"]);
    let release =
        ["orchestration", "worker-release", &format!("--dispatch={}", text(&worker["dispatchId"]))];
    eventually(|| {
        orca.envelope(&release);
        Some(orca.terminals_left()).filter(|left| !left.is_empty()).map_or(Ok(()), Err)
    });
}

#[test]
fn the_page_opens_in_a_tab_of_orcas() {
    let mut orca = fake_only!();
    orca.env.remove("NO_OPEN");
    orca.cli(&["open"]).exits(0);
    assert!(orca.call(&["tab", "list"]).to_string().contains(&format!("?token={}", orca.token())));
}

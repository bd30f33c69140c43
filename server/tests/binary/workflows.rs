//! Workflows, workers, tickets and packs.

use std::{fs, path::Path};

use crate::space::{BINARY, Said, Space, list, text};

fn put(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn with_workflow(workflow: &str) -> Space {
    let space = Space::new();
    put(&space.workspace, ".orca-dag/workflows/only.yaml", workflow);
    space
}

#[test]
fn a_ticket_names_its_run_for_every_command() {
    let space = with_workflow(
        "inputs: [word]\ntasks:\n- id: say\n  run: printf '%s|%s' {{ ticket }} {{ word }} > said; test -e fixed",
    );
    let (ticket, word) = ("SHOP 12; touch run", "$(touch run)'\n- id: more");
    let input = format!("word={word}");
    let made = space.cli(&["work", ticket, "--input", &input, "--json"]).exits(0).json();
    assert_eq!(space.dag(ticket).0["runId"], made["runId"]);
    space.cli(&["work", ticket, "--input", &input]).exits(2).says("already has the Run");

    space.cli(&["run", ticket]).exits(1);
    assert_eq!(space.read("said"), format!("{ticket}|{word}"));
    assert!(!space.workspace.join("run").exists());
    space.write("fixed", "");
    space.cli(&["shutdown"]).exits(0);
    space.cli(&["retry", ticket, "say"]).exits(0);
    space.cli(&["run", ticket]);
    space.until(ticket, |dag| dag.state() == "completed");
    space.cli(&["logs", ticket]).exits(0);
    space.cli(&["status", "SHOP-13"]).exits(2).says("SHOP-13");

    let again = space.cli(&["work", ticket, "--input", "word=x", "--json"]).exits(0).json();
    assert_ne!(again["runId"], made["runId"]);
    assert_eq!(space.dag(ticket).0["runId"], again["runId"]);
}

#[test]
fn a_ticket_means_this_workspaces_run() {
    let space = with_workflow("tasks: [{ id: a, run: 'true' }]");
    let (other, third) = (space.scratch("other"), space.scratch("user"));
    put(&other, ".orca-dag/workflows/only.yaml", "tasks: [{ id: b, run: 'true' }]");
    let within = |folder: &Path, args: &[&str]| {
        Said::of(space.program(BINARY, args).current_dir(folder).output().unwrap())
    };
    space.cli(&["work", "T-1"]).exits(0);
    within(&third, &["export", "T-1"]).exits(0).says("id: a");
    within(&other, &["work", "T-1"]).exits(0);
    space.cli(&["export", "T-1"]).exits(0).says("id: a");
    within(&third, &["export", "T-1"]).exits(2).says("several workspaces");
}

#[test]
fn a_workers_harness_gets_its_instructions_and_can_be_replaced() {
    let space = with_workflow("tasks: [{ id: a, worker: first, spec: 'Mend {{ ticket }}.' }]");
    for name in ["first", "second"] {
        let worker = format!("---\nharness: cat > {name}.txt\n---\nYou are the {name}.\n");
        put(&space.workspace, &format!(".orca-dag/workers/{name}.md"), &worker);
    }
    space
        .cli(&["work", "T-1", "--dry"])
        .exits(0)
        .says("You are the first.")
        .says("Mend T-1.")
        .says("cat > first.txt");
    assert!(!space.home().join("server.json").exists());
    space.cli(&["work", "T-1", "--start", "--worker", "second"]).exits(0);
    assert!(space.read("second.txt").contains("You are the second.\n\n---\n\nMend T-1."));
    assert_eq!(space.read("first.txt"), "");

    let plan = serde_json::json!({ "plan": "tasks: [{ id: a, worker: first, spec: Plain }]", "start": true });
    space.until_state(text(&space.api("POST", "/api/plans", &plan).1["runId"]), "completed");
    assert!(space.read("first.txt").contains("You are the first."));
}

#[test]
fn init_installs_a_sound_default_and_never_overwrites() {
    let space = Space::new();
    space.cli(&["work", "T-1"]).exits(2).says("orca-dag init");
    put(&space.workspace, ".orca-dag/workers/developer.md", "My own.");
    space.cli(&["init"]).exits(0).says("kept  .orca-dag/workers/developer.md");
    assert!(list(&space.cli(&["init", "--json"]).exits(0).json()["written"]).is_empty());
    assert_eq!(space.read(".orca-dag/workers/developer.md"), "My own.");

    let dry = space.cli(&["work", "T-1", "--dry", "--json"]).exits(0).json();
    let tasks = list(&dry["plan"]["tasks"]);
    assert_eq!(
        tasks.iter().map(|task| text(&task["id"])).collect::<Vec<_>>(),
        ["intake", "develop", "approve", "qa"]
    );
    assert!(text(&tasks[1]["spec"]).starts_with("My own.") && tasks[1]["review"].is_object());
    for pack in list(&space.cli(&["pack", "available", "--json"]).json()["packs"]) {
        space.cli(&["pack", "install", text(&pack["name"])]).exits(0);
    }
    space.cli(&["check", ".orca-dag/workflows/hotfix.yaml"]).exits(0);
}

#[test]
fn a_pack_is_checked_before_anything_is_installed() {
    let space = Space::new();
    let folder = space.scratch("nightly");
    let pack = folder.to_str().unwrap();
    put(
        &folder,
        "workflows/nightly.yml",
        "tasks: [{ id: a, worker: owl, spec: A, verify: make check }]",
    );
    space
        .cli(&["pack", "install", pack])
        .exits(2)
        .says("nightly.yml:1:26: there is no worker `owl`");
    put(&folder, "workers/owl.md", "Stay up.");
    space.cli(&["pack", "inspect", pack]).exits(0).says("make check");
    assert!(!space.workspace.join(".orca-dag").exists());

    space.cli(&["pack", "install", pack]).exits(0);
    space.cli(&["pack", "list"]).exits(0).says("pack nightly").says("owl");
    space.cli(&["doctor"]).says("workflows/nightly.yml is sound");
    fs::remove_file(space.workspace.join(".orca-dag/workers/owl.md")).unwrap();
    put(&space.workspace, ".orca-dag/workers/lark.md", "---\npermissions: all\n---\n");
    space.cli(&["pack", "show", "nightly"]).exits(0).says("owl.md has been removed");
    space
        .cli(&["doctor"])
        .exits(1)
        .says("there is no worker `owl`")
        .says("workers/lark.md:2:14: `permissions` must be");
}

#[test]
fn a_changed_workflow_is_applied_to_its_tickets_run() {
    let space = Space::new();
    let workflow = "inputs: [word]\ntasks: [{ id: a, run: 'echo {{ ticket }} {{ word }}' }]";
    let work = |workflow: &str, flags: &[&str]| {
        let file = space.plan_file(workflow);
        space.cli(&[&["work", "T-1", "--workflow", &file, "--input", "word=one"], flags].concat())
    };
    work(workflow, &["--update"]).exits(2).says("has no Run");
    work(workflow, &[]).exits(0);
    work(&workflow.replace("echo", "echo new"), &["--update"]).exits(0).says("1 change");
    space.cli(&["run", "T-1"]).exits(0);
    assert_eq!(space.dag("T-1").result("a"), "new T-1 one");
}

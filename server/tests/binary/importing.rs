//! Other tools' files in, and Runs out again as plans.

use crate::{
    orca::InOrca,
    space::{Space, list, text},
};

const CHECKLIST: &str =
    "- [x] T1 First\n- [ ] T2 Second\n- [x] T3 Third\n- [ ] T4 Fourth (after T9)\n";

#[test]
fn finished_items_are_not_done_again() {
    let mut space = Space::new();
    space.write("tasks.md", CHECKLIST);
    space.set("JOURNAL", space.scratch("journal"));
    let harness = "echo $ORCA_DAG_TASK >> \"$JOURNAL\"";
    space.cli(&["run", "tasks.md", "--harness", harness]).exits(0).says("T4 needs T9");
    assert_eq!(space.read(space.scratch("journal")), "T2\nT4\n");
    assert_eq!(space.read("tasks.md"), CHECKLIST);
}

#[test]
fn what_import_prints_applies_like_the_file_itself() {
    let space = Space::new();
    space.write("tasks.md", CHECKLIST);
    let printed =
        space.cli(&["import", "tasks.md"]).exits(0).says("4 tasks from spec-kit, 2 finished");
    let posted = space.cli(&["apply", "tasks.md", "--json"]).exits(0).json();
    let (status, dropped) =
        space.api("POST", "/api/plans", &serde_json::json!({ "plan": CHECKLIST }));
    assert_eq!((status, &dropped["import"]), (200, &posted["import"]));
    assert_eq!(list(&posted["import"]["notes"]).len(), 2);

    let run = space.apply(&printed.out);
    let statuses = ["T1", "T2", "T3", "T4"].map(|id| space.dag(&run).status(id).to_owned());
    assert_eq!(statuses, ["completed", "ready", "completed", "pending"]);
    for applied in [posted, dropped] {
        assert_eq!(definitions(&space, text(&applied["runId"])), definitions(&space, &run));
    }
}

fn definitions(space: &Space, run: &str) -> Vec<serde_json::Value> {
    list(&space.get(&format!("/api/runs/{run}"))["tasks"])
        .iter()
        .map(|task| task["def"].clone())
        .collect()
}

#[test]
fn orca_is_told_what_is_finished() {
    let orca = InOrca::new();
    let tasks = serde_json::json!({ "tasks": [
        { "id": "a", "done": true, "spec": orca.note("a") },
        { "id": "b", "needs": "a", "spec": orca.note("b") },
        { "id": "c", "needs": "b", "done": true, "gate": "Again?", "spec": orca.note("c") },
    ]});
    let run = orca.apply(&tasks.to_string());
    assert_eq!(
        ["a", "b", "c"].map(|title| orca.row(&run, title)["status"].clone()),
        ["completed", "ready", "completed"]
    );
    orca.press_run(&run);
    orca.until_state(&run, "completed");
    assert_eq!(orca.journal(), ["b"]);
}

#[test]
fn a_run_made_in_orca_exports_as_the_same_graph() {
    let orca = InOrca::new();
    let run = orca.new_run();
    let first = orca.task("First: 接口", "Line one\n\n  # line two", &[]);
    let second = orca.task("Second", "- no", &[&first]);
    orca.task("Third", "007", &[&first, &second]);
    orca.gate(&second, "Go on?");
    let exported = orca.cli(&["export", &run]).exits(0).says("gate:").says("Go on?").out;
    let copy = orca.apply(&exported);
    assert_eq!(orca.cli(&["export", &copy]).exits(0).out, exported);
    let (original, copy) = (orca.dag(&run), orca.dag(&copy));
    assert_eq!(list(&copy.0["edges"]).len(), 3);
    for label in ["First: 接口", "Second", "Third"] {
        assert_eq!(copy.node(label)["spec"], original.node(label)["spec"]);
    }
}

#[test]
fn a_runs_export_changes_nothing_in_it() {
    let space = Space::new();
    let run =
        space.apply("defaults: { harness: codex, model: large }\ntasks: [{ id: a, spec: A }]");
    space.cli(&["run", &run, "--harness", "true", "--max-parallel", "7"]).exits(0);
    let exported = space.plan_file(&space.cli(&["export", &run]).exits(0).out);
    space.cli(&["apply", &exported, "--run", &run]).exits(0).says("Nothing to change");
}

const EVERYTHING: &str = include_str!("../../../crates/plan/tests/everything.yaml");

#[test]
fn an_exported_run_is_the_plan_that_made_it() {
    let orca = InOrca::new();
    let run = orca.apply(EVERYTHING);
    let planned = orca.cli(&["import", &orca.plan_file(EVERYTHING)]).exits(0).out;
    assert_eq!(orca.cli(&["export", &run]).exits(0).out, planned);
    let as_json = orca.cli(&["export", "SHOP-12", "--json"]).exits(0).out;
    assert_eq!(orca.cli(&["export", &orca.apply(&as_json)]).exits(0).out, planned);
}

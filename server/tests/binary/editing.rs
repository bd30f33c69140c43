//! `apply --run`, and the edits that the page sends, on the local engine.

use serde_json::{Value, json};

use crate::space::{BINARY, Said, Space, list, text, until_file};

const CHAIN: &str = "tasks:
  - {id: a, run: echo a >> ran}
  - {id: b, needs: [a], run: echo b >> ran}
  - {id: c, needs: [b], run: echo c >> ran}
";

impl Space {
    pub fn reapply(&self, run: &str, plan: &str, flags: &[&str]) -> Said {
        self.cli(&[&["apply", &self.plan_file(plan), "--run", run], flags].concat())
    }

    pub fn edit(&self, run: &str, edit: Value) -> (u16, Value) {
        self.api("POST", &format!("/api/runs/{run}/edits"), &json!({ "edit": edit }))
    }

    fn definition(&self, run: &str, index: usize) -> Value {
        self.get(&format!("/api/runs/{run}"))["tasks"][index]["def"].take()
    }
}

#[test]
fn a_file_changes_a_run_while_it_runs() {
    let space = Space::new();
    let first = format!("tasks:\n  - {{id: a, run: '{}'}}\n", until_file("go"));
    let run = space.start(&format!(
        "{first}  - {{id: b, needs: [a], run: echo old}}\n  - {{id: x, needs: [a], run: exit 1}}"
    ));
    let edited = format!(
        "max_parallel: 2\n{first}  - {{id: b, needs: [a, n], run: echo new}}\n  - {{id: n, run: echo added}}"
    );

    let said = space.reapply(&run, &edited, &["--dry-run"]).exits(0);
    let said = said.says("~ the plan: max_parallel\n~ b: run; now needs n; runs `echo new`\n+ n: runs `echo added`\n- x\n");
    said.says("Dry run: 4 changes");
    assert_eq!(space.dag(&run).status("x"), "pending");

    space
        .reapply(&run, &edited.replace("until", "true; until"), &[])
        .exits(2)
        .says("`a` is running; stop it");
    space.reapply(&run, &edited, &[]).exits(0).says("4 changes");
    space.until(&run, |dag| dag.status("n") == "completed");
    space.crash();
    space.reapply(&run, &edited, &[]).exits(0).says("Nothing to change");
}

#[test]
fn finished_work_goes_out_of_date_and_nothing_reruns_unasked() {
    let space = Space::new();
    let (run, _) = space.run(CHAIN, "completed");
    let report =
        space.reapply(&run, &CHAIN.replace("echo b", "echo B"), &["--json"]).exits(0).json();
    assert_eq!(report["outdated"], json!(["b", "c"]));
    let dag = space.dag(&run);
    assert_eq!(
        [dag.reason("a"), dag.reason("b"), dag.reason("c")],
        ["", "out of date", "out of date"]
    );
    assert_eq!(space.read("ran"), "a\nb\nc\n");

    space.api("POST", &format!("/api/runs/{run}/commands"), &json!({ "command": "rerun" }));
    space.until_state(&run, "completed");
    assert_eq!(space.read("ran"), "a\nb\nc\nB\nc\n");
}

#[test]
fn a_task_added_to_a_finished_run_starts() {
    let space = Space::new();
    let (run, _) = space.run(CHAIN, "completed");
    space
        .reapply(&run, &format!("{CHAIN}  - {{id: d, needs: [c], run: echo d >> ran}}"), &[])
        .exits(0);
    space.until_state(&run, "completed");
    assert_eq!(space.read("ran"), "a\nb\nc\nd\n");
}

#[test]
fn an_older_file_overwrites_nothing() {
    let space = Space::new();
    let run = space.apply(CHAIN);
    let before =
        space.reapply(&run, CHAIN, &["--dry-run", "--json"]).json()["revision"].to_string();
    let (_, cut) =
        space.edit(&run, json!({ "link": { "need": "b", "task": "c", "linked": false } }));

    space.reapply(&run, CHAIN, &[]).exits(2).says("would overwrite edits made in the page to `c`");
    assert_eq!(
        space.reapply(&run, CHAIN, &["--revision", &before, "--json"]).exits(2).json()["code"],
        "stale_edit"
    );
    assert_eq!(list(&space.dag(&run).0["edges"]).len(), 1);
    space
        .reapply(&run, CHAIN, &["--revision", &cut["revision"].to_string()])
        .exits(0)
        .says("~ c: now needs b");
}

#[test]
fn bad_edits_are_refused_by_name() {
    let space = Space::new();
    let run = space.apply(CHAIN);
    let (status, cycle) =
        space.edit(&run, json!({ "link": { "need": "c", "task": "a", "linked": true } }));
    assert_eq!(
        (status, text(&cycle["error"]).ends_with("a -> c -> b -> a")),
        (400, true),
        "{cycle}"
    );
    assert_eq!(space.edit(&run, json!({ "remove": ["z"] })).0, 404);
    space
        .reapply(&run, &format!("engine: orca\n{CHAIN}"), &[])
        .exits(2)
        .says("this Run is on the local engine");
    space.cli(&["publish", &run]).exits(2).says("no draft");

    let file = space.plan_file("tasks: [{id: a, run: 'true'}]");
    let mut from_a_task = space.program(BINARY, &["apply", &file, "--run", &run]);
    Said::of(from_a_task.env("ORCA_DAG_TASK", "a").output().unwrap())
        .exits(2)
        .says("inside a task");
    assert_eq!(list(&space.dag(&run).0["nodes"]).len(), 3);
}

#[test]
fn the_form_loses_no_field_and_keeps_text_as_text() {
    let space = Space::new();
    let run = space.apply(
        "tasks:
  - {id: a, spec: old, harness: cat, retries: 2, timeout: 90s, artifacts: [x.md], verify: 'true',
     gate: {question: Go?, options: ['now, or never', {label: later, refuses: true}]}}",
    );
    let mut expected = space.definition(&run, 0);
    let typed = "  a: b #12\n- \"it's\"\t\u{2028}\\n\n\n";
    let mut form = json!({ "title": "No: [yes]", "text": typed, "gate": "Go?", "options": "now, or never, later" });
    assert_eq!(space.edit(&run, json!({ "task": { "name": "a", "form": form } })).0, 200);
    (expected["title"], expected["work"]) = (json!("No: [yes]"), json!({ "spec": typed }));
    assert_eq!(space.definition(&run, 0), expected);

    let more: String =
        serde_json::from_value(space.get(&format!("/api/page/keys?run={run}&task=a"))).unwrap();
    form["more"] = json!(more.replace("retries: 2", "retries: 3"));
    space.edit(&run, json!({ "task": { "name": "a", "form": form } }));
    expected["retries"] = json!(3);
    assert_eq!(space.definition(&run, 0), expected);

    form["more"] = json!("retrys: 1");
    let (status, refused) = space.edit(&run, json!({ "task": { "name": "a", "form": form } }));
    assert_eq!(
        (status, text(&refused["error"]).ends_with("did you mean `retries`?")),
        (400, true),
        "{refused}"
    );
}

#[test]
fn an_item_ticked_off_in_an_imported_file_is_finished() {
    let space = Space::new();
    let tasks = "# Tasks\n\n## Phase 1: Setup\n\n- [ ] T001 Make it\n- [ ] T002 Test it\n";
    let run = space.apply(tasks);
    space.reapply(&run, &tasks.replacen("[ ]", "[x]", 1), &[]).exits(0).says("~ T001: done");
    let dag = space.dag(&run);
    assert_eq!([dag.status("T001"), dag.status("T002")], ["completed", "ready"]);
}

#[test]
fn the_result_branch_follows_the_edits() {
    let space = Space::new();
    space.make_repository();
    let plan = |second: &str| {
        format!("tasks: [{{id: a, run: touch a}}, {{id: {second}, needs: a, run: touch {second}}}]")
    };
    let (run, _) = space.run(&plan("b"), "completed");
    space.reapply(&run, &plan("c"), &[]).exits(0);
    assert_eq!(space.result_files(&space.until_state(&run, "completed")), "a c file.txt");
    space.cli(&["archive", &run]).exits(0).says("/b: it has commits that are merged nowhere");
}

#[test]
fn the_undo_of_another_run_changes_no_identity() {
    let space = Space::new();
    let [one, other] = [space.apply(CHAIN), space.apply(CHAIN)];
    let file = json!({ "name": "plan", "text": format!("max_parallel: 2\n{CHAIN}") });
    let (_, report) = space.edit(&one, json!({ "file": file }));
    assert_eq!(space.edit(&other, json!({ "undo": report["undo"] })).0, 200);
    assert_eq!(space.dag(&other).0["runId"], other);
}

#[test]
fn a_title_or_an_estimate_puts_nothing_out_of_date() {
    let space = Space::new();
    let (run, _) = space.run(CHAIN, "completed");
    let edited = CHAIN.replace("id: a,", "id: a, title: First, estimate: 1m,");
    assert_eq!(space.reapply(&run, &edited, &["--json"]).exits(0).json()["outdated"], json!([]));
    assert_eq!(space.dag(&run).node("a")["label"], "First");
}

#[test]
fn an_export_may_change_the_pages_edits_that_it_has_seen_and_no_later_one() {
    let space = Space::new();
    let run = space.apply(CHAIN);
    let unlink = |need, task| {
        space.edit(&run, json!({ "link": { "need": need, "task": task, "linked": false } }))
    };
    unlink("a", "b");
    let changed = space.cli(&["export", &run]).exits(0).out.replace("echo b", "echo B");
    space.reapply(&run, &changed, &["--dry-run"]).exits(0).says("~ b: run");
    unlink("b", "c");
    space.reapply(&run, &changed, &[]).exits(2).says("edits made in the page to `c`;");
}

#[test]
fn a_task_that_is_added_later_gets_the_plans_defaults() {
    let space = crate::agents::space();
    let plan = "defaults: { harness: claude, permissions: ask, retries: 2, timeout: 5m }
tasks: [{ id: a, spec: x, retries: 0, gate: Go? }]";
    let run = space.apply(plan);
    let form = json!({ "title": "b", "needs": ["a"] });
    let (status, said) = space.edit(&run, json!({ "task": { "form": form } }));
    assert_eq!(status, 200, "{said}");
    let exported = space.cli(&["export", &run]).exits(0).out;
    space.reapply(&run, &exported, &[]).exits(0).says("Nothing to change");
    let changed = exported.replacen("timeout: 5m", "timeout: 6m", 1);
    space.reapply(&run, &changed, &["--dry-run"]).exits(0).says("~ the plan: defaults\n");

    space.cli(&["jit", &run, "Look"]).exits(0);
    for (task, retries) in [(0, 0), (1, 2), (2, 2)] {
        let def = space.definition(&run, task);
        assert_eq!(def["retries"].as_u64().unwrap_or(0), retries, "{def}");
        assert_eq!([&def["permissions"], &def["timeout"]], [&json!("ask"), &json!(300_000)]);
    }
}

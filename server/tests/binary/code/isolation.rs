use serde_json::json;

use super::{plan, repository};
use crate::space::{Space, eventually, list, text, until_file};

#[test]
fn each_task_of_a_diamond_has_its_ancestors_files_and_no_others() {
    let space = repository();
    space.sh("echo stashed > file.txt; git stash -q; echo staged > file.txt; git add .; echo edited > file.txt; echo plan > PRD.md");
    let before = space.checkout();
    let run = space.apply(&plan(json!([
        { "id": "root", "run": "grep -q edited file.txt && test -s PRD.md && echo r > root" },
        { "id": "left", "needs": "root", "run": "test -s root && test ! -e right && echo l > left" },
        { "id": "Right side", "needs": "root", "run": "test -s root && test ! -e left && echo r > right && rm file.txt" },
        { "id": "合流", "needs": ["left", "Right side"], "run": "test -s root -a -s left -a -s right -a ! -e file.txt && echo j > join" },
    ])));
    assert_eq!(
        space.get(&format!("/api/runs/{run}/preview"))["code"]["uncommitted"],
        json!(["file.txt", "PRD.md"])
    );
    space
        .cli(&["run", &run])
        .exits(0)
        .says("uncommitted files: file.txt, PRD.md")
        .says("orca-dag land");

    assert_eq!(space.result_files(&space.dag(&run)), "PRD.md join left right root");
    assert_eq!((space.checkout(), space.worktrees()), (before, 0));
    assert_eq!(
        space.sh(&format!("git log -1 --format=%an {}", space.dag(&run).branch())),
        "Tester"
    );
    let diff = space.cli(&["diff", &run, "left"]).exits(0).says("+++ b/left");
    assert!(!diff.out.contains("root"), "{}", diff.out);
    let whole = space.cli(&["diff", &run]).exits(0).says("+++ b/join").says("-edited");
    assert!(!whole.out.contains("PRD"), "{}", whole.out);
}

#[test]
fn sixteen_tasks_start_at_once() {
    let space = repository();
    let arrived = space.scratch("arrived").display().to_string();
    let work = format!(
        "echo >> {arrived}; until test $(wc -l < {arrived}) -ge 16; do sleep 0.02; done; echo x > $ORCA_DAG_TASK"
    );
    let tasks: Vec<_> = (0..16).map(|n| json!({ "id": format!("t{n}"), "run": work })).collect();
    let (_, dag) =
        space.run(&json!({ "max_parallel": 16, "tasks": tasks }).to_string(), "completed");
    assert_eq!((space.result_files(&dag).split(' ').count(), space.worktrees()), (17, 0));
}

#[test]
fn a_worktree_goes_once_its_task_is_accepted_unless_a_server_still_runs_in_it() {
    let space = repository();
    let (go, pid) = (space.scratch("go"), space.scratch("pid"));
    let run = space.start(&plan(json!([
        { "id": "a", "run": "echo a > a" },
        { "id": "server", "run": format!("sleep 600 & echo $! > {}", pid.display()) },
        { "id": "b", "needs": ["a", "server"], "run": until_file(&go.display().to_string()) },
    ])));
    let dag =
        space.until(&run, |dag| !dag.worktree("b").is_empty() && dag.worktree("a").is_empty());
    assert!(!dag.worktree("server").is_empty() && crate::space::is_alive(&space.read(&pid)));
    assert_eq!(space.worktrees(), 2);
    std::fs::write(go, "").unwrap();
    space.until_state(&run, "completed");
    assert!(space.worktrees() == 0 && !crate::space::is_alive(&space.read(&pid)));
}

#[test]
fn a_skipped_task_passes_on_its_inputs_and_none_of_its_work() {
    let space = repository();
    let (run, _) = space.run(
        &plan(json!([
            { "id": "a", "run": "echo a > a" },
            { "id": "b", "needs": "a", "run": "echo b > b; false" },
            { "id": "ask", "needs": "b", "gate": "Go?" },
            { "id": "c", "needs": "ask", "run": "test -s a -a ! -e b && echo c > c" },
        ])),
        "failed",
    );
    space.cli(&["skip", &run, "b"]).exits(0);
    space.answer("gate", "approved");
    let dag = space.until_state(&run, "completed");
    assert_eq!(space.result_files(&dag), "a c file.txt");
    assert_eq!(space.read(format!("{}/b", dag.worktree("b"))), "b\n");
    space.cli(&["status", &run]).says("of b is kept");
}

#[test]
fn setup_and_included_files_are_in_each_worktree_and_in_no_commit() {
    let space = repository();
    space.sh("printf '.env\\nother.secret\\n' > .gitignore; printf '.env\\r\\nfile.txt\\r\\n' > .worktreeinclude; git add .; git commit -qm ignore");
    space.sh("echo hunter2 > .env; echo x > other.secret");
    let has_all =
        "grep -q hunter2 .env && test ! -e other.secret && grep -q $ORCA_DAG_TASK made-by-setup";
    let plan = json!({
        "setup": "echo $ORCA_DAG_TASK > made-by-setup",
        "verify": "test -s .env -a -s made-by-setup -a -s a",
        "tasks": [
            { "id": "a", "run": format!("{has_all} && echo a > a && git add -f .env a && git commit -qm leak") },
            { "id": "b", "run": format!("{has_all} && : > .gitignore") },
        ],
    });
    let (_, dag) = space.run(&plan.to_string(), "completed");
    assert_eq!(space.result_files(&dag), ".gitignore .worktreeinclude a file.txt");
    assert_eq!(
        (space.sh("git log --all --oneline -- .env"), space.worktrees()),
        (String::new(), 0)
    );
}

#[test]
fn a_failed_setup_is_reported_as_such_and_runs_again_on_a_retry() {
    let space = repository();
    let mended = space.scratch("mended");
    let plan = json!({ "setup": format!("echo no network; test -e {}", mended.display()), "tasks": [{ "id": "a", "run": "echo a > a" }] });
    let (run, dag) = space.run(&plan.to_string(), "failed");
    assert_eq!(
        [dag.reason("a"), dag.result("a")],
        ["setup failed: exited with status 1", "no network"]
    );
    space.cli(&["logs", &run, "a", "--of", "setup"]).says("no network");
    std::fs::write(mended, "").unwrap();
    space.cli(&["retry", &run, "a"]).exits(0);
    assert_eq!(space.result_file(&space.until_state(&run, "completed"), "a"), "a");
}

#[test]
fn a_rerun_starts_over_and_marks_what_was_built_on_it() {
    let space = repository();
    let count = space.scratch("count").display().to_string();
    let (run, _) = space.run(
        &plan(json!([
            { "id": "a", "run": format!("test ! -e a && echo >> {count} && wc -l < {count} | xargs > a") },
            { "id": "b", "needs": "a", "run": "cp a b" },
            { "id": "c", "needs": "b", "run": "cp b c" },
        ])),
        "completed",
    );
    space.cli(&["retry", &run, "a"]).exits(0);
    let dag = space.until_state(&run, "completed");
    assert_eq!(
        [dag.reason("a"), dag.reason("b"), dag.reason("c")],
        ["", "out of date", "out of date"]
    );
    space.cli(&["land", &run]).exits(2).says("out of date");
    space.cli(&["rerun", &run]).exits(0);
    let dag = space.until_state(&run, "completed");
    assert_eq!((space.result_file(&dag, "c"), space.worktrees()), ("2".to_owned(), 0));
}

#[test]
fn out_of_date_work_holds_back_what_follows_and_keeping_it_loses_nothing() {
    let space = repository();
    let count = space.scratch("count").display().to_string();
    let run = space.start(&plan(json!([
        { "id": "a", "run": format!("echo >> {count}; echo a > a$(wc -l < {count} | xargs)") },
        { "id": "b", "needs": "a", "run": "echo b > b" },
        { "id": "c", "needs": "b", "gate": "Go?", "run": "ls > /dev/null a2 b" },
    ])));
    space.item("gate");
    space.cli(&["rerun", &run, "a"]).exits(0);
    let dag = space.until(&run, |dag| dag.state() == "waiting" && dag.status("a") == "completed");
    assert_eq!(dag.reason("c"), "waits for b, which is out of date");
    space.answer("outdated", "keep");
    space.answer("gate", "approved");
    assert_eq!(space.result_files(&space.until_state(&run, "completed")), "a1 a2 b file.txt");
}

#[test]
fn outside_a_repository_tasks_share_the_folder_and_the_confirmation_says_so() {
    let space = Space::new();
    let agent = |id| json!({ "id": id, "spec": "x", "harness": "touch $ORCA_DAG_TASK" });
    let run = space.apply(&plan(json!([agent("a"), agent("b")])));
    let notes = space.get(&format!("/api/runs/{run}/preview"))["code"]["notes"].to_string();
    assert!(notes.contains("not a git repository") && notes.contains("in parallel"), "{notes}");
    space.cli(&["run", &run, "--isolation", "worktree"]).exits(2).says("git init");
    space.cli(&["run", &run]).exits(0);
    assert!(space.workspace.join("a").exists() && space.dag(&run).0["branch"].is_null());
    space.cli(&["land", &run]).exits(2).says("share the workspace's folder");
}

#[test]
fn isolation_can_be_switched_until_the_run_has_started() {
    let space = repository();
    let line = json!([{ "id": "a", "spec": "x", "harness": "touch a" }, { "id": "b", "needs": "a", "spec": "x", "harness": "true" }]);
    let run = space.apply(&json!({ "isolation": "shared", "tasks": line }).to_string());
    let preview = space.get(&format!("/api/runs/{run}/preview"));
    assert!(list(&preview["code"]["notes"]).iter().all(|note| !text(note).contains("parallel")));
    space.cli(&["run", &run, "--isolation", "worktree"]).exits(0);
    assert!(!space.workspace.join("a").exists());
    space.cli(&["run", &run, "--isolation", "shared"]).exits(2).says("has started in worktrees");
}

#[test]
fn a_slow_checkout_holds_up_no_other_run() {
    let space = repository();
    let (began, go) = (space.scratch("began"), space.scratch("go"));
    let filter =
        format!("echo > {}; {}; cat", began.display(), until_file(&go.display().to_string()));
    space.sh("echo 'file.txt filter=slow' > .gitattributes; git add .; git commit -qm filter");
    space.sh(&format!("git config filter.slow.smudge '{filter}'"));
    let slow = space.start(&plan(json!([{ "id": "a", "run": "true" }])));
    space.written(&began);
    space.sh("git config --unset filter.slow.smudge");
    space.run(&plan(json!([{ "id": "quick", "run": "true" }])), "completed");
    eventually(|| std::fs::write(&go, ""));
    space.until_state(&slow, "completed");
}

use serde_json::json;

use super::{plan, repository};
use crate::space::{Space, eventually, text, until_file};

#[test]
fn an_artifact_must_exist_have_content_and_lie_inside_the_checkout() {
    let space = repository();
    let cases = [
        ("missing", "true", "is missing"),
        ("empty", "touch out", "is empty"),
        ("hollow", "mkdir -p out/inner; touch out/inner/file", "is empty"),
        ("linked", "ln -s /etc/passwd out", "lies outside the checkout"),
    ];
    let tasks = cases.map(|(id, run, _)| json!({ "id": id, "run": run, "artifacts": ["./out"] }));
    let (_, dag) = space.run(&plan(json!(tasks)), "failed");
    for (id, _, fault) in cases {
        assert_eq!(dag.reason(id), format!("the artifact out {fault}"));
    }
    for path in ["../out", "/etc/passwd", ".", ".git/config"] {
        let file =
            space.plan_file(&plan(json!([{ "id": "a", "run": "true", "artifacts": [path] }])));
        space.cli(&["check", &file]).exits(2).says("inside the checkout");
    }
}

#[test]
fn ignored_artifacts_reach_all_later_tasks_and_the_context_folder() {
    let space = repository();
    space.sh("echo dist > .gitignore");
    let briefing = "grep -q 'built it' \"$ORCA_DAG_PROMPT_FILE\" && grep -q 'It changed: notes' \"$ORCA_DAG_PROMPT_FILE\"";
    let context = "cd \"$ORCA_DAG_CONTEXT\" && grep -q Ship objective.md && grep -q 'built it' a/result.md && test -s a/artifacts/dist/app -a -s b/briefing.md";
    let tasks = json!([
        { "id": "a", "run": "mkdir dist; echo 1 > dist/app; echo n > notes; echo built it", "artifacts": ["dist", "notes"] },
        { "id": "b", "needs": "a", "spec": "x", "harness": format!("{briefing} && rm notes && echo 2 >> dist/app"), "artifacts": "dist/app" },
        { "id": "c", "needs": ["b", "a"], "run": format!("test ! -e notes && test $(wc -l < dist/app) = 2 && {context}") },
    ]);
    let (_, dag) = space.run(
        &json!({ "objective": "Ship", "verify": "test -s dist/app", "tasks": tasks }).to_string(),
        "completed",
    );
    assert_eq!(space.result_files(&dag), ".gitignore file.txt");
}

#[test]
fn a_retry_after_a_failed_verify_gets_its_output_and_keeps_the_work() {
    for isolation in ["worktree", "shared"] {
        let space = repository();
        let agent = "if grep -q 'wants two' -; then echo 2 >> work; else echo 1 > work; fi";
        let verify = "test $(wc -l < work) = 2 || { echo wants\\ two; exit 3; }";
        let task =
            json!({ "id": "a", "spec": "x", "harness": agent, "verify": verify, "retries": 1 });
        let (run, dag) =
            space.run(&json!({ "isolation": isolation, "tasks": [task] }).to_string(), "completed");
        assert_eq!(dag.node("a")["attempts"], 2);
        space.cli(&["logs", &run, "a", "--attempt", "1", "--of", "verify"]).says("wants two");
    }
}

#[test]
fn a_person_can_accept_anyway_and_a_task_cannot() {
    let mut space = repository();
    let tasks = json!([
        { "id": "a", "run": "echo a > a; echo made a", "verify": "echo red; false" },
        { "id": "b", "needs": "a", "run": "cp a b" },
    ]);
    let (run, dag) = space.run(&plan(tasks), "failed");
    assert_eq!(
        [dag.reason("a"), dag.result("a"), dag.status("b")],
        ["verify failed: exited with status 1", "red", "pending"]
    );
    space.cli(&["diff", &run, "a"]).says("+a");
    space.cli(&["accept", &run, "b"]).exits(2);
    space.set("ORCA_DAG_TASK", "b");
    space.cli(&["accept", &run, "a"]).exits(2).says("inside a task");
    space.env.remove("ORCA_DAG_TASK");
    space.cli(&["accept", &run, "a"]).exits(0);
    let dag = space.until_state(&run, "completed");
    assert_eq!(
        [dag.reason("a"), dag.result("a")],
        ["accepted anyway at the command line", "made a"]
    );
    assert_eq!(space.result_file(&dag, "b"), "a");
}

#[test]
fn a_stop_during_verify_repeats_only_the_checks() {
    let space = repository();
    let [ran, checking, go] =
        ["ran", "checking", "go"].map(|name| space.scratch(name).display().to_string());
    let task = json!({ "id": "a", "run": format!("echo >> {ran}"), "verify": format!("echo > {checking}; {}", until_file(&go)) });
    let run = space.start(&plan(json!([task])));
    space.written(&checking);
    assert_eq!(space.dag(&run).reason("a"), "its work is being checked");
    space.cli(&["stop", &run]).exits(0);
    space.write(&go, "");
    space.cli(&["run", &run]).exits(0);
    assert_eq!(space.read(ran), "\n");
}

#[test]
fn the_runs_verify_sees_the_merge_and_its_failure_fails_the_run() {
    let space = repository();
    let tasks = json!([{ "id": "a", "run": "echo a > a" }, { "id": "b", "run": "echo b > b" }]);
    let file =
        space.plan_file(&json!({ "verify": "cat a b; test -e fix", "tasks": tasks }).to_string());
    let said =
        space.cli(&["run", &file, "--json"]).exits(1).says("verify failed").says("orca-dag accept");
    let (run, branch) =
        (text(&said.json()["runId"]).to_owned(), text(&said.json()["branch"]).to_owned());
    assert_eq!(space.cli(&["logs", &run, "--of", "verify"]).out, "a\nb\n");
    space.cli(&["land", &run]).exits(2).says("verify failed");
    space.cli(&["accept", &run]).exits(0);
    space.cli(&["status", &run]).says("completed").says("accepted anyway");

    let (run, dag) =
        space.run(&json!({ "verify": "test -e fix", "tasks": tasks }).to_string(), "failed");
    assert_ne!(dag.branch(), branch);
    space.sh(&format!(
        "git switch -q {}; touch fix; git add .; git commit -qm fix; git switch -q main",
        dag.branch()
    ));
    space.cli(&["run", &run]).exits(0);
    space.cli(&["land", &run]).exits(0);
    assert_eq!((space.sh("ls | xargs"), space.worktrees()), ("a b file.txt fix".to_owned(), 0));
}

/// An author that adds a line each time, and notes what it was told.
fn author(space: &Space) -> String {
    format!("cat > {}; echo line >> work", space.scratch("told").display())
}

#[test]
fn a_reviewer_reads_the_diff_and_the_author_reworks_until_it_approves() {
    let space = repository();
    let checks = space.scratch("checks");
    let reviewer = "echo meddling | tee stray >> file.txt; test $(grep -c '^+line') = 2 || { echo add a second; exit 1; }";
    let task = json!({
        "id": "a", "spec": "x", "harness": author(&space),
        "verify": format!("echo >> {}", checks.display()), "review": { "harness": reviewer, "rounds": 3 },
    });
    let (_, dag) = space.run(&plan(json!([task])), "completed");
    assert!(space.read(space.scratch("told")).contains("add a second"));
    assert_eq!(
        (space.read(checks), space.result_file(&dag, "file.txt")),
        ("\n\n".to_owned(), "one".to_owned())
    );
    assert_eq!((space.result_files(&dag), space.worktrees()), ("file.txt work".to_owned(), 0));
}

#[test]
fn after_its_rounds_or_without_a_verdict_a_person_decides() {
    let space = repository();
    let task = |id, reviewer| json!({ "id": id, "spec": "x", "harness": "echo x >> $ORCA_DAG_TASK", "review": reviewer });
    let run =
        space.start(&plan(json!([task("a", "echo never good; exit 1"), task("b", "exit 7")])));
    let dag = space.until_state(&run, "waiting");
    assert_eq!(dag.node("a")["attempts"], 4);
    for (id, why, answer) in [("a", "never good", "approved"), ("b", "gave no verdict", "reject")] {
        let item = space.inbox().into_iter().find(|item| item["taskId"] == id).unwrap();
        assert!(text(&item["question"]).contains(why), "{item}");
        space.cli(&["answer", text(&item["id"]), answer]).exits(0);
    }
    let dag = space.until_state(&run, "failed");
    assert_eq!([dag.status("a"), dag.reason("b")], ["completed", "rejected in review"]);
}

#[test]
fn a_persons_review_takes_no_slot_outlasts_a_restart_and_its_comment_reaches_the_author() {
    for isolation in ["worktree", "shared"] {
        let space = repository();
        let tasks = json!([
            { "id": "a", "spec": "x", "harness": author(&space), "review": "human" },
            { "id": "after", "needs": "a", "run": "test $(wc -l < work) = 2" },
            { "id": "beside", "run": "true" },
        ]);
        let run = space.start(
            &json!({ "isolation": isolation, "max_parallel": 1, "tasks": tasks }).to_string(),
        );
        assert_eq!(space.until_state(&run, "waiting").status("beside"), "completed");
        space.cli(&["shutdown"]).exits(0);
        space.cli(&["open"]).exits(0);
        space.cli(&["diff", &run, "a"]).says("+line");
        let id = text(&space.item("review")["id"]).to_owned();
        space.cli(&["answer", &id, "Request changes"]).exits(2).says("what should change");
        space.cli(&["answer", &id, "one more, please"]).exits(0);
        space.cli(&["answer", &id, "approve"]).exits(2).says("already answered");
        eventually(|| {
            Some(space.item("review")).filter(|item| item["id"] != id.as_str()).ok_or(())
        });
        assert!(space.read(space.scratch("told")).contains("one more, please"));
        space.answer("review", "Approve");
        space.until_state(&run, "completed");
    }
}

//! Where changes to a plan, and work beside it, meet its code.

use serde_json::json;

use super::{plan, repository, rivals};
use crate::{
    agents,
    space::{text, until_file},
};

#[test]
fn an_edit_while_the_result_is_checked_has_it_made_and_checked_again() {
    let space = repository();
    let [began, go] = ["began", "go"].map(|name| space.scratch(name).display().to_string());
    let tasks = ["a", "b"].map(|id| json!({ "id": id, "run": format!("echo x > {id}") }));
    let verify = format!("echo > {began}; {}", until_file(&go));
    let run = space.start(&json!({ "verify": verify, "tasks": tasks }).to_string());
    space.written(began);
    space
        .reapply(&run, &json!({ "verify": "test -e b", "tasks": tasks[..1] }).to_string(), &[])
        .exits(0);
    space.write(&go, "");
    assert_eq!(space.result_files(&space.until_state(&run, "failed")), "a file.txt");
}

#[test]
fn a_task_that_is_deleted_and_brought_back_keeps_a_half_resolved_conflict() {
    let space = repository();
    let run = space.start(&plan(json!(rivals())));
    let file = format!("{}/file.txt", space.until_state(&run, "waiting").worktree("c"));
    space.write(&file, "one a b\n");
    space.cli(&["stop", &run]).exits(0);
    space.reapply(&run, &plan(json!(rivals()[..2])), &[]).exits(0);
    space.reapply(&run, &plan(json!(rivals())), &[]).exits(0);
    space.cli(&["run", &run, "--detach"]).exits(0);
    space.answer("conflict", "Resolved by hand");
    assert_eq!(space.result_file(&space.until_state(&run, "completed"), "seen.txt"), "one a b");
}

#[test]
fn a_task_that_comes_back_after_its_need_was_rerun_is_out_of_date() {
    let space = repository();
    let tasks = [
        json!({ "id": "a", "run": "echo x > a$$" }),
        json!({ "id": "b", "needs": "a", "run": "echo x > b" }),
    ];
    let (run, _) = space.run(&plan(json!(tasks)), "completed");
    space.reapply(&run, &plan(json!(tasks[..1])), &[]).exits(0);
    space.cli(&["retry", &run, "a"]).exits(0);
    space.until_state(&run, "completed");
    space.reapply(&run, &plan(json!(tasks)), &[]).exits(0);
    assert_eq!(space.dag(&run).reason("b"), "out of date");
}

#[test]
fn ticking_off_a_rejected_task_brings_none_of_its_code() {
    let space = repository();
    let mut task = json!({ "id": "a", "run": "echo x > rejected", "review": "human" });
    let run = space.start(&plan(json!([task])));
    space.answer("review", "Reject");
    space.until_state(&run, "failed");
    task["done"] = json!(true);
    space.reapply(&run, &plan(json!([task])), &[]).exits(0);
    assert_eq!(space.result_files(&space.until_state(&run, "completed")), "file.txt");
}

#[test]
fn switching_to_worktrees_half_way_keeps_what_was_done_in_the_shared_folder() {
    let space = repository();
    let tasks = json!([
        { "id": "a", "run": "echo x > a", "review": { "harness": "true" } },
        { "id": "b", "needs": "a", "run": "echo x > b" },
        { "id": "c", "needs": "b", "gate": "Go?", "run": "cat a b > c" },
    ]);
    let run = space.start(&json!({ "isolation": "shared", "tasks": tasks }).to_string());
    space.item("gate");
    space.cli(&["stop", &run]).exits(0);
    space.cli(&["run", &run, "--isolation", "worktree", "--detach"]).exits(0);
    space.answer("gate", "approved");
    assert_eq!(space.result_file(&space.until_state(&run, "completed"), "c"), "x\nx");
}

#[test]
fn a_rerun_does_not_fail_a_one_off_task_that_began_before_it() {
    let space = repository();
    let (run, _) = space.run(&plan(json!([{ "id": "a", "run": "echo $$ > a" }])), "completed");
    let [began, go] = ["began", "go"].map(|name| space.scratch(name).display().to_string());
    let harness = format!("echo > {began}; {}", until_file(&go));
    space.cli(&["jit", &run, "look", "--harness", &harness]).exits(0);
    space.written(began);
    space.cli(&["retry", &run, "a"]).exits(0);
    space.until(&run, |dag| dag.node("a")["attempts"] == 2 && dag.status("a") == "completed");
    space.write(&go, "");
    assert_eq!(space.until_state(&run, "completed").status("look"), "completed");
}

#[test]
fn an_archived_lane_is_not_resumed_over_its_result() {
    let space = agents::space();
    space.make_repository();
    space.cli(&["status"]).exits(0);
    let prompt = agents::script(&["write one x"]);
    let (_, lane) = space.api("POST", "/api/lanes", &json!({ "prompt": prompt, "worktree": true }));
    let lane = text(&lane["laneId"]);
    let dag = space.until_state(lane, "completed");
    space.cli(&["archive", lane]).exits(0);
    let (status, _) =
        space.api("POST", &format!("/api/lanes/{lane}/prompt"), &json!({ "prompt": "More" }));
    assert_eq!((status, space.result_files(&dag).as_str()), (409, "file.txt one"));
}

#[test]
fn an_archived_run_asks_nothing() {
    let space = repository();
    let run = space.start(&plan(json!(rivals())));
    space.item("conflict");
    space.cli(&["stop", &run]).exits(0);
    space.cli(&["archive", &run]).exits(0);
    assert!(space.inbox().is_empty());
}

#[test]
fn a_reset_spares_lanes_and_delete_still_names_the_work_of_cleared_tasks() {
    let space = agents::space();
    space.make_repository();
    let (run, dag) = space.run(&plan(json!([{ "id": "a", "run": "echo x > a; false" }])), "failed");
    let (_, lane) =
        space.api("POST", "/api/lanes", &json!({ "prompt": agents::script(&["say hi"]) }));
    let lane = text(&lane["laneId"]);
    space.until_state(lane, "completed");
    assert_eq!(space.api("POST", "/api/reset", &json!({ "confirmAllRuns": true })).0, 200);
    assert_eq!(space.get(&format!("/api/lanes/{lane}"))["result"], "hi");
    space.cli(&["delete", &run]).exits(0).says(dag.worktree("a"));
}

#[test]
fn another_reviewer_reviews_the_same_work_and_assent_is_no_request_for_changes() {
    let space = repository();
    let mut task = json!({ "id": "a", "run": "echo x >> a", "review": "human" });
    let run = space.start(&plan(json!([task])));
    let item = space.item("review");
    for vague in ["lgtm", "Yes!", "1"] {
        space.cli(&["answer", text(&item["id"]), vague]).exits(2).says("Approve");
    }
    let worktree = space.dag(&run).worktree("a").to_owned();
    task["review"] = json!({ "harness": format!("test \"$PWD\" = \"{worktree}\"") });
    space.reapply(&run, &plan(json!([task])), &[]).exits(0);
    assert_eq!(space.result_file(&space.until_state(&run, "completed"), "a"), "x");
}

#[test]
fn a_result_replaces_one_that_has_landed() {
    let space = repository();
    let version = |number| {
        plan(json!([{ "id": "a", "run": format!("echo {number} | tee same > own{number}") }]))
    };
    let (run, _) = space.run(&version(1), "completed");
    space.cli(&["land", &run]).exits(0);
    space.sh("echo mine > mine; git add mine; git commit -qm mine");
    space.reapply(&run, &version(2), &[]).exits(0);
    space.cli(&["rerun", &run]).exits(0);
    space.until_state(&run, "completed");
    space.cli(&["status", &run]).says("orca-dag land");
    space.cli(&["land", &run]).exits(0);
    assert_eq!(space.sh("git ls-files | xargs; cat same"), "file.txt mine own2 same\n2");
    space.cli(&["status", &run]).says("It has landed");
}

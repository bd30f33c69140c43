//! The states that a repository can be in, and what agents do with git by themselves.

use serde_json::json;

use super::{plan, repository};
use crate::space::Space;

/// Runs two tasks in a row, lands them, and returns the checkout's status.
#[track_caller]
fn run_and_land(space: &Space, first: &str) -> String {
    let before = space.checkout();
    let tasks = json!([{ "id": "a", "run": format!("{first} && echo a > a") }, { "id": "b", "needs": "a", "run": "cp a b" }]);
    let (run, _) = space.run(&plan(tasks), "completed");
    assert_eq!(space.checkout(), before);
    space.cli(&["land", &run]).exits(0);
    assert_eq!(space.read("b"), "a\n");
    space.sh("git status --porcelain")
}

#[test]
fn a_feature_branch_or_a_detached_head_is_where_it_starts_and_lands() {
    for (switch, head) in [("-c feature", "feature"), ("--detach", "HEAD")] {
        let space = repository();
        space.sh(&format!(
            "git switch -q {switch}; echo f > feature; git add .; git commit -qm feature"
        ));
        assert_eq!(run_and_land(&space, "test -s feature"), "");
        assert_eq!(
            [space.sh("git rev-parse --abbrev-ref HEAD"), space.sh("git log --format=%s main")],
            [head, "first"]
        );
    }
}

#[test]
fn a_repository_without_commits_or_an_identity_works() {
    for files in ["true", "echo p > PRD.md; echo s > staged; git add staged"] {
        let space = Space::new();
        space.sh(&format!("git init -q; {files}"));
        assert_eq!(
            run_and_land(
                &space,
                if files == "true" { "true" } else { "test -s PRD.md -a -s staged" }
            ),
            ""
        );
        assert_eq!(space.sh("git log -1 --format=%an"), "orca-dag");
    }
}

#[test]
fn a_subfolder_or_a_linked_worktree_can_be_the_workspace() {
    let mut space = repository();
    space.sh("mkdir -p 'my app/web'; git worktree add -q -b linked ../linked");
    let top = space.workspace.clone();
    space.workspace = top.join("my app/web");
    assert_eq!(run_and_land(&space, "test -s ../../file.txt"), "");
    space.workspace = space.scratch("linked").canonicalize().unwrap();
    assert_eq!(run_and_land(&space, "test ! -e 'my app'"), "");
    assert!(!top.join("b").exists());
}

#[test]
fn a_folder_that_the_repository_ignores_is_shared() {
    let mut space = repository();
    space.sh("echo scratch > .gitignore; mkdir scratch");
    space.workspace = space.workspace.join("scratch");
    space.run(&plan(json!([{ "id": "a", "run": "echo a > a" }])), "completed");
    assert_eq!(space.read("a"), "a\n");
}

#[test]
fn our_own_files_nested_repositories_and_forgotten_secrets_stay_out_of_the_base() {
    let mut space = repository();
    space.set("ORCA_DAG_HOME", space.workspace.join(".home"));
    space.sh("echo old > .env; git add .; git commit -qm env; git rm -q --cached .env; echo .env > .gitignore; echo new > .env");
    space.sh("echo '{}' > .orca-dag.config.json; git init -q nested; rm file.txt; mkdir file.txt; echo x > file.txt/inner");
    let (_, dag) = space.run(&plan(json!([{ "id": "a", "run": "true" }])), "completed");
    assert_eq!(space.result_files(&dag), ".gitignore file.txt/inner");
}

#[test]
fn submodules_are_there_and_work_in_them_is_passed_on() {
    let space = repository();
    space
        .sh("git init -q ../library; (cd ../library; echo v1 > lib; git add .; git commit -qm v1)");
    space.sh("git -c protocol.file.allow=always submodule add -q ../library vendor/lib; git commit -qm submodule; rm -rf ../library");
    let tasks = json!([
        { "id": "a", "run": "grep -q v1 vendor/lib/lib && echo v2 > vendor/lib/lib" },
        { "id": "b", "needs": "a", "run": "cp vendor/lib/lib b" },
    ]);
    let (run, dag) = space.run(&plan(tasks), "completed");
    assert_eq!([space.result_file(&dag, "b"), space.read("vendor/lib/lib")], ["v2", "v1\n"]);
    assert_eq!(
        (space.worktrees(), space.sh("git -C vendor/lib worktree list").lines().count()),
        (0, 1)
    );
    space.cli(&["land", &run]).exits(0);
    space.sh("git submodule update -q --no-fetch");
    assert_eq!(space.read("vendor/lib/lib"), "v2\n");
}

#[test]
fn hooks_that_fail_and_a_signing_key_that_is_missing_lose_nothing() {
    let space = repository();
    let hooks = "pre-commit commit-msg post-checkout post-merge pre-merge-commit reference-transaction post-index-change";
    space.sh("git config commit.gpgSign true; git config gpg.program false");
    space.sh(&format!("mkdir -p .git/hooks; for hook in {hooks}; do printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done"));
    assert_eq!(run_and_land(&space, "true"), "");
}

#[test]
fn whatever_an_agent_does_with_git_its_work_and_its_inputs_are_passed_on() {
    let space = repository();
    let commit = "echo x > $ORCA_DAG_TASK; git add .; git commit -qm mine";
    let ways = [
        ("commits", commit.to_owned()),
        ("branches", format!("git switch -qc elsewhere; {commit}")),
        ("leaves", format!("{commit}; git switch -q --detach main")),
        ("restarts", format!("git switch -qc fresh main; {commit}")),
        ("resets", "git reset -q --hard main; echo x > resets".to_owned()),
        ("amends", "echo x > amends; git add .; git commit -q --amend -m again".to_owned()),
    ];
    let mut tasks = vec![json!({ "id": "first", "run": "echo x > first" })];
    for (id, work) in &ways {
        let has_all = format!("test -s first -a -s {id} -a -s {id}.late");
        tasks.push(json!({ "id": id, "needs": "first", "run": format!("{work}; echo x > {id}.late"), "verify": has_all }));
        tasks.push(json!({ "id": format!("after-{id}"), "needs": id, "run": has_all }));
    }
    let (_, dag) = space.run(&plan(json!(tasks)), "completed");
    assert_eq!(
        (space.result_files(&dag).split(' ').count(), space.worktrees()),
        (2 + 2 * ways.len(), 0)
    );
    assert_eq!(space.sh("git log --format=%s main"), "first");
}

#[test]
fn a_repository_that_a_task_makes_is_not_dropped_in_silence() {
    let space = repository();
    let (_, dag) = space
        .run(&plan(json!([{ "id": "a", "run": "git init -q app; echo x > app/main" }])), "failed");
    assert!(dag.reason("a").contains("repository of its own in app/"), "{}", dag.reason("a"));
    assert_eq!(space.read(format!("{}/app/main", dag.worktree("a"))), "x\n");
}

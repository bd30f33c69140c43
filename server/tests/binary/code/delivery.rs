//! `land`, `pr`, `archive` and `delete`.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::{plan, repository};
use crate::space::{Space, text};

/// A finished Run that began with `PRD.md` uncommitted, added a line to it and made `new`.
fn finished() -> (Space, String) {
    let space = repository();
    space.sh("seq 9 > PRD.md; echo n > notes");
    let tasks = json!([{ "id": "a", "title": "Do it", "spec": "x", "harness": "echo done >> PRD.md; echo new > new; echo All went well" }]);
    let (run, _) =
        space.run(&json!({ "objective": "Add --it", "tasks": tasks }).to_string(), "completed");
    (space, run)
}

#[test]
fn it_lands_whatever_the_person_has_done_that_does_not_collide() {
    let meanwhile = [
        ("true", ""),
        ("git add PRD.md", ""),
        ("git add .; git commit -qm prd", ""),
        ("sed -i.old 1d PRD.md; rm PRD.md.old; git add .; git commit -qm edited", ""),
        ("echo two > file.txt; git commit -qm other file.txt", ""),
        ("git switch -qc topic; git commit -q --allow-empty -m topic", ""),
        ("git commit -q --amend -m reworded", ""),
        ("git stash -qu", ""),
        ("echo two > file.txt; echo x > unrelated", "M file.txt\n?? unrelated"),
    ];
    for (script, status) in meanwhile {
        let (space, run) = finished();
        space.sh(script);
        space.cli(&["land", &run]).exits(0).says("Landed");
        assert!(
            space.read("PRD.md").ends_with("9\ndone\n") && space.read("new") == "new\n",
            "{script}"
        );
        assert_eq!(space.read("PRD.md").starts_with('2'), script.contains("1d"));
        assert_eq!(space.sh("git status --porcelain"), status, "{script}");
        space.sh(&format!("git merge-base --is-ancestor {} HEAD", space.dag(&run).branch()));
        space.cli(&["land", &run]).exits(0).says("nothing in it");
    }
}

#[test]
fn otherwise_it_changes_nothing_and_says_why() {
    let meanwhile = [
        ("echo mine >> PRD.md", "uncommitted changes to PRD.md"),
        ("echo mine > new", "uncommitted changes to new"),
        ("echo mine > new; echo new > .git/info/exclude", "uncommitted changes to new"),
        ("mkdir new; echo mine > new/inner", "new"),
        ("echo mine > new; git add new; git commit -qm new", "conflict with it in new"),
        ("git switch -q --orphan other; git commit -q --allow-empty -m other", "you are on other"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "a merge is under way"),
    ];
    for (script, why) in meanwhile {
        let (space, run) = finished();
        space.sh(script);
        let before = space.checkout();
        space.cli(&["land", &run]).exits(2).says("nothing was changed").says(why);
        assert_eq!(space.checkout(), before, "{script}");
    }
}

/// A remote, and a `gh` that notes its arguments and answers `pr view` from a file.
pub fn with_github(space: &mut Space) {
    space.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -q origin main");
    let (bin, root) = (space.scratch("bin"), space.scratch("").display().to_string());
    let script = format!(
        "#!/bin/sh\nprintf '%s\\n' \"$@\" >> {root}gh.log\n\
         case $2 in create) echo https://example.com/pull/7;; view) cat {root}view.json;; esac\n"
    );
    fs::create_dir(&bin).unwrap();
    fs::write(bin.join("gh"), script).unwrap();
    fs::set_permissions(bin.join("gh"), fs::Permissions::from_mode(0o755)).unwrap();
    space.set("PATH", format!("{}:/usr/bin:/bin", bin.display()));
}

#[test]
fn a_pull_request_is_pushed_only_with_consent_and_shows_how_it_stands() {
    let (mut space, run) = finished();
    with_github(&mut space);
    let view =
        |json: serde_json::Value| fs::write(space.scratch("view.json"), json.to_string()).unwrap();
    view(
        json!({ "state": "OPEN", "reviewDecision": "", "statusCheckRollup": [{ "conclusion": "SUCCESS" }, { "conclusion": "" }] }),
    );
    space.cli(&["pr", &run]).exits(2).says("  PRD.md\n  notes").says("--yes");
    assert_eq!(space.sh("git -C ../origin.git branch --format='%(refname:short)'"), "main");

    space
        .cli(&["pr", &run, "--yes"])
        .exits(0)
        .says("https://example.com/pull/7 (open, not reviewed, checks running)");
    let branch = space.dag(&run).branch().to_owned();
    assert_eq!(space.sh(&format!("git -C ../origin.git show {branch}:new")), "new");
    let asked = space.read(space.scratch("gh.log"));
    for part in [
        &format!("--head\n{branch}\n--title\nAdd --it\n"),
        "### Do it\n\nAll went well\n\nChanged: PRD.md, new",
        "--base\nmain",
    ] {
        assert!(asked.contains(part), "no {part} in {asked}");
    }

    view(
        json!({ "state": "MERGED", "reviewDecision": "APPROVED", "statusCheckRollup": [{ "state": "FAILURE" }] }),
    );
    space.cli(&["pr", &run, "--status"]).says("(merged, approved, checks fail)");
    space.cli(&["pr", &run, "--link", "javascript:alert(1)"]).exits(2);
    space.cli(&["pr", &run, "--link", "https://example.com/pull/8"]).exits(0);
    assert_eq!(space.dag(&run).0["pullRequest"]["url"], "https://example.com/pull/8");

    space.cli(&["rerun", &run, "a"]).exits(0);
    space.until_state(&run, "completed");
    space.cli(&["pr", &run]).exits(0).says("pull/8");
    assert_eq!(
        space.sh(&format!("git -C ../origin.git rev-parse {branch}")),
        space.sh(&format!("git rev-parse {branch}"))
    );
    assert_eq!(space.read(space.scratch("gh.log")).matches("create").count(), 1);
}

#[test]
fn archive_removes_what_is_merged_and_names_what_stays_and_delete_removes_the_record() {
    let (space, run) = finished();
    let result = space.dag(&run).branch().to_owned();
    space.cli(&["archive", &run]).exits(0).says("Branches removed: 1").says("has not landed");
    assert_eq!(
        space.sh("git branch --format='%(refname:short)' | xargs"),
        format!("main {result}")
    );
    space.cli(&["diff", &run, "a"]).says("+new");

    let tasks = json!([
        { "id": "accepted", "run": "echo a > a" },
        { "id": "dirty", "run": "echo d > d; false" },
        { "id": "clean", "run": "false" },
    ]);
    let (failed, dag) = space.run(&plan(tasks), "failed");
    let said = space.cli(&["delete", &failed, "--json"]).exits(0).json();
    let kept: Vec<_> =
        crate::space::list(&said["kept"]).iter().map(|kept| text(&kept["what"])).collect();
    assert_eq!(kept, [text(&dag.node("accepted")["branch"]), dag.worktree("dirty")]);
    assert_eq!(
        (space.read(format!("{}/d", dag.worktree("dirty"))), space.worktrees()),
        ("d\n".to_owned(), 1)
    );
    space.cli(&["status", &failed]).exits(2).says("there is no Run");
    assert!(!space.home().join("runs").join(&failed).exists());
    assert_eq!(space.sh(&format!("git for-each-ref refs/orca-dag/{failed}")), "");
    assert_eq!(
        space.run(&plan(json!([{ "id": "next", "run": "true" }])), "completed").1.0["nodes"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn an_active_run_is_neither_landed_nor_archived() {
    let space = repository();
    let run = space.start(&plan(json!([{ "id": "a", "gate": "Go?", "run": "true" }])));
    space.item("gate");
    space.cli(&["land", &run]).exits(2).says("is waiting");
    for verb in ["archive", "delete"] {
        space.cli(&[verb, &run]).exits(2).says("is active");
    }
}

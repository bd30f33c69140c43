//! The example plans and the built-in workflows, each run to its end in a git repository.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::space::{Said, Space, list, text};

/// Writes each Markdown file that its task's spec names and that is not there. As a reviewer it approves.
const AGENT: &str = r#"case "$(cat)" in "Review the work"*) exit 0;; esac
sed '/^## /,$d' "$ORCA_DAG_PROMPT_FILE" | grep -oE '(docs|audit)/[A-Za-z0-9/-]+\.md' | while read -r file; do
  test -e "$file" || { mkdir -p "${file%/*}" && echo "$ORCA_DAG_TASK" > "$file"; }
done
echo done > "$ORCA_DAG_TASK.txt""#;

fn git(space: &Space, args: &[&str]) -> String {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    Said::of(space.program("git", &[&identity, args].concat()).output().unwrap()).exits(0).out
}

/// Its `npm` only notes how it was called.
fn project() -> Space {
    let mut space = Space::new();
    let tools = space.scratch("tools");
    fs::create_dir(&tools).unwrap();
    for (name, script) in [("npm", "echo \"$*\" >> \"$HOME/npm.log\""), ("agent", AGENT)] {
        fs::write(tools.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(tools.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    space.set("PATH", format!("{}:/usr/bin:/bin", tools.display()));
    git(&space, &["init"]);
    git(&space, &["commit", "--allow-empty", "-m", "Begin"]);
    space
}

fn example(name: &str) -> String {
    format!("{}/../examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))
}

/// Makes a Run, gives each question its first option, and returns the files of the result.
fn finish(space: &Space, make: &[&str]) -> String {
    let made = space.cli(&[make, &["--json"]].concat()).exits(0).json();
    let run = text(&made["runId"]);
    space.cli(&["run", run, "--harness", "agent", "--detach"]).exits(0);
    space.until(run, |dag| {
        for item in space.inbox() {
            space
                .cli(&["answer", text(&item["id"]), text(&list(&item["options"])[0]["label"])])
                .exits(0);
        }
        matches!(dag.state(), "completed" | "failed")
    });
    let dag = space.until_state(run, "completed");
    git(space, &["ls-tree", "-r", "--name-only", text(&dag.0["branch"])]).replace('\n', " ")
}

fn npm_calls(space: &Space) -> String {
    space.read(space.scratch("user/npm.log"))
}

#[test]
fn the_feature_is_built_from_both_sides_and_deployed() {
    let space = project();
    let files = finish(&space, &["apply", &example("feature")]);
    assert_eq!(files, "contract.txt docs/export.md page.txt server.txt together.txt ");
    assert!(npm_calls(&space).contains("run deploy -- staging\n"));
}

#[test]
fn the_audit_gathers_every_finding() {
    let files = finish(&project(), &["apply", &example("audit")]);
    assert!(files.starts_with("audit/README.md audit/failures.md audit/security.md audit/tests.md failures.txt mend.txt"), "{files}");
}

#[test]
fn the_upgrade_installs_what_it_was_given() {
    let space = project();
    let files = finish(
        &space,
        &["work", "DEPS 7", "--workflow", &example("upgrade"), "--input", "package=@shop/ui"],
    );
    assert_eq!(files, "adapt.txt docs/upgrades/DEPS-7.md research.txt ");
    assert!(npm_calls(&space).contains("install -- @shop/ui@latest\n"));
}

#[test]
fn the_built_in_workflows_run() {
    let space = project();
    space.cli(&["init"]).exits(0);
    space.cli(&["pack", "install", "hotfix"]).exits(0);
    let files = finish(&space, &["work", "SHOP-12"]);
    assert!(
        files.ends_with(
            "develop.txt docs/tickets/SHOP-12/PLAN.md docs/tickets/SHOP-12/QA.md intake.txt qa.txt "
        ),
        "{files}"
    );
    let files =
        finish(&space, &["work", "SHOP-13", "--workflow", "hotfix", "--input", "symptom=It hangs"]);
    assert!(files.ends_with("fix.txt reproduce.txt "), "{files}");
}

#[test]
fn a_reviewer_is_told_what_to_look_for() {
    let space = project();
    let plan = "tasks:\n- id: a\n  run: echo work > a.txt\n  review: { harness: 'cat > \"$HOME/prompt\"', spec: Mind the locks. }";
    space.run(plan, "completed");
    assert!(
        space.read(space.scratch("user/prompt")).contains("## What to look for\n\nMind the locks.")
    );
}

#[test]
fn work_on_either_side_of_a_finished_item_reaches_the_result() {
    let space = project();
    let list = space.plan_file("- [x] T1 a\n- [ ] T2 b\n- [x] T3 c\n- [ ] T4 d\n- [x] T5 e");
    assert_eq!(finish(&space, &["apply", &list]), "T2.txt T4.txt ");
}

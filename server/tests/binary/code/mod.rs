//! Edges that carry code, with real git.

mod checks;
mod conflicts;
pub mod delivery;
mod edits;
mod isolation;
mod recovery;
mod repositories;

use serde_json::{Value, json};

use crate::space::{Dag, Said, Space, text};

/// A repository on `main` with one commit, of `file.txt`.
fn repository() -> Space {
    let space = Space::new();
    space.make_repository();
    space
}

fn plan(tasks: Value) -> String {
    json!({ "tasks": tasks }).to_string()
}

/// `a` and `b` change the same line, and `c` needs both.
fn rivals() -> Vec<Value> {
    vec![
        json!({ "id": "a", "run": "echo $(cat file.txt) a > file.txt" }),
        json!({ "id": "b", "run": "echo $(cat file.txt) b > file.txt" }),
        json!({ "id": "c", "needs": ["a", "b"], "run": "cp file.txt seen.txt" }),
    ]
}

impl Space {
    pub fn make_repository(&self) {
        self.sh("git config --global user.name Tester && git config --global user.email tester@example.com");
        self.sh("git init -q -b main && echo one > file.txt && git add . && git commit -qm first");
    }

    /// What a script that must succeed prints, trimmed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let said = Said::of(self.program("sh", &["-ec", script]).output().unwrap());
        said.exits(0).out.trim().to_owned()
    }

    /// A file on the Run's result branch.
    #[track_caller]
    pub fn result_file(&self, dag: &Dag, name: &str) -> String {
        self.sh(&format!("git show '{}:{name}'", dag.branch()))
    }

    #[track_caller]
    pub fn result_files(&self, dag: &Dag) -> String {
        self.sh(&format!("git ls-tree -r --full-tree --name-only {} | xargs", dag.branch()))
    }

    /// Besides the main one.
    pub fn worktrees(&self) -> usize {
        self.sh("git worktree list").lines().count() - 1
    }

    /// All that the person can see of their checkout.
    fn checkout(&self) -> String {
        self.sh(
            "git --no-optional-locks status --porcelain=v2 --branch -uall; git stash list; git ls-files -s
             find . -name .git -prune -o -type f -exec cksum {} + | sort",
        )
    }
}

impl Dag {
    #[track_caller]
    pub fn branch(&self) -> &str {
        self.0["branch"].as_str().unwrap_or_else(|| panic!("no branch in {:#}", self.0))
    }

    pub fn worktree(&self, task: &str) -> &str {
        text(&self.node(task)["worktree"])
    }
}

//! What a worktree for each task costs, beside doing the same with bare git.

use serde_json::json;

use crate::{
    median, millis,
    space::{Said, Space},
};

const ROUNDS: usize = 3;

pub fn bench() {
    println!(
        "{:>7}{:>7}{:>18}{:>14}{:>7}",
        "files", "tasks", "orca-dag ms/task", "git ms/task", "ratio"
    );
    compare(100, 40);
    compare(20_000, 5);
}

fn compare(files: usize, tasks: usize) {
    let space = Space::new();
    let sh = |script: &str| {
        drop(Said::of(space.program("sh", &["-ec", script]).output().unwrap()).exits(0))
    };
    for file in 0..files {
        std::fs::create_dir_all(space.workspace.join(format!("d{}", file / 50))).unwrap();
        space.write(&format!("d{}/f{file}.txt", file / 50), &format!("line {file}\n").repeat(100));
    }
    sh("git config --global user.name Tester; git config --global user.email tester@example.com
        git config --global gc.auto 0; git init -q; git add .; git commit -qm first; git gc -q");
    let task = |id: usize| json!({ "id": id, "needs": id.checked_sub(1), "run": format!("echo x > new{id}") });
    let plan = json!({ "engine": "local", "tasks": (0..tasks).map(task).collect::<Vec<_>>() });
    let plan = space.plan_file(&plan.to_string());
    let bare = |round| {
        format!(
            "from=HEAD; for id in $(seq {tasks}); do
               git worktree add -q -b r{round}-$id ../tree $from; from=r{round}-$id
               (cd ../tree; sh -c \"echo x > new$id\"; git add -A; git commit -qm task); git worktree remove ../tree
             done"
        )
    };
    space.cli(&["status"]).exits(0);
    let round =
        |round| (millis(|| drop(space.cli(&["run", &plan]).exits(0))), millis(|| sh(&bare(round))));
    let (ours, git): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let [ours, git] = [ours, git].map(|times| median(times) / tasks as f64);
    println!("{files:>7}{tasks:>7}{ours:>18.1}{git:>14.1}{:>7.2}", ours / git);
}

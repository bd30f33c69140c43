use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::repository;
use crate::space::eventually;

/// Its `git` kills the server once before each call, and once after.
#[test]
fn killed_between_any_two_steps_it_loses_no_work_and_does_none_twice() {
    let (mut space, mut kills) = (repository(), 0);
    let root = space.scratch("").display().to_string();
    let (bin, git) = (space.scratch("bin"), space.sh("command -v git"));
    // Each server is killed at the first call that none has been killed at.
    let script = format!(
        "#!/bin/sh\nserver=$PPID; step=$(echo \"$ORCA_DAG_TASK $PWD $*\" | sed 's/[0-9a-f]\\{{40\\}}//g' | cksum | tr ' ' -)\n\
         die() {{ grep -qsx $server {root}server && mkdir {root}steps/$step-$1 2>/dev/null && kill -9 $server; }}\n\
         die before && exit 1\n{git} \"$@\"; status=$?\ndie after\nexit $status\n"
    );
    [&bin, &space.scratch("steps")].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    fs::write(bin.join("git"), script).unwrap();
    fs::set_permissions(bin.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    space.set("PATH", format!("{}:/usr/bin:/bin", bin.display()));

    // Removing a worktree goes on beside the next task, so only the first is never killed at work.
    let later =
        |id| json!({ "id": id, "needs": "a", "run": format!("echo x > {id}"), "retries": 9 });
    let tasks = json!([{ "id": "a", "gate": "Go?", "run": "echo x >> a", "verify": "test -s made" }, later("b"), later("c")]);
    let plan = json!({ "max_parallel": 1, "setup": "echo s > made", "verify": "test -s b -a -s c", "tasks": tasks });
    let run = space.start(&plan.to_string());
    space.item("gate");
    let gate = space.inbox()[0]["id"].as_str().unwrap().to_owned();
    space.cli(&["pause", &run]).exits(0);
    space.cli(&["answer", &gate, "approved"]).exits(0);
    loop {
        let pid = space.server()["pid"].to_string();
        fs::write(space.scratch("server"), &pid).unwrap();
        // It may be killed before it answers.
        space.cli(&["run", &run, "--detach"]);
        let is_over = eventually(|| match space.server_says(&run) {
            _ if !crate::space::is_alive(&pid) => Ok(false),
            Some(dag) if matches!(dag.state(), "completed" | "failed") => Ok(true),
            dag => Err(dag),
        });
        if is_over {
            break;
        }
        kills += 1;
        assert!(kills < 200, "it does not get on");
        space.cli(&["status"]).exits(0);
    }
    fs::remove_file(space.scratch("server")).unwrap();
    let dag = space.until_state(&run, "completed");
    assert!(kills > 40, "{kills}");
    assert_eq!(space.result_files(&dag), "a b c file.txt");
    assert_eq!(["a", "b", "c"].map(|name| space.result_file(&dag, name)), ["x"; 3]);
    assert_eq!(space.worktrees(), 0);
}

impl crate::space::Space {
    /// The Run's status, without starting a server.
    fn server_says(&self, run: &str) -> Option<crate::space::Dag> {
        let url = format!("http://127.0.0.1:{}/api/dag?run={run}", self.server()["port"]);
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let mut reply = agent
            .get(url)
            .header("Authorization", format!("Bearer {}", self.token()))
            .call()
            .ok()?;
        reply.body_mut().read_json().ok().map(crate::space::Dag)
    }
}

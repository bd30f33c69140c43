//! The makers' own agents against a scripted model. `./x test` installs and runs Codex, and
//! `./x test agents` all five. Each has an empty environment, a scratch home, a dummy key and,
//! where the system allows it, no network but its own loopback.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use serde_json::{Value, json};

use super::built;
use crate::space::{Space, eventually, text};

const ISOLATE: &str = r#"unshare -rn sh -c 'ip link set lo up && exec "$@"' sh"#;
const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

fn space_with(agent: &str, program: &str) -> Space {
    let installs =
        PathBuf::from(std::env::var("REAL_AGENTS").expect("run this through ./x test agents"));
    let mut space = Space::new();
    let programs = space.scratch("bin");
    fs::create_dir(&programs).unwrap();
    let trial = Command::new("sh")
        .args(["-c", &format!("{ISOLATE} true")])
        .env("PATH", SYSTEM_PATH)
        .output();
    let isolate = if trial.unwrap().status.success() { ISOLATE } else { "" };
    let real = installs.join(agent).join("node_modules/.bin").join(program);
    let (rig, real) = (built("real-agent"), real.display());
    let shim = format!("#!/bin/sh\nexec {isolate} '{}' {agent} '{real}' \"$@\"\n", rig.display());
    fs::write(programs.join(program), shim).unwrap();
    fs::set_permissions(programs.join(program), fs::Permissions::from_mode(0o755)).unwrap();
    let node = std::env::var("REAL_AGENTS_NODE").expect("run this through ./x test agents");
    std::os::unix::fs::symlink(node, programs.join("node")).unwrap();
    space.set("PATH", format!("{}:{SYSTEM_PATH}", programs.display()));
    space.write("../user/scratch-home", "");
    space.make_repository();
    space
}

fn script(steps: Value) -> String {
    format!("Do it. @@{steps}@@")
}

/// A write, a command, a question, a parked and resumed conversation, and a report.
fn does_a_task(agent: &str, program: &str) {
    let space = space_with(agent, program);
    let spec = script(json!([
        { "write": space.workspace.join("hello.txt") },
        { "escalate": "touch ran.txt" },
        { "tool": ["ask", { "question": "Which colour?" }] },
        { "say": "I will wait." },
    ]));
    let plan = json!({ "isolation": "shared", "tasks": [{ "id": "a", "harness": agent, "permissions": "ask", "spec": spec }] });
    let run = space.start(&plan.to_string());
    let mut asked = Vec::new();
    eventually(|| {
        let log = space.log(&run);
        assert_ne!(space.dag(&run).state(), "failed", "{log}");
        for item in space.inbox().iter().filter(|item| item["kind"] == "permission") {
            asked.push(text(&item["question"]).to_owned());
            space.cli(&["answer", text(&item["id"]), "Allow once"]).exits(0);
        }
        if log.contains("[changed] hello.txt") && log.contains("\nI will wait.") {
            Ok(())
        } else {
            Err(log)
        }
    });
    assert!(asked.iter().any(|one| one.contains("touch ran.txt")), "{asked:?}");
    assert!(
        !asked.iter().any(|one| one.contains("orca_dag") || one.contains("colour")),
        "{asked:?}"
    );
    assert_eq!(space.read("hello.txt"), "hello\n");
    assert!(space.workspace.join("ran.txt").exists());
    assert_eq!(space.item("question")["question"], "Which colour?");

    space.cli(&["pause", "--park"]).exits(0);
    space.cli(&["run", &run, "--detach"]).exits(0);
    // The script is in the old conversation only, so this shows that the agent still has it.
    space.until_logged(&run, "taken up its earlier conversation");
    space.until_state(&run, "failed");
    assert!(space.log(&run).contains("\nI will wait."), "{}", space.log(&run));

    let report = json!({ "outcome": "succeeded", "summary": "committed" });
    let commit =
        "git add . && git -c user.name=test -c user.email=test@example.com commit -qm work";
    let spec = script(json!([{ "shell": commit }, { "tool": ["report", report] }]));
    let plan = json!({ "isolation": "shared", "tasks": [{ "id": "a", "harness": agent, "permissions": "allow", "spec": spec }] });
    let (run, dag) = space.run(&plan.to_string(), "completed");
    assert_eq!(dag.result("a"), "committed");
    let committed = space.program("git", &["cat-file", "-e", "HEAD:hello.txt"]).status().unwrap();
    assert!(committed.success(), "{}", space.log(&run));

    let spec =
        script(json!([{ "tool": ["report", { "outcome": "succeeded", "summary": "unasked" }] }]));
    let plan = json!({ "tasks": [{ "id": "a", "harness": agent, "spec": spec }] });
    assert_eq!(space.run(&plan.to_string(), "completed").1.result("a"), "unasked");
    assert_eq!(space.worktrees(), 0);

    let report = space.cli(&["report", &run, "--json"]).exits(0).json();
    assert_eq!(report["tokens"].is_u64(), agent != "kimi", "{report}");
    let listed = space.get(&format!("/api/conversations?agent={agent}"));
    assert_eq!(listed.get(1).is_some(), agent != "gemini", "{listed}");

    // opencode and Gemini retry a 429 for minutes.
    let retries = matches!(agent, "opencode" | "gemini");
    let (status, code) = if retries { (400, "agent_failed") } else { (429, "agent_unavailable") };
    let failed =
        space.envelope(&["dispatch", "--agent", agent, &script(json!([{ "status": status }]))], 3);
    assert_eq!(failed["code"], code, "{failed}");
}

macro_rules! real_agents {
    ($($agent:ident => $program:literal),+) => {$(
        #[test]
        #[ignore = "needs the agent from npm: ./x test agents"]
        fn $agent() {
            does_a_task(stringify!($agent), $program);
        }
    )+};
}

real_agents!(claude => "claude-agent-acp", codex => "codex-acp", opencode => "opencode", gemini => "gemini", kimi => "kimi");

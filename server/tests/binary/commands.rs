use std::fs;

use rustix::process::Signal;

use crate::space::{Said, Space, eventually, list, signal, text, until_file};

#[test]
fn run_keeps_order_prints_a_plain_link_and_passes_the_environment_less_our_secret() {
    let mut space = Space::new();
    space.set("ORCA_DAG_TOKEN", "s3cret");
    space.cli(&["status"]).exits(0);
    space.set("GREETING", "from the caller");
    let plan = space.plan_file(
        "tasks:
  - { id: last, needs: [a, b], run: 'cat a b; test -d \"$ORCA_DAG_CONTEXT\"' }
  - { id: a, run: 'echo \"$ORCA_DAG_TASK $GREETING $ORCA_DAG_TOKEN.\" > a' }
  - { id: b, needs: a, run: 'echo $ORCA_DAG_RUN > b' }",
    );
    let said = space.cli(&["run", &plan, "--json"]).exits(0).says("/runs/run_");
    assert!(!said.err.contains("s3cret"));
    let dag = said.json();
    assert_eq!(dag["nodes"][0]["result"], format!("a from the caller .\n{}", text(&dag["runId"])));
    assert_eq!(list(&dag["edges"]).len(), 3);
    assert_eq!(
        fs::read_dir(&space.workspace).unwrap().count(),
        2,
        "nothing of ours is written in the workspace"
    );
}

#[test]
fn a_failure_holds_back_only_its_descendants_until_it_is_retried_or_skipped() {
    let space = Space::new();
    let plan = space.plan_file(
        "tasks:
  - { id: flaky, run: 'echo no file yet; test -e mended' }
  - { id: hopeless, run: exit 3, retries: 2 }
  - { id: after, needs: [flaky, hopeless], run: 'true' }
  - { id: aside, run: 'true' }",
    );
    space.cli(&["run", &plan]).exits(1).says("flaky: exited with status 1\n    no file yet");
    let run = text(&space.cli(&["status", "--json"]).json()["runs"][0]["id"]).to_owned();
    let dag = space.dag(&run);
    assert_eq!(
        [dag.state(), dag.status("aside"), dag.reason("after")],
        ["failed", "completed", "needs flaky, which failed"]
    );
    assert_eq!(dag.node("hopeless")["attempts"], 3);

    space.cli(&["retry", &run, "after"]).exits(2).says("only a failed, stuck or completed task");
    space.cli(&["skip", &run, "nobody"]).exits(2).says("no task `nobody`");
    space.write("mended", "");
    space.cli(&["retry", &run, "flaky"]).exits(0);
    space.cli(&["skip", &run, "hopeless"]).exits(0);
    let dag = space.until_state(&run, "completed");
    assert_eq!([dag.status("hopeless"), dag.reason("hopeless")], ["completed", "skipped"]);
    assert_eq!(dag.node("aside")["attempts"], 1);
}

#[test]
fn pause_max_parallel_stop_and_run_again() {
    let space = Space::new();
    let task =
        |id| format!("  - {{ id: {id}, run: 'echo {id} >> started; {}' }}\n", until_file(id));
    let run =
        space.start(&format!("max_parallel: 1\ntasks:\n{}", ["a", "b", "c"].map(task).concat()));
    assert_eq!(space.dag(&run).reason("b"), "waits for a free slot (max parallel is 1)");

    space.cli(&["pause"]).exits(0);
    space.write("a", "");
    let dag = space.until(&run, |dag| dag.status("a") == "completed");
    assert_eq!([dag.state(), dag.reason("b")], ["paused", "the Run is paused"]);

    space.cli(&["run", &run, "--detach"]).exits(0);
    assert_eq!(space.dag(&run).status("c"), "ready");
    space.cli(&["run", &run, "--detach", "--max-parallel", "2"]).exits(0);
    eventually(|| {
        Some(space.read("started")).filter(|started| started.lines().count() == 3).ok_or(())
    });
    assert_eq!(space.cli(&["stop", &run, "--json"]).exits(0).json()["state"], "stopped");

    ["b", "c"].into_iter().for_each(|name| space.write(name, ""));
    space.cli(&["run", &run]).exits(0);
    assert_eq!(space.read("started").matches('a').count(), 1);
}

#[test]
fn ctrl_c_stops_the_run() {
    let space = Space::new();
    let child = space
        .spawn(&["run", &space.plan_file("tasks: [{ id: a, run: 'echo > began; sleep 600' }]")]);
    space.written("began");
    signal(child.id(), Signal::INT);
    Said::of(child.wait_with_output().unwrap()).exits(1).says("stopped");
}

#[test]
fn a_bad_plan_or_a_missing_harness_stores_nothing() {
    let space = Space::new();
    let bad =
        space.plan_file("tasks:\n  - { id: a, needs: b, rn: x }\n  - { id: b, needs: a, run: x }");
    for verb in ["check", "apply", "run"] {
        space
            .cli(&[verb, &bad])
            .exits(2)
            .says("plan.yaml:2:21: these tasks need each other in a cycle: a -> b -> a")
            .says("did you mean `run`");
    }
    assert_eq!(space.cli(&["check", &bad, "--json"]).json()["problems"][1]["line"], 2);
    space.cli(&["run", "nowhere.yaml"]).exits(2).says("cannot read nowhere.yaml");
    space.cli(&["status", "run_000000000000"]).exits(2).says("there is no Run");

    let missing = space.plan_file("tasks:\n  - { id: a, run: touch ran }\n  - { id: b, needs: a, spec: x, harness: no-such-agent --fast }");
    space.cli(&["run", &missing]).exits(2).says("there is no program `no-such-agent`");
    assert_eq!(list(&space.cli(&["status", "--json"]).json()["runs"]).len(), 0);
    assert!(!space.workspace.join("ran").exists());
}

#[test]
fn a_custom_harness_gets_its_prompt_as_text_on_standard_input_and_in_a_file() {
    let space = Space::new();
    let (_, dag) = space.run(
        "defaults: { harness: 'cat > seen; cmp seen \"$ORCA_DAG_PROMPT_FILE\" && echo did it' }
tasks:
  - { id: first, title: The first, run: echo forty-two }
  - { id: ../odd id, needs: first, spec: 'Say $(touch pwned) `touch pwned`' }",
        "completed",
    );
    assert_eq!(dag.result("../odd id"), "did it");
    assert!(space.read("seen").starts_with("Say $(touch pwned) `touch pwned`\n"));
    assert!(space.read("seen").contains("### The first\n\nforty-two"));
    assert!(!space.workspace.join("pwned").exists());
}

#[test]
fn logs_are_plain_text_and_can_be_followed() {
    let space = Space::new();
    let run = space.start(&format!("tasks:\n  - id: a\n    run: |\n      printf '\\033[2J\\033[31mred\\tbad\\377\\n'\n      {}\n      echo end >&2", until_file("go")));
    eventually(|| {
        Some(space.cli(&["logs", &run, "a"]).out)
            .filter(|out| out == "red\tbad\u{fffd}\n")
            .ok_or(())
    });
    let following = space.spawn(&["logs", &run, "a", "--follow"]);
    space.write("go", "");
    assert_eq!(
        Said::of(following.wait_with_output().unwrap()).exits(0).out,
        "red\tbad\u{fffd}\nend\n"
    );
}

#[test]
fn a_huge_log_keeps_its_head_and_tail_within_the_limit() {
    let space = Space::new();
    let (run, dag) = space.run("tasks: [{ id: a, run: 'echo head; yes 0123456789abcdef | head -c 130000000; echo; echo tail' }]", "completed");
    assert!(dag.result("a").ends_with("\ntail"));
    let files = fs::read_dir(space.home().join("runs").join(&run).join("logs/a")).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() <= 100_000_000);
    let page = |query| space.get(&format!("/api/runs/{run}/log?task=a&attempt=1{query}"));
    assert!(text(&page("&from=0")["text"]).starts_with("head\n"));
    assert!(text(&page("")["text"]).ends_with("tail\n"));
    assert_eq!(page("&from=30000000")["start"], 72_000_000);
}

#[test]
fn a_second_bare_start_adds_its_workspace_and_leaves() {
    let mut space = Space::new();
    let server = space.spawn(&["--no-skill"]);
    let (first, pid) = (space.workspace.clone(), space.server()["pid"].clone());
    assert_eq!(pid, server.id());
    space.workspace = space.scratch("user");
    space.set("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22");
    space
        .cli(&["--no-skill"])
        .exits(0)
        .says(&format!("?token={}", space.token()))
        .says("ssh -N -L");
    assert_eq!(space.get("/api/health")["workspace"], first.to_str().unwrap());
    signal(server.id(), Signal::INT);
    Said::of(server.wait_with_output().unwrap()).exits(0).says("?token=");
    assert!(!space.home().join("server.json").exists());
}

#[test]
fn an_idle_server_of_another_version_is_replaced_and_a_busy_one_is_not() {
    let space = Space::new();
    let run = space.start("tasks: [{ id: a, gate: Go? }]");
    let mut old = space.server();
    old["version"] = "0.0.1".into();
    fs::write(space.home().join("server.json"), old.to_string()).unwrap();
    space.answer("gate", "approved");
    assert_eq!(space.server()["pid"], old["pid"]);
    space.until_state(&run, "completed");
    assert_ne!(space.server()["pid"], old["pid"]);
}

#[test]
fn the_examples_are_sound_and_the_schema_is_json() {
    let space = Space::new();
    let examples: Vec<_> =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples")).unwrap().collect();
    assert!(!examples.is_empty());
    for example in examples {
        space.cli(&["check", example.unwrap().path().to_str().unwrap()]).exits(0);
    }
    assert_eq!(space.cli(&["schema"]).json()["required"][0], "tasks");
}

#[test]
fn export_prints_mermaid_and_svg_with_titles_as_text() {
    let space = Space::new();
    let run = space
        .apply("tasks: [{ id: a, title: '<b>\"bold\"', run: x }, { id: end, needs: a, run: x }]");
    let mermaid =
        space.cli(&["export", &run, "--format", "mermaid"]).exits(0).says("flowchart").says("-->");
    let svg = space.cli(&["export", &run, "--format", "svg"]).exits(0).says("<svg").says("bold");
    assert!(!mermaid.out.contains("<b>") && !svg.out.contains("<b>"));
}

#[test]
fn a_setting_that_cannot_be_read_is_named() {
    for (name, value) in [("ORCA_DAG_SILENCE", "10"), ("ORCA_DAG_HANDOVER", "most")] {
        let mut space = Space::new();
        space.set(name, value);
        space.cli(&["status"]).exits(2).says(name).says(value);
    }
}

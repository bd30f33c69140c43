//! The scripted agent's directives.

use crate::fixture::{Orca, text, until};

#[test]
fn a_worker_follows_its_spec_and_can_be_reused() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let first = run.start("@sh echo made > file\n@print hello\n@heartbeat");
    assert_eq!(run.report(&first.task, "completed")["outcome"], "succeeded");
    assert!(orca.root.join("repo/file").exists());
    let screen = orca.screen(&first.terminal);
    assert!(screen.contains(r#"argv: ["claude","--dangerously-skip-permissions"]"#), "{screen}");
    assert!(screen.contains("\nhello\n"), "{screen}");

    let second = run.task(&format!("{}\n@fail no luck", "long ".repeat(20_000)));
    run.ok("worker-start", &["--task", &second, "--terminal", &first.terminal]);
    assert_eq!(run.report(&second, "failed")["body"], "no luck");
}

#[test]
fn answers_guidance_and_keys_reach_the_report() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let worker = run.start("@ask Which? | a,b\n@escalate no access\n@menu");
    run.ok("reply --body=b", &["--id", &text(&run.message("question")["id"])]);
    run.message("escalation");
    run.ok("send --subject=Help --body=mirror", &[&format!("--to=dispatch:{}", worker.dispatch)]);
    orca.wait_for_text(&worker.terminal, "3. No");
    orca.ok("terminal send --text=2 --terminal", &[&worker.terminal]);
    let body = &run.report(&worker.task, "completed")["body"];
    assert_eq!(body, "Did the work.\nanswer: b\nguidance: mirror\nchose: 2");
}

#[test]
fn a_one_shot_run_reports_and_returns_to_the_shell() {
    let orca = Orca::new(&[]);
    let (run, shell) = (orca.coordinator(), orca.terminal());
    let task = run.task("@print once");
    let sent = run.ok("dispatch --return-preamble", &["--task", &task, "--to", &shell]);
    std::fs::write(orca.root.join("prompt"), text(&sent["preamble"])).unwrap();
    let line = r#"--text=opencode run --auto -m alpha/small "$(cat ../prompt)"; exit 7"#;
    orca.ok("terminal send --enter --terminal", &[&shell, line]);
    assert_eq!(orca.ok("terminal wait --for=exit --terminal", &[&shell])["wait"]["exitCode"], 7);
    assert_eq!(run.report(&task, "completed")["subject"], "Done");
}

#[test]
fn a_report_made_while_orca_is_down_arrives_after_the_restart() {
    let orca = Orca::new(&[]);
    let run = orca.coordinator();
    let worker = run.start("@wait-file go");
    orca.control(&["kill"]);
    std::fs::write(orca.root.join("repo/go"), "").unwrap();
    until("a refused report", || {
        let calls = std::fs::read_to_string(orca.root.join("data/calls.jsonl")).unwrap();
        calls.contains("worker_done").then_some(())
    });
    orca.control(&["restart"]);
    assert_eq!(run.report(&worker.task, "completed")["outcome"], "succeeded");
}

//! The lane commands, as a delegating program uses them.

use serde_json::{Value, json};

use super::{LEAVE_A_CHILD, assert_none_left, script, space};
use crate::space::{Space, eventually, list, text};

impl Space {
    /// Every line that a lane command prints, having checked that `ok` agrees with its exit code.
    #[track_caller]
    pub(super) fn lines(&self, args: &[&str], code: i32) -> Vec<Value> {
        let said = self.cli(args).exits(code);
        let lines: Vec<Value> =
            said.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(lines.iter().all(|line| line["v"] == 1));
        assert_eq!(lines.last().unwrap()["ok"], code == 0);
        lines
    }

    #[track_caller]
    pub(super) fn envelope(&self, args: &[&str], code: i32) -> Value {
        self.lines(args, code).pop().unwrap()
    }

    #[track_caller]
    fn dispatch(&self, flags: &[&str], steps: &[&str], code: i32) -> (String, Value) {
        let script = script(steps);
        let lines =
            self.lines(&[&["dispatch", "--agent", "codex"], flags, &[&script]].concat(), code);
        assert_eq!((text(&lines[0]["kind"]), lines.len()), ("handle", 2));
        (text(&lines[0]["laneId"]).to_owned(), lines[1].clone())
    }
}

fn axes(envelope: &Value) -> [&str; 4] {
    ["status", "delivery", "nativeStatus", "semanticOutcome"].map(|key| text(&envelope[key]))
}

#[test]
fn a_lane_ends_with_its_turn_and_resumes_its_conversation() {
    let space = space();
    std::fs::create_dir(space.workspace.join("sub")).unwrap();
    let (lane, done) =
        space.dispatch(&["--cwd", "sub"], &["write a.txt x", "say hello", "end", "echo"], 0);
    assert_eq!(axes(&done), ["completed", "confirmed", "completed", "unknown"]);
    assert_eq!((text(&done["result"]["text"]), space.read("sub/a.txt").as_str()), ("hello", "x\n"));

    assert_eq!(space.envelope(&["resume", &lane, "and more"], 0)["result"]["text"], "and more");
    let since = done["lane"]["seq"].as_u64().unwrap();
    let mut lines = space.lines(&["inspect", &lane, "--since", &since.to_string()], 0);
    let last = lines.pop().unwrap()["lane"]["seq"].as_u64().unwrap();
    assert!(
        last > since && lines.iter().map(|line| line["seq"].as_u64().unwrap()).eq(since + 1..=last)
    );
    assert_eq!(space.lines(&["inspect", &lane, "--follow"], 0).len() as u64, last + 1);
}

#[test]
fn a_question_blocks_the_lane_until_it_is_answered() {
    let space = space();
    let (lane, blocked) =
        space.dispatch(&[], &["ask Which?", "end", "when Blue say blue it is"], 0);
    assert_eq!(blocked["status"], "blocked");
    assert_eq!(blocked["blocked"]["questions"][0]["question"], "Which?");
    assert_eq!(
        space.envelope(&["inspect", &lane, "--wait-for", "done", "--timeout", "1"], 5)["code"],
        "timeout"
    );
    space.envelope(&["answer", &lane, "Blue"], 0);
    assert_eq!(
        space.envelope(&["inspect", &lane, "--wait-for", "done"], 0)["result"]["text"],
        "blue it is"
    );
    assert_eq!(space.envelope(&["answer", &lane, "Red"], 4)["code"], "invalid_state");
}

#[test]
fn a_killed_lane_leaves_nothing_and_stays_closed() {
    let space = space();
    let (lane, _) =
        space.dispatch(&["--permissions", "allow"], &[LEAVE_A_CHILD, "elicit Go on?"], 0);
    assert_eq!(space.envelope(&["kill", &lane], 0)["status"], "killed");
    assert_none_left(&space);
    assert_eq!(space.envelope(&["resume", &lane, "more"], 4)["code"], "invalid_state");
}

#[test]
fn each_failure_has_its_code() {
    let space = space();
    let code = |flags: &[&str], step, exit| space.dispatch(flags, &[step], exit).1["code"].clone();
    assert_eq!(code(&[], "crash", 3), "adapter_error");
    assert_eq!(code(&[], "fail 429 slow down", 3), "agent_unavailable");
    assert_eq!(code(&["--timeout", "200"], "wait", 5), "timeout");
    let (_, failed) = space.dispatch(&[], &["system-error status 500"], 3);
    assert_eq!(
        (axes(&failed), text(&failed["code"])),
        (["failed", "confirmed", "failed", "unknown"], "agent_failed")
    );

    let code = |args: &[&str], exit| space.envelope(args, exit)["code"].clone();
    assert_eq!(code(&["dispatch", "--agent", "kimi", "hi"], 3), "agent_unavailable");
    assert_eq!(code(&["dispatch", "--agent", "nobody", "hi"], 2), "usage_error");
    assert_eq!(
        code(&["dispatch", "--agent", "codex", "--surface", "task", "hi"], 2),
        "usage_error"
    );
    assert_eq!(code(&["inspect", "lane_0"], 4), "lane_not_found");

    let (lane, _) = space.dispatch(&[], &["say hi"], 0);
    std::fs::remove_dir_all(space.scratch("user/sessions")).unwrap();
    let forgotten = space.envelope(&["resume", &lane, "more"], 4);
    assert_eq!(
        (text(&forgotten["code"]), text(&forgotten["delivery"])),
        ("continuity_unverified", "not_sent")
    );
}

#[test]
fn a_lane_is_lost_with_its_server() {
    let space = space();
    let (lane, _) = space.dispatch(&[], &["elicit Go on?"], 0);
    space.crash();
    assert_eq!(space.envelope(&["inspect", &lane, "--wait-for", "done"], 3)["status"], "lost");
}

#[test]
fn only_a_task_stays_among_the_runs() {
    let space = space();
    space.dispatch(&[], &["say hi"], 0);
    space.dispatch(&["--surface", "task", "--label", "Fix the API"], &["say hi"], 0);
    assert_eq!(list(&space.envelope(&["lanes"], 0)["lanes"]).len(), 2);
    let runs = eventually(|| {
        Some(space.get("/api/runs")["runs"].clone())
            .filter(|runs| list(runs).len() == 1)
            .ok_or("two")
    });
    assert_eq!(runs[0]["objective"], "Fix the API");
}

#[test]
fn the_contract_and_the_agents_can_be_discovered() {
    let space = space();
    let contract = &space.envelope(&["contract"], 0)["contract"];
    assert_eq!(list(&contract["commands"]).len(), 8);
    assert!(list(&contract["exitCodes"]).contains(&json!({ "code": "timeout", "exit": 5 })));
    assert!(contract["schemas"]["envelope"].to_string().contains("semanticOutcome"));
    let event = space.envelope(&["contract", "--schema", "event"], 0);
    assert_eq!(event["contract"]["schemas"].as_object().unwrap().len(), 1);

    let agents = &space.envelope(&["agents"], 0)["agents"];
    assert_eq!(
        agents[1],
        json!({ "agent": "codex", "installed": true, "loggedIn": "yes", "models": ["small", "large"] })
    );
    assert_eq!(agents[4]["problem"]["remediation"], "npm install -g @moonshot-ai/kimi-code");
}

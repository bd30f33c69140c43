use serde_json::{Value, json};

use crate::{
    agents::{plan, script, space},
    space::{Space, eventually, is_alive, list, text},
};

/// A lane, as an outside tool has it.
struct Lane<'a> {
    space: &'a Space,
    id: String,
}

impl<'a> Lane<'a> {
    fn start(space: &'a Space, body: Value) -> Self {
        space.cli(&["status"]).exits(0);
        let (status, lane) = space.api("POST", "/api/lanes", &body);
        assert_eq!(status, 200, "{lane}");
        Self { space, id: text(&lane["laneId"]).to_owned() }
    }

    #[track_caller]
    fn call(&self, method: &str, route: &str, body: Value) -> Value {
        let (status, lane) =
            self.space.api(method, &format!("/api/lanes/{}/{route}", self.id), &body);
        assert_eq!(status, 200, "{lane}");
        lane
    }

    #[track_caller]
    fn result(&self) -> String {
        self.space.until_state(&self.id, "completed");
        text(&self.space.get(&format!("/api/lanes/{}", self.id))["result"]).to_owned()
    }

    #[track_caller]
    fn turn(&self, steps: &[&str]) -> String {
        self.call("POST", "prompt", json!({ "prompt": script(steps) }));
        self.result()
    }

    fn pid(&self) -> String {
        pid_of(self.space, &self.id)
    }
}

/// That of the last attempt's agent.
fn pid_of(space: &Space, run: &str) -> String {
    eventually(|| {
        let run = space.get(&format!("/api/runs/{run}"));
        let pid =
            list(&run["tasks"][0]["attempts"]).last().map(|it| &it["worker"]["process"]["pid"]);
        pid.and_then(Value::as_u64).map(|pid| pid.to_string()).ok_or("no process yet")
    })
}

#[track_caller]
fn until_gone(pid: &str) {
    eventually(|| if is_alive(pid) { Err(format!("{pid} lives")) } else { Ok(()) });
}

#[test]
fn a_lease_keeps_the_agent_between_turns_until_it_is_given_up_or_runs_out() {
    let space = space();
    let prompt = format!("Remember PLUM.\n{}", script(&["usage 5", "say one"]));
    let lane = Lane::start(&space, json!({ "prompt": prompt, "source": "voice" }));
    assert_eq!(lane.result(), "one");
    let first = lane.pid();
    assert_eq!(lane.turn(&["usage 6", "when PLUM say two"]), "two");
    assert!(lane.pid() == first && is_alive(&first));
    let cost = json!({ "amount": 0.25, "currency": "USD" });
    space.row("lane", &json!({ "source": "voice", "standing": "done", "cost": cost }));

    assert_eq!(lane.call("DELETE", "lease", Value::Null)["leaseExpiresAt"], Value::Null);
    assert!(!is_alive(&first));
    assert_eq!(lane.turn(&["when PLUM say three"]), "three");
    assert!(!is_alive(&lane.pid()), "without a lease it is parked");

    let expiry = |seconds| {
        lane.call("POST", "lease", json!({ "leaseSeconds": seconds }))["leaseExpiresAt"].as_u64()
    };
    assert!(expiry(600).unwrap() + 2_000_000 < expiry(3600).unwrap());
    assert_eq!(lane.turn(&["say four"]), "four");
    assert!(is_alive(&lane.pid()));
    expiry(1);
    until_gone(&lane.pid());
}

#[test]
fn a_kept_agent_that_dies_is_replaced_and_none_outlives_the_server() {
    let space = space();
    let lane = Lane::start(&space, json!({ "prompt": format!("PLUM\n{}", script(&["say one"])) }));
    lane.result();
    crate::space::signal(lane.pid().parse().unwrap(), rustix::process::Signal::KILL);
    until_gone(&lane.pid());
    assert_eq!(lane.turn(&["when PLUM say two"]), "two");
    let second = lane.pid();
    assert!(is_alive(&second));
    space.cli(&["shutdown"]).exits(0);
    assert!(!is_alive(&second));
}

#[test]
fn a_lane_is_steered_aborted_and_resumed() {
    let space = space();
    let lane = Lane::start(
        &space,
        json!({ "prompt": script(&["say ready", "wait", "echo", "wait", "echo"]) }),
    );
    space.row("lane", &json!({ "activity": "ready", "source": "API" }));
    lane.call("POST", "prompt", json!({ "prompt": "Use commas" }));
    space.row("lane", &json!({ "activity": "readyUse commas" }));
    assert_eq!(lane.call("POST", "abort", Value::Null)["state"], "stopped");
    assert!(!is_alive(&lane.pid()));
    assert!(lane.call("POST", "resume", Value::Null)["leaseExpiresAt"].is_u64());
    assert_eq!(lane.result(), "Go on with your task.");

    let run = space.apply("tasks: [{id: a, run: 'true'}]");
    let refused = [
        (format!("/api/lanes/{run}/abort"), json!({}), "run_not_found"),
        (format!("/api/lanes/{}/prompt", lane.id), json!({ "prompt": " " }), "bad_setting"),
        (
            format!("/api/lanes/{}/lease", lane.id),
            json!({ "leaseSeconds": u64::MAX }),
            "bad_setting",
        ),
        (
            "/api/lanes".to_owned(),
            json!({ "prompt": "x", "workspace": "/no/such" }),
            "workspace_not_found",
        ),
        ("/api/lanes".to_owned(), json!({ "prompt": "x", "source": "a\u{1b}[2J" }), "bad_setting"),
        ("/api/lanes".to_owned(), json!({ "prompt": "x", "dir": "/" }), "bad_request"),
    ];
    for (path, body, code) in refused {
        assert_eq!(space.api("POST", &path, &body).1["code"], code, "{path} {body}");
    }
}

#[test]
fn a_conversation_from_outside_is_listed_and_taken_up() {
    let space = space();
    std::fs::create_dir(space.scratch("user/sessions")).unwrap();
    let memory = json!({ "steps": [], "heard": ["About PLUM"] }).to_string();
    std::fs::write(space.scratch("user/sessions/outside"), memory).unwrap();
    space.cli(&["status"]).exits(0);
    let listed = space.get("/api/conversations?agent=claude");
    assert_eq!(listed, json!([{ "id": "outside", "title": "About PLUM", "updatedAt": null }]));
    assert_eq!(space.api("GET", "/api/conversations?agent=acp:true", &Value::Null).0, 400);
    let prompt = script(&["when PLUM say remembered"]);
    assert_eq!(
        Lane::start(&space, json!({ "prompt": prompt, "conversation": "outside" })).result(),
        "remembered"
    );
}

#[test]
fn an_agent_that_waits_for_a_person_is_parked_and_goes_on_with_the_answer() {
    let mut space = space();
    space.set("ORCA_DAG_IDLE", "50ms");
    let steps =
        ["ask Which?", "end", "when Blue ask Sure?", "end", "when Really report succeeded blue"];
    let run = space.start(&plan(&steps));
    let first = text(&space.item("question")["id"]).to_owned();
    until_gone(&pid_of(&space, &run));
    space.cli(&["answer", &first, "Blue"]).exits(0);
    assert_eq!(space.item("question")["question"], "Sure?");
    space.until_logged(&run, "Sure?");
    until_gone(&pid_of(&space, &run));
    space.steer(&run, json!({ "followUp": { "text": "Really" } }));
    assert_eq!(space.until_state(&run, "completed").result("a"), "blue");
}

#[test]
fn a_lane_keeps_its_worktree_from_turn_to_turn_until_it_is_archived() {
    let space = space();
    space.make_repository();
    let lane =
        Lane::start(&space, json!({ "prompt": script(&["write first 1"]), "worktree": true }));
    lane.result();
    let agent = lane.pid();
    lane.turn(&["write second 2"]);
    assert_eq!(lane.pid(), agent);
    let row = space.row("lane", &json!({ "standing": "done" }));
    let files = space.sh(&format!("git ls-tree --name-only {}", text(&row["branch"])));
    assert_eq!((&*files, &*space.sh("git status --short")), ("file.txt\nfirst\nsecond", ""));
    assert_eq!(space.result_file(&space.dag(&lane.id), "second"), "2");

    space.cli(&["archive", &lane.id]).exits(0);
    assert!(!is_alive(&agent));
    assert_eq!((space.worktrees(), space.rows().len()), (0, 0));
}

#[test]
fn no_prompt_is_lost_however_it_falls_between_turns() {
    let space = space();
    let lane = Lane::start(&space, json!({ "prompt": "Begin" }));
    let prompts: Vec<_> = (0..40).map(|number| format!("<{number}>")).collect();
    for prompt in &prompts {
        lane.call("POST", "prompt", json!({ "prompt": prompt }));
    }
    eventually(|| {
        let heard = space.prompts().concat();
        prompts.iter().find(|prompt| !heard.contains(*prompt)).map_or(Ok(()), Err)
    });
}

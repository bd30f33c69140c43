use serde_json::json;

use super::screen::Screen;
use crate::{
    agents::{plan, space},
    orca::InOrca,
    space::{Space, text, until_file},
};

const NARROW: (u16, u16) = (34, 24);
const WIDE: (u16, u16) = (150, 30);

#[test]
fn watch_filters_jumps_and_answers_in_a_narrow_pane() {
    let space = Space::new();
    let noisy = format!(
        "printf 'safe\\033[H\\033[2J\\033]0;x\\007 text\\n'; {}; echo more; {}",
        until_file("go"),
        until_file("never")
    );
    let tasks = json!([
        { "id": "noisy", "title": "Build\u{1b}[2J 報告", "run": noisy },
        { "id": "broken", "run": "echo it broke; false" },
        { "id": "deploy", "gate": "Deploy now?", "run": "echo $ORCA_DAG_NOTE > note" },
    ]);
    let run = space.start(&json!({ "tasks": tasks }).to_string());
    space.until(&run, |dag| dag.status("broken") == "failed");
    let mut screen = Screen::open(&space, &["watch"], NARROW);
    let shown = screen.shows("1 task waits, 1 can go on");
    assert!(shown.starts_with("? 1 needs you  ▶ 1  ✗ 1"), "{shown}");

    screen.types("n");
    screen.shows("─ broken ");
    screen.shows("\nit broke");
    screen.types("/報告\r");
    screen.until(|shown| shown.contains("\nsafe text") && !shown.contains("broken"));
    space.write("go", "");
    assert!(screen.shows("safe text\nmore").starts_with("/報告  ? 1 needs you"));
    screen.resize(WIDE);
    screen.shows("Latest activity");
    screen.resize((3, 2));
    screen.resize(NARROW);

    screen.types("/\x15\r");
    screen.shows("1 Approve");
    // What is pasted is no answer.
    screen.types("\x1b[200~2\r\x1b[201~");
    screen.types("1 to staging\r");
    assert_eq!(space.written("note"), "to staging\n");
    screen.until(|shown| !shown.contains("needs you"));
    screen.types("q");
    screen.ends();
    space.cli(&["watch"]).exits(2).says("needs a terminal");
    assert_eq!(space.cli(&["watch", "--json", "broken"]).json()["rows"][0]["standing"], "failed");
}

#[test]
fn watch_tells_who_won_and_finds_a_restarted_server() {
    let space = Space::new();
    space.start("tasks: [{id: a, gate: First?}, {id: b, needs: a, gate: Second?}]");
    let screen = Screen::open(&space, &["watch"], WIDE);
    screen.shows("1 Approve");
    screen.types("2");
    screen.shows("Answer: 2");
    let first = format!("/api/inbox/{}", text(&space.item("gate")["id"]));
    space.api("POST", &first, &json!({ "text": "approved" }));
    screen.shows("Second?");
    screen.types("\r");
    screen.shows("already answered through the API: approved");
    assert_eq!(space.item("gate")["question"], "Second?");

    space.cli(&["shutdown"]).exits(0);
    screen.shows("No server");
    space.start("tasks: [{id: c, gate: Third?}]");
    screen.shows("Third?");
}

#[test]
fn focus_attaches_to_what_asks_and_talks_to_its_agent() {
    let space = space();
    space.cli(&["focus"]).exits(0).says("Nothing needs you");
    space.start(&json!({ "tasks": [{ "id": "other", "run": until_file("never") }] }).to_string());
    let steps = [
        "ask Which?",
        "end",
        "when Blue say \u{1b}[2Jpainting",
        "wait",
        "when faster report succeeded done",
    ];
    let run = space.start(&plan(&steps));
    space.item("question");
    let mut screen = Screen::open(&space, &["focus"], (100, 60));
    screen.shows("or your own answer:");
    screen.types("2\r");
    screen.shows("Answered at the command line: Blue");
    assert!(screen.shows("\npainting").starts_with("Attached to a"));
    screen.types("faster\r");
    screen.shows("a is completed");
    screen.ends();
    space.cli(&["attach", &run, "a"]).exits(0).says("painting");
    space.cli(&["attach", &run, "nobody"]).exits(2).says("no task `nobody`");
}

#[test]
fn attach_shows_a_workers_terminal_in_orca() {
    let Some(orca) = InOrca::fake(&[]) else { return };
    let run = orca.start(&json!({ "tasks": [{ "id": "a", "spec": orca.hold() }] }).to_string());
    orca.worker_of(&run, "a");
    orca.cli(&["attach", &run, "a"]).exits(0).says("in front in Orca");
    assert_eq!(orca.calls("terminal switch").len(), 1);
    orca.let_go();
}

#[test]
fn bash_completes_commands_and_flags_but_no_hidden_ones() {
    let space = Space::new();
    space.write("complete", &space.cli(&["completions", "bash"]).exits(0).out);
    let offered = |line: &str| {
        let script = format!(
            r#"source ./complete; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            $(complete -p orca-dag | grep -o '_orca[a-z_-]*') orca-dag "${{COMP_WORDS[COMP_CWORD]}}" ""; echo "${{COMPREPLY[@]}}""#
        );
        crate::space::Said::of(space.program("bash", &["-c", &script]).output().unwrap()).out
    };
    assert_eq!(offered("orca-dag wat"), "watch\n");
    assert_eq!(offered("orca-dag serve-in"), "\n");
    assert_eq!(offered("orca-dag logs --fol"), "--follow\n");
    space.cli(&["completions", "fish"]).exits(0).says("complete -c orca-dag");
}

#[test]
fn run_asks_a_withdrawn_gate_again_and_takes_no_comment_for_a_verdict() {
    let space = Space::new();
    let run = space
        .apply("tasks: [{ id: a, run: 'true', review: human }, { id: b, needs: a, gate: Ship? }]");
    let screen = Screen::open(&space, &["run", &run], (100, 60));
    screen.shows("or what should change:");
    screen.types("1 test is missing\r");
    space.until(&run, |dag| dag.node("a")["attempts"] == 2);
    space.answer("review", "Approve");
    screen.shows("Ship?");
    space.cli(&["rerun", &run, "a"]).exits(0);
    screen.shows("b no longer waits");
    space.answer("review", "Approve");
    crate::space::eventually(|| {
        Some(screen.shows("Ship?")).filter(|all| all.matches("Ship?").count() == 2).ok_or(())
    });
    screen.types("1\r");
    space.until_state(&run, "completed");
}

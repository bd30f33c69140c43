//! What `check` and the confirmation say of a plan before it runs.

use serde_json::{Value, json};

use crate::space::{Space, list};

const PLAN: &str = "max_parallel: 2
tasks:
  - { id: start, run: x, estimate: 10m }
  - { id: a, needs: start, run: x, estimate: 20m }
  - { id: b, needs: start, run: x, estimate: 30m }
  - { id: c, needs: start, run: x, estimate: 20m }
  - { id: ask, needs: [a, b, c], gate: Sure? }
  - { id: end, needs: [ask, start], run: x }";

fn outline(space: &Space, plan: &str) -> Value {
    space.cli(&["check", &space.plan_file(plan), "--json"]).exits(0).json()["outline"].clone()
}

#[test]
fn check_and_the_confirmation_give_the_same_figures() {
    let space = Space::new();
    let said = space.cli(&["check", &space.plan_file(PLAN)]).exits(0);
    assert_eq!(
        said.out.lines().skip(1).collect::<Vec<_>>(),
        [
            "Depth 4, and 3 at the widest point.",
            "Critical path: start → b → ask → end.",
            "Expected time: 1h 10m at max parallel 2, or 1h 00m with no limit (task times: 4 estimated, 1 assumed).",
            "Redundant edges, which other paths imply: start → end.",
        ]
    );
    let preview = space.get(&format!("/api/runs/{}/preview", space.apply(PLAN)));
    assert_eq!(preview["outline"], outline(&space, PLAN));
}

#[test]
fn a_finished_task_takes_no_time_and_implies_no_order() {
    let plan = "tasks:\n- { id: a, run: x, estimate: 1m }\n- { id: b, needs: a, done: true, run: x, estimate: 1h }\n- { id: c, needs: [a, b], run: x }";
    let outline = outline(&Space::new(), plan);
    assert_eq!(outline["criticalPath"], json!(["a", "c"]));
    assert_eq!(outline["forecast"]["expected"], 120_000);
    assert!(list(&outline["redundantEdges"]).is_empty());
}

#[test]
fn earlier_runs_stand_in_for_estimates_without_a_server() {
    let space = Space::new();
    let plan = "tasks: [{ id: a, run: sleep 0.3 }, { id: b, needs: a, run: 'true', estimate: 1h }]";
    assert_eq!(outline(&space, &plan.replace(", estimate: 1h", ""))["forecast"], Value::Null);
    space.run(plan, "completed");
    space.cli(&["shutdown"]).exits(0);
    let forecast = &outline(&space, plan)["forecast"];
    assert_eq!((&forecast["estimated"], &forecast["fromHistory"]), (&json!(1), &json!(1)));
    assert!(forecast["expected"].as_u64().unwrap() >= 3_600_300, "{forecast}");
    let other = "objective: Another\ntasks: [{ id: a, run: make }]";
    assert_eq!(outline(&space, other)["forecast"], Value::Null);
}

//! Input past a stated limit is refused by name, by a client and a server that have little memory.

use std::fs;

use serde_json::json;

use crate::space::{BINARY, Said, Space, text};

/// In kB. It counts all that a process may write to, the stacks of its threads too.
const MEMORY: u32 = 400_000;

fn capped(space: &Space, command: &str) -> Said {
    let script = format!("ulimit -d {MEMORY}; orca() {{ '{BINARY}' \"$@\"; }}; {command}");
    Said::of(space.program("sh", &["-c", &script]).output().unwrap())
}

fn tasks(count: usize, task: impl Fn(usize) -> String) -> String {
    (0..count).fold("tasks:\n".to_owned(), |plan, n| {
        plan + &format!("- {{id: t{n}, run: x, {}}}\n", task(n))
    })
}

#[test]
fn a_plan_past_a_limit_is_refused_by_name_and_nothing_is_stored() {
    let space = Space::new();
    capped(&space, "orca status").exits(0);
    let earlier = |n: usize| (0..n).map(|need| format!("t{need},")).collect::<String>();
    let doubling =
        (1..40).map(|n| format!("- {{id: t{n}, run: x, needs: &a{n} [*a{0}, *a{0}]}}\n", n - 1));
    let cases = [
        (tasks(10_001, |_| String::new()), "10,000 tasks"),
        (tasks(200_000, |_| String::new()), "10,000 tasks"),
        (tasks(450, |n| format!("needs: [{}]", earlier(n))), "100,000 edges"),
        (
            format!("tasks: [{{id: a, run: x, needs: [{}]}}]", "a,".repeat(8_000_000)),
            "100,000 edges",
        ),
        (
            format!(
                r#"{{"tasks": [{{"id": "a", "needs": [{}"a"]}}]}}"#,
                r#""a","#.repeat(3_000_000)
            ),
            "100,000 edges",
        ),
        (format!("tasks: [{{id: a, spec: {}}}]", "x".repeat(17 << 20)), "16 MB"),
        (
            format!(
                "tasks:\n- {{id: t0, run: x, needs: &a0 [t0]}}\n{}",
                doubling.collect::<String>()
            ),
            "16 MB",
        ),
        (format!("tasks: {}{}", "[".repeat(40), "]".repeat(40)), "32 deep"),
        ("max_parallel: 65\ntasks: [{id: a, run: x}]".to_owned(), "64"),
        (tasks(1, |_| "retries: 101".to_owned()), "100"),
        (format!("tasks: [{{id: {}, run: x}}]", "x".repeat(201)), "200"),
        (format!("tasks: [{{id: a, run: {}}}]", "x".repeat(128_001)), "128,000"),
    ];
    for (plan, limit) in cases {
        let said = capped(&space, &format!("orca apply '{}'", space.plan_file(&plan)));
        said.exits(2).says(limit);
        let (status, refusal) = space.api("POST", "/api/plans", &json!({ "plan": plan }));
        assert!(
            status == 400 && text(&refusal["error"]).contains(limit),
            "{limit}: {status} {refusal}"
        );
    }
    assert_eq!(space.get("/api/runs")["runs"], json!([]));
}

#[test]
fn endless_input_is_not_read_to_its_end() {
    let space = Space::new();
    fs::File::create(space.scratch("huge")).unwrap().set_len(8 << 30).unwrap();
    for command in
        ["yes | orca check -", "yes | orca import -", "orca check /dev/zero", "orca apply ../huge"]
    {
        capped(&space, command).exits(2).says("16 MB");
    }
}

#[test]
fn a_task_that_prints_a_gigabyte_of_noise_on_one_line_does_no_harm() {
    let space = Space::new();
    let noise = r"perl -e 'print qq(\377\033\0\303) x 262144 for 1..1024'; echo; echo the end";
    let plan = json!({ "tasks": [{ "id": "a", "run": noise }, { "id": "b", "needs": "a", "spec": "x", "harness": "wc -c" }] });
    let run = space.plan_file(&plan.to_string());
    let run = capped(&space, &format!("orca run '{run}' --json")).exits(0).json();
    let dag = space.dag(text(&run["runId"]));
    assert!(dag.result("a").ends_with("the end"));
    assert!(dag.result("b").trim().parse::<u32>().unwrap() < 10_000);
}

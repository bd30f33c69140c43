use model::{Engine, Millis, Plan, Work};
use orca_dag_plan::{parse, schema};

fn plan(text: &str) -> Plan {
    parse(text.as_bytes())
        .and_then(|checked| checked.on(Engine::Orca))
        .unwrap_or_else(|problems| panic!("{problems}"))
}

#[track_caller]
fn check_problems(text: impl AsRef<[u8]>, expected: &[&str]) {
    let problems = parse(text.as_ref())
        .and_then(|checked| checked.on(Engine::Local))
        .expect_err("the plan is bad")
        .to_string();
    assert_eq!(problems.lines().collect::<Vec<_>>(), expected);
}

const CLEAN: &str = "objective: Ship 报告 🚀\ntasks:\n  - id: a\n    run: |\n      echo one\n      echo two\n  - id: b\n    needs: [a]\n    spec: Write it\n";

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        format!("---\n{CLEAN}---\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("[a]", "a"),
        CLEAN.replace("[a]", "[a, a]  # twice"),
        CLEAN.replace("- id: a", "- id: a  \n    needs:"),
        "{\n\t\"objective\": \"Ship \\u62a5\\u544a \\ud83d\\ude80\",\n\t\"tasks\": [\n\t\t{\"id\":\"a\",\"run\":\"echo one\\necho two\\n\"},\n\t\t{\"id\":\"b\",\"needs\":[\"a\"],\"spec\":\"Write it\",\"title\":null}\n\t]\n}".to_owned(),
    ];
    for variant in variants {
        assert_eq!(plan(&variant), plan(CLEAN), "{variant}");
    }
    assert_eq!(plan(CLEAN).objective.as_deref(), Some("Ship 报告 🚀"));
}

#[test]
fn scalars_stay_as_written() {
    let plan = plan(
        "tasks:\n- {id: 1.10, run: true, needs: [no, 007]}\n- {id: no, run: 'false', needs: 1.1}\n- {id: 007, run: a}\n- {id: 1.1, run: a}\n- {id: null, run: a}",
    );
    let ids: Vec<_> = plan.tasks.iter().map(|task| task.id.as_str()).collect();
    assert_eq!(ids, ["1.10", "no", "007", "1.1", "null"]);
    assert_eq!(plan.tasks[0].needs, ["no".into(), "007".into()]);
    assert_eq!(plan.tasks[0].work, Work::Run("true".into()));
}

#[test]
fn an_escaped_backslash_in_json_is_not_taken_for_an_escape() {
    let plan = plan(r#"{"tasks":[{"id":"a","run":"printf '\\ud83d\\ude80' \ud83d\ude80 a\/b"}]}"#);
    assert_eq!(plan.tasks[0].work, Work::Run(r"printf '\ud83d\ude80' 🚀 a/b".into()));
}

#[test]
fn defaults_reach_agent_tasks_only_and_merge_keys_work() {
    let plan = plan(
        "defaults: {retries: 2, timeout: 45m}\ntasks:\n- &base {id: a, spec: x, estimate: 1h 30m}\n- {<<: *base, id: b, retries: 0}\n- {id: c, run: x}",
    );
    let settings: Vec<_> =
        plan.tasks.iter().map(|task| (task.retries, task.timeout, task.estimate)).collect();
    let (timeout, estimate) = (Some(Millis(2_700_000)), Some(Millis(5_400_000)));
    assert_eq!(settings, [(2, timeout, estimate), (0, timeout, estimate), (0, None, None)]);
}

#[test]
fn a_gate_marks_its_refusing_options() {
    let plan = plan(
        "tasks:\n- id: a\n  gate: {question: Go?, options: [yes, No, {label: later, refuses: true}]}",
    );
    let options = &plan.tasks[0].gate.as_ref().unwrap().options;
    let options: Vec<_> =
        options.iter().map(|option| (option.label.as_str(), option.refuses)).collect();
    assert_eq!(options, [("yes", false), ("No", true), ("later", true)]);
}

#[test]
fn every_problem_is_reported_at_once() {
    check_problems(
        "max_paralel: 2\ntasks:\n  - id: build\n    run: make\n    needs: ship\n  - id: test\n    needs: [build, biuld]\n    comand: x\n  - id: ship\n    needs: test\n    run: x\n    timeout: 30\n  - id: test\n    run: x\n    colour: y\n",
        &[
            "1:1: unknown key `max_paralel` in the plan; did you mean `max_parallel`?",
            "5:12: these tasks need each other in a cycle: build -> ship -> test -> build",
            "7:20: `test` needs the unknown task `biuld`; did you mean `build`?",
            "8:5: unknown key `comand` in a task; did you mean `run`?",
            "12:14: `timeout` must be a time with its unit, such as 90s, 45m or 2h, not `30`",
            "13:9: duplicate id `test`; it is first used on line 6",
            "15:5: unknown key `colour` in a task",
        ],
    );
}

#[test]
fn what_yaml_would_silently_change_is_refused() {
    check_problems(
        "tasks:\n- id: a\n  run: ! grep x f",
        &["3:8: YAML reads a leading `!` as a tag; put this value in quotes"],
    );
    check_problems(
        "tasks:\n- id: a\n  spec: Fix bug #12",
        &["3:16: YAML reads ` #` as a comment, which cuts `spec` short; put it in quotes"],
    );
    check_problems("tasks:\n- id: a\n  run: x\n  run: y", &["4:3: `run` is given twice"]);
    check_problems(
        "tasks:\n- id: a\n  run: x\n  gate:",
        &["4:3: `gate` takes the question to ask, such as `gate: Deploy to staging?`"],
    );
    check_problems(
        "tasks: [{id: a, run: x}]\n---\ntasks: []",
        &["3:1: a second document starts here; a plan is one document"],
    );
}

#[test]
fn common_slips_name_their_cause() {
    check_problems(
        "```yaml\ntasks: []\n```",
        &["1:1: this is a Markdown fence; remove it, and the one at the end"],
    );
    check_problems(
        "objective:\u{a0}x\ntasks: []",
        &["1:1: this line has a no-break space; type a plain one"],
    );
    check_problems(
        "{\n  // mine\n  \"tasks\": []\n}",
        &["1:1: this plan has no `tasks`", "2:3: comments start with `#`, not `//`"],
    );
    check_problems("", &["1:1: this plan is empty; it needs `tasks`"]);
    check_problems(b"\xff\xfet\0a\0", &["1:1: this file is not UTF-8 text; save it as UTF-8"]);
    check_problems(
        "tasks:\n- {id: a, run: x, needs: a}",
        &["2:26: these tasks need each other in a cycle: a -> a"],
    );
    check_problems("tasks:\n- id: a", &["2:3: this task needs one of `spec`, `run` or `gate`"]);
    check_problems(
        "tasks:\n- {id: a, run: x}\n- {id: b, run: x}\n- id: c\n  run: x\n  needs: a, b",
        &["6:10: `c` needs the unknown task `a, b`; several needs go in brackets: [a, b]"],
    );
}

#[test]
fn a_field_that_cannot_be_honoured_is_refused() {
    check_problems(
        "tasks:\n- {id: a, spec: x, on: box}",
        &["2:20: the local engine cannot honour `on`; it needs Orca"],
    );
    check_problems(
        "tasks:\n- {id: a, run: x, model: m}",
        &["2:19: `model` is only for a task with a `spec`"],
    );
    check_problems("tasks:\n- {id: a, spec: x, effort: high}", &["2:20: `effort` needs a `model`"]);
    check_problems(
        "defaults: {harness: cat}\ntasks:\n- {id: a, spec: x, model: m}",
        &["3:20: `cat` takes no `model`, as it is a shell command"],
    );
    let on_orca = |fields: &str| {
        let text = format!("tasks:\n- {{id: a, spec: x, {fields}}}");
        parse(text.as_bytes()).unwrap().on(Engine::Orca).unwrap_err().0[0].message.clone()
    };
    assert_eq!(
        on_orca("harness: kimi, model: m"),
        "on Orca, `kimi` takes no `model`; claude, codex, cursor and opencode do"
    );
    assert!(on_orca("permissions: ask").ends_with("it can honour only `permissions: allow`"));
}

#[test]
fn limits_are_refused_by_name() {
    let tasks =
        |count: usize| (0..count).map(|n| format!("- {{id: t{n}, run: x}}\n")).collect::<String>();
    assert_eq!(plan(&format!("tasks:\n{}", tasks(10_000))).tasks.len(), 10_000);
    check_problems(
        format!("tasks:\n{}", tasks(10_001)),
        &["1:1: this plan has 10001 tasks, over the limit of 10,000 tasks"],
    );
    check_problems(
        "max_parallel: 65\ntasks: [{id: a, run: x}]",
        &["1:15: `max_parallel` must be a whole number from 1 to the limit of 64, not `65`"],
    );

    let all = (0..1000).map(|n| format!("t{n}")).collect::<Vec<_>>().join(",");
    let joins: String =
        (0..100).map(|n| format!("- {{id: j{n}, run: x, needs: *all}}\n")).collect();
    let dense = format!("tasks:\n{}- {{id: j, run: x, needs: &all [{all}]}}\n{joins}", tasks(1000));
    check_problems(dense, &["1102:8: here the plan goes over the limit of 100,000 edges"]);

    let doubling: String =
        (1..30).map(|n| format!("k{n}: &a{n} [*a{}, *a{}]\n", n - 1, n - 1)).collect();
    let problems = parse(format!("k0: &a0 laugh\n{doubling}").as_bytes()).unwrap_err().to_string();
    assert!(problems.contains("over the limit of 16 MB"), "{problems}");
}

#[test]
fn the_schema_lists_the_keys_that_are_read() {
    let schema = schema();
    let keys = schema["properties"]["tasks"]["items"]["properties"].as_object().unwrap();
    assert!(keys.contains_key("needs"));
    for key in keys.keys() {
        let problems = parse(format!("tasks:\n- {key}: []").as_bytes()).unwrap_err().to_string();
        assert!(!problems.contains("unknown key"), "{problems}");
    }
}

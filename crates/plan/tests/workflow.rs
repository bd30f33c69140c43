use std::process::Command;

use model::{Engine, Permissions, Plan, Review};
use orca_dag_plan::{
    Checked, Diagnostics, Options, parse_with,
    workflow::{Casting, Inputs, Pack},
};
use serde_json::json;

const WORKERS: &[(&str, &str)] = &[
    (
        "workers/careful.md",
        "\u{feff}---\r\nharness: codex\r\nmodel: large\r\npermissions: ask\r\n---\r\nTake care.\r\n",
    ),
    ("workers/quick.md", "---\nharness: claude\n---\nBe quick."),
    ("workers/plain.md", "Only instructions."),
    ("workers/broken.md", "---\n\nmodle: x\n---\n"),
];

fn options(values: &[(&str, &str)]) -> Options {
    let values = values.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    let inputs = Inputs { ticket: Some("SHOP/12".to_owned()), values, pretend: false };
    Options { inputs, pack: Pack::of_texts(WORKERS), ..Options::default() }
}

fn read(text: &str, options: &Options) -> Result<Checked, Diagnostics> {
    parse_with(text.as_bytes(), options)
}

#[track_caller]
fn plan(text: &str, options: &Options) -> Plan {
    read(text, options).unwrap_or_else(|problems| panic!("{problems}\n{text}")).plan().clone()
}

fn running(command: &str) -> String {
    json!({ "inputs": ["x"], "tasks": [{ "id": "a", "run": command }] }).to_string()
}

const AWKWARD: [&str; 7] = [
    "plain",
    "",
    "a  b *",
    "'; echo run; '",
    "\"$(echo run)\" `echo run` $HOME \\",
    "one\n- id: b\n  run: echo run\n",
    "{{ ticket }} #1: x",
];

#[test]
fn an_input_reaches_a_command_as_it_was_given() {
    let commands = [
        "printf '<%s>' {{ x }}",
        "printf '<%s>' \"{{x}}\"",
        "printf '<%s>' '{{ inputs.x }}'",
        "# it's a comment\ntrue && printf %s \"<\"{{ x }}'>'",
        "printf %s \"$(printf '<%s>' {{ x }})\"",
        "v={{ x }}; printf '<%s>' \"$v\"",
        "sh -c 'printf \"<%s>\" \"$1\"' - {{ x }}",
        "sh -c 'printf \"<%s>\" \"$ORCA_DAG_INPUT_X\"'",
    ];
    for (command, value) in
        commands.iter().flat_map(|command| AWKWARD.map(|value| (command, value)))
    {
        let plan = plan(&running(command), &options(&[("x", value)]));
        let output = Command::new("/bin/sh").args(["-c", plan.tasks[0].text()]).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            format!("<{value}>"),
            "{}",
            plan.tasks[0].text()
        );
    }
}

#[test]
fn an_input_is_refused_where_it_would_be_code() {
    let commands = [
        "{{ x }}",
        "make && {{ x }} now",
        "eval echo {{ x }}",
        "bash -c \"echo {{ x }}\"",
        "A=1 /usr/bin/python3 -c 'print({{ x }})'",
        "echo $(( {{ x }} + 1 ))",
        "cat <<END\n{{ x }}\nEND",
        "ssh host echo {{ x }}",
        "echo \"$(eval {{ x }})\"",
        "echo `{{ x }}`",
    ];
    for command in commands {
        let refusal =
            read(&running(command), &options(&[("x", "1")])).expect_err(command).to_string();
        assert!(refusal.contains("would be read as code"), "{refusal}");
    }
    let harness =
        read("inputs: [x]\ntasks: [{id: a, spec: a, harness: '{{ x }}'}]", &options(&[("x", "1")]));
    assert_eq!(harness.unwrap_err().to_string(), "2:35: `harness` takes no inputs");
}

#[test]
fn an_input_in_text_is_only_text() {
    let workflow = "objective: Mend it\ninputs: {x: , y: usual, z: {default: ''}}\ntasks:\n- id: a\n  artifacts: ['{{ slug }}.md']\n  spec: '{{ ticket }} <{{ x }}> {{ y }}{{ z }} {{.Id}} \\{{ x }}'";
    for value in AWKWARD {
        let plan = plan(workflow, &options(&[("x", value)]));
        assert_eq!(
            (plan.objective.as_deref(), plan.ticket.as_deref()),
            (Some("SHOP/12: Mend it"), Some("SHOP/12"))
        );
        let [task] = &plan.tasks[..] else { panic!("{plan:?}") };
        assert_eq!(task.text(), format!("SHOP/12 <{value}> usual {{{{.Id}}}} {{{{ x }}}}"));
        assert_eq!(task.artifacts, ["SHOP-12.md"]);
    }
    let no_workflow = plan("tasks: [{id: a, spec: '{{ x }}'}]", &Options::default());
    assert_eq!(no_workflow.tasks[0].text(), "{{ x }}");
}

#[test]
fn missing_and_unknown_inputs_are_named() {
    let workflow =
        "inputs:\n  area: {description: Which part}\ntasks:\n- id: a\n  spec: Mend {{ aera }}";
    assert_eq!(
        read(workflow, &options(&[("are", "web")])).unwrap_err().to_string(),
        "2:3: the input `area` (Which part) needs a value: orca-dag work TICKET --input area=...\n\
         2:3: this workflow takes no input `are` (did you mean `area`?)\n\
         5:9: `aera` is not among the `inputs` (did you mean `area`?); to keep the braces, write \\{{"
    );
}

const STAFFED: &str = "defaults: {worker: plain}\ntasks:\n- {id: a, spec: A, worker: careful}\n- {id: b, spec: B, worker: careful, harness: gemini}\n- {id: c, spec: C, model: own, review: {worker: quick}}\n- {id: d, run: D}";

fn staffing(plan: &Plan) -> Vec<String> {
    let line = |task: &model::TaskDef| {
        format!("{} {}", json!(task.agent), task.text().replace("\n\n---\n\n", " / "))
    };
    plan.tasks.iter().map(line).collect()
}

#[test]
fn a_worker_stands_between_a_task_and_the_defaults() {
    let plan = plan(STAFFED, &options(&[]));
    let expected = [
        r#"{"harness":"codex","model":"large"} Take care. / A"#,
        r#"{"harness":"gemini"} Take care. / B"#,
        r#"{"model":"own"} Only instructions. / C"#,
        "{} D",
    ];
    assert_eq!(staffing(&plan), expected);
    assert_eq!(plan.tasks[0].permissions, Some(Permissions::Ask));
    assert!(
        matches!(&plan.tasks[2].review, Some(Review::Agent { agent, spec: Some(spec), .. }) if spec == "Be quick." && agent.harness.is_some())
    );
    let on_orca = read(STAFFED, &options(&[])).unwrap().on(Engine::Orca).unwrap_err().to_string();
    assert!(
        on_orca.starts_with("3:28: workers/careful.md:4:1: Orca starts its workers"),
        "{on_orca}"
    );
}

#[test]
fn a_casting_replaces_the_worker_of_one_task_or_all() {
    let cast = |task: Option<&str>, worker: &str| Casting {
        task: task.map(str::to_owned),
        worker: worker.to_owned(),
    };
    let options =
        Options { castings: vec![cast(Some("b"), "plain"), cast(None, "quick")], ..options(&[]) };
    let expected = [
        r#"{"harness":"claude"} Be quick. / A"#,
        r#"{"harness":"gemini"} Only instructions. / B"#,
        r#"{"harness":"claude"} Be quick. / C"#,
        "{} D",
    ];
    assert_eq!(staffing(&plan(STAFFED, &options)), expected);
    assert!(
        read("tasks: [{id: a, spec: A}]", &options)
            .unwrap_err()
            .to_string()
            .contains("--worker names `b`")
    );
}

#[test]
fn a_workers_problems_name_its_file() {
    let text = "tasks:\n- {id: a, spec: A, worker: broken}\n- {id: b, spec: B, worker: quik}";
    assert_eq!(
        read(text, &options(&[])).unwrap_err().to_string(),
        "2:28: workers/broken.md:3:1: unknown key `modle` in a worker; did you mean `model`?\n\
         3:28: there is no worker `quik` in .orca-dag/workers; did you mean `quick`?"
    );
}

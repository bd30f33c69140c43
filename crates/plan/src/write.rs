//! A plan as a file that reads back as the same plan.

use model::{Agent, CodePlan, GateDef, GateOption, Millis, Plan, Review, TaskDef, Terms, Work};
use serde_json::{Value, json};

use crate::emit;

/// The plan as YAML.
pub fn write(plan: &Plan) -> String {
    emit::yaml(&document(plan))
}

/// The plan as JSON. Each struct is taken apart in full, so that a new field does not compile
/// until it is written.
pub fn document(plan: &Plan) -> Value {
    let Plan {
        objective,
        ticket,
        engine,
        max_parallel,
        reuse_workers,
        defaults,
        terms,
        code,
        tasks,
    } = plan;
    let CodePlan { isolation, setup, verify, remote } = code;
    mapping([
        ("objective", json!(objective)),
        ("ticket", json!(ticket)),
        ("engine", json!(engine)),
        ("isolation", json!(isolation)),
        ("max_parallel", json!(max_parallel)),
        ("reuse_workers", json!(reuse_workers)),
        ("remote", json!(remote)),
        ("setup", json!(setup)),
        ("verify", json!(verify)),
        ("defaults", mapping(agent(defaults).into_iter().chain(on_terms(terms)))),
        ("tasks", tasks.iter().map(|def| task(def, terms)).collect()),
    ])
}

fn task(task: &TaskDef, usual: &Terms) -> Value {
    let TaskDef {
        id,
        alias: _,
        aside: _,
        title,
        work,
        needs,
        gate: asks,
        agent: who,
        permissions,
        retries,
        timeout,
        estimate,
        done,
        artifacts,
        verify,
        review: reader,
        joins: _,
    } = task;
    let first = [
        ("id", json!(id)),
        ("title", json!(title)),
        ("needs", json!(needs)),
        ("done", json!(done)),
        ("gate", json!(asks.as_ref().map(gate))),
    ];
    let would_inherit = matches!(work, Work::Spec(_)) && usual.retries > Some(0);
    let retries = (*retries > 0 || would_inherit).then_some(*retries);
    let terms = on_terms(&Terms { permissions: *permissions, retries, timeout: *timeout });
    let last = [
        ("estimate", json!(estimate.map(duration))),
        ("artifacts", json!(artifacts)),
        ("verify", json!(verify)),
        ("review", json!(reader.as_ref().map(review))),
        match work {
            Work::Spec(spec) => ("spec", json!(spec)),
            Work::Run(command) => ("run", json!(command)),
            Work::Decision => ("spec", Value::Null),
        },
    ];
    mapping(first.into_iter().chain(agent(who)).chain(terms).chain(last))
}

fn on_terms(Terms { permissions, retries, timeout }: &Terms) -> [(&'static str, Value); 3] {
    [
        ("permissions", json!(permissions)),
        ("retries", json!(retries)),
        ("timeout", json!(timeout.map(duration))),
    ]
}

fn agent(Agent { harness, model, effort, on }: &Agent) -> [(&'static str, Value); 4] {
    [
        ("harness", json!(harness)),
        ("model", json!(model)),
        ("effort", json!(effort)),
        ("on", json!(on)),
    ]
}

fn gate(GateDef { question, options }: &GateDef) -> Value {
    let option = |option @ GateOption { label, refuses }: &GateOption| {
        if *option == GateOption::new(label) {
            json!(label)
        } else {
            json!({ "label": label, "refuses": refuses })
        }
    };
    // The reader takes a bare `gate: true` for a slip.
    if options.is_empty() && !["true", "false"].contains(&question.as_str()) {
        return json!(question);
    }
    mapping([("question", json!(question)), ("options", options.iter().map(option).collect())])
}

fn review(review: &Review) -> Value {
    match review {
        Review::Human => json!("human"),
        Review::Agent { agent: who, rounds, spec } => mapping(
            agent(who).into_iter().chain([("rounds", json!(rounds)), ("spec", json!(spec))]),
        ),
    }
}

fn duration(Millis(millis): Millis) -> String {
    humantime::format_duration(std::time::Duration::from_millis(millis)).to_string()
}

/// Leaves out what is empty or false, as those are the defaults.
fn mapping(entries: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let says_something = |(_, value): &(&str, Value)| match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        _ => true,
    };
    entries.into_iter().filter(says_something).collect()
}

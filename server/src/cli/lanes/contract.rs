//! `contract` and `agents`: what a caller can count on, and whom it can delegate to.

use agents::{FACTS, Facts, Login};
use clap::{Subcommand, ValueEnum};
use runtime::{Environment, harness};
use schemars::schema_for;
use serde_json::{Value, json};

use super::{
    Verb,
    envelope::{Code, Envelope, Event, Line, Manifest, Trouble},
};
use crate::cli::Context;

#[derive(Clone, Copy, ValueEnum)]
pub enum Schema {
    Envelope,
    Event,
    Manifest,
}

impl Schema {
    fn generate(self) -> Value {
        match self {
            Self::Envelope => schema_for!(Line<Envelope>),
            Self::Event => schema_for!(Line<Event>),
            Self::Manifest => schema_for!(Manifest),
        }
        .to_value()
    }
}

pub fn contract(only: Option<Schema>) -> Envelope {
    let named = |schema: &Schema| {
        Some((schema.to_possible_value()?.get_name().to_owned(), schema.generate()))
    };
    let wanted = only.as_ref().map_or(Schema::value_variants(), std::slice::from_ref);
    let schemas: serde_json::Map<_, _> = wanted.iter().filter_map(named).collect();
    if only.is_some() {
        return Envelope::Contract { ok: true, contract: json!({ "schemas": schemas }) };
    }
    let describe = |command: &clap::Command| {
        let flags: Vec<_> = command
            .get_arguments()
            .filter_map(|one| Some(format!("--{}", one.get_long()?)))
            .collect();
        let arguments: Vec<_> =
            command.get_positionals().map(|one| one.get_id().as_str()).collect();
        let about = command.get_about().map(ToString::to_string);
        json!({ "name": command.get_name(), "about": about, "arguments": arguments, "flags": flags })
    };
    let verbs = Verb::augment_subcommands(clap::Command::new("orca-dag"));
    let answer = json!({ "name": "answer", "about": "Answer what a blocked lane asks", "arguments": ["lane", "text"], "flags": [] });
    let commands: Vec<_> = verbs.get_subcommands().map(describe).chain([answer]).collect();
    let codes = Code::ALL.map(|code| json!({ "code": code, "exit": code.exit() }));
    let contract = json!({ "commands": commands, "exitCodes": codes, "schemas": schemas });
    Envelope::Contract { ok: true, contract }
}

/// Starts each installed agent and asks it, all at once.
pub async fn manifests(context: &Context) -> Vec<Manifest> {
    let environment = Environment::of_this_process();
    let mut asking = tokio::task::JoinSet::new();
    for (place, facts) in FACTS.iter().enumerate() {
        let launch = harness::launch(&facts.name.into(), &context.workspace, &environment);
        asking.spawn(async move { (place, manifest(facts, launch).await) });
    }
    let mut found = asking.join_all().await;
    found.sort_by_key(|(place, _)| *place);
    found.into_iter().map(|(_, manifest)| manifest).collect()
}

async fn manifest(facts: &Facts, launch: agents::Launch) -> Manifest {
    let agent = facts.name.to_owned();
    if let Err(missing) = harness::speaker(&launch) {
        let problem = Some(Trouble { message: missing.message, remediation: missing.fix });
        return Manifest {
            agent,
            installed: false,
            logged_in: Login::Unknown,
            models: Vec::new(),
            problem,
        };
    }
    let probe = agents::probe(launch).await;
    let remediation = (probe.login == Login::No).then(|| facts.login.to_owned());
    let problem = probe.failure.map(|message| Trouble { message, remediation });
    Manifest { agent, installed: true, logged_in: probe.login, models: probe.models, problem }
}

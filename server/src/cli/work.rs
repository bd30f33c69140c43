//! `work`.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clap::Args;
use model::{Plan, RunState, TaskDef};
use plan::workflow::{Casting, FOLDER, Inputs, Kind, Pack};
use serde_json::json;

use super::{
    Context, bad_usage, edit, follow,
    output::indented,
    plans::{self, PlanFile},
    run, tickets,
};

#[derive(Args)]
pub struct Options {
    /// Names the Run: every command takes it in place of the Run's id
    ticket: String,
    /// One in .orca-dag/workflows, or a file (default, or the only one there is)
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// A value for one of the workflow's inputs
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = input)]
    inputs: Vec<(String, String)>,
    #[command(flatten)]
    castings: Castings,
    /// Print the prompts and commands, and make no Run
    #[arg(long, visible_alias = "dry-run", conflicts_with = "start")]
    dry: bool,
    /// Start the Run, and follow it
    #[arg(long)]
    start: bool,
    /// Return once it has started
    #[arg(long, requires = "start")]
    detach: bool,
    /// Make another Run although the ticket has one that is not over
    #[arg(long)]
    again: bool,
    /// Bring the ticket's Run in line with the workflow as it is now; give the same inputs again
    #[arg(long, conflicts_with_all = ["start", "again"])]
    update: bool,
}

#[derive(Args)]
pub struct Castings {
    /// A worker for every agent task, or for one, in place of the plan's
    #[arg(long = "worker", value_name = "[TASK=]NAME")]
    workers: Vec<String>,
}

impl Castings {
    pub fn list(&self) -> Vec<Casting> {
        let casting = |word: &String| match word.rsplit_once('=') {
            Some((task, worker)) => {
                Casting { task: Some(task.to_owned()), worker: worker.to_owned() }
            }
            None => Casting { task: None, worker: word.clone() },
        };
        self.workers.iter().map(casting).collect()
    }
}

fn input(word: &str) -> Result<(String, String), &'static str> {
    word.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

pub fn work(context: &Context, options: &Options) -> Result<ExitCode> {
    let ticket = plan::ticket(&options.ticket).map_err(bad_usage)?;
    let pack = Pack::of_workspace(&context.workspace);
    let path = match options.workflow.as_deref() {
        Some(file) if pack.file(Kind::Workflow, file).is_none() && Path::new(file).is_file() => {
            file.into()
        }
        name => context.workspace.join(FOLDER).join(workflow(&pack, name)?),
    };
    let inputs =
        Inputs { ticket: Some(ticket.to_owned()), values: options.inputs.clone(), pretend: false };
    let how = plan::Options {
        inputs,
        pack,
        castings: options.castings.list(),
        ..plan::Options::default()
    };
    let here = std::env::current_dir()?;
    let file = PlanFile::read_with(path.strip_prefix(here).unwrap_or(&path), &how)?;
    if options.update {
        let run = tickets::own_run(&context.client()?, ticket)?;
        let run = run.ok_or_else(|| bad_usage(format!("{ticket} has no Run in this workspace")))?;
        let how = edit::How { dry_run: options.dry, ..edit::How::default() };
        return edit::bring_in_line(context, &run.id, &file, &how).map(|()| ExitCode::SUCCESS);
    }
    if options.dry {
        let plan = file.on_its_engine(context)?;
        let json =
            json!({ "ticket": ticket, "plan": plan::document(&plan), "commands": commands(&plan) });
        context.out.result(&json, || rehearsal(&plan));
        return Ok(ExitCode::SUCCESS);
    }

    let client = context.client()?;
    let is_open = |state: RunState| state == RunState::Idle || state.is_active();
    if let Some(run) =
        tickets::own_run(&client, ticket)?.filter(|run| is_open(run.state) && !options.again)
    {
        return Err(bad_usage(format!(
            "{ticket} already has the Run {}; go on with that, or make another with --again",
            run.id
        )));
    }
    if !options.start {
        return plans::make(context, &client, &file).map(|()| ExitCode::SUCCESS);
    }
    let keys = (!options.detach).then(follow::Inputs::catch_interrupts).transpose()?;
    let id = file.send(&client, true, client.caller())?.run_id;
    run::attend(context, &client, &id, &client.link(&id), keys)
}

/// Its path in the pack.
fn workflow<'a>(pack: &'a Pack, name: Option<&str>) -> Result<&'a str> {
    let names: Vec<_> = pack.names(Kind::Workflow).collect();
    let wanted = match (name, &names[..]) {
        (_, []) => {
            return Err(bad_usage(format!(
                "there is no workflow in {FOLDER}/workflows; `orca-dag init` installs one"
            )));
        }
        (None, [only]) => only,
        _ => name.unwrap_or("default"),
    };
    let found = pack.file(Kind::Workflow, wanted).map(|file| file.path.as_str());
    found.ok_or_else(|| {
        bad_usage(format!(
            "there is no workflow `{wanted}`; choose with --workflow from: {}",
            names.join(", ")
        ))
    })
}

/// All that the plan gives to a shell.
pub fn commands(plan: &Plan) -> Vec<String> {
    let own = plan.tasks.iter().flat_map(TaskDef::commands).map(|(_, command)| command);
    let last = [plan.code.verify.as_deref(), plan.defaults.command()];
    let all = plan.code.setup.as_deref().into_iter().chain(own).chain(last.into_iter().flatten());
    all.map(str::to_owned).collect()
}

/// Each task's settings, with its prompt and commands as they will be given.
fn rehearsal(plan: &Plan) -> String {
    fn settings(entries: &serde_json::Value) -> String {
        let entries = entries
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !["id", "tasks"].contains(&key.as_str()));
        let line = |(key, value): (&String, &serde_json::Value)| match value {
            serde_json::Value::String(text)
                if text.contains('\n') || ["spec", "run"].contains(&key.as_str()) =>
            {
                format!("{}:\n{}\n", if key == "spec" { "prompt" } else { key }, indented(text))
            }
            serde_json::Value::String(text) => format!("{key}: {text}\n"),
            serde_json::Value::Object(_) => format!("{key}:\n{}\n", indented(&settings(value))),
            other => format!("{key}: {other}\n"),
        };
        entries.map(line).collect()
    }
    let document = plan::document(plan);
    let tasks =
        plan.tasks.iter().enumerate().map(|(index, task)| {
            format!("\n== {}\n{}", task.id, settings(&document["tasks"][index]))
        });
    format!(
        "{}{}\nNo Run was made. Each prompt is followed by a briefing with the results of the task's needs.",
        settings(&document),
        tasks.collect::<String>()
    )
}

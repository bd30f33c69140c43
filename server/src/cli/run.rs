//! `run`.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clap::Args;
use model::{Choice, Command, Permissions, Preview, RunId};
use runtime::Caller;
use serde_json::json;

use super::{
    Context, bad_usage,
    follow::{self, Inputs},
    output::indented,
    plans::{PlanFile, Reading},
    prompt, tickets,
};
use crate::client::{Client, run_path};

#[derive(Args)]
pub struct Options {
    /// A plan file, or a Run's id or ticket
    #[arg(value_name = "PLAN|RUN")]
    what: String,
    /// Return once it has started
    #[arg(long)]
    detach: bool,
    /// How many tasks run at once; also changes a Run that is running
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(model::limits::WORKERS)))]
    max_parallel: Option<u32>,
    /// The harness for agent tasks that name none
    #[arg(long)]
    harness: Option<String>,
    /// What agents may do without asking, whatever the plan says: default, ask or allow
    #[arg(long)]
    permissions: Option<Permissions>,
    /// A worktree for each task, or one shared folder, whatever the plan says
    #[arg(long, value_name = "worktree|shared")]
    isolation: Option<model::Isolation>,
    /// Ask neither before taking the Run from another Orca terminal, nor before a push
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(context: &Context, options: &Options) -> Result<ExitCode> {
    let path = Path::new(&options.what);
    let is_a_file = path == Path::new("-") || path.exists() && !path.is_dir();
    let named = match is_a_file {
        true => None,
        false if tickets::is_id(&options.what) => Some(RunId::from(options.what.as_str())),
        false => tickets::find(&context.client()?, &options.what)?,
    };
    if named.is_none() && !is_a_file {
        return Err(bad_usage(format!(
            "cannot read {}: it is neither a file nor a Run's id or ticket",
            options.what
        )));
    }
    if named.is_some() && options.reading.is_given() {
        return Err(bad_usage(
            "--worker, --tag, --group and --unfinished are for a file, not a Run",
        ));
    }
    let file =
        named.is_none().then(|| PlanFile::read(context, path, &options.reading)).transpose()?;
    let client = context.client()?;
    let harness = options.harness.as_deref().map(|harness| Choice::DefaultHarness(harness.into()));
    let choices = options
        .max_parallel
        .map(Choice::MaxParallel)
        .into_iter()
        .chain(harness)
        .chain(options.isolation.map(Choice::Isolation))
        .chain(options.permissions.map(Choice::Permissions))
        .collect();
    let caller = Caller { choices, ..client.caller() };
    let named = named.unwrap_or_else(|| options.what.as_str().into());
    if file.is_none() {
        confirm_start(context, &client, &named, options.yes)?;
    }
    let inputs = (!options.detach).then(Inputs::catch_interrupts).transpose()?;
    let id = super::code::with_consent(context, options.yes, |may_push| {
        let mut caller = caller.clone();
        caller.choices.extend(may_push.then_some(Choice::MayPush));
        match &file {
            Some(file) => Ok(file.send(&client, true, caller)?.run_id),
            None => client.execute(&named, Command::Start, caller).map(|()| named.clone()),
        }
    })?;
    attend(context, &client, &id, &client.link(&id), inputs)
}

/// Prints the link of a Run that has started, and follows it to its end if given `inputs`.
pub fn attend(
    context: &Context,
    client: &Client,
    id: &RunId,
    link: &str,
    inputs: Option<Inputs>,
) -> Result<ExitCode> {
    let announcement = || format!("runId: {id}\n{link}");
    let Some(inputs) = inputs else {
        context.out.result(&json!({ "runId": id, "url": client.link(id) }), announcement);
        return Ok(ExitCode::SUCCESS);
    };
    context.out.say(announcement());
    follow::follow(context.out, client, id, inputs)
}

fn confirm_start(context: &Context, client: &Client, id: &RunId, yes: bool) -> Result<()> {
    let run = client.run(id)?;
    if !run.would_take_seat() {
        return Ok(());
    }
    let preview: Preview = client.get(&run_path(id, "/preview"), &[])?;
    let workspace =
        run.workspace.clone().unwrap_or_else(|| context.workspace.display().to_string());
    context.out.say(format!("This runs in {workspace}. Orca starts its agents without approvals."));
    context.out.say(preview.outline.sentences().join("\n"));
    for used in &preview.commands {
        context.out.say(format!("{} runs:\n{}", used.tasks.join(", "), indented(&used.command)));
    }
    if preview.takes_from.is_none() && run.workspace.is_some() {
        return Ok(());
    }
    confirm_taking(context, &preview, yes)
}

/// For a command that makes us the Run's coordinator in Orca for a moment.
pub fn confirm_seat(context: &Context, client: &Client, id: &RunId, yes: bool) -> Result<()> {
    if !client.run(id)?.would_take_seat() {
        return Ok(());
    }
    let preview: Preview = client.get(&run_path(id, "/preview"), &[])?;
    if preview.takes_from.is_some() { confirm_taking(context, &preview, yes) } else { Ok(()) }
}

/// A script cannot be asked, and has named the Run itself.
fn confirm_taking(context: &Context, preview: &Preview, yes: bool) -> Result<()> {
    if let Some(terminal) = &preview.takes_from {
        context.out.say(format!("This takes the Run from the Orca terminal {terminal}, which can take it back with `orchestration run-use`."));
    }
    if yes || !prompt::has_terminal() || prompt::agrees(context.out, "Go ahead?") {
        Ok(())
    } else {
        Err(bad_usage("nothing was changed"))
    }
}

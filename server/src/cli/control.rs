//! `pause`, `stop`, `retry`, `skip`, `inbox`, `answer` and `shutdown`.

use anyhow::{Result, bail};
use clap::Args;
use model::{Command, InboxItem, Mode, RunId, TaskId};
use runtime::{
    fleet::{Fleet, Origin, Waiting},
    orca::quote,
};
use serde_json::json;

use super::{Context, OfTask, bad_usage, prompt, run::confirm_seat, status};
use crate::{
    client::{Client, encode},
    http::wire::{self, Dag, Done, Shutdown},
    launch,
};

#[derive(Args)]
pub struct Reply {
    /// As `inbox` shows it, or a blocked lane's id
    pub id: String,
    /// For a gate: `approved`, `rejected` or one of its options
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Reaches the task together with the answer
    #[arg(long)]
    pub note: Option<String>,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn for_run(context: &Context, run: Option<RunId>, command: Command) -> Result<()> {
    let client = context.client()?;
    let id = run.map_or_else(|| only_active_run(&client), Ok)?;
    client.execute(&id, command, client.caller())?;
    report(context, &client, &id)
}

pub fn for_task(context: &Context, of: &OfTask, command: fn(TaskId) -> Command) -> Result<()> {
    let client = context.client()?;
    confirm_seat(context, &client, &of.run, of.yes)?;
    client.execute(&of.run, command(of.task.as_str().into()), client.caller())?;
    report(context, &client, &of.run)
}

fn only_active_run(client: &Client) -> Result<RunId> {
    let active: Vec<_> = status::runs(client)?
        .runs
        .into_iter()
        .filter(|run| run.state.is_active())
        .map(|run| run.id)
        .collect();
    match &active[..] {
        [only] => Ok(only.as_str().into()),
        [] => Err(bad_usage(format!("no Run is active in {}", client.workspace.display()))),
        several => {
            Err(bad_usage(format!("several Runs are active; name one of: {}", several.join(", "))))
        }
    }
}

pub fn report(context: &Context, client: &Client, id: &RunId) -> Result<()> {
    let run = client.run(id)?;
    if run.mode == Mode::Stopping {
        let why = run.hold().unwrap_or_else(|| "its tasks are slow to end".to_owned());
        bail!("{id} has not stopped yet, and will as soon as it can: {why}");
    }
    let at_rest = matches!(run.mode, Mode::Idle | Mode::Stopped | Mode::Paused)
        .then(|| format!("To go on: orca-dag run {id}"));
    let lines = || {
        [status::headline(&run)]
            .into_iter()
            .chain(run.hold().or(at_rest))
            .collect::<Vec<_>>()
            .join("\n")
    };
    context.out.result(&Dag::new(&run), lines);
    Ok(())
}

pub fn inbox(context: &Context) -> Result<()> {
    let client = context.client()?;
    let items: Vec<Waiting> = client.get("/api/inbox", &[])?;
    if context.out.json {
        context.out.print_json(&items);
        return Ok(());
    }
    let entry = |waiting: &Waiting| {
        let (item, context) = (&waiting.item, waiting.context());
        format!("{}: {context}\n{}", whose(&waiting.origin, &item.run_id), prompt::describe(item))
    };
    let parts: Vec<_> =
        items.iter().map(entry).chain(besides_questions(&client.get("/api/fleet", &[])?)).collect();
    context.out.say(if parts.is_empty() {
        "Nothing waits for you.".to_owned()
    } else {
        parts.join("\n\n")
    });
    Ok(())
}

fn whose(origin: &Origin, run: &RunId) -> String {
    let gone = if origin.workspace_gone { " (folder gone)" } else { "" };
    format!("{}{gone} {run} ({})", origin.project(), origin.objective)
}

/// What needs a person and asks nothing.
pub fn besides_questions(fleet: &Fleet) -> Vec<String> {
    let stalled = fleet
        .stalled
        .iter()
        .map(|run| format!("{} is held up\n! {}", whose(&run.origin, &run.run_id), run.why));
    let failed = fleet.failures().map(|row| {
        let retry = format!("orca-dag retry {} {}", row.run_id, quote(row.task_id.as_str()));
        format!(
            "{}\nx {}: {}\n    {retry}",
            whose(&row.origin, &row.run_id),
            row.title,
            row.activity
        )
    });
    stalled.chain(failed).collect()
}

pub fn answer(context: &Context, reply: Reply) -> Result<()> {
    let client = context.client()?;
    let items: Vec<InboxItem> = client.get("/api/inbox", &[])?;
    let item = items.into_iter().find(|item| item.id.as_str() == reply.id);
    let run = item.as_ref().map(|item| item.run_id.clone());
    if let Some(run) = &run {
        confirm_seat(context, &client, run, reply.yes)?;
    }
    let body = wire::Reply { text: reply.text, note: reply.note, caller: client.caller() };
    let done: Done = client.post(&format!("/api/inbox/{}", encode(&reply.id)), &body)?;
    let run = run.map(|run| client.run(&run)).transpose()?;
    let taken_as = run.as_ref().zip(item).and_then(|(run, item)| run.answer_to(&item.id).cloned());
    let answered = taken_as.map_or("Answered".to_owned(), |answer| format!("Answered: {answer}"));
    context.out.result(&done, || match run.and_then(|run| run.hold()) {
        Some(hold) => format!("{answered}, but {hold}"),
        None => answered,
    });
    Ok(())
}

pub fn shutdown(context: &Context) -> Result<()> {
    let client = Client::to_running(&context.home, &context.workspace)?;
    if let Some(client) = &client {
        end_server(context, client, &Shutdown { only_if_idle: false })?;
    }
    let text = if client.is_some() { "The server has stopped." } else { "No server was running." };
    context.out.result(&json!({ "ok": true, "wasRunning": client.is_some() }), || text.to_owned());
    Ok(())
}

pub fn end_server(context: &Context, client: &Client, how: &Shutdown) -> Result<()> {
    client.post::<Done>("/api/shutdown", how)?;
    launch::wait_until_gone(&context.home, &client.address)
}

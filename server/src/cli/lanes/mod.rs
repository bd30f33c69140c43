//! The lane commands, through which another program delegates work. They print only JSON lines.

mod contract;
mod envelope;
mod view;

use std::{
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use model::{Command, Lane, Millis, Permissions, Run, RunId, Surface};
use runtime::{Caller, NewLane};

pub use self::{contract::manifests, envelope::Manifest};
use self::{
    envelope::{Code, Envelope, LaneEnvelope, Listed, Status},
    view::{Cursor, View},
};
use super::{Context, as_failure, bad_usage, block_on};
use crate::{
    client::{Client, encode},
    http::wire::{Done, Reply},
};

pub const PREFIX: &str = "lane_";

#[derive(Subcommand)]
pub enum Verb {
    /// Give an agent one piece of work as a lane, and wait until it ends or asks
    Dispatch(Dispatch),
    /// Show a lane, its events, or wait for it
    Inspect(Inspect),
    /// Give a completed lane another turn in the same conversation
    Resume {
        lane: RunId,
        prompt: String,
        /// End the lane if the turn takes longer
        #[arg(long, value_name = "MS")]
        timeout: Option<u64>,
    },
    /// List the lanes
    Lanes,
    /// End a lane and its processes
    Kill { lane: RunId },
    /// Show which agents are installed and logged in, and their models
    Agents,
    /// Print the lane commands, exit codes and JSON Schemas
    Contract {
        /// Only this schema
        #[arg(long)]
        schema: Option<contract::Schema>,
    },
}

#[derive(Args)]
pub struct Dispatch {
    /// A named agent, or acp:<command>
    #[arg(long)]
    agent: String,
    /// `task` keeps it listed among the Runs, under its label
    #[arg(long, default_value = "lane", value_parser = ["lane", "task"], requires_if("task", "label"))]
    surface: String,
    #[arg(long)]
    model: Option<String>,
    /// The folder to work in (the current one)
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[arg(long)]
    label: Option<String>,
    /// End the lane if the turn takes longer
    #[arg(long, value_name = "MS")]
    timeout: Option<u64>,
    /// default, ask or allow
    #[arg(long)]
    permissions: Option<Permissions>,
    prompt: String,
}

#[derive(Args)]
pub struct Inspect {
    lane: RunId,
    /// Print events as they come, until it ends or asks
    #[arg(long)]
    follow: bool,
    /// Print the events after this one
    #[arg(long, value_name = "SEQ")]
    since: Option<u64>,
    #[arg(long)]
    wait_for: Option<Goal>,
    /// Stop waiting after this long; the lane goes on
    #[arg(long, value_name = "MS")]
    timeout: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Goal {
    /// Until it asks or has ended
    Blocked,
    /// Until it has ended
    Done,
}

fn asks_or_is_over(status: Status) -> bool {
    status == Status::Blocked || status.is_over()
}

/// Whether a command line that cannot be parsed was meant for a lane.
pub fn is_meant(words: &[String]) -> bool {
    match words {
        [verb, id, ..] if verb == "answer" => id.starts_with(PREFIX),
        [verb, ..] => Verb::has_subcommand(verb),
        [] => false,
    }
}

pub fn usage_error(error: &clap::Error) -> ExitCode {
    Envelope::error(Code::UsageError, error.to_string().trim(), None).finish()
}

pub fn main(context: &Context, verb: Verb) -> ExitCode {
    let on_lane = |act: &dyn Fn(&Client) -> Result<LaneEnvelope>| {
        Ok(Envelope::Lane(Box::new(act(&context.client()?)?)))
    };
    finish(match verb {
        Verb::Dispatch(options) => on_lane(&|client| dispatch(client, &options)),
        Verb::Inspect(options) => on_lane(&|client| inspect(client, &options)),
        Verb::Resume { lane, prompt, timeout } => {
            on_lane(&|client| resume(client, &lane, &prompt, timeout))
        }
        Verb::Kill { lane } => on_lane(&|client| kill(client, &lane)),
        Verb::Lanes => list(context),
        Verb::Agents => Ok(Envelope::Agents { ok: true, agents: block_on(manifests(context)) }),
        Verb::Contract { schema } => Ok(contract::contract(schema)),
    })
}

pub fn answer(context: &Context, lane: &RunId, text: String, note: Option<String>) -> ExitCode {
    let answered = context.client().and_then(|client| {
        let view = View::read(&client, lane)?;
        let Some(item) = view.run.inbox().into_iter().next() else {
            return Ok(view.envelope()?.failing(Code::InvalidState, "this lane is not blocked"));
        };
        let reply = Reply { text, note, caller: client.caller() };
        client.post::<Done>(&format!("/api/inbox/{}", encode(item.id.as_str())), &reply)?;
        View::read(&client, lane)?.envelope()
    });
    finish(answered.map(|lane| Envelope::Lane(Box::new(lane))))
}

fn finish(result: Result<Envelope>) -> ExitCode {
    let refusal = |error| {
        let failure = as_failure(error);
        let code = match failure.code.as_str() {
            "run_not_found" => Code::LaneNotFound,
            "harness_missing" => Code::AgentUnavailable,
            "bad_usage" | "bad_setting" | "unclear_answer" | "workspace_not_found" => {
                Code::UsageError
            }
            _ if failure.status.is_client_error() => Code::InvalidState,
            _ => Code::AdapterError,
        };
        Envelope::error(code, failure.error, failure.recovery_command)
    };
    result.unwrap_or_else(refusal).finish()
}

fn dispatch(client: &Client, options: &Dispatch) -> Result<LaneEnvelope> {
    let folder = std::path::absolute(options.cwd.as_ref().unwrap_or(&client.workspace))?;
    let surface = if options.surface == "task" { Surface::Task } else { Surface::Lane };
    let new = NewLane {
        harness: options.agent.as_str().into(),
        prompt: options.prompt.clone(),
        lane: Lane { surface, label: options.label.clone(), source: None, conversation: None },
        model: options.model.clone(),
        permissions: options.permissions,
        timeout: options.timeout.map(Millis),
        worktree: false,
        caller: Caller {
            workspace: Some(folder.to_string_lossy().into_owned()),
            ..client.caller()
        },
    };
    let id: RunId = client.post("/api/dispatch", &new)?;
    envelope::print(Envelope::Handle { lane_id: id.to_string(), agent: new.harness.to_string() });
    attend(client, &id)
}

fn attend(client: &Client, id: &RunId) -> Result<LaneEnvelope> {
    let mut view = View::read(client, id)?;
    view.wait(asks_or_is_over, None, None)?;
    view.verdict()
}

fn inspect(client: &Client, options: &Inspect) -> Result<LaneEnvelope> {
    let mut view = View::read(client, &options.lane)?;
    let mut cursor = options.since.or(options.follow.then_some(0)).map(Cursor::after);
    let wanted: fn(Status) -> bool = match options.wait_for {
        Some(Goal::Done) => Status::is_over,
        None if !options.follow => |_| true,
        Some(Goal::Blocked) | None => asks_or_is_over,
    };
    let deadline =
        options.timeout.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
    if view.wait(wanted, deadline, cursor.as_mut())? {
        view.verdict()
    } else {
        Ok(view.envelope()?.failing(Code::Timeout, "the wait ran out; the lane goes on"))
    }
}

fn resume(client: &Client, id: &RunId, prompt: &str, timeout: Option<u64>) -> Result<LaneEnvelope> {
    if prompt.trim().is_empty() {
        return Err(bad_usage("a turn needs a prompt"));
    }
    let mut view = View::read(client, id)?;
    // An answer sets the lane going by itself, and a caller may resume right after it.
    if view.attempt().is_some_and(|last| last.is_live() && !last.requests.is_empty()) {
        view.wait(asks_or_is_over, None, None)?;
    }
    if view.status() != Status::Completed {
        return Ok(view
            .envelope()?
            .failing(Code::InvalidState, "only a completed lane can be resumed"));
    }
    let command = Command::Resume { prompt: prompt.to_owned(), timeout: timeout.map(Millis) };
    client.execute(
        id,
        command,
        Caller { workspace: view.run.workspace.clone(), ..client.caller() },
    )?;
    attend(client, id)
}

fn kill(client: &Client, id: &RunId) -> Result<LaneEnvelope> {
    let view = View::read(client, id)?;
    if view.status().is_over() && view.status() != Status::Killed {
        return Ok(view.envelope()?.failing(Code::InvalidState, "this lane has ended"));
    }
    client.execute(id, Command::Stop, client.caller())?;
    View::read(client, id)?.envelope()
}

fn list(context: &Context) -> Result<Envelope> {
    let client = context.client()?;
    let runs: Vec<Run> = client.get("/api/lanes", &[])?;
    let views = runs.into_iter().filter_map(|run| View::new(&client, run));
    let lanes = views.map(|view| Ok(Listed { status: view.status(), lane: view.record()? }));
    Ok(Envelope::List { ok: true, lanes: lanes.collect::<Result<_>>()? })
}

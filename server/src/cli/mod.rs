//! The command line: its words, and its exit codes.

mod by_hand;
mod code;
mod control;
mod demo;
mod doctor;
mod edit;
mod export;
mod follow;
mod import;
mod lanes;
mod logs;
mod open;
mod output;
mod packs;
mod plans;
mod prompt;
mod run;
mod slack;
mod status;
mod supervise;
mod tickets;
mod uninstall;
mod work;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context as _, Result};
use axum::http::StatusCode;
use clap::{Args, Parser, Subcommand};
use model::{Command, RunId};

use self::output::Output;
use crate::{client::Client, home::Home, http::Failure, launch, serve, setting};

const ENVIRONMENT: &str = "\
Environment:
  PORT               The port to serve on (8787)
  NO_OPEN=1          Print the link without opening it
  WORKSPACE_DIR      The project folder (the current one)
  ORCA_DAG_HOME      Where Runs, logs and the token are kept
  ORCA_DAG_TOKEN     Replaces the generated token
  ORCA_DAG_NO_SKILL  Same as --no-skill
  ORCA_DAG_SILENCE   How long an agent may be silent before it is flagged (10m)
  ORCA_DAG_HANDOVER  The percentage of its context at which an agent hands over (80)
  ORCA_DAG_IDLE      How long an agent may wait for a person before it is parked (5m)
  ORCA_CLI_COMMAND   Orca's program
  ORCA_WORKTREE      The Orca worktree for our terminals (active)

Exit codes: 0 success, 1 the Run failed or was stopped, 2 bad usage or a bad plan.
The lane commands have their own: see `orca-dag contract`.";

/// See a plan as a live graph, and run it in parallel.
///
/// Without a command: installs the skill, serves this workspace and opens the page.
#[derive(Parser)]
#[command(version, after_help = ENVIRONMENT)]
struct Cli {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// Print JSON on standard output
    #[arg(long, global = true)]
    json: bool,
    /// Leave the agents' skill folders alone
    #[arg(long)]
    no_skill: bool,
}

#[derive(Subcommand)]
enum Verb {
    /// Run a small plan of shell commands; needs no agent, account or Orca
    Demo {
        /// Return once it has started
        #[arg(long)]
        detach: bool,
    },
    /// Report every problem of a plan file, storing nothing
    Check(plans::Check),
    /// Make a Run of a plan file, without starting it, or change a Run to match one
    Apply(edit::Apply),
    /// Turn the draft of a Run in Orca into its successor
    Publish(edit::Publish),
    /// Run a plan file, or start or continue a Run
    Run(run::Options),
    /// Show one Run, or list them all
    Status { run: Option<RunId> },
    /// Print the output of a Run's tasks
    Logs(logs::Options),
    /// Let running tasks finish and start no more
    Pause {
        run: Option<RunId>,
        /// Also end the agents' processes; `run RUN` takes up their conversations
        #[arg(long)]
        park: bool,
    },
    /// End the running tasks; `run RUN` starts them again
    Stop {
        run: Option<RunId>,
        /// End only this task, as failed
        task: Option<String>,
    },
    /// Give a failed, refused, stuck or finished task another go
    Retry(OfTask),
    /// Let a task's dependents go on without its work
    Skip(OfTask),
    /// Add a one-off task that sees the Run's context and holds nothing up
    Jit(by_hand::Jit),
    /// Print the briefing of the next task, to do it by hand
    Next(by_hand::Next),
    /// Say how a task done by hand came out; `done` runs its checks
    Mark(by_hand::Marking),
    /// List all that waits for a person
    Inbox,
    /// Answer a gate, a worker's request or a blocked lane
    Answer(control::Reply),
    /// Open the page, signed in
    Open { run: Option<RunId> },
    /// Print another tool's task list as a plan
    Import(import::Options),
    /// Print a Run as a plan, or its graph as Mermaid or SVG
    Export(export::Options),
    /// Make a Run of a workflow, named for a ticket
    Work(work::Options),
    /// Install the default workflow and its workers in .orca-dag, keeping what is there
    Init,
    /// Look at and install packs of workflows and workers
    #[command(subcommand)]
    Pack(packs::Verb),
    /// Print the JSON Schema of a plan file
    Schema,
    /// Say what is wrong with Orca, the workspace or the harnesses
    Doctor,
    /// Set up deciding from Slack
    #[command(subcommand)]
    Slack(slack::Verb),
    /// Remove the skill, and close terminals that a crash left in Orca
    Uninstall(uninstall::Options),
    /// Stop what is running and end the server
    Shutdown,
    #[command(flatten)]
    Supervise(supervise::Verb),
    #[command(flatten)]
    Code(code::Verb),
    #[command(flatten)]
    Lane(lanes::Verb),
    #[command(hide = true, name = agents::tools::RELAY_COMMAND)]
    TaskTools,
    #[command(hide = true)]
    ServeInBackground { workspace: PathBuf },
    #[command(hide = true)]
    LaunchServer { workspace: PathBuf },
}

#[derive(Args)]
struct OfTask {
    run: RunId,
    task: String,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    yes: bool,
}

/// What every command starts from.
struct Context {
    home: Home,
    workspace: PathBuf,
    out: Output,
}

impl Context {
    fn client(&self) -> Result<Client> {
        Client::connect(&self.home, &self.workspace)
    }
}

/// For the few things that a command asks of Orca or a shell by itself.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("the system allows a runtime")
        .block_on(future)
}

fn bad_usage(message: impl Into<String>) -> anyhow::Error {
    Failure::bad_request("bad_usage", message).into()
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
            if error.use_stderr() && lanes::is_meant(&words.collect::<Vec<_>>()) {
                return lanes::usage_error(&error);
            }
            error.exit()
        }
    };
    let out = Output { json: cli.json };
    dispatch(cli, out).unwrap_or_else(|error| {
        let failure = as_failure(error);
        out.failure(&failure);
        ExitCode::from(if failure.status.is_client_error() { 2 } else { 1 })
    })
}

fn as_failure(error: anyhow::Error) -> Failure {
    error.downcast::<Failure>().unwrap_or_else(|other| match other.downcast::<runtime::Error>() {
        Ok(error) => error.into(),
        Err(other) => {
            Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "failed", format!("{other:#}"))
        }
    })
}

fn workspace() -> Result<PathBuf> {
    let Some(named) = setting("WORKSPACE_DIR") else {
        return std::env::current_dir().context("the current folder is gone");
    };
    let folder = std::fs::canonicalize(&named).ok().filter(|path| path.is_dir());
    folder.ok_or_else(|| bad_usage(format!("WORKSPACE_DIR is not a folder: {named}")))
}

fn dispatch(cli: Cli, out: Output) -> Result<ExitCode> {
    // An agent may start it with no environment to find a home or a workspace by.
    if matches!(cli.verb, Some(Verb::TaskTools)) {
        return Ok(agents::tools::relay().map(|()| ExitCode::SUCCESS)?);
    }
    runtime::Environment::of_this_process().check_settings().map_err(runtime::Error::from)?;
    let no_skill = cli.no_skill;
    let context = &Context { home: Home::find()?, workspace: workspace()?, out };
    match tickets::resolved(context, cli)?.verb {
        Some(Verb::Demo { detach }) => return demo::demo(context, detach),
        Some(Verb::Run(options)) => return run::run(context, &options),
        Some(Verb::Work(options)) => return work::work(context, &options),
        Some(Verb::Mark(options)) => return by_hand::mark(context, options),
        Some(Verb::Doctor) => return Ok(doctor::doctor(context)),
        Some(Verb::Slack(verb)) => return Ok(slack::main(context, &verb)),
        Some(Verb::Lane(verb)) => return Ok(lanes::main(context, verb)),
        Some(Verb::Answer(reply)) if reply.id.starts_with(lanes::PREFIX) => {
            return Ok(lanes::answer(context, &reply.id.into(), reply.text, reply.note));
        }
        Some(Verb::TaskTools) => unreachable!("handled above"),
        None => open::serve_here(context, no_skill)?,
        Some(Verb::Check(options)) => plans::check(context, &options)?,
        Some(Verb::Apply(options)) => edit::apply(context, &options)?,
        Some(Verb::Publish(options)) => edit::publish(context, &options)?,
        Some(Verb::Status { run: Some(run) }) => status::one(context, &run)?,
        Some(Verb::Status { run: None }) => status::all(context)?,
        Some(Verb::Logs(options)) => logs::logs(context, &options)?,
        Some(Verb::Pause { run, park: true }) => control::for_run(context, run, Command::Park)?,
        Some(Verb::Pause { run, park: false }) => control::for_run(context, run, Command::Pause)?,
        Some(Verb::Stop { run, task }) => {
            control::for_run(
                context,
                run,
                task.map_or(Command::Stop, |task| Command::StopTask(task.into())),
            )?;
        }
        Some(Verb::Retry(of)) => control::for_task(context, &of, Command::Retry)?,
        Some(Verb::Skip(of)) => control::for_task(context, &of, Command::Skip)?,
        Some(Verb::Supervise(verb)) => supervise::main(context, verb)?,
        Some(Verb::Code(verb)) => code::main(context, verb)?,
        Some(Verb::Jit(options)) => by_hand::jit(context, options)?,
        Some(Verb::Next(options)) => by_hand::next(context, options)?,
        Some(Verb::Inbox) => control::inbox(context)?,
        Some(Verb::Answer(reply)) => control::answer(context, reply)?,
        Some(Verb::Open { run }) => open::open(context, run.as_ref())?,
        Some(Verb::Export(options)) => export::export(context, &options)?,
        Some(Verb::Import(options)) => import::import(context, &options)?,
        Some(Verb::Init) => packs::install(context, "default")?,
        Some(Verb::Pack(verb)) => packs::main(context, &verb)?,
        Some(Verb::Schema) => out.print_json(&plan::schema()),
        Some(Verb::Uninstall(options)) => uninstall::uninstall(context, &options)?,
        Some(Verb::Shutdown) => control::shutdown(context)?,
        Some(Verb::LaunchServer { workspace }) => {
            drop(launch::detached(&context.home, &workspace)?)
        }
        Some(Verb::ServeInBackground { workspace }) => {
            // A session of its own, so that closing the client's terminal does not end it.
            rustix::process::setsid().ok();
            if let Some(lock) = context.home.lock()? {
                serve::serve(&context.home, lock, &workspace, serve::Role::Background, |_| ())?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

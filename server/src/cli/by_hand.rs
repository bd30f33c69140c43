//! `jit`, `next` and `mark`.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use model::{Mark, Outcome, Phase, Run, RunId, RunState, TaskId};
use runtime::{Handout, OneOff, orca::quote};
use serde_json::json;

use super::{Context, output::indented, prompt, run::confirm_seat, status};
use crate::{
    client::run_path,
    http::edits::{MarkRequest, NextRequest, OneOffRequest},
};

const REASONS_SHOWN: usize = 10;

#[derive(Args)]
pub struct Jit {
    run: RunId,
    /// What the agent is to do
    #[arg(allow_hyphen_values = true)]
    instruction: String,
    /// Default: the Run's
    #[arg(long)]
    harness: Option<String>,
    #[arg(long)]
    model: Option<String>,
    /// A worker of the workspace
    #[arg(long)]
    worker: Option<String>,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Args)]
pub struct Next {
    run: RunId,
    /// This task, rather than the one that would start next
    task: Option<TaskId>,
    /// Only print the briefing; make no worktree
    #[arg(long, alias = "dry-run")]
    dry: bool,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Args)]
pub struct Marking {
    run: RunId,
    task: TaskId,
    outcome: Word,
    /// The result, why it failed, or what a person is to decide
    #[arg(allow_hyphen_values = true)]
    note: Option<String>,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Word {
    Done,
    Failed,
    Pause,
}

pub fn jit(context: &Context, options: Jit) -> Result<()> {
    let Jit { run, instruction, harness, model, worker, yes } = options;
    let client = context.client()?;
    confirm_seat(context, &client, &run, yes)?;
    let request = OneOffRequest {
        task: OneOff { instruction, harness, model, worker },
        caller: client.caller(),
    };
    let task: TaskId = client.post(&run_path(&run, "/jit"), &request)?;
    let json = json!({ "runId": run, "task": task, "url": client.link(&run) });
    context.out.result(&json, || {
        format!("task: {task}\nTo follow it: orca-dag logs {run} {task} --follow")
    });
    Ok(())
}

pub fn next(context: &Context, options: Next) -> Result<()> {
    let (client, id) = (context.client()?, &options.run);
    if !options.dry {
        confirm_seat(context, &client, id, options.yes)?;
    }
    let request = NextRequest { task: options.task, dry: options.dry, caller: client.caller() };
    let handout: Option<Handout> = client.post(&run_path(id, "/next"), &request)?;
    let run = client.run(id)?;
    let mut json = handout
        .as_ref()
        .map_or(json!({ "task": null, "inbox": run.inbox() }), |handout| json!(handout));
    (json["runId"], json["state"]) = (json!(run.id()), json!(run.state()));
    context.out.result(&json, || {
        handout.map_or_else(|| nothing_next(&run), |handout| describe(&run, &handout))
    });
    Ok(())
}

fn describe(run: &Run, handout: &Handout) -> String {
    let Handout { task, briefing, folder, context, .. } = handout;
    let of_task = format!("{} {}", run.id(), word(task.as_str()));
    let label = run.find(task.as_str()).map_or(task.as_str(), |at| run.task(at).def.label());
    let lines = [
        Some(format!("# {label}\n\nTask `{task}` of: {}", run.info.objective)),
        Some(
            folder
                .as_ref()
                .map_or("Without --dry it gets a worktree to work in.".to_owned(), |folder| {
                    format!("Work in: {folder}")
                }),
        ),
        Some(format!("The Run's context: {context}\n")),
        handout.is_command.then(|| "Run this in a shell:\n".to_owned()),
        Some(format!("{}\n\n## When you stop\n", briefing.trim_end())),
        Some(format!("orca-dag mark {of_task} done \"what you did\"")),
        Some(format!("orca-dag mark {of_task} failed \"why\"")),
        Some(format!("orca-dag mark {of_task} pause \"what a person must decide\"")),
        handout.taken.then(|| {
            format!("\nNo agent starts it meanwhile. To give it back: orca-dag retry {of_task}")
        }),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// An id as a shell must be given it.
fn word(id: &str) -> String {
    if id.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter)) {
        id.to_owned()
    } else {
        quote(id)
    }
}

fn nothing_next(run: &Run) -> String {
    let stuck = [Phase::Working, Phase::Asking, Phase::Deferred, Phase::Failed]
        .into_iter()
        .flat_map(|phase| run.in_phase(phase));
    let reasons = stuck.take(REASONS_SHOWN).map(|task| match run.check_free(task) {
        Ok(()) => format!(
            "{}\n    To take it: orca-dag next {} {}",
            standing(run, task),
            run.id(),
            word(run.name(task))
        ),
        Err(_) => standing(run, task),
    });
    let first = format!("No task is ready. {}", status::headline(run));
    [first]
        .into_iter()
        .chain(reasons)
        .chain(run.inbox().iter().map(prompt::describe))
        .collect::<Vec<_>>()
        .join("\n")
}

fn standing(run: &Run, task: usize) -> String {
    let why = run.reason(task).map_or_default(|why| format!(": {why}"));
    format!("{} is {}{why}", run.name(task), run.status(task))
}

pub fn mark(context: &Context, options: Marking) -> Result<ExitCode> {
    let Marking { run: id, task, outcome, note, yes } = options;
    let client = context.client()?;
    confirm_seat(context, &client, &id, yes)?;
    let mark = match outcome {
        Word::Done => Mark::Done,
        Word::Failed => Mark::Failed,
        Word::Pause => Mark::Pause,
    };
    let request = MarkRequest {
        task: task.clone(),
        mark,
        note: note.unwrap_or_default(),
        caller: client.caller(),
    };
    client.post::<crate::http::wire::Done>(&run_path(&id, "/mark"), &request)?;

    let run = client.run(&id)?;
    let index = run.named(&task).map_err(runtime::Error::from)?;
    let checkout =
        run.task(index).checkout().filter(|_| mark == Mark::Done && run.is_isolated(index));
    if checkout.and_then(|own| own.work.as_ref()).is_some_and(|work| work.files.is_empty()) {
        context.out.warn(format!(
            "`{task}` passes on no code; for that, work in the worktree that `orca-dag next` makes"
        ));
    }
    let place = checkout.map_or_default(|own| format!(" in {}", own.path));
    let mut since = run
        .task(index)
        .attempts
        .iter()
        .skip_while(|attempt| attempt.number < last_by_hand(&run, index));
    let objection = since.find_map(|attempt| match &attempt.ending.as_ref()?.outcome {
        Outcome::Failed { why, output } if attempt.by_hand => {
            Some(format!("{why}\n{}", indented(output)))
        }
        Outcome::Objected { comments } => {
            Some(format!("its reviewer asks for changes\n{}", indented(comments)))
        }
        _ => None,
    });
    let was_stopped = run.state() == RunState::Stopped && run.phase(index) != Phase::Completed;
    let objection =
        objection.or(was_stopped.then(|| "the Run was stopped before its checks ended".to_owned()));
    let objection = objection.filter(|_| mark == Mark::Done).map(|why| why.trim_end().to_owned());
    let items: Vec<_> =
        run.inbox().into_iter().filter(|item| item.task_id == run.task(index).def.id).collect();
    let json = json!({ "runId": run.id(), "task": task, "status": run.status(index), "reason": run.reason(index), "notAccepted": objection, "inbox": items });
    context.out.result(&json, || {
        let first = objection.as_ref().map_or_else(
            || standing(&run, index),
            |why| {
                format!("{task} is not accepted: {why}\nMend the work{place}, and mark it again.")
            },
        );
        [first].into_iter().chain(items.iter().map(prompt::describe)).collect::<Vec<_>>().join("\n")
    });
    Ok(if objection.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn last_by_hand(run: &Run, task: usize) -> u32 {
    run.task(task)
        .attempts
        .iter()
        .rfind(|attempt| attempt.by_hand)
        .map_or(0, |attempt| attempt.number)
}

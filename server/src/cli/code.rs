//! `diff`, `accept`, `rerun`, `land`, `pr`, `archive` and `delete`.

use anyhow::Result;
use clap::{Args, Subcommand};
use model::{Channel, Command, Diff, Fate, Finale, Phase, PullRequest, Run, RunId};
use runtime::{Archived, Landed, orca::quote};

use super::{Context, bad_usage, control, prompt, run::confirm_seat, status};
use crate::{
    client::{Client, run_path},
    http::{Failure, code::Asking},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Print what a Run, or one of its tasks, has changed
    Diff { run: RunId, task: Option<String> },
    /// Accept work in spite of a failed check, or keep work that is out of date
    Accept(Target),
    /// Rerun a finished task, or all that is out of date
    Rerun(Target),
    /// Bring a finished Run's branch into your checkout
    Land { run: RunId },
    /// Push a finished Run's branch and open a pull request, through `gh`
    Pr(Pr),
    /// Remove a Run's worktrees and task branches; unmerged work stays
    Archive { run: RunId },
    /// Archive a Run, and remove its record and logs
    Delete { run: RunId },
}

#[derive(Args)]
pub struct Target {
    run: RunId,
    /// Default: the whole Run
    task: Option<String>,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Args)]
pub struct Pr {
    run: RunId,
    /// Push also the files that were uncommitted when the Run started
    #[arg(long, short)]
    yes: bool,
    /// Push nothing, and use this pull request; an empty URL forgets it
    #[arg(long, value_name = "URL")]
    link: Option<String>,
    /// Push nothing, and show its review, CI and merge state
    #[arg(long, conflicts_with = "link")]
    status: bool,
}

pub fn main(context: &Context, verb: Verb) -> Result<()> {
    let (client, out) = (context.client()?, context.out);
    let order = |target: &Target, command| {
        confirm_seat(context, &client, &target.run, target.yes)?;
        client.execute(&target.run, command, client.caller())?;
        control::report(context, &client, &target.run)
    };
    let task = |target: &Target| target.task.as_deref().map(Into::into);
    match verb {
        Verb::Accept(target) => order(&target, Command::Accept(task(&target), Channel::Terminal))?,
        Verb::Rerun(target) => {
            order(&target, task(&target).map_or(Command::Rerun, Command::Retry))?
        }
        Verb::Diff { run, task } => {
            let query = Vec::from_iter(task.as_deref().map(|task| ("task", task)));
            let diff: Diff = client.get(&run_path(&run, "/diff"), &query)?;
            if out.json {
                out.print_json(&diff)
            } else {
                out.write(&diff.patch)
            }
            if !diff.is_whole {
                out.warn("the diff is cut at its limit of 64 MB");
            }
        }
        Verb::Land { run } => {
            let landed: Landed = ask(&client, &run, "/land", false)?;
            out.result(&landed, || landed.to_string());
        }
        Verb::Pr(options) => pull_request(context, &client, &options)?,
        Verb::Archive { run } => {
            let archived: Archived = ask(&client, &run, "/archive", false)?;
            out.result(&archived, || archived.to_string());
        }
        Verb::Delete { run } => {
            let archived: Archived = ask(&client, &run, "/delete", false)?;
            out.result(&archived, || format!("{run} is deleted. {archived}"));
        }
    }
    Ok(())
}

fn ask<T: serde::de::DeserializeOwned>(
    client: &Client,
    run: &RunId,
    route: &str,
    yes: bool,
) -> Result<T> {
    client.post(&run_path(run, route), &Asking { yes, caller: client.caller() })
}

fn pull_request(context: &Context, client: &Client, options: &Pr) -> Result<()> {
    let Pr { run, yes, link, status } = options;
    let refresh = || ask::<Option<PullRequest>>(client, run, "/pull-request/refresh", false);
    let request = match link {
        Some(url) => {
            let url = Some(url.clone()).filter(|url| !url.is_empty());
            client.execute(run, Command::Link(url), client.caller())?;
            // The link stands even if `gh` knows nothing of it.
            refresh().or_else(|_| client.run(run).map(|run| run.code.pull_request.clone()))?
        }
        None if *status => refresh()?,
        None => {
            Some(with_consent(context, *yes, |agrees| ask(client, run, "/pull-request", agrees))?)
        }
    };
    context.out.result(&request, || {
        request.as_ref().map_or(format!("{run} has no pull request."), describe)
    });
    Ok(())
}

pub fn describe(request: &PullRequest) -> String {
    let standing = request.standing.map_or_default(|standing| format!(" ({standing})"));
    format!("{}{standing}", request.url)
}

/// Does something that may push. If that would carry uncommitted files, it lists them, and does it
/// again with consent only on a yes.
pub fn with_consent<T>(context: &Context, yes: bool, act: impl Fn(bool) -> Result<T>) -> Result<T> {
    let failure = match act(false).map_err(anyhow::Error::downcast::<Failure>) {
        Err(Ok(failure)) if failure.code == model::Problem::NEEDS_CONSENT => failure,
        other => return other.map_err(|error| error.map_or_else(|other| other, Into::into)),
    };
    if !yes && !prompt::has_terminal() {
        return Err(Failure {
            error: format!("{}\nTo agree, add --yes.", failure.error),
            ..failure
        }
        .into());
    }
    context.out.say(format!("Note: {}", failure.error));
    if yes || prompt::agrees(context.out, "Push them?") {
        act(true)
    } else {
        Err(bad_usage("nothing was pushed"))
    }
}

/// What a Run with worktrees has started from, if that is more than a commit.
pub fn start_of(run: &Run) -> Option<String> {
    let base = run.code.base.as_ref().filter(|base| !base.uncommitted.is_empty())?;
    let branch = base.branch.as_deref().unwrap_or("your checkout");
    Some(format!("Tasks start from {branch} with these uncommitted files: {}", base.uncommitted))
}

/// Where the Run's work is, and what to do with it.
pub fn whereabouts(run: &Run) -> Option<String> {
    let (id, code) = (run.id(), &run.code);
    let mut lines = Vec::new();
    for (index, task) in run.tasks.iter().enumerate() {
        let name = run.short_label(index);
        for checkout in &task.checkouts {
            if let Fate::Kept { why } = &checkout.fate {
                lines.push(format!("The worktree {} of {name} is kept: {why}", checkout.path));
            }
        }
        if let Some(path) = task.worktree().filter(|_| run.phase(index) == Phase::Failed) {
            lines.push(format!(
                "The work of {name} is in {path}; to take it as it is: orca-dag accept {id} {}",
                quote(run.name(index))
            ));
        }
    }
    if run.outdated().len() > 0 {
        lines.push(format!(
            "Some tasks are out of date: orca-dag rerun {id}, or to keep them, orca-dag accept {id}"
        ));
    }
    lines.extend(run.branch().map(|branch| format!("Branch: {branch}")));
    lines.extend(run.remarks_on_result());
    lines.extend(
        code.pull_request.as_ref().map(|request| format!("Pull request: {}", describe(request))),
    );
    match &code.finale {
        Some(Finale { failure: Some(why), output, waived: None }) => lines.push(format!(
            "The result: {why}\n{}\nTo check it again: orca-dag run {id}; to take it as it is: orca-dag accept {id}",
            status::last_lines(output)
        )),
        Some(finale) => {
            lines.extend(finale.waived.map(|by| format!("The result failed its check, and was accepted anyway {by}.")));
            if run.branch().is_some() && !code.has_landed() {
                lines.push(format!("Next: orca-dag diff {id}, orca-dag land {id} or orca-dag pr {id}"));
            }
        }
        None => {}
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

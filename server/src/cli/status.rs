//! `status`, and the summary that `run` ends with.

use std::path::Path;

use anyhow::Result;
use model::{Counts, Phase, Run, RunId, RunState, Status, Task};
use runtime::{clock, orca::quote};

use super::{
    Context,
    output::{indented, table},
    prompt,
};
use crate::http::wire::{Dag, RunList};

const FAILED_LINES: usize = 20;

pub fn one(context: &Context, id: &RunId) -> Result<()> {
    let client = context.client()?;
    let run = client.run(id)?;
    client.state()?.store.iter().for_each(|why| context.out.warn(why));
    context.out.result(&Dag::new(&run), || {
        let row = |(index, task): (usize, &Task)| {
            [
                run.status(index).to_string(),
                named(&run, index),
                duration(task).unwrap_or_default(),
                run.reason(index).unwrap_or_default(),
            ]
        };
        let heading = format!("{}\n{}\n{}", run.info.objective, headline(&run), client.link(id));
        let tasks = table(&run.tasks.iter().enumerate().map(row).collect::<Vec<_>>());
        let waiting = run.inbox().iter().map(prompt::describe).collect::<Vec<_>>();
        [heading]
            .into_iter()
            .chain(run.hold())
            .chain(
                run.workspace
                    .iter()
                    .filter(|path| !Path::new(path).is_dir())
                    .map(|path| format!("Its workspace, {path}, is gone.")),
            )
            .chain([tasks])
            .chain(super::code::whereabouts(&run))
            .chain(waiting)
            .collect::<Vec<_>>()
            .join("\n\n")
    });
    Ok(())
}

/// With the id that commands take, where that is not what the task is known by.
fn named(run: &Run, task: usize) -> String {
    let (name, label) = (run.name(task), run.short_label(task));
    if name == label { name.to_owned() } else { format!("{name} {label}") }
}

pub fn all(context: &Context) -> Result<()> {
    let list = runs(&context.client()?)?;
    list.warning.iter().for_each(|warning| context.out.warn(warning));
    let row = |run: &crate::http::wire::RunRow| {
        let done = if run.counts.total() > 0 {
            format!("{}/{}", run.counts.completed, run.counts.total())
        } else {
            String::new()
        };
        [run.id.clone(), run.state.to_string(), run.engine.to_string(), done, run.objective.clone()]
    };
    context.out.result(&list, || match &list.runs[..] {
        [] => format!(
            "No Runs in {} yet. `orca-dag run PLAN` makes one, and `orca-dag demo` shows how.",
            context.workspace.display()
        ),
        runs => table(&runs.iter().map(row).collect::<Vec<_>>()),
    });
    Ok(())
}

/// The workspace's Runs, newest first.
pub fn runs(client: &crate::client::Client) -> Result<RunList> {
    client.get("/api/runs", &[("workspace", &client.workspace.to_string_lossy())])
}

pub fn newest(client: &crate::client::Client) -> Result<RunId> {
    let newest = runs(client)?.runs.first().map(|run| run.id.as_str().into());
    newest.ok_or_else(|| super::bad_usage("this workspace has no Runs"))
}

pub fn duration(task: &Task) -> Option<String> {
    task.last_work().map(|attempt| attempt.duration(clock::now()).to_string())
}

pub fn headline(run: &Run) -> String {
    let took = run
        .finished_at
        .zip(run.started_at)
        .map_or_default(|(end, start)| format!(" after {}", end.since(start)));
    format!("{} {}{took}: {}", run.id(), run.state(), counts(&run.counts()))
}

fn counts(counts: &Counts) -> String {
    let present = Status::ALL.iter().filter(|&&status| counts.of(status) > 0);
    let parts: Vec<_> = present.map(|&status| format!("{} {status}", counts.of(status))).collect();
    if parts.is_empty() { "no tasks".to_owned() } else { parts.join(", ") }
}

/// How the Run ended, with the last output of whatever failed and what to do next.
pub fn summary(run: &Run) -> String {
    let id = run.id();
    let failure = |task| {
        let output = last_lines(run.task(task).result().unwrap_or_default());
        format!("{}: {}\n{output}", run.short_label(task), run.reason(task).unwrap_or_default())
            .trim_end()
            .to_owned()
    };
    let next = match (run.state(), run.in_phase(Phase::Failed).next()) {
        (RunState::Stopped, _) => {
            Some(format!("To go on: orca-dag run {}", run.editing.successor.as_ref().unwrap_or(id)))
        }
        (_, Some(task)) => Some(ways_on(run, task)),
        _ => None,
    };
    let parts = run
        .in_phase(Phase::Failed)
        .map(failure)
        .chain([headline(run)])
        .chain(super::code::whereabouts(run))
        .chain(next);
    format!("\n{}", parts.collect::<Vec<_>>().join("\n\n"))
}

pub fn ways_on(run: &Run, failed: usize) -> String {
    let task = format!("{} {}", run.id(), quote(run.name(failed)));
    format!("To go on: orca-dag retry {task}, or orca-dag skip {task}")
}

pub fn last_lines(output: &str) -> String {
    let lines: Vec<_> = output.lines().collect();
    indented(&lines[lines.len().saturating_sub(FAILED_LINES)..].join("\n"))
}

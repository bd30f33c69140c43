//! `logs`.

use std::{thread, time::Duration};

use anyhow::Result;
use clap::Args;
use model::{LogPage, Phase, Refusal, RunId, TaskDef};
use serde::Serialize;

use super::{Context, bad_usage, status};
use crate::client::{Client, run_path};

const FOLLOW_PAUSE: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Options {
    /// Default: the workspace's newest Run
    run: Option<RunId>,
    /// Default: every task that has output
    task: Option<String>,
    /// Default: the latest, reviews aside
    #[arg(long, value_name = "N", requires = "task")]
    attempt: Option<u32>,
    /// The output of `setup` or `verify` instead; without a task, that of the Run's result
    #[arg(long, value_parser = ["setup", "verify"], conflicts_with = "follow")]
    of: Option<String>,
    /// Go on printing until the task has ended
    #[arg(long, short, requires = "task", conflicts_with_all = ["attempt", "json"])]
    follow: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TaskLog {
    task_id: String,
    attempt: u32,
    text: String,
}

/// Reads one attempt's output on from where it left off.
struct Reader<'a> {
    client: &'a Client,
    run: &'a RunId,
    /// `None` for the Run's result.
    task: Option<&'a TaskDef>,
    stage: Option<&'a str>,
    attempt: u32,
    offset: u64,
    screen: String,
}

impl<'a> Reader<'a> {
    fn new(client: &'a Client, run: &'a RunId, task: Option<&'a TaskDef>, attempt: u32) -> Self {
        Self { client, run, task, stage: None, attempt, offset: 0, screen: String::new() }
    }

    fn read_on(&mut self, mut take: impl FnMut(&str)) -> Result<()> {
        loop {
            let (attempt, from) = (self.attempt.to_string(), self.offset.to_string());
            let mut query = vec![("attempt", attempt.as_str()), ("from", &from)];
            query.extend(self.task.map(|task| ("task", task.id.as_str())));
            query.extend(self.stage.map(|stage| ("stage", stage)));
            let page: LogPage = self.client.get(&run_path(self.run, "/log"), &query)?;
            if page.replaces {
                let same_lines = page
                    .text
                    .split_inclusive('\n')
                    .zip(self.screen.split_inclusive('\n'))
                    .take_while(|(new, old)| new == old);
                take(&page.text[same_lines.map(|(line, _)| line.len()).sum()..]);
                self.screen = page.text;
                return Ok(());
            }
            if page.start > self.offset {
                take(&format!("\n[{} bytes are not kept]\n", page.start - self.offset));
            }
            take(&page.text);
            if std::mem::replace(&mut self.offset, page.next) == page.next || page.next >= page.end
            {
                return Ok(());
            }
        }
    }
}

pub fn logs(context: &Context, options: &Options) -> Result<()> {
    let (client, out) = (context.client()?, context.out);
    let id = options.run.clone().map_or_else(|| status::newest(&client), Ok)?;
    let run = client.run(&id)?;
    let stage = options.of.as_deref();
    if stage.is_some() && options.task.is_none() {
        let mut text = String::new();
        Reader { stage, ..Reader::new(&client, &id, None, 1) }
            .read_on(|part| text.push_str(part))?;
        out.result(&serde_json::json!({ "text": text }), || text.trim_end().to_owned());
        return Ok(());
    }
    let tasks = match &options.task {
        None => (0..run.tasks.len()).collect(),
        Some(name) => vec![
            run.find(name)
                .ok_or_else(|| runtime::Error::from(Refusal::NoSuchTask(name.as_str().into())))?,
        ],
    };
    if options.follow {
        return follow(context, &client, &id, &run.task(tasks[0]).def);
    }
    let mut logs = Vec::new();
    for (index, task) in tasks.into_iter().map(|index| (index, run.task(index))) {
        let attempt = options
            .attempt
            .unwrap_or(task.last_work().or(task.attempts.last()).map_or(0, |last| last.number));
        if task.attempt(attempt).is_none() {
            if options.attempt.is_some() {
                return Err(bad_usage(format!("`{}` has no attempt {attempt}", task.def.name())));
            }
            continue;
        }
        let mut heading =
            options.task.is_none().then(|| format!("==> {} <==\n", run.short_label(index)));
        let mut text = String::new();
        Reader { stage, ..Reader::new(&client, &id, Some(&task.def), attempt) }.read_on(
            |part| match part {
                "" => {}
                _ if out.json => text.push_str(part),
                _ => out.write(&(heading.take().unwrap_or_default() + part)),
            },
        )?;
        logs.push(TaskLog { task_id: task.def.id.to_string(), attempt, text });
    }
    if out.json {
        out.print_json(&logs);
    }
    Ok(())
}

fn follow(context: &Context, client: &Client, id: &RunId, def: &TaskDef) -> Result<()> {
    let mut reader: Option<Reader<'_>> = None;
    loop {
        let run = client.run(id)?;
        let Some(index) = run.find(def.id.as_str()) else { return Ok(()) };
        let latest = run.task(index).attempts.len() as u32;
        let first_unread = reader.as_ref().map_or(latest, |reader| reader.attempt).max(1);
        for attempt in first_unread..=latest {
            reader.take_if(|reader| reader.attempt != attempt);
            reader
                .get_or_insert_with(|| Reader::new(client, id, Some(def), attempt))
                .read_on(|part| context.out.write(part))?;
        }
        if matches!(run.phase(index), Phase::Completed | Phase::Failed) || !run.is_active() {
            return Ok(());
        }
        thread::sleep(FOLLOW_PAUSE);
    }
}

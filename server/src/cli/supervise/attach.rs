//! `attach` and `focus`: one task's output as it comes, with typed lines going to its worker.

use std::{io, sync::mpsc, thread};

use anyhow::{Result, bail};
use model::{InboxItem, Phase, Refusal, Run, RunId, Steer, TaskId, TaskIndex, Update};
use runtime::fleet::{Fleet, Standing, Waiting};
use serde_json::json;

use super::worker::{self, Output, TAKES_OVER};
use crate::{
    cli::{Context, prompt},
    client::Client,
};

const INTERRUPT: &str = "/interrupt";

enum Heard {
    Update(Update),
    Line(String),
    ServerGone,
}

/// What holds up the most, or else the running task that has been quiet longest.
pub fn focus(context: &Context) -> Result<()> {
    let client = context.client()?;
    let inbox: Vec<Waiting> = client.get("/api/inbox", &[])?;
    if let Some(Waiting { item, .. }) = inbox.first() {
        return attach(context, &item.run_id, item.task_id.as_str());
    }
    let fleet: Fleet = client.get("/api/fleet", &[])?;
    let running = fleet.rows.iter().filter(|row| row.standing == Standing::Running);
    let Some(row) = running.min_by_key(|row| row.active_at) else {
        let rest = crate::cli::control::besides_questions(&fleet).into_iter().next();
        context.out.result(&(), || {
            rest.unwrap_or("Nothing needs you, and nothing is running.".to_owned())
        });
        return Ok(());
    };
    attach(context, &row.run_id, row.task_id.as_str())
}

pub fn attach(context: &Context, id: &RunId, name: &str) -> Result<()> {
    let client = context.client()?;
    let run = client.run(id)?;
    let missing = || runtime::Error::from(Refusal::NoSuchTask(name.into()));
    let task = run.task(run.find(name).ok_or_else(missing)?);
    let (label, is_agent) = (task.def.label().to_owned(), task.def.is_agent());
    let has_terminal = task.live_attempt().is_some_and(|live| live.orca_worker().is_some());
    let task = task.def.id.clone();
    let mut session = Session { context, client, run, task, asked: None, read: None };
    let ending = if has_terminal {
        worker::show_terminal(&session.client, id, &session.task)?;
        session.item().inspect(|item| context.out.say(prompt::describe(item)));
        format!("The terminal of {label} is in front in Orca.")
    } else {
        let talk = format!(" A line goes to its agent, and {INTERRUPT} ends its turn.");
        let talk = if is_agent { talk.as_str() } else { "" };
        context.out.say(format!("Attached to {label} in {id}.{talk} Ctrl-C leaves it running."));
        session.follow()?
    };
    let status = session.index().map(|task| session.run.status(task));
    let result = json!({ "runId": id, "taskId": session.task, "status": status });
    context.out.result(&result, || ending);
    Ok(())
}

struct Session<'a> {
    context: &'a Context,
    client: Client,
    run: Run,
    task: TaskId,
    /// The item that the next line answers.
    asked: Option<InboxItem>,
    /// The attempt whose output was printed last, and how far.
    read: Option<(u32, u64)>,
}

impl Session<'_> {
    fn index(&self) -> Option<TaskIndex> {
        self.run.find(self.task.as_str())
    }

    fn item(&self) -> Option<InboxItem> {
        self.run.inbox().into_iter().find(|item| item.task_id == self.task)
    }

    /// Returns how it ended.
    fn follow(&mut self) -> Result<String> {
        let (tell, heard) = mpsc::sync_channel(16);
        let (updates, typed) = (self.client.follow(&self.run)?, tell.clone());
        thread::spawn(move || {
            updates.map(Heard::Update).chain([Heard::ServerGone]).try_for_each(|it| tell.send(it))
        });
        thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).try_for_each(|it| typed.send(Heard::Line(it)))
        });
        loop {
            let Some(index) = self.index() else { return Ok("The task was removed.".to_owned()) };
            self.print_output(index)?;
            self.ask();
            let is_over = matches!(self.run.phase(index), Phase::Completed | Phase::Failed);
            if self.asked.is_none() && (is_over || !self.run.is_active()) {
                let reason = self.run.reason(index).map(|why| format!(": {why}"));
                let (name, status) = (self.run.short_label(index), self.run.status(index));
                return Ok(format!("\n{name} is {status}{}", reason.unwrap_or_default()));
            }
            match heard.recv()? {
                Heard::Update(Update::Events(events)) => {
                    events.iter().for_each(|recorded| drop(self.run.apply(recorded)));
                }
                Heard::Update(_) => {}
                Heard::Line(line) => {
                    if let Err(error) = self.send(line.trim()) {
                        self.context.out.warn(error);
                    }
                }
                Heard::ServerGone => bail!("the server has stopped"),
            }
        }
    }

    fn print_output(&mut self, index: TaskIndex) -> Result<()> {
        let latest = self.run.task(index).attempts.len() as u32;
        for attempt in self.read.map_or(latest, |(attempt, _)| attempt).max(1)..=latest {
            let output = Output { run: self.run.id().clone(), task: self.task.clone(), attempt };
            loop {
                let from = self.read.map(|(read, next)| if read == attempt { next } else { 0 });
                let page = output.read(&self.client, from)?;
                if self.read.replace((attempt, page.next)) == Some((attempt, page.next)) {
                    break;
                }
                self.context.out.write(&page.text);
                if page.next >= page.end {
                    break;
                }
            }
        }
        Ok(())
    }

    fn ask(&mut self) {
        let (item, out) = (self.item(), self.context.out);
        if item.as_ref().map(|item| &item.id) == self.asked.as_ref().map(|item| &item.id) {
            return;
        }
        prompt::discard_typing();
        if let Some(answer) = self.asked.as_ref().and_then(|item| self.run.answer_to(&item.id)) {
            out.say(format!("\nAnswered {}: {answer}", answer.by));
        }
        if let Some(item) = &item {
            self.run.would_take_seat().then(|| out.say(TAKES_OVER));
            out.say(format!("\n{}", prompt::ask(item)));
        }
        self.asked = item;
    }

    fn send(&self, line: &str) -> Result<()> {
        let steer = |steer| worker::steer(&self.client, self.run.id(), &self.task, steer);
        match (line, &self.asked) {
            ("", _) => Ok(()),
            (INTERRUPT, _) => steer(Steer::Interrupt),
            (_, Some(item)) => worker::answer(&self.client, item, line),
            (_, None) => steer(worker::follow_up(line)),
        }
    }
}

//! Follows a Run at the terminal: progress, gates, Ctrl-C and the summary.

use std::{
    collections::{HashMap, HashSet},
    io::{self, IsTerminal},
    process::ExitCode,
    sync::mpsc::{self, Receiver, Sender},
    thread,
};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use model::{
    Answer, Changed, Channel, Command, InboxItem, ItemId, Outcome, Phase, Run, RunId, RunState,
    TaskId, TaskIndex, Troubles, Update,
};
use tokio::signal::unix::{SignalKind, signal};

use super::{output::Output, prompt, status};
use crate::{client::Client, http::wire::Dag};

enum Input {
    Update(Update),
    ServerGone,
    Typed(String),
    Interrupt,
}

struct Follower<'a> {
    out: Output,
    client: &'a Client,
    run: Run,
    bar: ProgressBar,
    /// Each task's phase and number of attempts when it was last reported.
    reported: HashMap<TaskId, (Phase, usize)>,
    hold: Option<String>,
    state: RunState,
    announced: HashSet<ItemId>,
    /// What the next typed line answers.
    asking: Option<InboxItem>,
    stopping: bool,
}

/// All that a follower hears. Made before the Run starts, so that no Ctrl-C can leave it running.
pub struct Inputs(Sender<Input>, Receiver<Input>);

impl Inputs {
    pub fn catch_interrupts() -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let tokio = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let mut interrupts = tokio.block_on(async { signal(SignalKind::interrupt()) })?;
        forward(
            std::iter::from_fn(move || {
                tokio.block_on(interrupts.recv()).map(|()| Input::Interrupt)
            }),
            sender.clone(),
        );
        Ok(Self(sender, receiver))
    }
}

pub fn follow(
    out: Output,
    client: &Client,
    id: &RunId,
    Inputs(sender, inputs): Inputs,
) -> Result<ExitCode> {
    let run = client.run(id)?;
    super::code::start_of(&run).into_iter().for_each(|start| out.say(start));
    let updates = client.follow(&run)?.map(Input::Update).chain([Input::ServerGone]);
    forward(updates, sender.clone());
    if prompt::has_terminal() {
        forward(std::iter::from_fn(|| io::stdin().lines().next()?.ok().map(Input::Typed)), sender);
    }

    let bar = ProgressBar::hidden();
    bar.set_style(ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}")?);
    let state = run.state();
    let mut follower = Follower {
        out,
        client,
        run,
        bar,
        reported: HashMap::new(),
        hold: None,
        state,
        announced: HashSet::new(),
        asking: None,
        stopping: false,
    };
    follower.show((0..follower.run.tasks.len()).collect());
    while follower.run.is_active() {
        match inputs.recv()? {
            Input::Update(update) => follower.take(update),
            Input::Typed(line) => follower.answer(&line),
            Input::Interrupt if follower.stopping => return Ok(ExitCode::FAILURE),
            Input::Interrupt => follower.stop(),
            Input::ServerGone => {
                bail!("the server has gone, and nothing is lost: `orca-dag run {id}` goes on")
            }
        }
    }
    follower.bar.finish_and_clear();
    out.say(status::summary(&follower.run));
    if out.json {
        out.print_json(&Dag::new(&follower.run));
    }
    Ok(if follower.run.state() == RunState::Completed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn forward(mut inputs: impl Iterator<Item = Input> + Send + 'static, sender: Sender<Input>) {
    thread::spawn(move || inputs.try_for_each(|input| sender.send(input)).ok());
}

impl Follower<'_> {
    fn say(&self, text: impl AsRef<str>) {
        self.bar.suspend(|| self.out.say(text));
    }

    fn take(&mut self, update: Update) {
        let events = match update {
            Update::Events(events) => events,
            Update::Troubles(Troubles { store: Some(why), .. }) => {
                return self.say(format!("! {why}"));
            }
            _ => return,
        };
        let mut touched = Vec::new();
        for event in &events {
            match self.run.apply(event) {
                Changed::Tasks(tasks) => touched.extend(tasks),
                Changed::Shape => touched = (0..self.run.tasks.len()).collect(),
                Changed::Run => {}
            }
        }
        self.show(touched);
    }

    fn show(&mut self, touched: Vec<TaskIndex>) {
        let mut lines: Vec<_> = touched.into_iter().filter_map(|task| self.news_of(task)).collect();
        let (hold, state) = (self.run.hold(), self.run.state());
        if std::mem::replace(&mut self.hold, hold.clone()) != hold {
            lines.extend(hold.map(|hold| format!("! {hold}")));
        }
        if std::mem::replace(&mut self.state, state) != state && state == RunState::Paused {
            lines.push(format!("! paused; `orca-dag run {}` goes on", self.run.id()));
        }
        let asked_before = self.asking.as_ref().map(|item| item.id.clone());
        lines.extend(self.questions());
        if let Some(item) = &self.asking {
            // A bar that redraws would wipe what the person is typing.
            self.bar.finish_and_clear();
            self.bar.set_draw_target(ProgressDrawTarget::hidden());
            if !lines.is_empty() && asked_before.as_ref() == Some(&item.id) {
                lines.push(format!("? {} still waits for your answer:", item.task_label));
            }
        } else if io::stderr().is_terminal() {
            let running: Vec<_> =
                self.run.in_phase(Phase::Working).map(|task| self.run.short_label(task)).collect();
            if self.bar.is_hidden() {
                self.bar.reset();
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            self.bar.set_length(self.run.tasks.len() as u64);
            self.bar.set_position(self.run.counts().completed as u64);
            self.bar
                .set_message(runtime::plain_text(running.join(", ").as_bytes()).replace('\n', " "));
        }
        if !lines.is_empty() {
            self.say(lines.join("\n"));
        }
    }

    fn news_of(&mut self, index: TaskIndex) -> Option<String> {
        let (task, phase) = (self.run.task(index), self.run.phase(index));
        let now = (phase, task.attempts.len());
        if self.reported.insert(task.def.id.clone(), now) == Some(now) {
            return None;
        }
        let name = self.run.short_label(index);
        let reason = || self.run.reason(index);
        match (
            phase,
            task.attempts
                .iter()
                .rev()
                .nth(1)
                .and_then(|before| before.ending.as_ref())
                .map(|end| &end.outcome),
        ) {
            (Phase::Working, _)
                if task.live_attempt().is_some_and(|live| live.role != model::Role::Work) =>
            {
                Some(format!("> {name}: {}", reason().unwrap_or_default()))
            }
            (Phase::Working, _)
                if task.live_attempt().is_some_and(|live| live.waived.is_some()) =>
            {
                None
            }
            (Phase::Working, Some(Outcome::Objected { comments })) => Some(format!(
                "> {name}, to make changes: {}",
                comments.lines().next().unwrap_or_default()
            )),
            (Phase::Working, Some(Outcome::Failed { why, .. })) => {
                Some(format!("> {name}, attempt {} (before: {why})", now.1))
            }
            (Phase::Working, _) => Some(format!("> {name}")),
            (Phase::Completed, _) => Some(format!(
                "+ {name}  {}",
                reason().or_else(|| status::duration(task)).unwrap_or_default()
            )),
            (Phase::Failed, _) => {
                // At the Run's end the summary says so.
                let goes_on = self.run.counts().dispatched + self.run.counts().blocked > 0;
                let next = goes_on.then(|| format!("\n  {}", status::ways_on(&self.run, index)));
                Some(format!(
                    "x {name}  {}{}",
                    reason().unwrap_or_default(),
                    next.unwrap_or_default()
                ))
            }
            _ => None,
        }
    }

    fn questions(&mut self) -> Vec<String> {
        let inbox = if self.run.is_active() && self.run.waiting_on_people() > 0 {
            self.run.inbox()
        } else {
            Vec::new()
        };
        // One that was withdrawn may come back under the same id.
        let open: HashSet<_> = inbox.iter().map(|item| &item.id).collect();
        self.announced.retain(|id| open.contains(id));
        if !prompt::has_terminal() {
            return inbox
                .iter()
                .filter(|item| self.announced.insert(item.id.clone()))
                .map(prompt::describe)
                .collect();
        }
        let mut lines = Vec::new();
        if let Some(item) =
            self.asking.take_if(|asked| inbox.iter().all(|item| item.id != asked.id))
        {
            lines.push(format!("  {} no longer waits for an answer", item.task_label));
        }
        // Answering a Run that another terminal has taken would take it back unasked.
        if self.asking.is_none() && !self.run.would_take_seat() {
            self.asking = inbox.into_iter().find(|item| self.announced.insert(item.id.clone()));
            lines.extend(
                self.asking.as_ref().inspect(|_| prompt::discard_typing()).map(prompt::ask),
            );
        }
        lines
    }

    fn answer(&mut self, line: &str) {
        let Some(item) = self.asking.as_ref().filter(|_| !line.trim().is_empty()) else { return };
        let (text, note) = prompt::read(item, line);
        let answer = Command::Answer(item.id.clone(), Answer { text, note, by: Channel::Terminal });
        match self.client.execute(self.run.id(), answer, self.client.caller()) {
            Ok(()) => self.asking = None,
            Err(error) => self.say(format!("{error}")),
        }
    }

    fn stop(&mut self) {
        (self.stopping, self.asking) = (true, None);
        self.say("\nStopping. Ctrl-C again leaves without waiting.");
        let (client, id) = (self.client.clone(), self.run.id().clone());
        thread::spawn(move || client.execute(&id, Command::Stop, client.caller()).ok());
    }
}

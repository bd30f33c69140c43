//! What a person can ask of a Run, through any interface.

use serde::{Deserialize, Serialize};

use crate::{
    Answer, Assembly, Channel, Choice, CodeEvent, Decision, Event, Gate, Halt, Isolation, ItemId,
    Millis, Mode, Phase, PullRequest, Referral, Request, RequestKind, Run, Seat, TaskEvent, TaskId,
    TaskIndex, Verdict, limits,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    /// Starts the Run, or lets a paused or stopped one go on. Harmless when it is running.
    Start,
    Pause,
    /// Pauses, and ends the agents' processes. Their conversations go on at the next start.
    Park,
    Stop,
    /// Gives a failed or stuck task another go, or reruns a completed one.
    Retry(TaskId),
    /// Reruns all that is out of date.
    Rerun,
    /// Accepts a failed task's work, or keeps an out-of-date one's. Without a task: a result that
    /// failed the Run's `verify`, or else all that is out of date.
    Accept(Option<TaskId>, Channel),
    /// Sets the address of the Run's pull request, or forgets it.
    Link(Option<String>),
    Skip(TaskId),
    /// Ends one running task as failed.
    StopTask(TaskId),
    Answer(ItemId, Answer),
    Choose(Choice),
    /// Gives the Run a coordinator, but starts none of the plan's tasks.
    Attend,
    /// Begins an attempt that somebody does by hand.
    Take(TaskId),
    /// Ends one, with its result, its reason or its question.
    Mark(TaskId, crate::Mark, String),
    /// Gives a lane that has ended another turn.
    Resume {
        prompt: String,
        timeout: Option<Millis>,
    },
}

impl Command {
    /// It may let tasks start, so on Orca it takes the Run, and Orca must hear of it.
    pub fn needs_coordinator(&self) -> bool {
        match self {
            Self::Start
            | Self::Resume { .. }
            | Self::Retry(_)
            | Self::Rerun
            | Self::Accept(..)
            | Self::Skip(_)
            | Self::Answer(..)
            | Self::Attend
            | Self::Take(_)
            | Self::Mark(..) => true,
            Self::Pause
            | Self::Park
            | Self::Stop
            | Self::StopTask(_)
            | Self::Link(_)
            | Self::Choose(_) => false,
        }
    }

    /// It decides or grants something, which a task must not do for itself.
    pub fn is_for_people(&self) -> bool {
        match self {
            Self::Answer(..)
            | Self::Skip(_)
            | Self::Accept(..)
            | Self::Take(_)
            | Self::Mark(..) => true,
            Self::Choose(choice) => choice.grants(),
            _ => false,
        }
    }
}

/// Why a [`Command`] changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("this Run has no task `{0}`")]
    NoSuchTask(TaskId),
    #[error("nothing with the id `{0}` waits for an answer")]
    NoSuchItem(ItemId),
    #[error("this was already answered {}: {answer}", answer.by)]
    AlreadyAnswered { answer: Answer },
    #[error("`{text}` is not an answer to this, so it still waits; answer one of: {}", options.join(", "))]
    UnclearAnswer { text: String, options: Vec<String> },
    #[error("{0}")]
    WrongState(String),
    #[error("{0}")]
    BadChoice(String),
    #[error("{0}")]
    BadEdit(String),
    /// An edit was made from an older state of the plan.
    #[error("{0}")]
    Stale(String),
}

impl Refusal {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSuchTask(_) => "task_not_found",
            Self::NoSuchItem(_) => "item_not_found",
            Self::AlreadyAnswered { .. } => "already_answered",
            Self::UnclearAnswer { .. } => "unclear_answer",
            Self::WrongState(_) => "wrong_state",
            Self::BadChoice(_) => "bad_setting",
            Self::BadEdit(_) => "bad_edit",
            Self::Stale(_) => "stale_edit",
        }
    }
}

type Handled = Result<Vec<Event>, Refusal>;

fn wrong_state(message: impl Into<String>) -> Handled {
    Err(Refusal::WrongState(message.into()))
}

fn link(url: Option<&str>) -> Handled {
    let no_address = || Refusal::BadChoice("a link must start with https://".to_owned());
    let request = url.map(|url| PullRequest::at(url).ok_or_else(no_address)).transpose()?;
    Ok(vec![Event::Code(CodeEvent::PullRequest(request))])
}

impl Run {
    /// The events that carry out `command`. On Orca, one that Orca must hear of takes the Run from
    /// whichever terminal has it, so interfaces confirm first ([`Run::would_take_seat`]).
    pub fn handle(&self, command: &Command) -> Handled {
        if self.editing.successor.is_some() && !matches!(command, Command::Choose(_)) {
            return wrong_state(self.hold().unwrap_or_default());
        }
        let mut events = match command {
            Command::Start => self.start_run()?,
            Command::Attend => self.attend()?,
            Command::Take(task) => self.take(self.named(task)?)?,
            Command::Mark(task, mark, note) => self.mark(self.named(task)?, *mark, note)?,
            Command::Retry(task) => self.retry(self.named(task)?)?,
            Command::Skip(task) => self.skip(self.named(task)?)?,
            Command::Rerun => self.revive(self.rerun_outdated()?),
            Command::Accept(None, by) if self.failure_of_result().is_some() => {
                return self.accept_run(*by);
            }
            Command::Accept(None, by) => self.revive(self.accept_run(*by)?),
            Command::Accept(Some(task), by) => {
                self.revive(self.accept_task(self.named(task)?, *by)?)
            }
            Command::Link(url) => return link(url.as_deref()),
            Command::Answer(item, answer) => self.answer(item, answer)?,
            Command::Pause => return self.pause(),
            Command::Park => return self.park(),
            Command::Resume { prompt, timeout } => return self.next_turn(prompt, *timeout),
            Command::Stop => return Ok(self.stop()),
            Command::StopTask(task) => return self.halt(self.named(task)?, Halt::Abort),
            Command::Choose(choice) => return self.choose(choice),
        };
        let asks_for_it_back =
            *command == Command::Start && self.is_active() && self.seat == Seat::Lost;
        if self.would_take_seat() && (!events.is_empty() || asks_for_it_back) {
            events.push(Event::SeatWanted);
        }
        Ok(events)
    }

    pub fn named(&self, task: &TaskId) -> Result<TaskIndex, Refusal> {
        self.find(task.as_str()).ok_or_else(|| Refusal::NoSuchTask(task.clone()))
    }

    fn start_run(&self) -> Handled {
        match self.mode {
            _ if self.assembly != Assembly::Whole => wrong_state(self.hold().unwrap_or_default()),
            _ if self.tasks.is_empty() && self.editing.adding.is_empty() => {
                wrong_state("this Run has no tasks yet")
            }

            Mode::Running => Ok(Vec::new()),
            _ if self.failure_of_result().is_some() => {
                Ok(vec![Event::Code(CodeEvent::Concluded(None)), Event::Started])
            }
            Mode::Ended if self.is_exhausted() && self.editing.adding.is_empty() => Ok(Vec::new()),
            _ => Ok(vec![Event::Started]),
        }
    }

    fn pause(&self) -> Handled {
        match self.mode {
            Mode::Running => Ok(vec![Event::Paused]),
            Mode::Paused => Ok(Vec::new()),
            _ => wrong_state(format!("this Run is {}, so there is nothing to pause", self.state())),
        }
    }

    fn park(&self) -> Handled {
        if self.on_orca() {
            return wrong_state("only the local engine can park its agents");
        }
        let mut events = self.pause()?;
        for (task, _) in self.live_attempts().filter(|(_, attempt)| self.converses(attempt)) {
            events.extend(self.halt(task, Halt::Stop)?);
        }
        Ok(events)
    }

    fn stop(&self) -> Vec<Event> {
        matches!(self.mode, Mode::Running | Mode::Paused)
            .then_some(Event::StopAsked)
            .into_iter()
            .collect()
    }

    fn retry(&self, task: TaskIndex) -> Handled {
        match self.phase(task) {
            Phase::Failed => Ok(self.revive(vec![self.event(task, TaskEvent::Reopened)])),
            Phase::Completed => Ok(self.revive(self.rerun(task)?)),
            Phase::Working
                if self
                    .task(task)
                    .live_attempt()
                    .is_some_and(|live| live.open_requests().count() > 0 || live.is_in_hand()) =>
            {
                self.halt(task, Halt::Retry)
            }
            _ => wrong_state(format!(
                "`{}` is {}; only a failed, stuck or completed task can be retried",
                self.name(task),
                self.status(task)
            )),
        }
    }

    fn skip(&self, index: TaskIndex) -> Handled {
        let (task, name) = (self.task(index), self.name(index));
        match self.phase(index) {
            Phase::Completed => wrong_state(format!("`{name}` is already completed")),
            Phase::Working => wrong_state(format!("`{name}` is running; stop it first")),
            _ if !task.unasked.is_empty() || task.pending_gates().next().is_some() => {
                wrong_state(format!(
                    "`{name}` has a gate that is not answered, and skipping would get around it"
                ))
            }
            _ => Ok(self.revive(vec![self.event(index, TaskEvent::Settled(Verdict::Skipped))])),
        }
    }

    /// A Run that ended for want of this goes on; one that a person stopped stays stopped.
    fn revive(&self, mut events: Vec<Event>) -> Vec<Event> {
        events.extend((self.mode == Mode::Ended).then_some(Event::Started));
        events
    }

    fn halt(&self, task: TaskIndex, halt: Halt) -> Handled {
        match self.task(task).live_attempt() {
            None => wrong_state(format!("`{}` is not running", self.name(task))),
            Some(attempt) if attempt.foreign => wrong_state(format!(
                "another coordinator in Orca started `{}`; run this Run to take it over",
                self.name(task)
            )),
            Some(attempt) if attempt.halt.is_some() => Ok(Vec::new()),
            Some(_) => Ok(vec![self.event(task, TaskEvent::Halted(halt))]),
        }
    }

    /// Whether `item` was put to a person by this Run, answered or not.
    pub fn has_item(&self, item: &ItemId) -> bool {
        self.gate(item).is_some()
            || self.request(item).is_some()
            || self.referral(item).is_some()
            || *item == self.stale_item_id()
            || self.answer_to(item).is_some()
            || self.outages.iter().any(|outage| outage.id == *item)
    }

    fn gate(&self, id: &ItemId) -> Option<(TaskIndex, &Gate)> {
        self.tasks
            .iter()
            .enumerate()
            .find_map(|(index, task)| Some((index, task.gates.iter().find(|gate| gate.id == *id)?)))
    }

    fn referral(&self, id: &ItemId) -> Option<(TaskIndex, &Referral)> {
        self.tasks.iter().enumerate().find_map(|(index, task)| {
            Some((index, task.referrals.iter().find(|referral| referral.id == *id)?))
        })
    }

    fn request(&self, id: &ItemId) -> Option<(TaskIndex, &Request)> {
        self.live_attempts().find_map(|(index, live)| {
            Some((index, live.requests.iter().find(|request| request.id == *id)?))
        })
    }

    fn answer(&self, item: &ItemId, answer: &Answer) -> Handled {
        let answer = Answer {
            note: answer.note.clone().filter(|note| !note.trim().is_empty()),
            ..answer.clone()
        };
        if let Some((task, referral)) = self.referral(item) {
            return self.answer_referral(task, referral, answer);
        } else if *item == self.stale_item_id() {
            return self.answer_stale(&answer).map(|events| self.revive(events));
        }
        match (self.gate(item), self.request(item)) {
            (Some((task, gate)), _) => self.answer_gate(task, gate, answer),
            (_, Some((task, request))) => self.answer_request(task, request, answer),
            (None, None) => match self.outages.iter().find(|outage| outage.id == *item) {
                Some(outage) => self.answer_outage(outage, &answer),
                None => Err(match self.answer_to(item) {
                    Some(first) => Refusal::AlreadyAnswered { answer: first.clone() },
                    None => Refusal::NoSuchItem(item.clone()),
                }),
            },
        }
    }

    fn answer_gate(&self, task: TaskIndex, gate: &Gate, answer: Answer) -> Handled {
        if let Some((_, first)) = &gate.answer {
            return Err(Refusal::AlreadyAnswered { answer: first.clone() });
        }
        match gate.def.judge(&answer.text) {
            (Decision::Unclear, text) => Err(Refusal::UnclearAnswer {
                text,
                options: gate.def.offered().into_iter().map(|option| option.label).collect(),
            }),
            (decision, text) => {
                let answer = Answer { text, ..answer };
                Ok(vec![self.event(
                    task,
                    TaskEvent::GateAnswered { id: gate.id.clone(), decision, answer },
                )])
            }
        }
    }

    fn answer_request(&self, task: TaskIndex, request: &Request, answer: Answer) -> Handled {
        if let Some((_, first)) = &request.answer {
            return Err(Refusal::AlreadyAnswered { answer: first.clone() });
        }
        let typed = answer.text.trim();
        // A prompt's option reads `2. No`, and its number alone picks it.
        let picks = |option: &&String| {
            option.eq_ignore_ascii_case(typed)
                || request.kind == RequestKind::Prompt
                    && option.split_once(". ").is_some_and(|(number, _)| number == typed)
        };
        let takes_any_text =
            matches!(request.kind, RequestKind::Question | RequestKind::Escalation);
        let text = match request.options.iter().find(picks) {
            Some(option) => option.clone(),
            None if takes_any_text && !typed.is_empty() => typed.to_owned(),
            None => {
                return Err(Refusal::UnclearAnswer {
                    text: typed.to_owned(),
                    options: request.options.clone(),
                });
            }
        };
        let effects = match text.as_str() {
            Request::ALLOW_FOR_RUN if request.kind == RequestKind::Permission => {
                vec![Event::Allowed(request.text.clone())]
            }
            Request::RETRY if request.kind.is_alarm() => self.halt(task, Halt::Retry)?,
            Request::STOP if request.kind.is_alarm() => self.halt(task, Halt::Abort)?,
            _ => Vec::new(),
        };
        // A worker is given one text.
        let (text, note) = match answer.note {
            Some(note) if takes_any_text => (format!("{text}\n{note}"), None),
            note => (text, note),
        };
        let answer = Answer { text, note, by: answer.by };
        let answered = TaskEvent::RequestAnswered { id: request.id.clone(), answer };
        Ok(std::iter::once(self.event(task, answered)).chain(effects).collect())
    }

    fn choose(&self, choice: &Choice) -> Handled {
        let bad = |message: String| Err(Refusal::BadChoice(message));
        if let Some(unknown) = choice
            .tasks()
            .into_iter()
            .filter(|&id| !self.editing.defines(id))
            .find(|&id| self.named(id).ok().is_none_or(|at| self.task(at).def.id != *id))
        {
            return Err(Refusal::NoSuchTask(unknown.clone()));
        }
        match choice {
            Choice::MaxParallel(count) if !(1..=limits::WORKERS).contains(count) => bad(format!(
                "max parallel must be from 1 to {}, the limit on workers",
                limits::WORKERS
            )),
            Choice::DefaultHarness(harness) | Choice::Harness(_, Some(harness))
                if harness.as_str().trim().is_empty() =>
            {
                bad("a harness cannot be empty".into())
            }
            Choice::Permissions(_) if self.on_orca() => {
                bad("Orca starts its workers without approvals, so permissions cannot be set"
                    .into())
            }
            Choice::Isolation(Isolation::Shared) if self.code.base.is_some() => {
                bad("this Run has started in worktrees, and its work is on their branches".into())
            }
            Choice::Isolation(wanted)
                if *wanted != self.isolation()
                    && (self.is_active() || self.live_attempts().next().is_some()) =>
            {
                bad("isolation can be changed only while nothing of the Run is going".into())
            }
            Choice::On(_, Some(_)) if !self.on_orca() => {
                bad("only the Orca engine can place a task on another server".into())
            }
            _ => Ok(vec![Event::Chosen(choice.clone())]),
        }
    }
}

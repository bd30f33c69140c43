use serde::{Deserialize, Serialize};

use crate::{
    Answer, Channel, Conversation, DispatchId, Harness, ItemId, Millis, ResolvedAgent, TerminalId,
    Timestamp, Turn, is_default,
};

/// One try at a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attempt {
    /// Counted from 1.
    pub number: u32,
    pub started_at: Timestamp,
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
    /// When its checkout was ready. Only a task that needs one records it.
    #[serde(skip_serializing_if = "is_default")]
    pub prepared_at: Option<Timestamp>,
    /// The end of the engine's part, where checks follow it.
    #[serde(skip_serializing_if = "is_default")]
    pub worked: Option<Box<Ending>>,
    /// A person accepted the work without its checks.
    #[serde(skip_serializing_if = "is_default")]
    pub waived: Option<Channel>,
    /// Who did the work, for an agent task that we started.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<ResolvedAgent>,
    /// Somebody does the work with `next` and `mark`.
    #[serde(skip_serializing_if = "is_default")]
    pub by_hand: bool,
    /// Started in Orca by another coordinator, so not ours to stop or release until we take the Run.
    #[serde(skip_serializing_if = "is_default")]
    pub foreign: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub worker: Option<Worker>,
    #[serde(skip_serializing_if = "is_default")]
    pub conversation: Option<Box<Conversation>>,
    /// Only a lane records it.
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Turn,
    #[serde(skip_serializing_if = "is_default")]
    pub spent: Option<Box<crate::Spent>>,
    #[serde(skip_serializing_if = "is_default")]
    pub heartbeat: Option<Heartbeat>,
    #[serde(skip_serializing_if = "is_default")]
    pub requests: Vec<Request>,
    #[serde(skip_serializing_if = "is_default")]
    pub halt: Option<Halt>,
    #[serde(skip_serializing_if = "is_default")]
    pub ending: Option<Ending>,
    /// Its Orca terminal is closed, or has passed to a later attempt.
    #[serde(skip_serializing_if = "is_default")]
    pub released: bool,
}

/// What an attempt is for. Only `Work` ever goes to Orca.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    Work,
    Review,
    /// Resolving a conflict between the task's needs.
    Resolve,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Worker {
    /// The leader of a process group.
    Process {
        pid: u32,
        at: Timestamp,
    },
    Orca(OrcaWorker),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OrcaWorker {
    pub dispatch: Option<DispatchId>,
    pub terminal: Option<TerminalId>,
    /// We made the terminal and dispatched to it, so Orca's `worker-*` commands do not know it.
    pub unsupervised: bool,
    /// Orca could not tell whether the agent took the prompt, so it may be working all the same.
    pub unconfirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub at: Timestamp,
    pub phase: Option<String>,
}

/// Why a live attempt was told to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Halt {
    /// The Run stops; the task goes on at the next Run.
    Stop,
    Timeout,
    /// A person wants a fresh attempt.
    Retry,
    /// A person gave up on this task.
    Abort,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub at: Timestamp,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Succeeded {
        result: String,
    },
    Failed {
        why: String,
        output: String,
    },
    /// A reviewer asks for changes.
    Objected {
        comments: String,
    },
    /// Ended from outside before it had a result.
    Stopped {
        output: String,
    },
    /// Could not start or go on, through no fault of the task. It spends no retry.
    Deferred {
        why: String,
    },
}

impl Outcome {
    pub fn failed(why: impl Into<String>) -> Self {
        Self::Failed { why: why.into(), output: String::new() }
    }

    pub fn stopped() -> Self {
        Self::Stopped { output: String::new() }
    }

    /// The result, or the last output of an attempt that has none.
    pub fn text(&self) -> &str {
        match self {
            Self::Succeeded { result: text }
            | Self::Failed { output: text, .. }
            | Self::Objected { comments: text }
            | Self::Stopped { output: text } => text,
            Self::Deferred { .. } => "",
        }
    }
}

/// Something a live worker needs from a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub id: ItemId,
    pub kind: RequestKind,
    pub text: String,
    pub options: Vec<String>,
    pub asked_at: Timestamp,
    pub answer: Option<(Timestamp, Answer)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RequestKind {
    Question,
    Escalation,
    /// An agent wants to use a tool.
    Permission,
    /// A numbered prompt on the worker's screen, which is the request's text.
    Prompt,
    /// No output or heartbeat for a long time.
    Silent,
    /// The agent's process or terminal has ended without a report.
    Dead,
}

impl RequestKind {
    /// We raised it, and the answer is for us rather than for the worker.
    pub fn is_alarm(self) -> bool {
        matches!(self, Self::Silent | Self::Dead)
    }
}

impl Request {
    pub const RETRY: &str = "Retry";
    pub const STOP: &str = "Stop";
    pub const ALLOW_ONCE: &str = "Allow once";
    pub const ALLOW_FOR_RUN: &str = "Allow for this Run";
    pub const DENY: &str = "Deny";
    pub const PERMISSION_OPTIONS: [&str; 3] = [Self::ALLOW_ONCE, Self::ALLOW_FOR_RUN, Self::DENY];
    pub const ALARM_OPTIONS: [&str; 3] = [Self::RETRY, Self::STOP, "Keep waiting"];

    pub fn is_open(&self) -> bool {
        self.answer.is_none()
    }
}

impl Attempt {
    /// Tells one job from the next. An attempt that was put off leaves its number to another, and
    /// the checks are a job of their own.
    pub fn part(&self) -> (u32, Timestamp, bool) {
        (self.number, self.started_at, self.worked.is_some())
    }

    pub fn is_live(&self) -> bool {
        self.ending.is_none()
    }

    pub fn succeeded(&self) -> bool {
        self.ending
            .as_ref()
            .is_some_and(|ending| matches!(ending.outcome, Outcome::Succeeded { .. }))
    }

    pub fn objected(&self) -> bool {
        self.ending.as_ref().is_some_and(|end| matches!(end.outcome, Outcome::Objected { .. }))
    }

    /// What its worker said at the end, whatever the checks made of that.
    pub fn report(&self) -> Option<&str> {
        Some(self.worked.as_deref().or(self.ending.as_ref())?.outcome.text())
    }

    pub fn harness(&self) -> Option<&Harness> {
        self.agent.as_ref().map(|agent| &agent.harness)
    }

    pub fn duration(&self, now: Timestamp) -> Millis {
        self.ending.as_ref().map_or(now, |ending| ending.at).since(self.started_at)
    }

    pub fn orca_worker(&self) -> Option<&OrcaWorker> {
        match &self.worker {
            Some(Worker::Orca(worker)) => Some(worker),
            _ => None,
        }
    }

    pub fn dispatch(&self) -> Option<&DispatchId> {
        self.orca_worker()?.dispatch.as_ref()
    }

    pub fn open_requests(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| {
            self.is_live() && self.halt.is_none() && self.worked.is_none() && request.is_open()
        })
    }

    pub fn awaits_release(&self) -> bool {
        !self.is_live() && !self.foreign && !self.released && self.orca_worker().is_some()
    }

    /// When `timeout` runs out. Time spent waiting for a person's answer does not count.
    pub(crate) fn deadline(&self, timeout: Millis) -> Option<Timestamp> {
        let mut asked = self.requests.iter().filter(|request| !request.kind.is_alarm());
        asked.try_fold(self.started_at + timeout, |deadline, request| {
            request.answer.as_ref().map(|(at, _)| deadline + at.since(request.asked_at))
        })
    }
}

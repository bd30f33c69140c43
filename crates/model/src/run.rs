use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Agent, Attempt, Choices, Code, Engine, Lane, Outage, Phase, Position, RunId, Task, TaskId,
    TaskIndex, TerminalId, Terms, Timestamp, index::Index,
};

/// What is known of a Run before its first event. Only an edit changes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunInfo {
    pub id: RunId,
    pub objective: String,
    /// A name that commands take in place of the id.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub ticket: Option<String>,
    pub engine: Engine,
    pub created_at: Timestamp,
    pub max_parallel: Option<u32>,
    pub reuse_workers: bool,
    pub defaults: Agent,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub terms: Terms,
}

/// What a person last asked of the Run, and how far that has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    Idle,
    Running,
    /// Live attempts go on; nothing new starts.
    Paused,
    Stopping,
    Stopped,
    /// Nothing more could be done.
    Ended,
}

/// Our standing as the Run's one coordinator in Orca.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Seat {
    Free,
    Wanted,
    Held(TerminalId),
    /// Taken from us; only a person takes it back.
    Lost,
}

/// Orca takes a plan one task at a time, and part of a plan must never run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Assembly {
    Whole,
    Underway,
    CutShort,
}

/// The part of a [`Run`] that events write and a snapshot carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub info: RunInfo,
    /// The number of the last event applied.
    pub seq: u64,
    pub workspace: Option<String>,
    pub assembly: Assembly,
    pub mode: Mode,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub environment_lost: bool,
    pub trouble: Option<String>,
    pub seat: Seat,
    /// Our coordinating terminal in Orca, while it is open.
    pub terminal: Option<TerminalId>,
    pub chosen: Choices,
    pub fallback: Choices,
    pub positions: BTreeMap<TaskId, Position>,
    #[serde(default)]
    pub lane: Option<Lane>,
    /// The permission requests that a person has granted for the whole Run.
    #[serde(default)]
    pub allowed: BTreeSet<String>,
    #[serde(default)]
    pub outages: Vec<Outage>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub code: Code,
    #[serde(default)]
    pub answers: Vec<(crate::ItemId, crate::Answer)>,
    #[serde(default)]
    pub editing: crate::Editing,
    pub tasks: Vec<Task>,
}

/// A Run's state. Its [`Facts`] can be read directly; only [`Run::apply`] changes them.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub(crate) facts: Facts,
    pub(crate) index: Index,
}

impl Run {
    pub fn new(info: RunInfo) -> Self {
        Self::from(Facts {
            info,
            seq: 0,
            workspace: None,
            assembly: Assembly::Whole,
            mode: Mode::Idle,
            started_at: None,
            finished_at: None,
            environment_lost: false,
            trouble: None,
            seat: Seat::Free,
            terminal: None,
            chosen: Choices::default(),
            fallback: Choices::default(),
            positions: BTreeMap::new(),
            lane: None,
            allowed: BTreeSet::new(),
            outages: Vec::new(),
            code: Code::default(),
            answers: Vec::new(),
            editing: crate::Editing::default(),
            tasks: Vec::new(),
        })
    }

    pub fn id(&self) -> &RunId {
        &self.info.id
    }

    pub fn on_orca(&self) -> bool {
        self.info.engine == Engine::Orca
    }

    /// We are its coordinator: it was started and has not finished.
    pub fn is_active(&self) -> bool {
        matches!(self.mode, Mode::Running | Mode::Paused | Mode::Stopping)
    }

    /// It is active, or there is something left to do on its behalf.
    pub fn needs_attention(&self) -> bool {
        self.is_active()
            || self.holds_orca_resources()
            || self.spent_checkouts().next().is_some()
            || self.assembly == Assembly::Underway
    }

    pub(crate) fn holds_orca_resources(&self) -> bool {
        matches!(self.seat, Seat::Wanted | Seat::Held(_))
            || self.terminal.is_some()
            || !self.index.unreleased.is_empty()
    }

    /// Acting on it now would take it from whichever terminal has it in Orca.
    pub fn would_take_seat(&self) -> bool {
        self.on_orca() && matches!(self.seat, Seat::Free | Seat::Lost)
    }

    pub fn task(&self, index: TaskIndex) -> &Task {
        &self.tasks[index]
    }

    /// Finds a task by its id, or by the plan's id for it.
    pub fn find(&self, name: &str) -> Option<TaskIndex> {
        self.index.by_name.get(name).copied()
    }

    pub fn phase(&self, index: TaskIndex) -> Phase {
        self.index.nodes[index].phase
    }

    pub fn needs(&self, index: TaskIndex) -> &[TaskIndex] {
        &self.index.nodes[index].needs
    }

    pub fn dependents(&self, index: TaskIndex) -> &[TaskIndex] {
        &self.index.nodes[index].dependents
    }

    /// Every `(need, dependent)` pair, in the order of the dependents.
    pub fn edges(&self) -> impl Iterator<Item = (TaskIndex, TaskIndex)> {
        (0..self.tasks.len())
            .flat_map(|task| self.needs(task).iter().map(move |&need| (need, task)))
    }

    /// The tasks in `phase`, longest remaining path first.
    pub fn in_phase(&self, phase: Phase) -> impl ExactSizeIterator<Item = TaskIndex> {
        self.index.in_phase(phase)
    }

    pub fn live_attempts(&self) -> impl Iterator<Item = (TaskIndex, &Attempt)> {
        self.in_phase(Phase::Working)
            .filter_map(|index| Some((index, self.task(index).live_attempt()?)))
    }

    /// Tasks with a verdict or an answer that Orca has yet to be given.
    pub fn unsynced(&self) -> impl Iterator<Item = TaskIndex> {
        self.index.unsynced.iter().copied()
    }

    /// Ended attempts whose Orca terminal is still open.
    pub fn unreleased(&self) -> impl Iterator<Item = (TaskIndex, &Attempt)> {
        self.index.unreleased.iter().flat_map(|&index| {
            self.task(index)
                .attempts
                .iter()
                .filter(|attempt| attempt.awaits_release())
                .map(move |attempt| (index, attempt))
        })
    }

    /// The longest chain of tasks, by `estimate` or else by count, first task first.
    pub fn critical_path(&self) -> Vec<TaskIndex> {
        let longest = |tasks: &mut dyn Iterator<Item = TaskIndex>| {
            tasks.min_by_key(|&task| self.index.rank(task))
        };
        let first = longest(&mut (0..self.tasks.len()));
        let next = |&task: &TaskIndex| longest(&mut self.dependents(task).iter().copied());
        std::iter::successors(first, next).take(self.tasks.len()).collect()
    }
}

impl From<Facts> for Run {
    fn from(facts: Facts) -> Self {
        Self { index: Index::new(&facts.tasks), facts }
    }
}

impl Deref for Run {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.facts.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Facts::deserialize(deserializer).map(Self::from)
    }
}

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Answer, Attempt, Checkout, Gate, GateDef, ItemId, Next, Referral, Role, TaskDef, Timestamp,
    Work, is_default,
};

const DONE_BEFORE: &str = "Finished before this Run.";

/// A task's place in [`Facts::tasks`](crate::Facts::tasks).
pub type TaskIndex = usize;

/// A task and all that has happened to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub def: Arc<TaskDef>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gates: Vec<Gate>,
    /// Questions that must be asked, or asked again, before the task may start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unasked: Vec<GateDef>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: Vec<Attempt>,
    /// Attempts that spent a retry since a person last retried the task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deferral: Option<Deferral>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    /// Accepted, but it or something before it has changed since. It releases nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outdated: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Next,
    /// How often its reviewer has asked for changes since a person last retried it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub objections: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub referrals: Vec<Referral>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checkouts: Vec<Checkout>,
    /// If Orca says `completed`, that is a report which we have heard already.
    #[serde(default, skip_serializing_if = "is_default")]
    pub report_heard: bool,
    /// The draft changes or deletes it, so it does not start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drafted: bool,
    /// Orca has yet to be told what we decided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsynced: bool,
    /// Answers that have yet to reach the live worker.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undelivered: Vec<ItemId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: Vec<String>,
    /// The number of the last event that changed what Orca should say about the task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed_at: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// Releases the dependents. `result` is set when no attempt of ours produced it.
    Accepted {
        result: Option<String>,
    },
    /// Releases the dependents once the task's own needs are met.
    Skipped,
    Failed {
        why: String,
    },
}

/// The engine could not start the task and tries again later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deferral {
    pub why: String,
    /// `None` once the wait is over.
    pub until: Option<Timestamp>,
    pub times: u32,
}

impl Task {
    pub(crate) fn new(def: Arc<TaskDef>) -> Self {
        Self {
            unasked: def.gate.iter().filter(|_| !def.done).cloned().collect(),
            verdict: def.done.then(|| Verdict::Accepted { result: Some(DONE_BEFORE.to_owned()) }),
            def,
            gates: Vec::new(),
            attempts: Vec::new(),
            failures: 0,
            deferral: None,
            outdated: false,
            next: Next::Work,
            objections: 0,
            referrals: Vec::new(),
            checkouts: Vec::new(),
            report_heard: false,
            drafted: false,
            unsynced: false,
            undelivered: Vec::new(),
            labels: Vec::new(),
            changed_at: 0,
        }
    }

    pub(crate) fn has_history(&self) -> bool {
        self.verdict.is_some()
            || !(self.attempts.is_empty() && self.gates.is_empty() && self.checkouts.is_empty())
    }

    pub fn live_attempt(&self) -> Option<&Attempt> {
        self.attempts.last().filter(|attempt| attempt.is_live())
    }

    /// The latest attempt at the task itself, rather than at a review or a conflict.
    pub fn last_work(&self) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.role == Role::Work)
    }

    /// The attempts at the work itself: no reviews or merges, nor the taking of work as it is.
    pub fn tries(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts
            .iter()
            .filter(|attempt| attempt.role == Role::Work && attempt.waived.is_none())
    }

    pub fn attempt(&self, number: u32) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.number == number)
    }

    pub fn pending_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| gate.is_pending())
    }

    pub fn refusal(&self) -> Option<&Answer> {
        self.gates.iter().find_map(Gate::refusal)
    }

    /// The latest answer that opened one of its gates.
    pub fn approval(&self) -> Option<&Answer> {
        self.gates.iter().rev().find_map(Gate::approval)
    }

    /// What its work is told: the answer to the plan's own gate, whatever was asked since.
    pub fn answer(&self) -> Option<&Answer> {
        let own = self.def.gate.as_ref().map(|gate| &gate.question);
        let mut asked = self.gates.iter().rev().filter(|gate| Some(&gate.def.question) == own);
        asked.find_map(Gate::approval).or(self.approval())
    }

    /// What the task produced, or the last output of its failure.
    pub fn result(&self) -> Option<&str> {
        let text = match self.verdict.as_ref()? {
            Verdict::Skipped => return None,
            Verdict::Accepted { result: Some(result) } => result,
            Verdict::Accepted { .. } if self.def.work == Work::Decision => &self.approval()?.text,
            _ => self.last_work()?.ending.as_ref()?.outcome.text(),
        };
        Some(text)
    }
}

//! From the end of an engine's work to a verdict: checks, then review.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Agent, Attempt, Channel, Event, Halt, Matter, Outcome, ResolvedAgent, Role, Run, TaskEvent,
    TaskIndex, Verdict,
};

/// Who reads a task's work before it is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Review {
    Human,
    /// After asking for changes `rounds` times, it leaves the decision to a person.
    Agent {
        agent: Agent,
        rounds: u32,
        /// What the reviewer is to look for.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        spec: Option<String>,
    },
}

/// What a task's next attempt is for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Next {
    #[default]
    Work,
    /// The work is done, and only its checks were cut short, or a person has `waived` them.
    Check {
        result: String,
        waived: Option<Channel>,
    },
    Review,
    Resolve,
}

impl Run {
    /// Who carries out the task's next attempt. `None` when that is only commands of ours.
    pub fn next_agent(&self, index: TaskIndex) -> Option<ResolvedAgent> {
        let task = self.task(index);
        let own = || ResolvedAgent { on: None, ..self.agent(index) };
        match task.next {
            Next::Work => task.def.is_agent().then(|| self.agent(index)),
            Next::Review => Some(self.reviewer(index).unwrap_or_else(own)),
            Next::Resolve => Some(own()),
            Next::Check { .. } => None,
        }
    }

    /// The agent that reviews the task, always on this machine.
    pub fn reviewer(&self, task: TaskIndex) -> Option<ResolvedAgent> {
        let Some(Review::Agent { agent, .. }) = &self.task(task).def.review else { return None };
        let Agent { harness, model, effort, .. } = agent.clone();
        let harness = harness.unwrap_or_else(|| self.default_harness());
        Some(ResolvedAgent { harness, model, effort, on: None })
    }

    /// The task's folder must be made, or its state noted, before its work starts.
    pub fn needs_checkout(&self, task: TaskIndex) -> bool {
        self.is_isolated(task) || self.task(task).def.review.is_some()
    }

    /// There is something to check or to commit once its work is done.
    pub fn has_checks(&self, task: TaskIndex) -> bool {
        let def = &self.task(task).def;
        self.needs_checkout(task) || def.verify.is_some() || !def.artifacts.is_empty()
    }

    /// The events for the end of an engine's part in a task's live attempt. Either that ends the
    /// attempt, or its checks follow and end it with [`Run::end_attempt`].
    pub fn conclude(&self, task: TaskIndex, outcome: Outcome) -> Vec<Event> {
        let engines = self.task(task).live_attempt().filter(|live| live.worked.is_none());
        let Some(attempt) = engines else { return Vec::new() };
        let goes_on = match (attempt.role, &outcome) {
            (Role::Work, Outcome::Succeeded { .. }) => !attempt.foreign && self.has_checks(task),
            // What a reviewer has changed is undone.
            (Role::Review, Outcome::Succeeded { .. } | Outcome::Objected { .. }) => {
                self.is_isolated(task)
            }
            _ => false,
        };
        if goes_on {
            vec![self.event(task, TaskEvent::Worked(outcome))]
        } else {
            self.end_attempt(task, outcome)
        }
    }

    /// The events for the end of a task's live attempt: its outcome, and what follows from that
    /// unless it is simply to be tried again.
    pub fn end_attempt(&self, task: TaskIndex, outcome: Outcome) -> Vec<Event> {
        let Some(attempt) = self.task(task).live_attempt() else { return Vec::new() };
        let sequel = match attempt.role {
            Role::Work => self.after_work(task, attempt, &outcome),
            Role::Review => self.after_review(task, attempt, &outcome),
            Role::Resolve => self.after_resolving(task, attempt, &outcome),
        };
        let events = std::iter::once(TaskEvent::Ended(outcome)).chain(sequel);
        events.map(|event| self.event(task, event)).collect()
    }

    fn after_work(
        &self,
        index: TaskIndex,
        attempt: &Attempt,
        outcome: &Outcome,
    ) -> Option<TaskEvent> {
        let task = self.task(index);
        if matches!(outcome, Outcome::Succeeded { .. }) {
            let is_ours_to_judge = attempt.waived.is_none() && !attempt.foreign;
            return Some(match task.def.review.as_ref().filter(|_| is_ours_to_judge) {
                None => TaskEvent::Settled(Verdict::Accepted { result: None }),
                Some(Review::Human) => self.refer(index, Matter::Review { why: None }),
                Some(Review::Agent { .. }) => TaskEvent::Next(Next::Review),
            });
        }
        let Some(why) = self.fault(index, attempt, outcome) else {
            let result = attempt.worked.as_ref()?.outcome.text().to_owned();
            return Some(TaskEvent::Next(Next::Check { result, waived: attempt.waived }));
        };
        let is_final = match (outcome, attempt.halt) {
            (_, Some(Halt::Abort)) => true,
            // A gate made in Orca ends the running dispatch; the task goes on once it opens.
            (Outcome::Stopped { .. }, None) => task.pending_gates().next().is_none(),
            _ => task.failures >= task.def.retries,
        };
        is_final.then_some(TaskEvent::Settled(Verdict::Failed { why }))
    }

    fn after_review(
        &self,
        index: TaskIndex,
        attempt: &Attempt,
        outcome: &Outcome,
    ) -> Option<TaskEvent> {
        let task = self.task(index);
        let rounds = match task.def.review {
            // A command that ran again would only do the same.
            Some(Review::Agent { rounds, .. }) if task.def.is_agent() => rounds,
            _ => 1,
        };
        let why = match outcome {
            Outcome::Succeeded { .. } => {
                return Some(TaskEvent::Settled(Verdict::Accepted { result: None }));
            }
            Outcome::Objected { .. } if task.objections + 1 < rounds => {
                return Some(TaskEvent::Next(Next::Work));
            }
            Outcome::Objected { comments } => {
                format!("Its reviewer asks for changes, and has no round left:\n{comments}")
            }
            _ => format!("Its reviewer gave no verdict: {}", self.fault(index, attempt, outcome)?),
        };
        Some(self.refer(index, Matter::Review { why: Some(why) }))
    }

    fn after_resolving(
        &self,
        index: TaskIndex,
        attempt: &Attempt,
        outcome: &Outcome,
    ) -> Option<TaskEvent> {
        match (outcome, self.task(index).last_conflict()) {
            // Preparing the work finds out whether the conflict is really gone.
            (Outcome::Succeeded { .. }, _) | (_, None) => Some(TaskEvent::Next(Next::Work)),
            (_, Some(conflict)) => {
                let why = self.fault(index, attempt, outcome)?;
                let note = Some(format!("The agent did not resolve it: {why}"));
                Some(
                    self.refer(
                        index,
                        Matter::Conflict(crate::Conflict { note, ..conflict.clone() }),
                    ),
                )
            }
        }
    }

    /// Why an attempt came to nothing. `None` when it was only put off or told to start over.
    fn fault(&self, task: TaskIndex, attempt: &Attempt, outcome: &Outcome) -> Option<String> {
        Some(match (outcome, attempt.halt) {
            (_, Some(Halt::Abort)) => "stopped by a person".to_owned(),
            (Outcome::Failed { why, .. }, None | Some(Halt::Timeout)) => why.clone(),
            (Outcome::Stopped { .. }, Some(Halt::Timeout)) => {
                format!("timed out after {}", self.task(task).def.timeout.unwrap_or_default())
            }
            (Outcome::Stopped { .. }, None) => "its worker was stopped in Orca".to_owned(),
            _ => return None,
        })
    }
}

words!(
    /// A command of the plan's that has an output of its own beside the attempt's.
    Stage { Setup => "setup", Verify => "verify" }
);

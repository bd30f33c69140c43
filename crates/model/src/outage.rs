//! A harness that cannot work for now: it has reached a usage limit or lost its login.

use serde::{Deserialize, Serialize};

use crate::{
    Answer, Choice, Event, Facts, Fault, Harness, ItemId, Millis, Phase, Refusal, Run, RunId,
    TaskId, TaskIndex, Timestamp,
};

const FIRST_WAIT: u64 = 60_000;
const LONGEST_WAIT: u64 = 30 * 60_000;

/// Remembered until the harness works again, so that waits grow and a person is asked only once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outage {
    pub id: ItemId,
    pub harness: Harness,
    /// The one Run whose inbox has it.
    pub asked_in: RunId,
    /// A task of that Run that needs the harness.
    pub task: TaskId,
    pub why: String,
    /// The installed harnesses that could take over.
    pub others: Vec<Harness>,
    pub since: Timestamp,
    /// `None` while the harness is being tried again.
    pub until: Option<Timestamp>,
    pub times: u32,
    /// A person chose to wait.
    pub accepted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OutageEvent {
    Met {
        id: ItemId,
        task: TaskId,
        why: String,
        others: Vec<Harness>,
    },
    Accepted,
    /// It is time to try again.
    Due,
    Over,
    /// A person moved the harness's tasks to this one.
    Switched(Harness),
    /// This is how it stands in another Run.
    Shared(Box<Outage>),
}

impl Fault {
    /// Every task on the harness would meet it, and waiting or logging in mends it.
    pub fn is_outage(self) -> bool {
        matches!(self, Self::Limit | Self::Login)
    }
}

impl Outage {
    pub const WAIT: &str = "Wait";
    pub const TRY_NOW: &str = "Try now";

    fn switch_to(harness: &Harness) -> String {
        format!("Switch to {harness}")
    }

    pub fn options(&self) -> Vec<String> {
        let waiting = [Self::WAIT, Self::TRY_NOW].map(str::to_owned);
        waiting.into_iter().chain(self.others.iter().map(Self::switch_to)).collect()
    }
}

impl Facts {
    pub(crate) fn apply_to_outage(
        &mut self,
        harness: &Harness,
        event: &OutageEvent,
        at: Timestamp,
    ) {
        let known = self.outages.iter().position(|outage| outage.harness == *harness);
        match (event.clone(), known) {
            (OutageEvent::Met { id, task, why, others }, None) => self.outages.push(Outage {
                id,
                harness: harness.clone(),
                asked_in: self.info.id.clone(),
                task,
                why,
                others,
                since: at,
                until: Some(at + Millis(FIRST_WAIT)),
                times: 1,
                accepted: false,
            }),
            (OutageEvent::Met { task, why, .. }, Some(known)) => {
                let outage = &mut self.outages[known];
                // Tasks that ran side by side meet the same one.
                if outage.until.is_none() {
                    let wait = (FIRST_WAIT << outage.times.min(16)).min(LONGEST_WAIT);
                    (outage.until, outage.times) = (Some(at + Millis(wait)), outage.times + 1);
                    (outage.asked_in, outage.task, outage.why) = (self.info.id.clone(), task, why);
                }
            }
            (OutageEvent::Accepted, Some(known)) => self.outages[known].accepted = true,
            (OutageEvent::Due, Some(known)) => self.outages[known].until = None,
            (OutageEvent::Over | OutageEvent::Switched(_), Some(known)) => {
                drop(self.outages.remove(known))
            }
            (OutageEvent::Shared(outage), Some(known)) => self.outages[known] = *outage,
            (OutageEvent::Shared(outage), None) => self.outages.push(*outage),
            (_, None) => {}
        }
    }
}

impl Run {
    pub fn outage(&self, harness: &Harness) -> Option<&Outage> {
        self.outages.iter().find(|outage| outage.harness == *harness)
    }

    /// Another server has its own logins and limits.
    fn runs_on(&self, task: TaskIndex, harness: &Harness) -> bool {
        self.next_agent(task).is_some_and(|agent| agent.harness == *harness && agent.on.is_none())
    }

    /// The outage as this Run's to ask about, if it needs the harness.
    pub fn inherit(&self, outage: &Outage) -> Option<Outage> {
        let needs_it = |&task: &TaskIndex| {
            self.phase(task) != Phase::Completed && self.runs_on(task, &outage.harness)
        };
        let task = self.task((0..self.tasks.len()).find(needs_it)?).def.id.clone();
        Some(Outage { asked_in: self.id().clone(), task, ..outage.clone() })
    }

    /// Gives the unfinished tasks of one harness, if there are any, to another.
    pub fn move_tasks(&self, from: &Harness, to: &Harness) -> Option<Event> {
        let is_its_own =
            |&task: &TaskIndex| self.task(task).def.is_agent() && self.agent(task).harness == *from;
        let unfinished = (0..self.tasks.len()).filter(|&task| self.phase(task) != Phase::Completed);
        let tasks: Vec<_> =
            unfinished.filter(is_its_own).map(|task| self.task(task).def.id.clone()).collect();
        (!tasks.is_empty()).then(|| Event::Chosen(Choice::Harness(tasks, Some(to.clone()))))
    }

    /// Each paused harness, with the time at which it is tried again.
    pub(crate) fn paused_harnesses(&self) -> impl Iterator<Item = (&Outage, Timestamp)> {
        self.outages.iter().filter_map(|outage| Some((outage, outage.until?)))
    }

    /// What keeps the task's harness from starting it.
    pub fn outage_of(&self, task: TaskIndex) -> Option<&Outage> {
        let mut paused = self.paused_harnesses().map(|(outage, _)| outage);
        paused.find(|outage| self.runs_on(task, &outage.harness))
    }

    /// Those that a person has yet to decide about.
    pub(crate) fn open_outages(&self) -> impl Iterator<Item = &Outage> {
        let paused = self.paused_harnesses().map(|(outage, _)| outage);
        paused
            .filter(|outage| self.is_active() && !outage.accepted && outage.asked_in == *self.id())
    }

    pub(crate) fn answer_outage(
        &self,
        outage: &Outage,
        answer: &Answer,
    ) -> Result<Vec<Event>, Refusal> {
        let typed = answer.text.trim();
        let is = |option: &str| option.eq_ignore_ascii_case(typed);
        let about_it = |event| Event::Outage(outage.harness.clone(), event);
        // Whoever chose to wait may still think better of it.
        let is_late = outage.until.is_none() || outage.accepted && is(Outage::WAIT);
        if let Some(first) = self.answer_to(&outage.id).filter(|_| is_late) {
            return Err(Refusal::AlreadyAnswered { answer: first.clone() });
        }
        let answered = Event::Answered(outage.id.clone(), answer.clone());
        if is(Outage::WAIT) {
            return Ok(vec![answered, about_it(OutageEvent::Accepted)]);
        } else if is(Outage::TRY_NOW) {
            return Ok(vec![answered, about_it(OutageEvent::Due)]);
        }
        let named = |other: &&Harness| is(&Outage::switch_to(other)) || is(other.as_str());
        let Some(other) = outage.others.iter().find(named) else {
            return Err(Refusal::UnclearAnswer {
                text: typed.to_owned(),
                options: outage.options(),
            });
        };
        let moved = self.move_tasks(&outage.harness, other);
        let switched = about_it(OutageEvent::Switched(other.clone()));
        Ok([answered].into_iter().chain(moved).chain([switched]).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Agent, Engine, Outcome, Recorded, RunInfo, TaskDef, Work};

    fn settle(run: &mut Run, at: Timestamp, mut events: Vec<Event>) {
        loop {
            events.into_iter().for_each(|event| drop(run.apply(&Recorded { seq: 0, at, event })));
            events = run.decide(at);
            if events.is_empty() {
                return;
            }
        }
    }

    #[test]
    fn a_paused_harness_is_tried_again_by_itself_after_longer_and_longer_waits() {
        let mut run = Run::new(RunInfo {
            id: "run".into(),
            objective: String::new(),
            ticket: None,
            engine: Engine::Local,
            created_at: Timestamp(0),
            max_parallel: None,
            reuse_workers: false,
            terms: Default::default(),
            defaults: Agent::default(),
        });
        let task = Arc::new(TaskDef::new("a".into(), Work::Spec(String::new())));
        let mut now = Timestamp(0);
        settle(&mut run, now, vec![Event::TasksAdded(vec![task]), Event::Started]);
        for minutes in [1, 2, 4, 8, 16, 30, 30] {
            let (why, id) = ("a limit".to_owned(), format!("limit_{minutes}").into());
            let met =
                OutageEvent::Met { id, task: "a".into(), why: why.clone(), others: Vec::new() };
            let mut events = vec![Event::Outage(Harness::default(), met)];
            events.extend(run.conclude(0, Outcome::Deferred { why }));
            settle(&mut run, now, events);
            let due = now + Millis(minutes * 60_000);
            settle(&mut run, Timestamp(due.0 - 1), Vec::new());
            assert_eq!((run.phase(0), run.next_deadline()), (Phase::Queued, Some(due)));
            assert_eq!(run.inbox()[0].id.as_str(), "limit_1");
            now = due;
            settle(&mut run, now, Vec::new());
            assert_eq!((run.phase(0), run.task(0).failures), (Phase::Working, 0));
        }
    }
}

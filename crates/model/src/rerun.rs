//! Doing finished work again, and accepting work in spite of its checks or its age.

use crate::{
    Answer, Channel, CodeEvent, Event, Files, Finale, ItemId, Next, Phase, Refusal, Run, TaskEvent,
    TaskIndex, Verdict, referral::pick, stable_hash,
};

pub(crate) const STALE_OPTIONS: [&str; 2] = ["Rerun", "Keep"];

type Handled = Result<Vec<Event>, Refusal>;

impl Run {
    /// The finished tasks whose needs, or own definition, have changed since.
    pub fn outdated(&self) -> impl ExactSizeIterator<Item = TaskIndex> {
        self.index.outdated.iter().copied()
    }

    /// Marks what was built on `task`'s present work: finished tasks are out of date, and the
    /// others will start over. Refused while any of them is running.
    pub fn outdate_descendants(&self, task: TaskIndex) -> Handled {
        self.for_descendants(task, &[TaskEvent::Outdated])
    }

    fn for_descendants(&self, task: TaskIndex, if_accepted: &[TaskEvent]) -> Handled {
        let mut events = Vec::new();
        for index in self.descendants(task) {
            let later = self.task(index);
            let changes = match &later.verdict {
                _ if later.def.aside => &[][..],
                _ if later.live_attempt().is_some() => {
                    let (later, task) = (self.name(index), self.name(task));
                    let why =
                        format!("`{later}` is running on the work of `{task}`; stop it first");
                    return Err(Refusal::WrongState(why));
                }
                Some(Verdict::Accepted { .. }) => if_accepted,
                Some(Verdict::Skipped) => &[],
                _ if later.attempts.is_empty() && later.checkouts.is_empty() => &[],
                _ => &[TaskEvent::Superseded],
            };
            events.extend(changes.iter().map(|change| self.event(index, change.clone())));
        }
        Ok(events)
    }

    /// A completed task starts over from its needs' work.
    pub fn rerun(&self, task: TaskIndex) -> Handled {
        let mut events = self.outdate_descendants(task)?;
        events.push(self.event(task, TaskEvent::Rerun));
        Ok(events)
    }

    pub(crate) fn rerun_on_top(&self, upper: TaskIndex, lower: TaskIndex) -> Handled {
        if self.phase(upper) != Phase::Completed {
            return Err(Refusal::WrongState(format!("`{}` is not completed", self.name(upper))));
        }
        let mut events = self.for_descendants(upper, &[TaskEvent::Rerun])?;
        let stacked = TaskEvent::Stacked(self.task(lower).def.id.clone());
        events.extend([TaskEvent::Rerun, stacked].map(|event| self.event(upper, event)));
        Ok(events)
    }

    pub(crate) fn rerun_outdated(&self) -> Handled {
        self.for_outdated(&TaskEvent::Rerun)
    }

    fn for_outdated(&self, event: &TaskEvent) -> Handled {
        if self.outdated().len() == 0 {
            return Err(Refusal::WrongState("no task is out of date".to_owned()));
        }
        Ok(self.outdated().map(|task| self.event(task, event.clone())).collect())
    }

    /// A failed task's work is taken as it is, or an out-of-date task's is kept.
    pub(crate) fn accept_task(&self, index: TaskIndex, by: Channel) -> Handled {
        let (task, name) = (self.task(index), self.name(index));
        let refuse = |why: String| Err(Refusal::WrongState(why));
        let last =
            task.last_work().filter(|_| !task.checkouts.last().is_some_and(|at| at.superseded));
        let events = match (self.phase(index), last) {
            _ if task.outdated => vec![TaskEvent::Kept],
            (Phase::Failed, _) if task.refusal().is_some() => {
                return refuse(format!("`{name}` was refused at its gate; a retry asks again"));
            }
            (Phase::Failed, Some(last)) => {
                let result = last.report().unwrap_or_default().to_owned();
                vec![TaskEvent::Reopened, TaskEvent::Next(Next::Check { result, waived: Some(by) })]
            }
            (Phase::Failed, None) => return refuse(format!("`{name}` has done no work to accept")),
            _ => {
                return refuse(format!(
                    "`{name}` is {}; only a failed or out-of-date task can be accepted anyway",
                    self.status(index)
                ));
            }
        };
        Ok(events.into_iter().map(|event| self.event(index, event)).collect())
    }

    /// Accepts a result that failed the Run's `verify`, or else keeps all that is out of date.
    pub(crate) fn accept_run(&self, by: Channel) -> Handled {
        match self.code.finale.as_ref().filter(|finale| finale.standing_failure().is_some()) {
            Some(finale) => {
                let waived = Finale { waived: Some(by), ..finale.clone() };
                Ok(vec![Event::Code(CodeEvent::Concluded(Some(waived)))])
            }
            None => self.for_outdated(&TaskEvent::Kept),
        }
    }

    /// An out-of-date task that holds back one that has yet to run.
    pub(crate) fn stale_need(&self) -> Option<TaskIndex> {
        if !self.is_active() || self.outdated().len() == 0 {
            return None;
        }
        let waiting: Vec<_> = self.in_phase(Phase::Waiting).collect();
        self.with_ancestors(&waiting).into_iter().filter(|&task| self.task(task).outdated).min()
    }

    pub(crate) fn stale_item_id(&self) -> ItemId {
        format!("stale_{:012x}", stable_hash(self.id().as_str()) >> 16).into()
    }

    pub(crate) fn stale_question(&self) -> String {
        let names: Files = self.outdated().map(|task| self.short_label(task).to_owned()).collect();
        format!("Out of date: {names}. The tasks after them wait until they are rerun or kept.")
    }

    pub(crate) fn answer_stale(&self, answer: &Answer) -> Handled {
        let id = self.stale_item_id();
        if let Some(first) = self.answer_to(&id).filter(|_| self.stale_need().is_none()) {
            return Err(Refusal::AlreadyAnswered { answer: first.clone() });
        }
        let reruns =
            pick(STALE_OPTIONS.map(str::to_owned).into(), &answer.text)? == STALE_OPTIONS[0];
        let mut events =
            self.for_outdated(if reruns { &TaskEvent::Rerun } else { &TaskEvent::Kept })?;
        events.push(Event::Answered(id, answer.clone()));
        Ok(events)
    }
}

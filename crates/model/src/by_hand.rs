//! Work beside the scheduler's: tasks that somebody does by hand, and one-off tasks.
//!
//! Both need the Run to have a coordinator, and neither may start its other tasks. That is what a
//! paused Run is, so one that was not going is started paused.

use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Event, GateDef, Halt, Mode, Next, Outcome, Phase, Refusal, Run, TaskDef, TaskEvent,
    TaskIndex, Verdict,
};

type Handled = Result<Vec<Event>, Refusal>;

/// How work done by hand has come out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    Done,
    Failed,
    /// A person must decide before it goes on.
    Pause,
}

impl Attempt {
    /// Somebody has it, and has yet to mark it.
    pub fn is_in_hand(&self) -> bool {
        self.by_hand && self.is_live() && self.worked.is_none() && self.halt.is_none()
    }
}

impl Run {
    /// A task that is in hand already, or else the one that the scheduler would start.
    pub fn next_by_hand(&self) -> Option<TaskIndex> {
        let in_hand =
            self.live_attempts().find(|(_, live)| live.is_in_hand()).map(|(task, _)| task);
        let mut free = self.in_phase(Phase::Queued).chain(self.in_phase(Phase::Deferred));
        in_hand.or_else(|| {
            free.find(|&task| !self.task(task).def.aside && self.check_free(task).is_ok())
        })
    }

    /// Nothing but a worker stands between the task and its work, or somebody has it in hand.
    pub fn check_free(&self, index: TaskIndex) -> Result<(), Refusal> {
        let task = self.task(index);
        if let Some(server) = self.server_of(index).filter(|_| self.is_isolated(index)) {
            let name = self.name(index);
            let why = format!("`{name}` cannot be done by hand, as its worktree is on `{server}`");
            return Err(Refusal::WrongState(why));
        }
        let is_met =
            |&need: &TaskIndex| self.phase(need) == Phase::Completed && !self.task(need).outdated;
        let is_free = match self.phase(index) {
            _ if task.drafted => false,
            Phase::Queued | Phase::Deferred => task.next == Next::Work,
            Phase::Working => task.live_attempt().is_some_and(Attempt::is_in_hand),
            Phase::Failed => {
                let is_through_gate = task.def.gate.is_none() || task.approval().is_some();
                task.refusal().is_none() && is_through_gate && self.needs(index).iter().all(is_met)
            }
            _ => false,
        };
        if is_free {
            return Ok(());
        }
        let why = self.reason(index).map_or_default(|why| format!(": {why}"));
        let (name, status) = (self.name(index), self.status(index));
        Err(Refusal::WrongState(format!("`{name}` cannot be done by hand, as it is {status}{why}")))
    }

    /// With only one-off tasks left there is nothing to hold back, and so no pause.
    pub(crate) fn attend(&self) -> Handled {
        let mut events = self.start_paused()?;
        let mut left = crate::schedule::LIVELY.into_iter().flat_map(|phase| self.in_phase(phase));
        let has_plan_left = left.any(|task| !self.task(task).def.aside)
            || self.editing.adding.iter().any(|def| !def.aside);
        events.retain(|event| has_plan_left || *event != Event::Paused);
        Ok(events)
    }

    fn start_paused(&self) -> Handled {
        match self.mode {
            Mode::Running | Mode::Paused => Ok(Vec::new()),
            Mode::Stopping => Err(Refusal::WrongState("this Run is stopping".into())),
            _ if self.assembly != crate::Assembly::Whole => {
                Err(Refusal::WrongState(self.hold().unwrap_or_default()))
            }
            _ => Ok(vec![Event::Started, Event::Paused]),
        }
    }

    pub(crate) fn take(&self, task: TaskIndex) -> Handled {
        self.check_free(task)?;
        let steps: &[_] = match self.phase(task) {
            Phase::Working => &[],
            Phase::Failed => &[TaskEvent::Reopened, TaskEvent::Taken],
            _ => &[TaskEvent::Taken],
        };
        Ok([
            self.start_paused()?,
            steps.iter().map(|step| self.event(task, step.clone())).collect(),
        ]
        .concat())
    }

    /// `note` is the result, the reason or the question.
    pub(crate) fn mark(&self, task: TaskIndex, mark: Mark, note: &str) -> Handled {
        if !self.task(task).live_attempt().is_some_and(Attempt::is_in_hand) {
            return Err(Refusal::WrongState(format!(
                "`{}` is not being done by hand",
                self.name(task)
            )));
        }
        let or =
            |fallback: &str| if note.trim().is_empty() { fallback } else { note.trim() }.to_owned();
        let steps = match mark {
            Mark::Done => {
                return Ok(self.conclude(task, Outcome::Succeeded { result: or("Done by hand.") }));
            }
            Mark::Failed => {
                let why = or("marked failed by hand");
                vec![
                    TaskEvent::Ended(Outcome::failed(&why)),
                    TaskEvent::Settled(Verdict::Failed { why }),
                ]
            }
            Mark::Pause => vec![
                TaskEvent::Halted(Halt::Stop),
                TaskEvent::Ended(Outcome::stopped()),
                TaskEvent::Held(GateDef {
                    question: or("It was paused by hand. Go on?"),
                    options: Vec::new(),
                }),
            ],
        };
        Ok(steps.into_iter().map(|step| self.event(task, step)).collect())
    }

    /// A task that sees all the work finished so far, and that nothing waits for.
    pub fn one_off(&self, def: TaskDef) -> TaskDef {
        let is_seen = |task: TaskIndex| {
            let task = self.task(task);
            matches!(task.verdict, Some(Verdict::Accepted { .. }))
                && !(task.outdated || task.drafted)
                && task.def.is_planned()
        };
        let is_last = |&task: &TaskIndex| {
            is_seen(task) && !self.dependents(task).iter().any(|&next| is_seen(next))
        };
        let mut last: Vec<_> = self.in_phase(Phase::Completed).filter(is_last).collect();
        last.sort_unstable();

        TaskDef {
            id: self.fresh_name(&format!("jit {}", def.label())),
            needs: last.into_iter().map(|task| self.name(task).into()).collect(),
            aside: true,
            ..def
        }
    }

    /// The queued tasks that start without a slot, and while the Run is paused: one-off tasks, and
    /// the review of work done by hand.
    pub(crate) fn exempt(&self) -> Vec<TaskIndex> {
        let is_handed_in = |&task: &TaskIndex| {
            let task = self.task(task);
            task.next != Next::Work && task.last_work().is_some_and(|work| work.by_hand)
        };
        let asides =
            self.index.asides.iter().copied().filter(|&task| self.phase(task) == Phase::Queued);
        let paused = self.in_phase(Phase::Queued).take_while(|_| self.mode == Mode::Paused);
        asides
            .chain(paused.filter(|task| !self.task(*task).def.aside && is_handed_in(task)))
            .collect()
    }

    /// Every task of the plan is completed, whatever has become of the one-off tasks.
    pub(crate) fn is_plan_completed(&self) -> bool {
        let left = self.index.asides.iter().filter(|&&task| self.phase(task) != Phase::Completed);
        !self.tasks.is_empty()
            && self.in_phase(Phase::Completed).len() + left.count() == self.tasks.len()
    }
}

//! What happens next, as a pure function of state and time, for both engines.

use crate::{
    Assembly, Attempt, Event, Halt, ItemId, Mode, OutageEvent, Phase, Run, Seat, TaskEvent,
    TaskIndex, Timestamp, Verdict, stable_hash,
};

/// A task in one of these phases can still move, by itself or through an answer.
pub(crate) const LIVELY: [Phase; 7] = [
    Phase::Waiting,
    Phase::Asking,
    Phase::Gated,
    Phase::Passing,
    Phase::Deferred,
    Phase::Queued,
    Phase::Working,
];

impl Run {
    /// The events that are due. Apply them and ask again, until there are none.
    pub fn decide(&self, now: Timestamp) -> Vec<Event> {
        let mut events = Vec::new();
        events.extend(self.halts(now));
        if matches!(self.mode, Mode::Running | Mode::Paused) {
            events.extend(self.gates_to_ask());
            let accept = TaskEvent::Settled(Verdict::Accepted { result: None });
            events
                .extend(self.in_phase(Phase::Passing).map(|task| self.event(task, accept.clone())));
            let due = self.deferrals().filter(|&(_, until)| until <= now);
            events.extend(due.map(|(task, _)| self.event(task, TaskEvent::Due)));
            let due = self.paused_harnesses().filter(|&(_, until)| until <= now);
            events.extend(
                due.map(|(outage, _)| Event::Outage(outage.harness.clone(), OutageEvent::Due)),
            );
        }
        // Starting last lets a task that the above releases compete for the slots.
        if events.is_empty() && self.is_in_charge() {
            let slots = if self.mode == Mode::Running { self.free_slots() } else { 0 };
            let can_work = |&task: &TaskIndex| self.outage_of(task).is_none();
            let planned = self.in_phase(Phase::Queued).filter(|&task| !self.task(task).def.aside);
            let exempt = self.exempt().into_iter().filter(can_work);
            events.extend(
                planned.filter(can_work).take(slots).chain(exempt).map(|task| self.start(task)),
            );
        }
        if events.is_empty() {
            events.extend(self.next_for_the_run());
        }
        events
    }

    /// When [`Run::decide`] has something to say even if nothing else happens.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let outages = self.paused_harnesses().map(|(_, until)| until);
        let waits = self.deferrals().map(|(_, until)| until).chain(outages);
        let waits = waits.filter(|_| matches!(self.mode, Mode::Running | Mode::Paused));
        let timeouts = self.haltable().filter_map(|(task, attempt)| self.deadline(task, attempt));
        timeouts.chain(waits).min()
    }

    pub fn event(&self, task: TaskIndex, event: TaskEvent) -> Event {
        Event::Task(self.task(task).def.id.clone(), event)
    }

    /// An id for a gate or request of `task` that is raised by the next event about it.
    pub fn fresh_item_id(&self, prefix: &str, task: TaskIndex) -> ItemId {
        let hash = stable_hash(&format!("{}/{task}/{}", self.id(), self.seq));
        format!("{prefix}_{:012x}", (hash ^ (hash >> 48)) & 0xffff_ffff_ffff).into()
    }

    /// Nothing can move any more: each task is completed, failed or held back by a failure.
    pub(crate) fn is_exhausted(&self) -> bool {
        LIVELY.iter().all(|&phase| self.in_phase(phase).len() == 0) && !self.wants_finale()
    }

    /// No further task will start until a person starts the Run again.
    pub fn has_no_more_to_run(&self) -> bool {
        let goes_on = matches!(self.mode, Mode::Running | Mode::Paused);
        self.is_all_done() || self.is_exhausted() || !goes_on || self.environment_lost
    }

    /// Nothing but a pause would keep a task from starting.
    fn is_in_charge(&self) -> bool {
        let seated =
            !self.on_orca() || matches!(self.seat, Seat::Held(_)) && self.terminal.is_some();
        matches!(self.mode, Mode::Running | Mode::Paused)
            && seated
            && !self.environment_lost
            && self.trouble.is_none()
    }

    pub(crate) fn free_slots(&self) -> usize {
        let workers = self
            .live_attempts()
            .filter(|(task, live)| !live.by_hand && !self.task(*task).def.aside);
        (self.max_parallel() as usize).saturating_sub(workers.count())
    }

    fn start(&self, task: TaskIndex) -> Event {
        self.event(task, TaskEvent::Started { agent: self.next_agent(task) })
    }

    fn haltable(&self) -> impl Iterator<Item = (TaskIndex, &Attempt)> {
        self.live_attempts().filter(|(_, attempt)| !attempt.foreign && attempt.halt.is_none())
    }

    fn deadline(&self, task: TaskIndex, attempt: &Attempt) -> Option<Timestamp> {
        attempt.deadline(self.task(task).def.timeout.filter(|_| !attempt.by_hand)?)
    }

    fn halts(&self, now: Timestamp) -> impl Iterator<Item = Event> {
        self.haltable().filter_map(move |(task, attempt)| {
            let timed_out = self.deadline(task, attempt).is_some_and(|deadline| deadline <= now);
            let halt = if self.mode == Mode::Stopping {
                Some(Halt::Stop)
            } else {
                timed_out.then_some(Halt::Timeout)
            };
            Some(self.event(task, TaskEvent::Halted(halt?)))
        })
    }

    fn deferrals(&self) -> impl Iterator<Item = (TaskIndex, Timestamp)> {
        self.in_phase(Phase::Deferred)
            .filter_map(|task| Some((task, self.task(task).deferral.as_ref()?.until?)))
    }

    /// On Orca the engine asks, because Orca owns the list of gates.
    fn gates_to_ask(&self) -> impl Iterator<Item = Event> {
        let asking = self.in_phase(Phase::Asking).take_while(|_| !self.on_orca());
        asking.filter_map(|task| {
            let def = self.task(task).unasked.first()?.clone();
            Some(
                self.event(
                    task,
                    TaskEvent::GateAsked { id: self.fresh_item_id("gate", task), def },
                ),
            )
        })
    }

    /// Taking and leaving the seat in Orca, and finishing once nothing of ours is left.
    fn next_for_the_run(&self) -> Option<Event> {
        let has_work = match self.mode {
            Mode::Running | Mode::Paused => !self.is_exhausted(),
            Mode::Stopping => self.live_attempts().any(|(_, attempt)| !attempt.foreign),
            Mode::Idle | Mode::Stopped | Mode::Ended => self.assembly == Assembly::Underway,
        };
        match self.seat {
            Seat::Free if has_work && self.on_orca() && self.mode == Mode::Running => {
                Some(Event::SeatWanted)
            }
            _ if has_work => None,
            Seat::Wanted | Seat::Held(_) => (self.unsynced().next().is_none()
                && self.editing.adding.is_empty())
            .then_some(Event::SeatLeft),
            Seat::Free | Seat::Lost => {
                let is_tidy =
                    !self.holds_orca_resources() && self.spent_checkouts().next().is_none();
                (self.is_active() && is_tidy).then_some(Event::Finished)
            }
        }
    }
}

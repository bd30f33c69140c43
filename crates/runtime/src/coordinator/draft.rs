use std::ops::Deref;

use model::{Event, Outcome, Recorded, Run, TaskEvent, TaskIndex, Timestamp};

use crate::clock;

/// A Run while it is being changed. It reads as the Run with the events so far applied.
pub(crate) struct Draft<'a> {
    run: &'a mut Run,
    now: Timestamp,
    recorded: Vec<Recorded>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(run: &'a mut Run) -> Self {
        Self { run, now: clock::now(), recorded: Vec::new() }
    }

    pub fn emit(&mut self, event: Event) {
        let recorded = Recorded { seq: self.run.seq + 1, at: self.now, event };
        self.run.apply(&recorded);
        self.recorded.push(recorded);
    }

    pub fn emit_all(&mut self, events: Vec<Event>) {
        events.into_iter().for_each(|event| self.emit(event));
    }

    pub fn emit_for(&mut self, task: TaskIndex, event: TaskEvent) {
        self.emit(self.run.event(task, event));
    }

    pub fn conclude(&mut self, task: TaskIndex, outcome: Outcome) {
        self.emit_all(self.run.conclude(task, outcome));
    }

    /// Adds all that the scheduler makes of it, and returns the events.
    pub(super) fn settle(mut self) -> Vec<Recorded> {
        loop {
            let due = self.run.decide(self.now);
            if due.is_empty() {
                return self.recorded;
            }
            self.emit_all(due);
        }
    }
}

impl Deref for Draft<'_> {
    type Target = Run;

    fn deref(&self) -> &Run {
        self.run
    }
}

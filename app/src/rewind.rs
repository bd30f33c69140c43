//! Showing a Run as it was. What happens meanwhile is put by, and folded in on the way back.

use std::cell::Cell;

use leptos::prelude::*;
use model::{Changed, Recorded, Run, Timestamp};

use crate::state::Board;

thread_local! {
    static IS_IN_THE_PAST: Cell<bool> = const { Cell::new(false) };
}

/// Nothing may be changed from a page that shows the past.
pub fn is_in_the_past() -> bool {
    IS_IN_THE_PAST.get()
}

/// The Run as it was when the page left the present, and the events that have come since.
pub struct Present {
    run: Run,
    missed: Vec<Vec<Recorded>>,
}

impl Board {
    pub fn show_past(self, past: Run, at: Timestamp) {
        let run = self.exchange(past, at);
        self.present.write_value().get_or_insert(Present { run, missed: Vec::new() });
        IS_IN_THE_PAST.set(true);
    }

    pub fn show_present(self) {
        let Some(Present { run, missed }) = self.present.write_value().take() else { return };
        IS_IN_THE_PAST.set(false);
        self.exchange(run, self.session.clock());
        missed.iter().for_each(|events| self.fold(events));
    }

    /// Says whether `events` must wait.
    pub fn puts_by(self, events: &[Recorded]) -> bool {
        self.present
            .write_value()
            .as_mut()
            .map(|present| present.missed.push(events.into()))
            .is_some()
    }

    /// The number of the last event that the stream need not bring again.
    pub fn seen(self) -> u64 {
        let present = self.present.read_value();
        present.as_ref().map_or_else(|| self.run.read_untracked().seq, |present| present.run.seq)
    }

    fn exchange(self, run: Run, now: Timestamp) -> Run {
        self.session.now.set(now);
        let before = std::mem::replace(&mut *self.run.write(), run);
        let run = self.run.read_untracked();
        let ids = run.tasks.iter().map(|task| &task.def.id);
        let changed = if ids.eq(before.tasks.iter().map(|task| &task.def.id))
            && run.edges().eq(before.edges())
        {
            Changed::Tasks((0..run.tasks.len()).collect())
        } else {
            self.selection.set(Vec::new());
            Changed::Shape
        };
        self.canvas.redraw(&[changed, Changed::Run]);
        before
    }
}

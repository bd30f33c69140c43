//! A harness that is paused is paused for the whole server. Every active Run has a copy of the
//! outage, and one of them has it in its inbox.

use model::{Event, Harness, Outage, OutageEvent, Recorded, Run, RunId};

use super::{Coordinator, Draft};
use crate::{harness, store::Durability};

/// A lane is refused rather than kept waiting.
fn takes_part(run: &Run) -> bool {
    run.is_active() && run.lane.is_none()
}

/// For a Run that may just have started.
pub(super) fn adopt(draft: &mut Draft<'_>, outages: Vec<Outage>) {
    if takes_part(draft) {
        for outage in outages {
            draft.emit(Event::Outage(outage.harness.clone(), OutageEvent::Shared(outage.into())));
        }
    }
}

impl Coordinator {
    fn others<'a>(&'a self, id: &'a RunId) -> impl Iterator<Item = &'a Run> {
        self.loaded_runs().filter(move |run| run.id() != id && takes_part(run))
    }

    /// The outages that Run `id` finds when it starts.
    pub fn outages_around(&self, id: &RunId) -> Vec<Outage> {
        self.others(id).next().map_or_default(|run| run.outages.clone())
    }

    /// Brings the other Runs into line with what `events` did to Run `id`.
    pub(super) fn share_outages(&mut self, id: &RunId, events: &[Recorded]) {
        for recorded in events {
            match &recorded.event {
                Event::Outage(_, OutageEvent::Shared(_)) => {}
                Event::Outage(from, OutageEvent::Switched(to)) => self.switch(id, from, to),
                Event::Outage(harness, _) => {
                    let own = self.runs.get(id).and_then(|loaded| loaded.run.outage(harness));
                    self.spread(id, harness, own.cloned());
                }
                Event::Finished => self.hand_on(id),
                _ => {}
            }
        }
    }

    fn spread(&mut self, from: &RunId, harness: &Harness, outage: Option<Outage>) {
        let news = outage.clone().map(Box::new).map_or(OutageEvent::Over, OutageEvent::Shared);
        self.tell_others(from, |_, run| {
            let differs = run.outage(harness) != outage.as_ref();
            Vec::from_iter(differs.then(|| Event::Outage(harness.clone(), news.clone())))
        });
    }

    /// A Run that cannot start the other harness tries the old one again.
    fn switch(&mut self, id: &RunId, from: &Harness, to: &Harness) {
        self.tell_others(id, |coordinator, run| {
            let place = run.workspace.as_ref().zip(coordinator.environment(run.id()));
            let has_it = place.is_some_and(|(workspace, environment)| {
                harness::available(workspace.as_ref(), environment).contains(to)
            });
            Vec::from_iter(has_it.then(|| run.move_tasks(from, to)).flatten())
        });
        self.spread(id, from, None);
    }

    /// What a finished Run asked about goes to another that needs the harness, or is forgotten.
    fn hand_on(&mut self, id: &RunId) {
        for outage in self.outages_around(id).into_iter().filter(|one| one.asked_in == *id) {
            let inherited = self.others(id).find_map(|run| run.inherit(&outage));
            self.spread(id, &outage.harness, inherited);
        }
    }

    fn tell_others(&mut self, id: &RunId, news: impl Fn(&Self, &Run) -> Vec<Event>) {
        let told: Vec<_> = self.others(id).map(|run| (run.id().clone(), news(self, run))).collect();
        for (other, events) in told.into_iter().filter(|(_, events)| !events.is_empty()) {
            // A Run that misses the news meets the outage itself, and the failure is logged.
            self.change(&other, Durability::Crash, |draft| draft.emit_all(events)).ok();
        }
    }
}

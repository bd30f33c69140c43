//! What an edit means for work that is done or begun.

use std::collections::BTreeSet;

use super::Patch;
use crate::{Event, Next, Phase, Refusal, Run, Task, TaskDef, TaskEvent, TaskId, TaskIndex};

impl Run {
    /// For a Run that was `before` until it took `patch`. `restores` is that of an undo.
    pub(super) fn marks_since(
        &self,
        before: &Self,
        patch: &Patch,
        restores: &[TaskId],
    ) -> Result<Vec<Event>, Refusal> {
        // Once one of them has been rerun or kept, the undo is a change like any other.
        let still_outdated =
            |name: &TaskId| self.find(name.as_str()).filter(|&task| self.task(task).outdated);
        let restored: Option<BTreeSet<_>> = restores.iter().map(still_outdated).collect();
        let restored = restored.unwrap_or_default();
        let mut events: Vec<_> =
            restored.iter().map(|&task| self.event(task, TaskEvent::Kept)).collect();

        let mut reached = BTreeSet::new();
        for def in &patch.put {
            let Some((task, old)) = self.find(def.name()).zip(before.earlier_definition(&def.id))
            else {
                continue;
            };
            let is_only_ticked_off = def.done && !old.done;
            if restored.contains(&task) || def.aside || is_only_ticked_off || old.means(def) {
                continue;
            }
            if self.phase(task) != Phase::Completed {
                let starts_over = self.task(task).must_start_over(&old, def);
                events.extend(starts_over.then(|| self.event(task, TaskEvent::Superseded)));
            } else if !reached.contains(&task) {
                events.extend(self.outdate_from(task, &mut reached)?);
            }
        }
        Ok(events)
    }

    fn outdate_from(
        &self,
        task: TaskIndex,
        reached: &mut BTreeSet<TaskIndex>,
    ) -> Result<Vec<Event>, Refusal> {
        let mut events = self.outdate_descendants(task)?;
        events.push(self.event(task, TaskEvent::Outdated));
        events.retain(|event| {
            matches!(event, Event::Task(id, _) if self.find(id.as_str()).is_some_and(|at| reached.insert(at)))
        });
        Ok(events)
    }

    /// Also of a task that was deleted.
    fn earlier_definition(&self, name: &TaskId) -> Option<std::sync::Arc<TaskDef>> {
        let removed = || {
            self.editing
                .removed
                .iter()
                .find(|task| task.def.id == *name)
                .map(|task| task.def.clone())
        };
        self.find(name.as_str()).map(|task| self.definition(task)).or_else(removed)
    }
}

impl Task {
    /// Its checkout was made from other needs, or what waits to be judged is the answer to another spec.
    fn must_start_over(&self, old: &TaskDef, new: &TaskDef) -> bool {
        let needs = |def: &'_ TaskDef| def.needs.iter().cloned().collect::<BTreeSet<_>>();
        let awaits_judgement = self.next != Next::Work || self.open_referral().is_some();
        self.checkout().is_some() && needs(old) != needs(new)
            || awaits_judgement && (old.work != new.work || old.review != new.review)
    }
}

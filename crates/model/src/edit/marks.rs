//! What an edit means for work that is done or begun.

use std::collections::BTreeSet;

use super::Patch;
use crate::{
    Event, ItemKind, Next, Phase, Refusal, Run, Task, TaskDef, TaskEvent, TaskId, TaskIndex,
};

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
            let is_unchanged =
                restored.contains(&task) || is_only_ticked_off || old.asks_the_same(def);
            let missed_a_change =
                before.find(def.name()).is_none() && self.is_behind_its_needs(task);
            if def.aside || is_unchanged && !missed_a_change {
                continue;
            }
            if self.phase(task) != Phase::Completed {
                let sequel = self.task(task).after_edit(&old, def);
                let sequel = if missed_a_change { Some(TaskEvent::Superseded) } else { sequel };
                events.extend(sequel.map(|sequel| self.event(task, sequel)));
            } else if !reached.contains(&task) {
                events.extend(self.outdate_from(task, &mut reached)?);
            }
        }
        Ok(events)
    }

    /// One of them was rerun or changed after the task last worked.
    fn is_behind_its_needs(&self, task: TaskIndex) -> bool {
        let worked_at = |task| self.task(task).attempts.last().map(|last| last.started_at);
        let has_moved = |&need: &TaskIndex| {
            self.phase(need) != Phase::Completed
                || self.task(need).outdated
                || worked_at(need) > worked_at(task)
        };
        worked_at(task).is_some() && self.needs(task).iter().any(has_moved)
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
    /// What an edit calls for in a task that has begun.
    fn after_edit(&self, old: &TaskDef, new: &TaskDef) -> Option<TaskEvent> {
        let needs = |def: &'_ TaskDef| def.needs.iter().cloned().collect::<BTreeSet<_>>();
        let in_review = self.next == Next::Review
            || self.open_referral().is_some_and(|open| open.kind() == ItemKind::Review);
        let awaits_judgement = in_review || matches!(self.next, Next::Check { .. });
        // Its checkout was made from other needs, or its work answers another spec.
        if self.checkout().is_some() && needs(old) != needs(new)
            || awaits_judgement && old.work != new.work
        {
            return Some(TaskEvent::Superseded);
        }
        let judging =
            |def: &'_ TaskDef| (def.review.clone(), def.verify.clone(), def.artifacts.clone());
        let work = self.last_work().filter(|_| in_review && judging(old) != judging(new))?;
        let result = work.report().unwrap_or_default().to_owned();
        Some(TaskEvent::Next(Next::Check { result, waived: None }))
    }
}

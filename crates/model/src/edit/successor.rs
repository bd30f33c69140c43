//! Orca cannot change or delete a task, so a draft is published as a new Run that goes on from the old.

use std::{collections::HashMap, sync::Arc};

use super::{Edited, Editing, Patch, PlanEvent};
use crate::{Event, Matter, Mode, Phase, Refusal, Run, TaskDef};

impl Run {
    pub fn check_publishable(&self) -> Result<(), Refusal> {
        self.check_editable()?;
        let busy = self.in_phase(Phase::Working).chain(self.unreleased().map(|(task, _)| task));
        let why = match busy.min() {
            _ if self.editing.draft.is_empty() => "this Run has no draft".to_owned(),
            Some(task) => format!(
                "`{}` is running; pause the Run and let it finish, or stop it, and then publish",
                self.short_label(task)
            ),
            None => return Ok(()),
        };
        Err(Refusal::WrongState(why))
    }

    /// Drops the draft.
    pub fn discarding(&self) -> Patch {
        Patch {
            settings: Some(self.settings()),
            ..Patch::between(&self.drafted().definitions(), &self.with_additions().definitions())
        }
    }

    /// What publishing would change, and the Run as its successor is to begin.
    pub fn publication(&self) -> Result<(Edited, Self), Refusal> {
        self.check_publishable()?;
        self.with_additions().foresee(self.editing.draft.clone())
    }

    /// Makes a new Run go on from this one. `made` is its tasks, in order, under Orca's new ids.
    pub fn bequeath(self, made: Vec<Arc<TaskDef>>) -> Event {
        let mut facts = self.facts;
        // The successor adds its own if the conflict is still there.
        facts.tasks.retain(|task| !task.def.joins);
        let ids =
            facts.tasks.iter().zip(&made).map(|(old, new)| (old.def.id.clone(), new.id.clone()));
        let new_ids: HashMap<_, _> = ids.collect();
        for (mut task, def) in std::mem::take(&mut facts.tasks).into_iter().zip(made) {
            for referral in &mut task.referrals {
                if let Matter::Conflict(conflict) = &mut referral.matter {
                    let renamed = |id| new_ids.get(&id).cloned().unwrap_or(id);
                    conflict.between = conflict.between.clone().map(renamed);
                }
            }
            facts.rename(&task.def.id, &def.id);
            task.take_back_gates();
            (task.def, task.unsynced, task.drafted, task.report_heard) = (def, true, false, false);
            facts.tasks.push(task);
        }
        facts.editing = Editing {
            retouched: facts.editing.retouched,
            removed: facts.editing.removed,
            stacked: facts.editing.stacked,
            revision: facts.editing.revision,
            ..Editing::default()
        };
        if !matches!(facts.mode, Mode::Idle | Mode::Ended) {
            facts.mode = Mode::Stopped;
        }
        (facts.trouble, facts.environment_lost, facts.outages) = (None, false, Vec::new());
        PlanEvent::Inherited(Box::new(facts)).into()
    }
}

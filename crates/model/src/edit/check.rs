//! Why an edit is refused.

use std::{collections::HashMap, sync::Arc};

use super::Patch;
use crate::{Assembly, Choice, Command, Phase, Refusal, Run, TaskDef, cycles, limits};

impl Run {
    pub(super) fn check_editable(&self) -> Result<(), Refusal> {
        if self.lane.is_some() {
            return Err(Refusal::WrongState("a lane has one task, and no plan to edit".into()));
        }
        if self.assembly != Assembly::Whole || self.editing.successor.is_some() {
            return Err(Refusal::WrongState(self.hold().unwrap_or_default()));
        }
        Ok(())
    }

    pub(super) fn check_allowed(&self, patch: &Patch) -> Result<(), Refusal> {
        let isolation = patch.settings.as_ref().and_then(|settings| settings.code.isolation);
        if let Some(isolation) =
            isolation.filter(|&wanted| Some(wanted) != self.code.plan.isolation)
        {
            self.handle(&Command::Choose(Choice::Isolation(isolation)))?;
        }
        if let Some(count) = patch.settings.as_ref().and_then(|settings| settings.info.max_parallel)
        {
            self.handle(&Command::Choose(Choice::MaxParallel(count)))?;
        }
        let is_running = |name: &&crate::TaskId| {
            self.find(name.as_str()).is_some_and(|task| self.phase(task) == Phase::Working)
        };
        patch.names().find(is_running).map_or(Ok(()), |name| {
            Err(Refusal::WrongState(format!("`{name}` is running; stop it before changing it")))
        })
    }

    /// Refuses an edit that was made with the plan as it stood at another revision than this.
    pub fn check_revision(&self, base: u64) -> Result<(), Refusal> {
        match self.editing.revision {
            revision if revision == base => Ok(()),
            revision => Err(Refusal::Stale(format!(
                "the plan has changed since this edit was made, from revision {base} to {revision}; look at it again"
            ))),
        }
    }

    /// A file has not seen the edits made by hand after the revision that it was `exported_at`.
    pub fn check_not_overwriting(&self, patch: &Patch, exported_at: u64) -> Result<(), Refusal> {
        let is_unseen =
            |name: &&crate::TaskId| self.editing.retouched.get(*name) > Some(&exported_at);
        let lost = patch.names().filter(is_unseen);
        let lost: Vec<_> = lost.map(|name| format!("`{name}`")).collect();
        if lost.is_empty() {
            return Ok(());
        }
        Err(Refusal::Stale(format!(
            "this file would overwrite edits made in the page to {}; start from `orca-dag export {}`, or overwrite them with `--revision {}`",
            lost.join(", "),
            self.id(),
            self.editing.revision
        )))
    }
}

pub(super) fn graph(tasks: &[Arc<TaskDef>]) -> Result<(), Refusal> {
    let bad = |message: String| Err(Refusal::BadEdit(message));
    if tasks.len() > limits::TASKS {
        return bad("this would go over the limit of 10,000 tasks".into());
    }
    if tasks.iter().map(|def| def.needs.len()).sum::<usize>() > limits::EDGES {
        return bad("this would go over the limit of 100,000 edges".into());
    }
    let places: HashMap<_, _> = tasks.iter().map(|def| &def.id).zip(0..).collect();
    let mut needs = vec![Vec::new(); tasks.len()];
    for (def, found) in tasks.iter().zip(&mut needs) {
        for need in &def.needs {
            match places.get(need) {
                None => return bad(format!("`{}` would need the unknown task `{need}`", def.id)),
                Some(&place) if tasks[place].aside || tasks[place].joins && !def.joins => {
                    return bad(format!("`{need}` is no part of the plan, so nothing can need it"));
                }
                Some(&place) => found.push(place),
            }
        }
    }
    let Some(cycle) = cycles(&needs).into_iter().next() else { return Ok(()) };
    let path: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|&task| tasks[task].name()).collect();
    bad(format!("these tasks would need each other in a cycle: {}", path.join(" -> ")))
}

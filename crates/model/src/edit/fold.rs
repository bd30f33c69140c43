//! How each [`PlanEvent`] changes a Run.

use std::sync::Arc;

use super::{Editing, Patch, PlanEvent, Settings};
use crate::{Changed, Facts, Run, Task, TaskDef, TaskId, Verdict, Work, index::Index};

impl Run {
    pub(crate) fn apply_to_plan(&mut self, event: &PlanEvent) -> Changed {
        let seq = self.seq;
        let editing = &mut self.facts.editing;
        match event {
            PlanEvent::Retouched(names) => {
                editing.retouched.clone_from(names);
                return Changed::Tasks(Vec::new());
            }
            PlanEvent::Added { name, id } => {
                self.adopt(name, id);
                return self.hold_drafted();
            }
            PlanEvent::Patched(patch) => {
                self.patch(patch);
                self.facts.editing.revision += 1;
                return Changed::Shape;
            }
            PlanEvent::Drafted(draft) => editing.draft = draft.clone(),
            PlanEvent::Adding(adding) => {
                (editing.adding, editing.adding_at) = (adding.clone(), seq)
            }
            PlanEvent::Succeeded(successor) => {
                *editing = Editing { successor: Some(successor.clone()), ..Editing::default() };
                // Its questions and its code are the successor's, and Orca need hear no more of it.
                self.facts.code = crate::Code::default();
                for task in &mut self.facts.tasks {
                    task.take_back_gates();
                    task.checkouts.clear();
                    task.referrals.pop_if(|referral| referral.answer.is_none());
                    (task.unsynced, task.undelivered) = (false, Vec::new());
                }
            }
            PlanEvent::Inherited(earlier) => {
                let own = std::mem::replace(&mut self.facts, Facts::clone(earlier));
                let facts = &mut self.facts;
                (facts.info.id, facts.info.created_at) = (own.info.id, own.info.created_at);
                (facts.seq, facts.assembly) = (seq, own.assembly);
                (facts.seat, facts.terminal) = (own.seat, own.terminal);
                facts.tasks.iter_mut().for_each(|task| task.changed_at = seq);
            }
        }
        self.facts.editing.revision += 1;
        self.hold_drafted()
    }

    /// A task must not start as it was while the draft says otherwise.
    fn hold_drafted(&mut self) -> Changed {
        let Facts { tasks, editing, .. } = &mut self.facts;
        let drafted: std::collections::HashSet<_> = editing.draft.names().collect();
        for task in tasks {
            task.drafted = drafted.contains(task.def.alias.as_ref().unwrap_or(&task.def.id));
        }
        self.index = Index::new(&self.facts.tasks);
        Changed::Shape
    }

    fn adopt(&mut self, name: &TaskId, id: &TaskId) {
        let facts = &mut self.facts;
        let Some(place) = facts.editing.adding.iter().position(|def| def.id == *name) else {
            return;
        };
        let def = Arc::unwrap_or_clone(facts.editing.adding.remove(place));
        let def = TaskDef { id: id.clone(), alias: Some(name.clone()), ..def };
        facts.rename(name, id);
        facts.code.finale.take_if(|_| !def.aside);
        // Orca leaves a task `pending` that is made after its needs have completed.
        facts.tasks.push(Task {
            unsynced: true,
            changed_at: facts.seq,
            ..Task::new(Arc::new(def))
        });
    }

    /// The Run as it will be once Orca has every new task and the draft is published.
    pub fn drafted(&self) -> Self {
        let mut run = self.with_additions();
        if !self.editing.draft.is_empty() {
            run.patch(&self.editing.draft);
            run.hold_drafted();
        }
        run
    }

    pub(super) fn with_additions(&self) -> Self {
        let mut run = self.clone();
        if !self.editing.adding.is_empty() {
            run.patch(&Patch { put: self.editing.adding.clone(), ..Patch::default() });
        }
        run
    }

    pub(super) fn patch(&mut self, patch: &Patch) {
        let is_aside =
            |name: &TaskId| self.find(name.as_str()).is_some_and(|task| self.task(task).def.aside);
        let alters_result = !patch.put.iter().all(|def| def.aside)
            || !patch.remove.iter().all(is_aside)
            || patch.settings.as_ref().is_some_and(|settings| settings.code != self.code.plan);
        let mut stays = vec![true; self.tasks.len()];
        let gone = patch.remove.iter().filter_map(|name| self.find(name.as_str()));
        gone.for_each(|task| stays[task] = false);
        for def in &patch.put {
            let known = self.find(def.name());
            let Facts { tasks, editing, chosen, .. } = &mut self.facts;
            let place = known.unwrap_or_else(|| {
                let buried = editing.removed.iter().position(|task| task.def.id == def.id);
                let back = buried.map(|place| editing.removed.swap_remove(place));
                tasks.push(back.unwrap_or_else(|| Task::new(def.clone())));
                tasks.len() - 1
            });
            let task = &mut tasks[place];
            if task.def != *def {
                // What was chosen in the page would hide what the edit says.
                if task.def.agent != def.agent {
                    chosen.by_task.remove(&task.def.id);
                }
                task.redefine(def);
            }
        }
        let facts = &mut self.facts;
        for (place, task) in std::mem::take(&mut facts.tasks).into_iter().enumerate() {
            if stays.get(place) != Some(&false) {
                facts.tasks.push(task);
            } else if task.has_history() {
                facts.editing.removed.push(task);
            }
        }
        if let Some(Settings { info, code }) = patch.settings.as_deref() {
            let chosen = &mut facts.chosen;
            chosen.max_parallel.take_if(|_| info.max_parallel != facts.info.max_parallel);
            chosen
                .default_harness
                .take_if(|_| info.defaults.harness != facts.info.defaults.harness);
            chosen.isolation.take_if(|_| code.isolation != facts.code.plan.isolation);
            (facts.info, facts.code.plan) = (info.clone(), code.clone());
        }
        facts.code.finale.take_if(|_| alters_result);
        self.index = Index::new(&self.facts.tasks);
    }
}

impl Facts {
    /// Moves what was chosen for a task to its new id.
    pub(super) fn rename(&mut self, from: &TaskId, to: &TaskId) {
        if let Some(position) = self.positions.remove(from) {
            self.positions.insert(to.clone(), position);
        }
        if let Some(agent) = self.chosen.by_task.remove(from) {
            self.chosen.by_task.insert(to.clone(), agent);
        }
    }
}

impl Task {
    pub(super) fn take_back_gates(&mut self) {
        let pending = self.gates.extract_if(.., |gate| gate.is_pending());
        self.unasked.extend(pending.map(|gate| gate.def));
    }

    fn redefine(&mut self, def: &TaskDef) {
        let (id, alias) = (self.def.id.clone(), self.def.alias.clone());
        let old = std::mem::replace(&mut self.def, Arc::new(TaskDef { id, alias, ..def.clone() }));
        if def.done && !old.done && !matches!(self.verdict, Some(Verdict::Accepted { .. })) {
            self.take_back_gates();
            self.unasked.clear();
            self.supersede();
            self.verdict = Self::new(self.def.clone()).verdict;
        }
        // An approval is of one question about one piece of work.
        if old.gate == def.gate && (old.work == def.work || def.gate.is_none()) {
            return;
        }
        if let Some(refusal) = self.refusal() {
            self.verdict = Some(Verdict::Failed { why: format!("refused at its gate: {refusal}") });
        } else if old.work == Work::Decision
            && self.verdict == Some(Verdict::Accepted { result: None })
        {
            let result = self.approval().map(|answer| answer.text.clone());
            self.verdict = Some(Verdict::Accepted { result });
        }
        let made_elsewhere =
            |question: &str| old.gate.as_ref().is_none_or(|gate| gate.question != question);
        self.gates.retain(|gate| gate.is_pending() && made_elsewhere(&gate.def.question));
        self.unasked.retain(|gate| made_elsewhere(&gate.question));
        self.unasked.extend(def.gate.clone().filter(|_| self.verdict.is_none()));
    }
}

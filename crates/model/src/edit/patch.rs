use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{CodePlan, Refusal, Run, RunInfo, TaskDef, TaskId};

/// A change to a plan. It knows tasks by the plan's names, and takes each definition whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Patch {
    /// Each replaces the task of its name, or is added.
    pub put: Vec<Arc<TaskDef>>,
    pub remove: Vec<TaskId>,
    pub settings: Option<Box<Settings>>,
    /// For an undo: the tasks that the edit put out of date, and that are up to date without it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restores: Vec<TaskId>,
}

/// All that a plan says besides its tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub info: RunInfo,
    pub code: CodePlan,
}

impl Patch {
    pub fn putting(def: TaskDef) -> Self {
        Self { put: vec![Arc::new(def)], ..Self::default() }
    }

    /// What makes `after` of `before`.
    pub fn between(before: &[Arc<TaskDef>], after: &[Arc<TaskDef>]) -> Self {
        let mut left: HashMap<_, _> = before.iter().map(|def| (&def.id, def)).collect();
        let differs = |def: &&Arc<TaskDef>| left.remove(&def.id).is_none_or(|old| !old.means(def));
        let put = after.iter().filter(differs).cloned().collect();
        let gone = before.iter().filter(|def| left.contains_key(&def.id));
        Self { put, remove: gone.map(|def| def.id.clone()).collect(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many tasks it touches, with the settings as one more.
    pub fn len(&self) -> usize {
        self.put.len() + self.remove.len() + usize::from(self.settings.is_some())
    }

    pub fn names(&self) -> impl Iterator<Item = &TaskId> {
        self.put.iter().map(|def| &def.id).chain(&self.remove)
    }

    pub(super) fn applied_to(&self, before: &[Arc<TaskDef>]) -> Result<Vec<Arc<TaskDef>>, Refusal> {
        let mut gone: HashSet<_> = self.remove.iter().collect();
        let mut put: HashMap<_, _> = self.put.iter().map(|def| (&def.id, def)).collect();
        let kept = before.iter().filter(|def| !gone.remove(&def.id));
        let mut after: Vec<_> =
            kept.map(|def| put.remove(&def.id).unwrap_or(def).clone()).collect();
        after.extend(self.put.iter().filter_map(|def| put.remove(&def.id)).cloned());
        gone.into_iter().next().map_or(Ok(after), |name| Err(Refusal::NoSuchTask(name.clone())))
    }
}

impl TaskDef {
    /// Equal, but for the order of its needs.
    pub(super) fn means(&self, other: &Self) -> bool {
        let sorted = |def: &Self| {
            let mut def = def.clone();
            def.needs.sort();
            def
        };
        self == other || sorted(self) == sorted(other)
    }

    /// Work that was done for the one is as good for the other.
    pub(super) fn asks_the_same(&self, other: &Self) -> bool {
        let Self { title, estimate, retries, timeout, .. } = other.clone();
        Self { title, estimate, retries, timeout, ..self.clone() }.means(other)
    }
}

impl Run {
    pub fn settings(&self) -> Box<Settings> {
        Box::new(Settings { info: self.info.clone(), code: self.code.plan.clone() })
    }

    /// Deletes tasks. What needed one needs its needs instead, so that nothing starts too early.
    pub fn removal(&self, names: &[TaskId]) -> Result<Patch, Refusal> {
        let gone = names.iter().map(|name| self.named(name)).collect::<Result<HashSet<_>, _>>()?;
        let bridged = |task| {
            let (mut open, mut seen, mut needs) = (vec![task], HashSet::new(), Vec::new());
            while let Some(next) = open.pop() {
                for &need in self.needs(next).iter().filter(|&&need| seen.insert(need)) {
                    if gone.contains(&need) {
                        open.push(need);
                    } else {
                        needs.push(self.name(need).into());
                    }
                }
            }
            Arc::new(TaskDef { needs, ..TaskDef::clone(&self.definition(task)) })
        };
        let (removed, kept): (Vec<_>, Vec<_>) =
            (0..self.tasks.len()).partition(|task| gone.contains(task));
        let is_bereft = |&task: &usize| self.needs(task).iter().any(|need| gone.contains(need));
        Ok(Patch {
            put: kept.into_iter().filter(is_bereft).map(bridged).collect(),
            remove: removed.into_iter().map(|task| self.name(task).into()).collect(),
            ..Patch::default()
        })
    }

    /// Draws the edge from `need` to `task`, or rubs it out.
    pub fn linking(&self, need: &TaskId, task: &TaskId, linked: bool) -> Result<Patch, Refusal> {
        let need = TaskId::from(self.name(self.named(need)?));
        let mut def = TaskDef::clone(&self.definition(self.named(task)?));
        def.needs.retain(|other| *other != need);
        def.needs.extend(linked.then_some(need));
        Ok(Patch::putting(def))
    }

    /// A name for a new task, made of the first words of `hint`, that no task has or has had.
    pub fn fresh_name(&self, hint: &str) -> TaskId {
        let hint = hint.to_lowercase();
        let words =
            hint.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.take(4).collect::<Vec<_>>().join("-").chars().take(40).collect();
        let stem = if stem.is_empty() { "task".to_owned() } else { stem };
        let is_taken = |name: &str| {
            self.find(name).is_some()
                || self.editing.removed.iter().any(|task| task.def.name() == name)
        };
        let mut name = stem.clone();
        for number in 2.. {
            if !is_taken(&name) {
                break;
            }
            name = format!("{stem}-{number}");
        }
        name.into()
    }
}

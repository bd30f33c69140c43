//! Checks the tasks against each other: ids, needs and cycles.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use model::{TaskDef, TaskId, TaskIndex, limits};

use crate::{
    diagnostic::{Place, likely},
    reader::Reader,
};

/// Looking for the likely id reads every id, so only the first few unknown ones get a hint.
const MAX_HINTS: usize = 20;

/// A task with the places of its id and its needs.
pub struct Linked {
    pub def: TaskDef,
    pub place: Place,
    pub needs: Vec<(TaskId, Place)>,
}

impl Reader<'_> {
    pub fn link(&mut self, tasks: Vec<Linked>) -> Vec<TaskDef> {
        let mut edges = 0;
        let over_the_limit = tasks.iter().find(|task| {
            edges += task.needs.len();
            edges > limits::EDGES
        });
        if let Some(task) = over_the_limit {
            self.report(task.place, "here the plan goes over the limit of 100,000 edges");
            return Vec::new();
        }
        let by_id = self.index(&tasks);
        let needs = self.resolve(&tasks, &by_id);
        for cycle in model::cycles(&needs) {
            let first = &tasks[cycle[0]];
            let second = &tasks[cycle[1 % cycle.len()]].def.id;
            let place = first
                .needs
                .iter()
                .find(|(need, _)| need == second)
                .map_or(first.place, |(_, place)| *place);
            let path: Vec<_> =
                cycle.iter().chain(&cycle[..1]).map(|&task| tasks[task].def.id.as_str()).collect();
            self.report(
                place,
                format!("these tasks need each other in a cycle: {}", path.join(" -> ")),
            );
        }
        let ids: Vec<_> = tasks.iter().map(|task| task.def.id.clone()).collect();
        let with_needs = |(task, needs): (Linked, Vec<TaskIndex>)| TaskDef {
            needs: needs.into_iter().map(|need| ids[need].clone()).collect(),
            ..task.def
        };
        tasks.into_iter().zip(needs).map(with_needs).collect()
    }

    fn index(&mut self, tasks: &[Linked]) -> HashMap<TaskId, TaskIndex> {
        let mut by_id = HashMap::with_capacity(tasks.len());
        for (index, task) in tasks.iter().enumerate() {
            match by_id.entry(task.def.id.clone()) {
                Entry::Vacant(entry) => drop(entry.insert(index)),
                Entry::Occupied(first) => {
                    let line = tasks[*first.get()].place.line;
                    self.report(
                        task.place,
                        format!("duplicate id `{}`; it is first used on line {line}", task.def.id),
                    );
                }
            }
        }
        by_id
    }

    fn resolve(
        &mut self,
        tasks: &[Linked],
        by_id: &HashMap<TaskId, TaskIndex>,
    ) -> Vec<Vec<TaskIndex>> {
        let mut hints_left = MAX_HINTS;
        let mut hint = |need: &str, own: &TaskId| {
            hints_left = hints_left.checked_sub(1)?;
            let parts: Vec<_> = need.split([',', ' ']).filter(|part| !part.is_empty()).collect();
            if parts.len() > 1 && parts.iter().all(|part| by_id.contains_key(*part)) {
                return Some(format!("; several needs go in brackets: [{}]", parts.join(", ")));
            }
            let others = tasks.iter().map(|task| &task.def.id).filter(|id| *id != own);
            likely(need, others.map(TaskId::as_str))
                .map(|meant| format!("; did you mean `{meant}`?"))
        };
        let mut resolve_task = |task: &Linked| {
            let mut seen = HashSet::new();
            let found = task.needs.iter().filter_map(|(need, place)| {
                by_id.get(need).copied().or_else(|| {
                    let hint = hint(need.as_str(), &task.def.id).unwrap_or_default();
                    self.reject(
                        *place,
                        format!("`{}` needs the unknown task `{need}`{hint}", task.def.id),
                    )
                })
            });
            found.filter(|&need| seen.insert(need)).collect()
        };
        tasks.iter().map(&mut resolve_task).collect()
    }
}

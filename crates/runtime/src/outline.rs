//! Works out a Run's [`Outline`].

use std::{cmp::Reverse, collections::BinaryHeap, path::Path};

use fixedbitset::FixedBitSet;
use model::{Forecast, Millis, Outline, Phase, Plan, Run, TaskIndex, Work};

use crate::{
    Result,
    fleet::{Kin, Medians},
    folders,
    service::rehearsal,
    store::Store,
};

/// Earlier Runs under `home` stand in for missing estimates. Needs no server.
pub fn outline(run: &Run, home: &Path) -> Outline {
    let (graph, past) = (Graph::new(run), history(run, home).unwrap_or_default());
    let known = |task: TaskIndex| {
        run.task(task).def.estimate.or_else(|| past.tasks.get(run.name(task))?.time_ms)
    };
    let takes_time =
        |&task: &TaskIndex| graph.is_open(task) && run.task(task).def.work != Work::Decision;
    let working: Vec<_> = (0..run.tasks.len()).filter(takes_time).collect();
    let given: Vec<_> = working.iter().filter_map(|&task| known(task)).collect();
    let total = given.iter().fold(0, |sum: u64, time| sum.saturating_add(time.0));
    let mean = total.checked_div(given.len() as u64).unwrap_or(1);
    let mut times = vec![0; run.tasks.len()];
    working.iter().for_each(|&task| times[task] = known(task).map_or(mean, |time| time.0).max(1));

    let remaining = graph.remaining(&times);
    let estimated = working.iter().filter(|&&task| run.task(task).def.estimate.is_some()).count();
    let forecast = (!given.is_empty()).then(|| Forecast {
        expected: Millis(graph.simulate(&times, &remaining)),
        max_parallel: run.max_parallel(),
        shortest: Millis(remaining.iter().copied().max().unwrap_or(0)),
        estimated,
        from_history: given.len() - estimated,
        assumed: working.len() - given.len(),
    });
    let name = |task| run.short_label(task).to_owned();
    let levels = graph.levels();
    Outline {
        depth: levels.len(),
        width: levels.into_iter().max().unwrap_or(0),
        critical_path: graph.critical_path(&remaining).map(name).collect(),
        forecast,
        redundant_edges: graph
            .redundant_edges()
            .into_iter()
            .map(|(need, task)| (name(need), name(task)))
            .collect(),
    }
}

/// History that cannot be read is none.
fn history(run: &Run, home: &Path) -> Option<Medians> {
    let path = Some(folders::database(home)).filter(|path| path.exists())?;
    Store::open(&path).ok()?.medians(&Kin::of(run)).ok()
}

/// Of the Run that `plan` would become. `name` is its objective unless it states one.
pub fn outline_of_plan(plan: &Plan, name: &str, home: &Path, workspace: &Path) -> Result<Outline> {
    Ok(outline(&rehearsal(plan, name, workspace)?, home))
}

struct Graph<'a> {
    run: &'a Run,
    /// Each task after its needs.
    order: Vec<TaskIndex>,
}

impl<'a> Graph<'a> {
    fn new(run: &'a Run) -> Self {
        let needs: Vec<_> = (0..run.tasks.len()).map(|task| run.needs(task).to_vec()).collect();
        Self { run, order: model::needs_first(&needs).collect() }
    }

    fn is_open(&self, task: TaskIndex) -> bool {
        self.run.phase(task) != Phase::Completed
    }

    fn open<'t>(&'t self, tasks: &'t [TaskIndex]) -> impl Iterator<Item = TaskIndex> + 't {
        tasks.iter().copied().filter(|&task| self.is_open(task))
    }

    /// How many tasks stand at each depth.
    fn levels(&self) -> Vec<usize> {
        let (mut depths, mut levels) = (vec![0; self.order.len()], Vec::new());
        for &task in &self.order {
            depths[task] =
                self.run.needs(task).iter().map(|&need| depths[need] + 1).max().unwrap_or(0);
            levels.resize(levels.len().max(depths[task] + 1), 0);
            levels[depths[task]] += 1;
        }
        levels
    }

    /// For each open task, the time from its start to the end of all that waits for it.
    fn remaining(&self, times: &[u64]) -> Vec<u64> {
        let mut remaining = vec![0; times.len()];
        for &task in self.order.iter().rev().filter(|&&task| self.is_open(task)) {
            let after = self.run.dependents(task).iter().map(|&next| remaining[next]).max();
            remaining[task] = times[task].saturating_add(after.unwrap_or(0));
        }
        remaining
    }

    fn startable(&self) -> impl Iterator<Item = TaskIndex> {
        self.open(&self.order).filter(|&task| self.open(self.run.needs(task)).next().is_none())
    }

    fn critical_path(&self, remaining: &[u64]) -> impl Iterator<Item = TaskIndex> {
        let rank = |&task: &TaskIndex| (remaining[task], Reverse(task));
        let next = move |&task: &TaskIndex| self.open(self.run.dependents(task)).max_by_key(rank);
        std::iter::successors(self.startable().max_by_key(rank), next).take(remaining.len())
    }

    /// When the last task ends if the longest remaining path always starts first.
    fn simulate(&self, times: &[u64], remaining: &[u64]) -> u64 {
        let slots = self.run.max_parallel() as usize;
        // A gate alone takes neither time nor a slot.
        let rank = |task: TaskIndex| (times[task] == 0, remaining[task], Reverse(task));
        let mut unmet: Vec<_> =
            (0..times.len()).map(|task| self.open(self.run.needs(task)).count()).collect();
        let mut ready: BinaryHeap<_> = self.startable().map(rank).collect();
        let (mut running, mut now) = (BinaryHeap::new(), 0_u64);
        loop {
            let ends_now = running.peek().is_some_and(|&Reverse((end, _))| end == now);
            let starts =
                ready.peek().is_some_and(|&(is_gate, ..)| is_gate || running.len() < slots);
            if starts
                && !ends_now
                && let Some((.., Reverse(task))) = ready.pop()
            {
                running.push(Reverse((now.saturating_add(times[task]), task)));
                continue;
            }
            let Some(Reverse((end, task))) = running.pop() else { return now };
            now = end;
            for next in self.open(self.run.dependents(task)) {
                unmet[next] -= 1;
                ready.extend((unmet[next] == 0).then(|| rank(next)));
            }
        }
    }

    fn redundant_edges(&self) -> Vec<(TaskIndex, TaskIndex)> {
        let finished: FixedBitSet = self.run.in_phase(Phase::Completed).collect();
        let mut behind = vec![FixedBitSet::new(); self.order.len()];
        let mut redundant = Vec::new();
        for &task in &self.order {
            let (needs, mut implied) = (self.run.needs(task), FixedBitSet::new());
            needs.iter().for_each(|&need| implied.union_with(&behind[need]));
            redundant.extend(
                needs.iter().filter(|&&need| implied.contains(need)).map(|&need| (need, task)),
            );
            implied.extend(needs.iter().copied());
            // A finished task does not make its dependents wait for what is unfinished behind it.
            if !self.is_open(task) {
                implied.intersect_with(&finished);
            }
            behind[task] = implied;
        }
        redundant.sort_by_key(|&(need, task)| (task, need));
        redundant
    }
}

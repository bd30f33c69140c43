//! What follows from the tasks' facts, kept current so that no decision scans the whole Run.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use crate::{Attempt, Next, Task, TaskId, TaskIndex, Verdict, Work, graph};

/// Where a task stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A need is not accepted yet.
    Waiting,
    /// A need failed, or is held back itself.
    HeldBack,
    /// Its needs are met and its gate is about to be asked.
    Asking,
    /// A person has been asked.
    Gated,
    /// It was only a gate, and that has opened.
    Passing,
    /// It could start, but the engine is not ready for it.
    Deferred,
    /// It wants only a free slot.
    Queued,
    Working,
    /// Accepted or skipped.
    Completed,
    /// Failed for good, or refused at its gate.
    Failed,
}

const PHASES: usize = Phase::Failed as usize + 1;

/// What a task means for its dependents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outlook {
    Released,
    Open,
    Doomed,
}

/// Sorts the longest remaining path first, then in the order of the plan.
type Rank = (Reverse<u64>, TaskIndex);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub needs: Vec<TaskIndex>,
    pub dependents: Vec<TaskIndex>,
    pub phase: Phase,
    pub outlook: Outlook,
    unmet_needs: usize,
    doomed_needs: usize,
    remaining_path: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Index {
    pub by_name: HashMap<TaskId, TaskIndex>,
    pub nodes: Vec<Node>,
    pub unsynced: BTreeSet<TaskIndex>,
    pub unreleased: BTreeSet<TaskIndex>,
    pub outdated: BTreeSet<TaskIndex>,
    pub asides: Vec<TaskIndex>,
    /// Tasks with a worktree that nothing needs.
    pub spent: BTreeSet<TaskIndex>,
    by_phase: [BTreeSet<Rank>; PHASES],
}

impl Index {
    pub fn new(tasks: &[Task]) -> Self {
        let aliases = tasks
            .iter()
            .enumerate()
            .filter_map(|(index, task)| Some((task.def.alias.clone()?, index)));
        let ids = tasks.iter().enumerate().map(|(index, task)| (task.def.id.clone(), index));
        let by_name: HashMap<_, _> = aliases.chain(ids).collect();
        let needs: Vec<Vec<_>> = tasks
            .iter()
            .map(|task| {
                task.def.needs.iter().filter_map(|need| by_name.get(need).copied()).collect()
            })
            .collect();
        let order: Vec<_> = graph::needs_first(&needs).collect();

        let mut nodes: Vec<_> = needs.into_iter().map(Node::new).collect();
        for task in 0..nodes.len() {
            for position in 0..nodes[task].needs.len() {
                let need = nodes[task].needs[position];
                nodes[need].dependents.push(task);
            }
        }
        let usual = usual_estimate(tasks);
        for &task in order.iter().rev() {
            let after = nodes[task]
                .dependents
                .iter()
                .map(|&dependent| nodes[dependent].remaining_path)
                .max();
            let own = tasks[task].def.estimate.map_or(usual, |estimate| estimate.0.max(1));
            nodes[task].remaining_path = own.saturating_add(after.unwrap_or(0));
        }

        let mut index = Self {
            by_name,
            nodes,
            unsynced: BTreeSet::new(),
            unreleased: BTreeSet::new(),
            outdated: BTreeSet::new(),
            asides: (0..tasks.len()).filter(|&task| tasks[task].def.aside).collect(),
            spent: BTreeSet::new(),
            by_phase: Default::default(),
        };
        index.by_phase[Phase::Waiting as usize] =
            (0..tasks.len()).map(|task| index.rank(task)).collect();
        let mut touched = Vec::new();
        for task in order {
            index.refresh(tasks, task, &mut touched);
            touched.clear();
        }
        index
    }

    pub fn rank(&self, task: TaskIndex) -> Rank {
        (Reverse(self.nodes[task].remaining_path), task)
    }

    pub fn in_phase(&self, phase: Phase) -> impl ExactSizeIterator<Item = TaskIndex> {
        self.by_phase[phase as usize].iter().map(|&(_, task)| task)
    }

    /// Makes every transition: brings `changed` and all that it affects in line with the facts,
    /// and adds them to `touched`.
    pub fn refresh(&mut self, tasks: &[Task], changed: TaskIndex, touched: &mut Vec<TaskIndex>) {
        let task = &tasks[changed];
        set_member(&mut self.unsynced, changed, task.unsynced || !task.undelivered.is_empty());
        set_member(
            &mut self.unreleased,
            changed,
            task.attempts.iter().any(Attempt::awaits_release),
        );

        set_member(&mut self.outdated, changed, task.outdated);
        set_member(&mut self.spent, changed, task.spent_checkouts().next().is_some());

        let mut stale = vec![changed];
        while let Some(index) = stale.pop() {
            touched.push(index);
            let rank = self.rank(index);
            let node = &mut self.nodes[index];
            let (phase, outlook) = node.classify(&tasks[index]);
            let old_phase = std::mem::replace(&mut node.phase, phase);
            let old_outlook = std::mem::replace(&mut node.outlook, outlook);
            if phase != old_phase {
                self.by_phase[old_phase as usize].remove(&rank);
                self.by_phase[phase as usize].insert(rank);
            }
            if outlook != old_outlook {
                for position in 0..self.nodes[index].dependents.len() {
                    let dependent = self.nodes[index].dependents[position];
                    self.nodes[dependent].need_moved(old_outlook, outlook);
                    stale.push(dependent);
                }
            }
        }
    }
}

impl Node {
    fn new(needs: Vec<TaskIndex>) -> Self {
        Self {
            unmet_needs: needs.len(),
            needs,
            dependents: Vec::new(),
            phase: Phase::Waiting,
            outlook: Outlook::Open,
            doomed_needs: 0,
            remaining_path: 0,
        }
    }

    fn need_moved(&mut self, from: Outlook, to: Outlook) {
        match from {
            Outlook::Released => self.unmet_needs += 1,
            Outlook::Doomed => self.doomed_needs -= 1,
            Outlook::Open => {}
        }
        match to {
            Outlook::Released => self.unmet_needs -= 1,
            Outlook::Doomed => self.doomed_needs += 1,
            Outlook::Open => {}
        }
    }

    /// The one definition of readiness. No engine's opinion enters it.
    fn classify(&self, task: &Task) -> (Phase, Outlook) {
        let inputs = match (self.doomed_needs, self.unmet_needs) {
            (0, 0) => Outlook::Released,
            (0, _) => Outlook::Open,
            _ => Outlook::Doomed,
        };
        let gated = task.pending_gates().next().is_some();
        let phase = match &task.verdict {
            _ if task.live_attempt().is_some() => Phase::Working,
            _ if task.refusal().is_some() => return (Phase::Failed, Outlook::Doomed),
            // In Orca a gate can be put on a task that already has a verdict.
            Some(_) if gated => Phase::Gated,
            Some(_) if !task.unasked.is_empty() => Phase::Asking,
            Some(Verdict::Accepted { .. }) if task.outdated => Phase::Completed,
            Some(Verdict::Accepted { .. }) => return (Phase::Completed, Outlook::Released),
            Some(Verdict::Skipped) => return (Phase::Completed, inputs),
            Some(Verdict::Failed { .. }) => return (Phase::Failed, Outlook::Doomed),
            None if inputs == Outlook::Doomed => return (Phase::HeldBack, Outlook::Doomed),
            None if inputs == Outlook::Open => Phase::Waiting,
            None if task.drafted => Phase::Deferred,
            None if gated || task.open_referral().is_some() => Phase::Gated,
            None if !task.unasked.is_empty() => Phase::Asking,
            None if task.def.work == Work::Decision => Phase::Passing,
            // Resolving a gate in Orca resets the task there, so that must come before a start.
            None if task.unsynced && task.next == Next::Work
                || task.deferral.as_ref().is_some_and(|wait| wait.until.is_some()) =>
            {
                Phase::Deferred
            }
            None => Phase::Queued,
        };
        (phase, Outlook::Open)
    }
}

/// What a task without an estimate weighs: the mean of those given, so 1 each when none is.
fn usual_estimate(tasks: &[Task]) -> u64 {
    let given = || tasks.iter().filter_map(|task| task.def.estimate);
    let total = given().fold(0, |sum: u64, estimate| sum.saturating_add(estimate.0));
    (total / given().count().max(1) as u64).max(1)
}

fn set_member(set: &mut BTreeSet<TaskIndex>, task: TaskIndex, member: bool) {
    if member {
        set.insert(task);
    } else {
        set.remove(&task);
    }
}

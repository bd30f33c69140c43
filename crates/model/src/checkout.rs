//! Where a task works, and how its work travels along the edges.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Event, Files, GitId, Matter, Phase, Resolution, Run, Task, TaskEvent, TaskIndex,
    Verdict, graph, is_default,
};

/// The place of one or more attempts in a row. A retry keeps it; a rerun gets another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkout {
    /// The top of the working tree.
    pub path: String,
    /// `None` for the shared folder, which is recorded only to give a reviewer a diff.
    pub branch: Option<String>,
    /// Orca's id for it, if Orca made it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_orca: Option<String>,
    /// Its twin on another Orca server, where the agent works.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twin: Option<Twin>,
    /// The work of the task's needs.
    pub inputs: Vec<GitId>,
    pub start: Start,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_set_up: bool,
    /// What the task has made of it, once that passed its checks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub work: Option<Contribution>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub superseded: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Start {
    /// The merge of the inputs.
    At(GitId),
    /// A merge is under way. `tree` is what git left, and `files` the conflicts in it.
    Conflicted { tree: GitId, files: Vec<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Twin {
    pub server: String,
    /// That Orca's id for the worktree.
    pub worktree: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contribution {
    pub commit: GitId,
    /// Those that differ from the start.
    pub files: Files,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    #[default]
    InUse,
    Removed,
    /// Nothing needs it, but removing it would lose something.
    Kept {
        why: String,
    },
}

impl Checkout {
    pub fn start_commit(&self) -> Option<&GitId> {
        match &self.start {
            Start::At(commit) => Some(commit),
            Start::Conflicted { .. } => None,
        }
    }
}

impl Task {
    pub fn checkout(&self) -> Option<&Checkout> {
        self.checkouts.last().filter(|checkout| !checkout.superseded)
    }

    /// The folder of its worktree, for as long as that is there.
    pub fn worktree(&self) -> Option<&str> {
        let is_there =
            |checkout: &&Checkout| checkout.branch.is_some() && checkout.fate != Fate::Removed;
        self.checkout().filter(is_there).map(|checkout| checkout.path.as_str())
    }

    /// The work that its dependents start from.
    pub fn contribution(&self) -> Option<&Contribution> {
        let is_accepted = matches!(self.verdict, Some(Verdict::Accepted { .. }));
        self.checkout().filter(|_| is_accepted)?.work.as_ref()
    }

    /// The worktrees that nothing needs any more.
    pub(crate) fn spent_checkouts(&self) -> impl Iterator<Item = &Checkout> {
        let is_done = matches!(self.verdict, Some(Verdict::Accepted { .. } | Verdict::Skipped));
        self.checkouts.iter().filter(move |checkout| {
            checkout.fate == Fate::InUse
                && checkout.branch.is_some()
                && (is_done || checkout.superseded)
                && !self.attempts.iter().any(Attempt::awaits_release)
        })
    }
}

impl Run {
    /// A lane keeps its worktree, as it may be given another turn.
    pub fn spent_checkouts(&self) -> impl Iterator<Item = (TaskIndex, &Checkout)> {
        let tasks = self.index.spent.iter().filter(|_| self.lane.is_none());
        tasks.flat_map(|&task| self.task(task).spent_checkouts().map(move |spent| (task, spent)))
    }

    /// The tasks whose work `task` starts from.
    pub fn sources(&self, task: TaskIndex) -> Vec<TaskIndex> {
        self.latest_work(self.with_ancestors(self.needs(task)))
    }

    /// The tasks whose work, merged, is the work of all.
    pub fn last_sources(&self) -> Vec<TaskIndex> {
        self.latest_work(self.in_result().collect())
    }

    /// Those that no task needs.
    pub fn last_tasks(&self) -> Vec<TaskIndex> {
        let is_last =
            |&task: &TaskIndex| self.dependents(task).iter().all(|&next| self.task(next).def.aside);
        self.in_result().filter(is_last).collect()
    }

    /// All but the one-off tasks, whose work is no part of the result.
    fn in_result(&self) -> impl Iterator<Item = TaskIndex> {
        (0..self.tasks.len()).filter(|&task| !self.task(task).def.aside)
    }

    /// Those of `tasks` with accepted work that none of the others was built on. Edges do not tell:
    /// a task may have been skipped, or kept although what it needs was rerun.
    fn latest_work(&self, mut tasks: Vec<TaskIndex>) -> Vec<TaskIndex> {
        let work = |task| {
            // What was done in the shared folder is in the base.
            let own = self.task(task).checkout().filter(|checkout| checkout.branch.is_some())?;
            Some((own, &self.task(task).contribution()?.commit))
        };
        let built_on =
            tasks.iter().filter_map(|&task| work(task)).flat_map(|(checkout, commit)| {
                checkout.inputs.iter().filter(move |&input| input != commit)
            });
        let mut covered: HashSet<_> = built_on.collect();
        tasks.retain(|&task| work(task).is_some_and(|(_, commit)| covered.insert(commit)));
        tasks
    }

    /// Some two agent tasks that are yet to be done need not wait for each other.
    pub fn has_agents_side_by_side(&self) -> bool {
        let is_to_do = |&task: &TaskIndex| {
            self.task(task).def.is_agent() && self.phase(task) != Phase::Completed
        };
        let mut agents: Vec<_> = (0..self.tasks.len()).filter(is_to_do).collect();
        agents.sort_by_key(|&task| self.remaining_path(task));
        // They form one line only if each comes after the next.
        agents.windows(2).any(|pair| {
            let near = |task| {
                if self.remaining_path(task) < self.remaining_path(pair[1]) {
                    self.needs(task)
                } else {
                    &[]
                }
            };
            !graph::reach(&pair[..1], near).contains(&pair[1])
        })
    }

    /// The weight of the longest chain that begins with the task; more than that of any dependent.
    pub fn remaining_path(&self, task: TaskIndex) -> u64 {
        self.index.rank(task).0.0
    }

    /// `from`, and all that they need, directly or not. Nearest first.
    pub fn with_ancestors(&self, from: &[TaskIndex]) -> Vec<TaskIndex> {
        graph::reach(from, |task| self.needs(task))
    }

    /// All that need `task`, directly or not. Nearest first.
    pub fn descendants(&self, task: TaskIndex) -> Vec<TaskIndex> {
        graph::reach(self.dependents(task), |task| self.dependents(task))
    }

    /// The other tasks that wait on the very conflict that `resolution` settles start over from it.
    pub fn share_resolution(&self, from: TaskIndex, resolution: &Resolution) -> Vec<Event> {
        let meets_it = |&task: &TaskIndex| {
            let (referral, checkout) =
                (self.task(task).open_referral(), self.task(task).checkout());
            task != from
                && referral.is_some_and(|open| matches!(open.matter, Matter::Conflict(_)))
                && checkout.is_some_and(|checkout| resolution.is_part_of(&checkout.inputs))
        };
        let others = self.in_phase(Phase::Gated).filter(meets_it);
        others.map(|task| self.event(task, TaskEvent::Superseded)).collect()
    }
}

impl Resolution {
    pub fn is_part_of(&self, inputs: &[GitId]) -> bool {
        self.inputs.iter().all(|input| inputs.contains(input))
    }
}

//! Where a task works, and how its work travels along the edges.

use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Event, Files, GitId, Matter, Resolution, Run, Task, TaskEvent, TaskIndex, Verdict,
    graph, is_default,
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

    /// The tasks whose work `task` starts from: its needs, and the needs of those that pass on no
    /// work of their own.
    pub fn sources(&self, task: TaskIndex) -> Vec<TaskIndex> {
        self.nearest_work(self.needs(task))
    }

    /// The tasks whose work, merged, is the work of all.
    pub fn last_sources(&self) -> Vec<TaskIndex> {
        self.nearest_work(&self.last_tasks())
    }

    /// Those that no task needs.
    pub fn last_tasks(&self) -> Vec<TaskIndex> {
        (0..self.tasks.len()).filter(|&task| self.dependents(task).is_empty()).collect()
    }

    fn nearest_work(&self, from: &[TaskIndex]) -> Vec<TaskIndex> {
        let has_work = |task: TaskIndex| self.task(task).contribution().is_some();
        let reached =
            graph::reach(from, |task| if has_work(task) { &[] } else { self.needs(task) });
        reached.into_iter().filter(|&task| has_work(task)).collect()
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
        let others = self.in_phase(crate::Phase::Gated).filter(meets_it);
        others.map(|task| self.event(task, TaskEvent::Superseded)).collect()
    }
}

impl Resolution {
    pub fn is_part_of(&self, inputs: &[GitId]) -> bool {
        self.inputs.iter().all(|input| inputs.contains(input))
    }
}

//! A Run's code as a whole: where it starts from, and the branch that it ends in.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Channel, GitId, PullRequest, Run, Task, TaskIndex, is_default};

const NAMES_KEPT: usize = 200;
const NAMES_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    /// All tasks work in the workspace's folder.
    #[default]
    Shared,
    /// Each task has a worktree, made from the work of its needs.
    Worktree,
}

impl Isolation {
    pub const ALL: [Self; 2] = [Self::Worktree, Self::Shared];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Shared => "shared",
            Self::Worktree => "worktree",
        }
    }
}

impl FromStr for Isolation {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|one| one.as_str() == word).ok_or("use worktree or shared")
    }
}

/// What a plan says of its code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CodePlan {
    pub isolation: Option<Isolation>,
    /// A command for each new worktree.
    pub setup: Option<String>,
    /// A command that the whole result must pass.
    pub verify: Option<String>,
    /// The git remote that carries code to and from other Orca servers.
    pub remote: Option<String>,
}

/// The first few of some paths, and how many there are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Files {
    pub names: Vec<String>,
    pub count: usize,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// One line for each, and one for those that are not kept.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let more = self.count - self.names.len();
        self.names.iter().cloned().chain((more > 0).then(|| format!("and {more} more")))
    }
}

impl FromIterator<String> for Files {
    fn from_iter<I: IntoIterator<Item = String>>(paths: I) -> Self {
        let mut paths = paths.into_iter();
        let names: Vec<_> = paths.by_ref().take(NAMES_KEPT).collect();
        Self { count: names.len() + paths.count(), names }
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = &self.names[..self.names.len().min(NAMES_SHOWN)];
        f.write_str(&shown.join(", "))?;
        match self.count - shown.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

/// What the person saw when the Run started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Base {
    /// The top of their checkout.
    pub root: String,
    /// The workspace, from `root`.
    pub prefix: String,
    /// `None` on a detached head.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<GitId>,
    /// `head` together with the `uncommitted` files.
    pub commit: GitId,
    pub uncommitted: Files,
}

/// A commit that joins `inputs`, whose conflict somebody resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resolution {
    pub inputs: Vec<GitId>,
    pub commit: GitId,
}

/// The merge of all accepted work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResultBranch {
    pub name: String,
    pub inputs: Vec<GitId>,
    pub commit: GitId,
}

/// How merging and checking the whole result went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finale {
    pub failure: Option<String>,
    /// The end of what the Run's `verify` printed.
    pub output: String,
    /// A person accepted it in spite of the failure.
    pub waived: Option<Channel>,
}

impl Finale {
    pub fn standing_failure(&self) -> Option<&str> {
        self.failure.as_deref().filter(|_| self.waived.is_none())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Code {
    pub plan: CodePlan,
    /// Set once a Run with worktrees has started.
    pub base: Option<Base>,
    /// A person agreed that pushes carry the files that were uncommitted at the start.
    pub may_push: bool,
    pub resolutions: Vec<Resolution>,
    /// The latest that was made, even if tasks have changed since; see [`Run::branch`].
    pub result: Option<ResultBranch>,
    /// Dropped as soon as any task is no longer finished and up to date.
    pub finale: Option<Finale>,
    /// The commit that we last pushed as the result.
    pub pushed: Option<GitId>,
    pub pull_request: Option<PullRequest>,
    /// The result, as we made it, that was last brought into the person's checkout.
    pub landed: Option<GitId>,
    #[serde(skip_serializing_if = "is_default")]
    pub archived: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CodeEvent {
    Planned(CodePlan),
    Based(Base),
    Resolved(Resolution),
    Branched(ResultBranch),
    /// `None` has it done again.
    Concluded(Option<Finale>),
    Pushed(GitId),
    PullRequest(Option<PullRequest>),
    Landed(GitId),
    Archived,
}

impl Code {
    pub fn has_landed(&self) -> bool {
        self.result.as_ref().is_some_and(|result| Some(&result.commit) == self.landed.as_ref())
    }

    pub(crate) fn apply(&mut self, event: CodeEvent) {
        match event {
            CodeEvent::Planned(plan) => (self.plan, self.finale) = (plan, None),
            CodeEvent::Based(base) => self.base = Some(base),
            CodeEvent::Resolved(resolution) => self.resolutions.push(resolution),
            CodeEvent::Branched(result) => {
                // A pull request is of one branch.
                if self.result.as_ref().is_some_and(|earlier| earlier.name != result.name) {
                    (self.pull_request, self.pushed) = (None, None);
                }
                self.result = Some(result);
            }
            CodeEvent::Concluded(finale) => self.finale = finale,
            CodeEvent::Pushed(commit) => self.pushed = Some(commit),
            CodeEvent::PullRequest(request) => self.pull_request = request,
            CodeEvent::Landed(commit) => self.landed = Some(commit),
            CodeEvent::Archived => self.archived = true,
        }
    }
}

impl Run {
    /// Once there is a base, work depends on it and it cannot change.
    pub fn isolation(&self) -> Isolation {
        let settled = self.code.base.as_ref().map(|_| Isolation::Worktree);
        settled.or(self.chosen.isolation).or(self.code.plan.isolation).unwrap_or_default()
    }

    /// The task works in a worktree of its own. One on another server does only through a remote.
    pub fn is_isolated(&self, task: TaskIndex) -> bool {
        self.isolation() == Isolation::Worktree
            && (self.code.plan.remote.is_some() || self.server_of(task).is_none())
    }

    /// The other Orca server that does the task.
    pub fn server_of(&self, task: TaskIndex) -> Option<String> {
        (self.on_orca() && self.task(task).def.is_agent()).then(|| self.agent(task).on).flatten()
    }

    /// The result branch, while it holds the work of every task as that stands now.
    pub fn branch(&self) -> Option<&str> {
        self.code.finale.as_ref().and(self.code.result.as_ref()).map(|result| result.name.as_str())
    }

    /// What a person should know of the result, and what they have done with it.
    pub fn remarks_on_result(&self) -> impl Iterator<Item = String> {
        let is_waived = |task: &&Task| task.last_work().is_some_and(|work| work.waived.is_some());
        let waived: Files =
            self.tasks.iter().filter(is_waived).map(|task| task.def.label().to_owned()).collect();
        let remarks = [
            (!waived.is_empty()).then(|| format!("Accepted without passing: {waived}.")),
            self.code.has_landed().then(|| "It has landed.".to_owned()),
            self.code.archived.then(|| "The Run is archived.".to_owned()),
        ];
        remarks.into_iter().flatten()
    }

    /// Every task is completed, and none is out of date.
    pub(crate) fn is_all_done(&self) -> bool {
        self.is_plan_completed() && self.index.outdated.is_empty()
    }

    /// All that is left is to merge the result and check it.
    pub fn wants_finale(&self) -> bool {
        (self.code.base.is_some() || self.code.plan.verify.is_some())
            && self.code.finale.is_none()
            && self.is_all_done()
    }

    /// Why the Run as a whole has failed although all its tasks are done.
    pub fn failure_of_result(&self) -> Option<&str> {
        self.code.finale.as_ref()?.standing_failure()
    }
}

//! Commits whatever a task has left, also when its agent has used git by itself.

use std::{collections::HashSet, path::PathBuf};

use model::{Checkout, CodePlan, Contribution, Files, GitId};

use super::{Site, carry};
use crate::{
    Result,
    git::{Git, Merge, Status, failure, names},
};

/// A task's worktree, with the commit that it started from.
pub(super) struct Worktree<'a> {
    site: &'a Site,
    checkout: &'a Checkout,
    branch: &'a str,
    start: &'a GitId,
    pub git: Git,
    has_setup: bool,
}

impl<'a> Worktree<'a> {
    /// `None` for the shared folder, and while the inputs are in conflict.
    pub fn of(site: &'a Site, checkout: &'a Checkout, has_setup: bool) -> Option<Self> {
        let (branch, start) = (checkout.branch.as_deref()?, checkout.start_commit()?);
        Some(Self { site, checkout, branch, start, git: site.git.at(&checkout.path), has_setup })
    }

    /// It is on its own branch, and that still holds what it started from.
    pub async fn is_on_course(&self, status: &Status) -> Result<bool> {
        match (&status.head, status.branch.as_deref()) {
            (Some(head), Some(branch)) if branch == self.branch => {
                self.git.is_ancestor(self.start, head).await
            }
            _ => Ok(false),
        }
    }

    /// `tree`, less what is not the task's work: included files, and what `setup` left.
    async fn own_part(&self, tree: GitId, included: &HashSet<PathBuf>) -> Result<GitId> {
        let mut foreign = included.clone();
        let left = self.site.hidden_ref("setup", self.checkout);
        if self.has_setup
            && let Some(left) = self.git.resolve(&left).await?
        {
            let since: HashSet<_> = self.git.changed(&left, &tree).await?.into_iter().collect();
            let by_setup = self.git.changed(self.start, &left).await?;
            foreign.extend(by_setup.into_iter().filter(|path| !since.contains(path)));
        }
        if foreign.is_empty() {
            return Ok(tree);
        }
        self.git.overlay(&tree, self.start, |path| foreign.contains(path)).await
    }

    /// The task's work as it stands, with nothing touched.
    async fn present_tree(&self, status: &Status) -> Result<GitId> {
        let included = carry::included(self.site).await?.into_iter().collect();
        self.own_part(self.git.snapshot(status).await?, &included).await
    }

    /// The files in which the worktree differs from `commit`.
    pub async fn differences(&self, commit: &GitId) -> Result<Files> {
        let status = self.git.status().await?;
        if status.is_clean() && status.head.as_ref() == Some(commit) {
            return Ok(Files::default());
        }
        let changed = self.git.changed(commit, &self.present_tree(&status).await?).await?;
        let all: std::collections::BTreeSet<_> =
            changed.iter().chain(&status.repositories).chain(&status.submodules).collect();
        Ok(names(all))
    }

    /// Leaves the worktree on its branch, at the commit that is returned.
    pub async fn commit(&self, message: &str) -> Result<Contribution> {
        let status = self.git.status().await?;
        let keep = self.site.hidden_ref("work", self.checkout);
        commit_submodules(&self.git, &status, message, &keep).await?;
        let included: HashSet<_> = carry::included(self.site).await?.into_iter().collect();
        let is_plain = included.is_empty() && !self.has_setup;
        let on_course = self.is_on_course(&status).await?;
        let head = status.head.as_ref().unwrap_or(self.start);

        let mut commit = head.clone();
        if !(is_plain && status.changed.is_empty()) {
            let tree = self.own_part(self.git.stage_all(&status).await?, &included).await?;
            let parent = self.without_commits_of(&included, head).await?;
            let adds_nothing = !is_plain && tree == self.git.tree_of(&parent).await?;
            commit = if adds_nothing {
                parent
            } else {
                self.git.commit(&tree, &[&parent], message).await?
            };
        }
        let branch = format!("refs/heads/{}", self.branch);
        if !on_course {
            commit = self.rejoin(commit, &branch).await?;
        }
        self.git.set_refs(&[branch, keep], &commit).await?;
        if !on_course {
            self.return_to(&commit).await?;
        }
        let files = if is_plain && on_course && head == self.start {
            names(&status.changed)
        } else {
            names(&self.git.changed(self.start, &commit).await?)
        };
        Ok(Contribution { commit, files })
    }

    /// Puts it on its own branch, and both at `commit`.
    pub async fn return_to(&self, commit: &GitId) -> Result<()> {
        self.git.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{}", self.branch)]).await?;
        self.git.reset_to(commit).await
    }

    /// `head`, unless the agent's own commits hold an included file: then where they began.
    async fn without_commits_of(&self, included: &HashSet<PathBuf>, head: &GitId) -> Result<GitId> {
        if included.is_empty() || head == self.start {
            return Ok(head.clone());
        }
        let range = format!("{}..{head}", self.start);
        let touched =
            self.git.paths(&["log", "-m", "-z", "--format=", "--name-only", &range]).await?;
        if !touched.iter().any(|path| included.contains(path)) {
            return Ok(head.clone());
        }
        Ok(self.git.run(&["merge-base", self.start.as_str(), head.as_str()]).await?.into())
    }

    /// Merges work that was done off the branch with the branch, and with what it started from.
    async fn rejoin(&self, commit: GitId, branch: &str) -> Result<GitId> {
        let mut commits = vec![self.start.clone(), commit];
        commits.extend(self.git.resolve(branch).await?);
        match self.git.merge(&commits, &format!("Return to {}", self.branch)).await? {
            Merge::Clean(merged) => Ok(merged),
            Merge::Conflict { files, .. } => Err(failure(format!(
                "it left the branch {} or rewrote it, and what it did since conflicts with that in {}; merge {} into it",
                self.branch,
                names(&files),
                self.start
            ))),
        }
    }
}

/// Also refuses what cannot be committed without losing something.
async fn commit_submodules(git: &Git, status: &Status, message: &str, keep: &str) -> Result<()> {
    if !status.unmerged.is_empty() {
        let files = names(&status.unmerged);
        return Err(failure(format!("it left a merge unfinished, with conflicts in {files}")));
    } else if !status.repositories.is_empty() {
        return Err(failure(format!(
            "it left a git repository of its own in {}, whose files cannot be committed; remove its .git, ignore it or make it a submodule",
            names(&status.repositories)
        )));
    }
    for inner in status.submodules.iter().filter_map(|path| git.submodule(path)) {
        let status = inner.status().await?;
        Box::pin(commit_submodules(&inner, &status, message, keep)).await?;
        let commit = match &status.head {
            Some(head) if status.changed.is_empty() => head.clone(),
            head => {
                inner
                    .commit(&inner.stage_all(&status).await?, &Vec::from_iter(head), message)
                    .await?
            }
        };
        inner.set_refs(&[keep.to_owned()], &commit).await?;
        inner.run(&["update-ref", "--no-deref", "HEAD", commit.as_str()]).await?;
    }
    Ok(())
}

/// What a task has made of its worktree so far. `None` while its inputs are in conflict.
pub(crate) async fn present_tree(
    site: &Site,
    plan: &CodePlan,
    checkout: &Checkout,
) -> Result<Option<GitId>> {
    let Some(worktree) = Worktree::of(site, checkout, plan.setup.is_some()) else {
        return Ok(None);
    };
    worktree.present_tree(&worktree.git.status().await?).await.map(Some)
}

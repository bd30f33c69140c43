//! What a task or a whole Run has changed.

use model::{Checkout, Diff, Problem, Run, RunId, Start, TaskId};

use super::{Caller, Service};
use crate::{
    Error, Result,
    git::{Git, Merge},
    work::{self},
};

impl Service {
    /// Of one task, as it stands now, or of all the work that is accepted. At most `limit` bytes.
    pub async fn diff(&self, id: &RunId, task: Option<&TaskId>, limit: u64) -> Result<Diff> {
        let run = self.stored(id).await?;
        let (git, from, to) = match task {
            Some(task) => {
                let index = run.named(task)?;
                if let Some(conflict) = self.conflict_of(&run, index, limit).await? {
                    return Ok(conflict);
                }
                self.ends_of_task(&run, index).await?
            }
            None => {
                let site = self.site(&run, &Caller::default()).await?;
                let made = run.branch().map(|branch| format!("refs/heads/{branch}"));
                let tip = match made {
                    Some(branch) => site.git.resolve(&branch).await?,
                    None => None,
                };
                let to = match tip {
                    Some(tip) => tip,
                    None => match work::merge_work(&site, &run).await? {
                        Merge::Clean(commit) => commit,
                        Merge::Conflict { .. } => {
                            return Err(no_diff("the work of its tasks is in conflict"));
                        }
                    },
                };
                let from = run.code.base.as_ref().map_or(to.clone(), |base| base.commit.clone());
                (site.git, from, to)
            }
        };
        let (patch, is_whole) = git.diff(&from, &to, &[], limit).await?;
        Ok(Diff { patch, is_whole })
    }

    /// The files in conflict, as git marked them.
    async fn conflict_of(&self, run: &Run, index: usize, limit: u64) -> Result<Option<Diff>> {
        let Some(Checkout {
            start: Start::Conflicted { tree, files }, branch: Some(branch), ..
        }) = run.task(index).checkout()
        else {
            return Ok(None);
        };
        let git = self.site(run, &Caller::default()).await?.git;
        let Some(ours) = git.resolve(&format!("refs/heads/{branch}")).await? else {
            return Ok(None);
        };
        let (patch, is_whole) = git.diff(&ours, tree, files, limit).await?;
        Ok(Some(Diff { patch, is_whole }))
    }

    async fn ends_of_task(
        &self,
        run: &Run,
        index: usize,
    ) -> Result<(Git, model::GitId, model::GitId)> {
        let task = run.task(index);
        let checkout = task.checkout().ok_or_else(|| no_diff("it has had no worktree"))?;
        let start = checkout
            .start_commit()
            .ok_or_else(|| no_diff("the work of its needs is in conflict"))?;
        let is_settled = task.contribution().is_some()
            || task.open_referral().is_some()
            || task.next == model::Next::Review;
        if checkout.branch.is_none() {
            let work = checkout.work.as_ref().ok_or_else(|| no_diff("its work is not done"))?;
            let git =
                Git::new(&checkout.path, &self.environment_for_git(run, &Caller::default()).await?);
            return Ok((git, start.clone(), work.commit.clone()));
        }
        let site = self.site(run, &Caller::default()).await?;
        let to = match (&checkout.work, checkout.fate == model::Fate::Removed) {
            (Some(work), is_gone) if is_settled || is_gone => work.commit.clone(),
            (_, true) => start.clone(),
            (_, false) => {
                work::present_tree(&site, &run.code.plan, checkout).await?.unwrap_or(start.clone())
            }
        };
        Ok((site.git, start.clone(), to))
    }
}

fn no_diff(why: &str) -> Error {
    Problem::new("no_diff", format!("there is no diff: {why}")).into()
}

//! What a task or a whole Run has changed, and what its checks printed.

use model::{Diff, LogPage, Problem, Refusal, Run, RunId, Stage, TaskId};

use super::{Caller, Service};
use crate::{
    Environment, Error, Result,
    folders::RunFolder,
    git::{Git, Merge},
    logs::Log,
    work::{self, Site},
};

impl Service {
    /// The caller's, the Run's own, the workspace's or else the server's.
    pub(super) async fn environment_for_git(
        &self,
        run: &Run,
        caller: &Caller,
    ) -> Result<Environment> {
        let id = run.id().clone();
        let held = self
            .world
            .coordinator
            .ask(move |coordinator| Ok(coordinator.environment(&id).cloned()));
        let opened = || self.workspaces.environment(run.workspace.as_ref()?.as_ref());
        let known = caller.environment.clone().or(held.await?).or_else(opened);
        Ok(known.unwrap_or_else(Environment::of_this_process))
    }

    pub(super) async fn site(&self, run: &Run, caller: &Caller) -> Result<Site> {
        let why = match run.isolation() {
            model::Isolation::Shared => {
                "its tasks share the workspace's folder, so their work is there already"
            }
            model::Isolation::Worktree => "it has not started",
        };
        let base = run.code.base.as_ref();
        let base = base.ok_or_else(|| {
            Problem::new("no_branch", format!("{} has no branch: {why}", run.id()))
        })?;
        let environment = self.environment_for_git(run, caller).await?;
        Ok(Site::new(base, RunFolder::new(&self.world.home, run.id()), &environment))
    }

    /// Of one task, as it stands now, or of all the work that is accepted. At most `limit` bytes.
    pub async fn diff(&self, id: &RunId, task: Option<&TaskId>, limit: u64) -> Result<Diff> {
        let run = self.stored(id).await?;
        let (git, from, to) = match task {
            Some(task) => {
                let index =
                    run.find(task.as_str()).ok_or_else(|| Refusal::NoSuchTask(task.clone()))?;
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
        let (patch, is_whole) = git.diff(&from, &to, limit).await?;
        Ok(Diff { patch, is_whole })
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

    /// A page of an attempt's output, or of its `setup` or `verify`; without a task, of the result's.
    pub async fn output(
        &self,
        id: &RunId,
        task: Option<&TaskId>,
        attempt: u32,
        stage: Option<Stage>,
        from: Option<u64>,
    ) -> Result<LogPage> {
        let (of, stage) = match (task, stage) {
            (Some(task), None) => return self.log(id, task, attempt, from).await,
            (task, stage) => (task.map(|task| (task, attempt)), stage.unwrap_or(Stage::Verify)),
        };
        let folder = RunFolder::new(&self.world.home, id);
        let (logs, attempt) = match of {
            None => (folder.result_logs(), 1),
            Some((task, attempt)) => {
                let name = task.clone();
                let find = move |run: &Run| Some(run.task(run.find(name.as_str())?).def.clone());
                let def = self.world.coordinator.read(id, find).await?;
                (folder.logs(&*def.ok_or_else(|| Refusal::NoSuchTask(task.clone()))?), attempt)
            }
        };
        Log::new(logs.clone(), attempt).of_stage(stage).read(from).map_err(Error::file(&logs))
    }
}

fn no_diff(why: &str) -> Error {
    Problem::new("no_diff", format!("there is no diff: {why}")).into()
}

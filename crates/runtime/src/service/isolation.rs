//! Whether a Run can have worktrees, what it starts from, and what a person should know of that.

use std::path::Path;

use model::{Base, CodePlan, CodePreview, Files, Isolation, Phase, Problem, Run, TaskIndex};

use super::{Caller, Service};
use crate::{
    Environment, Result,
    folders::RunFolder,
    git::{Repository, names},
    work::Site,
};

/// `plan`, with its isolation pinned.
pub(super) async fn settle(
    plan: &CodePlan,
    workspace: &Path,
    environment: &Environment,
) -> CodePlan {
    let isolation = match plan.isolation {
        Some(asked) => asked,
        None if Repository::find(workspace, environment).await.is_some() => Isolation::Worktree,
        None => Isolation::Shared,
    };
    CodePlan { isolation: Some(isolation), ..plan.clone() }
}

fn no_repository(workspace: &Path) -> Problem {
    let message = format!(
        "worktrees need a git repository, and {} is not in one; or use `isolation: shared`",
        workspace.display()
    );
    Problem::new("not_a_repository", message).fixed_by("git init")
}

/// For a Run with worktrees that starts for the first time.
pub(super) async fn base(
    run: &Run,
    workspace: &Path,
    environment: &Environment,
    home: &Path,
) -> Result<Option<Base>> {
    if run.isolation() == Isolation::Shared || run.code.base.is_some() {
        return Ok(None);
    }
    let repository =
        Repository::find(workspace, environment).await.ok_or_else(|| no_repository(workspace))?;
    repository.check_version().await?;
    let base = repository.base(home).await?;
    let site =
        crate::work::Site::new(&base, crate::folders::RunFolder::new(home, run.id()), environment);
    site.git.set_refs(&[format!("{}base", site.hidden_refs())], &base.commit).await?;
    Ok(Some(base))
}

fn elsewhere(run: &Run) -> impl Iterator<Item = (TaskIndex, String)> {
    let to_do =
        (0..run.tasks.len()).filter(|&task| run.on_orca() && run.phase(task) != Phase::Completed);
    to_do.filter_map(|task| Some((task, run.server_of(task)?)))
}

/// An edge that is meant to carry code, and cannot.
pub(super) fn stranded_edge(run: &Run) -> Option<Problem> {
    let is_stranded = run.isolation() == Isolation::Worktree && run.code.plan.remote.is_none();
    elsewhere(run).filter(|_| is_stranded).find_map(|(task, server)| {
        let &other = run.needs(task).iter().chain(run.dependents(task)).next()?;
        let (task, other) = (run.short_label(task), run.short_label(other));
        let message = format!(
            "`{task}` runs on the server `{server}`, so it can share code with `{other}` only through a git remote; \
             name one in the plan, such as `remote: origin`, or use `isolation: shared`"
        );
        Some(Problem::new("remote_required", message))
    })
}

pub(super) fn consent_to_push(files: &Files, remote: &str) -> Problem {
    let listed: String = files.lines().map(|file| format!("\n  {file}")).collect();
    let message = format!(
        "this pushes to {remote} files that were uncommitted when the Run started:{listed}"
    );
    Problem::new(Problem::NEEDS_CONSENT, message)
}

/// What the Run's base has, or would have, besides the last commit.
async fn uncommitted(
    run: &Run,
    repository: &Repository,
    home: Option<&Path>,
) -> Result<(Option<String>, Files)> {
    if let Some(base) = &run.code.base {
        return Ok((base.branch.clone(), base.uncommitted.clone()));
    }
    let status = repository.status(home).await?;
    Ok((status.branch, names(&status.changed)))
}

pub(super) async fn problems(
    run: &Run,
    workspace: &Path,
    environment: &Environment,
    home: Option<&Path>,
) -> Result<Vec<Problem>> {
    if run.isolation() == Isolation::Shared {
        return Ok(Vec::new());
    }
    let Some(repository) = Repository::find(workspace, environment).await else {
        return Ok(vec![no_repository(workspace)]);
    };
    let mut problems = Vec::from_iter(stranded_edge(run));
    if let Some(remote) = run.code.plan.remote.as_ref().filter(|_| elsewhere(run).next().is_some())
    {
        let (_, files) = uncommitted(run, &repository, home).await?;
        if repository.git.run(&["remote", "get-url", remote]).await.is_err() {
            let problem =
                Problem::new("unknown_remote", format!("this repository has no remote `{remote}`"));
            problems.push(
                problem.fixed_by(format!("git remote add {} URL", crate::orca::quote(remote))),
            );
        } else if !files.is_empty() && !run.code.may_push {
            problems.push(consent_to_push(&files, remote));
        }
    }
    Ok(problems)
}

pub(super) async fn preview(
    run: &Run,
    workspace: &Path,
    environment: &Environment,
    home: &Path,
) -> Result<CodePreview> {
    let repository = Repository::find(workspace, environment).await;
    let mut preview = CodePreview {
        can_switch: repository.is_some() && run.code.base.is_none() && !run.is_active(),
        ..CodePreview::default()
    };
    let notes = &mut preview.notes;
    match (run.isolation(), &repository) {
        (Isolation::Worktree, Some(repository)) => {
            let (branch, files) = uncommitted(run, repository, Some(home)).await?;
            let from = branch.unwrap_or_else(|| "the commit that is checked out".to_owned());
            let with = if files.is_empty() { "." } else { ", with these uncommitted files:" };
            notes.push(format!("Each task gets a worktree, and your checkout stays as it is. The first tasks start from {from}{with}"));
            preview.uncommitted = files.lines().collect();
        }
        (Isolation::Worktree, None) => {}
        (Isolation::Shared, repository) => {
            let why = if repository.is_some() { "" } else { "This is not a git repository. " };
            notes.push(format!(
                "{why}Tasks share the workspace's folder, and change its files directly."
            ));
            if run.max_parallel() > 1 && run.has_agents_side_by_side() {
                notes.push("Agents will work in parallel in that one checkout, and can overwrite each other's changes.".to_owned());
            }
            notes.extend(
                run.code
                    .plan
                    .setup
                    .as_ref()
                    .map(|_| "`setup` is for worktrees, and will not run.".to_owned()),
            );
        }
    }
    let apart: Files = elsewhere(run)
        .filter(|&(task, _)| !run.is_isolated(task))
        .map(|(task, _)| run.short_label(task).to_owned())
        .collect();
    if !apart.is_empty() {
        preview
            .notes
            .push(format!("No code travels to or from the tasks on other servers: {apart}."));
    }
    Ok(preview)
}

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
        if let Some(why) = run.hold().filter(|_| run.editing.successor.is_some()) {
            return Err(model::Refusal::WrongState(why).into());
        }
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
}

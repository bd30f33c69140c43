//! Merges the work of all tasks into the result branch, and runs the Run's `verify` on it.

use std::{path::PathBuf, sync::Arc};

use model::{
    CodeEvent, CodePlan, Event, GitId, Outcome, ResultBranch, Run, Stage, TaskDef, TaskId,
    TaskIndex, Work,
};
use tokio_util::sync::CancellationToken;

use super::{Site, Step, carry};
use crate::{
    Environment, Result,
    coordinator::{Draft, RunLink},
    folders::RunFolder,
    git::Merge,
    local::{ShellStep, tree::Tree},
    logs::Log,
};

/// Stands where a task's id would. No id has a control character.
const MARK: &str = "\tresult";

/// The commits that hold the work of `sources`, and the resolved conflicts among them, latest first.
pub(super) fn inputs_of(run: &Run, sources: &[TaskIndex]) -> (Vec<GitId>, Vec<GitId>) {
    let work = sources.iter().filter_map(|&source| run.task(source).contribution());
    let mut inputs: Vec<_> = work.map(|work| work.commit.clone()).collect();
    if inputs.is_empty() {
        inputs.extend(run.code.base.as_ref().map(|base| base.commit.clone()));
    }
    let fitting = run.code.resolutions.iter().rev().filter(|known| known.is_part_of(&inputs));
    let resolutions = fitting.map(|known| known.commit.clone()).collect();
    (inputs, resolutions)
}

/// Merges all the work that is accepted so far.
pub(crate) async fn merge_work(site: &Site, run: &Run) -> Result<Merge> {
    let (inputs, resolutions) = inputs_of(run, &run.last_sources());
    site.git.merge(&[resolutions, inputs].concat(), &format!("Merge: {}", run.info.objective)).await
}

pub(crate) struct Finale {
    pub link: RunLink,
    /// As it stood when its last task was accepted.
    pub run: Run,
    pub folder: RunFolder,
    pub environment: Environment,
    /// The Run is stopping, or a task of it is no longer finished.
    pub halt: CancellationToken,
}

pub(crate) async fn finale(finale: Finale) {
    let (failure, output) = match finale.carry_out().await {
        Ok(Some(output)) => (None, output),
        Ok(None) => return finale.record(add_merge_task).await,
        Err(Outcome::Failed { why, output }) => (Some(why), output),
        Err(_) => return,
    };
    let concluded = CodeEvent::Concluded(Some(model::Finale { failure, output, waived: None }));
    finale.record(|draft| draft.emit(Event::Code(concluded))).await;
}

impl Finale {
    /// If the plan was edited meanwhile, it halts itself instead, and another takes its place.
    async fn record(&self, write: impl FnOnce(&mut Draft<'_>) + Clone + Send + 'static) {
        let subject = |run: &Run| (run.code.plan.clone(), inputs_of(run, &run.last_sources()).0);
        let (halt, began_with) = (self.halt.clone(), subject(&self.run));
        self.link
            .record(move |draft| {
                if subject(draft) != began_with {
                    halt.cancel();
                } else if !halt.is_cancelled() {
                    write(draft);
                }
            })
            .await;
    }

    /// What `verify` printed. `None` when the last tasks conflict.
    async fn carry_out(&self) -> Step<Option<String>> {
        let (run, plan) = (&self.run, &self.run.code.plan);
        if plan.verify.is_some() {
            // An earlier server may have left its own running.
            Tree::of_run(run.id()).with_task(MARK).end().await;
        }
        let Some(base) = &run.code.base else {
            let workspace = PathBuf::from(run.workspace.clone().unwrap_or_default());
            return self.step(Stage::Verify, plan.verify.as_ref(), workspace).await.map(Some);
        };
        let site = Site::new(base, self.folder.clone(), &self.environment);
        let Some(tip) = self.make_branch(&site).await? else { return Ok(None) };
        if plan.verify.is_none() {
            return Ok(Some(String::new()));
        }
        let path = self.folder.result_worktree();
        let verified = self.verify_in(&site, &path, &tip, plan).await;
        site.git.remove_worktree(&path).await?;
        verified.map(Some)
    }

    /// Returns the branch's tip, which a person may have moved on since it was made.
    async fn make_branch(&self, site: &Site) -> Result<Option<GitId>> {
        let run = &self.run;
        let (inputs, _) = inputs_of(run, &run.last_sources());
        let tip_of = async |name: &str| site.git.resolve(&format!("refs/heads/{name}")).await;
        if let Some(made) = run.code.result.as_ref().filter(|made| made.inputs == inputs)
            && let Some(tip) = tip_of(&made.name).await?
        {
            return Ok(Some(tip));
        }
        let Merge::Clean(mut commit) = merge_work(site, run).await? else { return Ok(None) };
        // As its descendant it replaces a result that has landed, where it would conflict with that.
        if let Some(landed) = &run.code.landed
            && !site.git.is_ancestor(landed, &commit).await?
        {
            let tree = format!("{commit}^{{tree}}").into();
            commit =
                site.git.commit(&tree, &[landed, &commit], "Replace the earlier result").await?;
        }
        let (first, ours) = (site.result_branch(run), format!("{}result", site.hidden_refs()));
        let last_made = site.git.resolve(&ours).await?;
        // A branch that somebody has committed to or checked out is theirs, and gets a successor.
        let mut name = run.code.result.as_ref().map_or(first.clone(), |made| made.name.clone());
        for number in 2.. {
            let tip = tip_of(&name).await?;
            if tip.is_none() || tip == last_made && !site.git.is_checked_out(&name).await? {
                break;
            }
            name = format!("{first}-{number}");
        }
        site.git.set_refs(&[format!("refs/heads/{name}"), ours], &commit).await?;
        let made = CodeEvent::Branched(ResultBranch { name, inputs, commit: commit.clone() });
        self.link.record(|draft| draft.emit(Event::Code(made))).await;
        Ok(Some(commit))
    }

    async fn verify_in(
        &self,
        site: &Site,
        path: &std::path::Path,
        tip: &GitId,
        plan: &CodePlan,
    ) -> Step<String> {
        let worktree = site.git.add_worktree(path, None, tip).await?;
        site.git.fill_submodules(&worktree).await?;
        carry::furnish(site, path, &carry::givers(&self.run, &self.run.last_tasks())).await?;
        self.step(Stage::Setup, plan.setup.as_ref(), site.workspace_in(path)?).await?;
        self.step(Stage::Verify, plan.verify.as_ref(), site.workspace_in(path)?).await
    }

    async fn step(&self, stage: Stage, command: Option<&String>, folder: PathBuf) -> Step<String> {
        let Some(command) = command else { return Ok(String::new()) };
        let variables = vec![
            (Environment::RUN, self.run.id().as_str().into()),
            (Environment::TASK, MARK.into()),
            (Environment::CONTEXT, self.folder.context().into()),
        ];
        let step = ShellStep {
            stage,
            command: command.clone(),
            folder,
            environment: self.environment.clone(),
            variables,
            log: Log::new(self.folder.result_logs(), 1).of_stage(stage),
            run: self.link.clone(),
            task: MARK.into(),
            tree: Tree::of_run(self.run.id()).with_task(MARK),
            halt: self.halt.clone(),
        };
        step.run().await
    }
}

/// A conflict at the end is held, and resolved, like any other: by a task that needs both sides.
fn add_merge_task(draft: &mut Draft<'_>) {
    let ids =
        std::iter::once("merge".to_owned()).chain((2..).map(|number| format!("merge-{number}")));
    let id = ids.map(TaskId::from).find(|id| draft.find(id.as_str()).is_none());
    let def = id.map(|id| TaskDef {
        title: Some("Merge the results".to_owned()),
        needs: draft.last_tasks().into_iter().map(|task| draft.task(task).def.id.clone()).collect(),
        joins: true,
        ..TaskDef::new(id, Work::Run("true".to_owned()))
    });
    draft.emit(Event::TasksAdded(def.map(Arc::new).into_iter().collect()));
}

//! Making Runs.

use std::{path::Path, sync::Arc};

use model::{
    Choice, CodeEvent, Command, Engine, Event, Isolation, Plan, Problem, Run, RunId, RunInfo,
};
use serde::{Deserialize, Serialize};

use super::{Caller, Service, isolation};
use crate::{
    Environment, Result, clock, config, harness,
    orca::{self, Orca},
    store::Durability,
};

/// A plan that has become a Run.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    pub run_id: RunId,
    pub engine: Engine,
    pub workspace: String,
    pub tasks: usize,
    /// These will stop it from starting, unless another harness is chosen first.
    pub warnings: Vec<Problem>,
    /// Set when the file was another tool's, with all that was guessed or dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<plan::Import>,
}

/// The engine that a plan asks for; otherwise Orca if it is running and knows the workspace.
pub async fn choose_engine(asked: Option<Engine>, orca: &Orca, workspace: &Path) -> Engine {
    match asked {
        Some(engine) => engine,
        None if orca.check(workspace).await.is_ok() => Engine::Orca,
        None => Engine::Local,
    }
}

pub(crate) fn info_of(plan: &Plan, objective: &str) -> RunInfo {
    RunInfo {
        id: format!("run_{:012x}", fastrand::u64(..1 << 48)).into(),
        objective: objective.to_owned(),
        ticket: plan.ticket.clone(),
        engine: plan.engine.unwrap_or(Engine::Local),
        created_at: clock::now(),
        max_parallel: plan.max_parallel,
        reuse_workers: plan.reuse_workers,
        terms: plan.terms,
        defaults: plan.defaults.clone(),
    }
}

/// The Run that `plan` would become in `workspace`. It is not stored.
pub(crate) fn rehearsal(plan: &Plan, name: &str, workspace: &Path) -> Result<Run> {
    let mut run = Run::new(info_of(plan, plan.objective.as_deref().unwrap_or(name)));
    run.suppose(Event::Pinned(workspace.to_string_lossy().into_owned()));
    run.suppose(Event::TasksAdded(plan.tasks.iter().cloned().map(Arc::new).collect()));
    run.suppose(Event::FallbackRead(config::load(workspace)?.choices(&run)));
    Ok(run)
}

/// What would stand in the way of running `plan`, found without storing anything.
pub async fn obstacles(
    plan: &Plan,
    caller: &Caller,
    workspace: &Path,
    environment: &Environment,
) -> Result<Vec<Problem>> {
    let has_agents = plan.tasks.iter().any(|task| task.is_agent() || task.review.is_some());
    let asks_for_worktrees = plan.code.isolation == Some(Isolation::Worktree)
        || caller.choices.contains(&Choice::Isolation(Isolation::Worktree));
    if !has_agents && !asks_for_worktrees {
        return config::load(workspace).map(|_| Vec::new());
    }
    let mut run = rehearsal(plan, "", workspace)?;
    let code = isolation::settle(&plan.code, workspace, environment).await;
    run.suppose(Event::Code(CodeEvent::Planned(code)));
    caller.choices.iter().for_each(|choice| run.suppose(Event::Chosen(choice.clone())));
    if let Some(stranded) = isolation::stranded_edge(&run) {
        return Err(stranded.into());
    }
    let mut problems = harness::problems(&run, workspace, environment).await;
    problems.extend(isolation::problems(&run, workspace, environment, None).await?);
    Ok(problems)
}

impl Service {
    /// Makes a Run of the plan file in `bytes`. `name` is its objective unless it states one.
    pub async fn apply(&self, bytes: &[u8], name: &str, caller: &Caller) -> Result<Applied> {
        let (plan, import, warnings, workspace) = self.prepare(bytes, caller).await?;
        let applied = self.make(plan, name, &workspace, warnings).await?;
        self.await_orca(&applied.run_id).await?;
        Ok(Applied { import, ..applied })
    }

    /// Like [`Service::apply`], and starts it. A plan that cannot start is not stored.
    pub async fn apply_and_start(
        &self,
        bytes: &[u8],
        name: &str,
        caller: Caller,
    ) -> Result<Applied> {
        let (plan, import, problems, workspace) = self.prepare(bytes, &caller).await?;
        if !problems.is_empty() {
            return Err(crate::Error::Blocked(problems));
        }
        let applied = self.make(plan, name, &workspace, problems).await?;
        self.execute(&applied.run_id, Command::Start, caller).await?;
        Ok(Applied { import, ..applied })
    }

    /// Makes an empty Run, in Orca if that knows the workspace.
    pub async fn create_run(&self, objective: &str, workspace: Option<&str>) -> Result<RunId> {
        if objective.trim().is_empty() {
            return Err(model::Refusal::BadChoice("a Run needs an objective".to_owned()).into());
        }
        let workspace = self.workspace(workspace)?;
        let plan = Plan {
            engine: Some(choose_engine(None, self.orca(), &workspace).await),
            ..Plan::default()
        };
        let id = self.make(plan, objective.trim(), &workspace, Vec::new()).await?.run_id;
        self.await_orca(&id).await?;
        Ok(id)
    }

    async fn prepare(
        &self,
        bytes: &[u8],
        caller: &Caller,
    ) -> Result<(Plan, Option<plan::Import>, Vec<Problem>, std::path::PathBuf)> {
        self.admit(caller)?;
        let workspace = self.workspace(caller.workspace.as_deref())?;
        let checked = plan::parse_with(bytes, &plan::Options::in_workspace(&workspace))?;
        let engine = choose_engine(checked.engine(), self.orca(), &workspace).await;
        let import = checked.import().cloned();
        let plan = checked.on(engine)?;
        let problems =
            obstacles(&plan, caller, &workspace, &self.environment_for(caller, &workspace)?)
                .await?;
        Ok((plan, import, problems, workspace))
    }

    async fn make(
        &self,
        plan: Plan,
        name: &str,
        workspace: &Path,
        warnings: Vec<Problem>,
    ) -> Result<Applied> {
        let objective = plan.objective.clone().unwrap_or_else(|| name.to_owned());
        let environment = self.environment_for(&Caller::default(), workspace)?;
        let plan =
            Plan { code: isolation::settle(&plan.code, workspace, &environment).await, ..plan };
        let info = info_of(&plan, &objective);
        let (engine, tasks, path) =
            (info.engine, plan.tasks.len(), workspace.to_string_lossy().into_owned());
        let run_id = if engine == Engine::Orca {
            // A caller that hangs up must not leave half a Run behind.
            let (world, workspace) = (self.world.clone(), workspace.to_owned());
            let making = self.world.tasks.spawn(async move {
                orca::apply(&world, plan, &objective, &workspace, |tasks| {
                    vec![Event::TasksAdded(tasks)]
                })
                .await
            });
            making.await.map_err(|_| crate::Error::ShuttingDown)??
        } else {
            let id = info.id.clone();
            let events = vec![
                Event::Pinned(path.clone()),
                Event::Code(CodeEvent::Planned(plan.code)),
                Event::TasksAdded(plan.tasks.into_iter().map(Arc::new).collect()),
            ];
            self.world
                .coordinator
                .ask(|coordinator| {
                    coordinator.create(info, Durability::PowerLoss, |draft| draft.emit_all(events))
                })
                .await?;
            id
        };
        Ok(Applied { run_id, engine, workspace: path, tasks, warnings, import: None })
    }
}

//! Making Runs, and clearing them all.

use std::{path::Path, sync::Arc};

use model::{
    Choice, CodeEvent, Command, Engine, Event, Isolation, Plan, Problem, Recorded, Run, RunId,
    RunInfo,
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
        defaults: plan.defaults.clone(),
    }
}

/// What would stand in the way of running `plan`, found without storing anything.
pub async fn obstacles(
    plan: &Plan,
    caller: &Caller,
    workspace: &Path,
    environment: &Environment,
) -> Result<Vec<Problem>> {
    let config = config::load(workspace)?;
    let has_agents = plan.tasks.iter().any(|task| task.is_agent() || task.review.is_some());
    let asks_for_worktrees = plan.code.isolation == Some(Isolation::Worktree)
        || caller.choices.contains(&Choice::Isolation(Isolation::Worktree));
    if !has_agents && !asks_for_worktrees {
        return Ok(Vec::new());
    }
    let mut run = Run::new(info_of(plan, ""));
    let apply =
        |run: &mut Run, event| drop(run.apply(&Recorded { seq: 0, at: clock::now(), event }));
    apply(&mut run, Event::TasksAdded(plan.tasks.iter().cloned().map(Arc::new).collect()));
    apply(
        &mut run,
        Event::Code(CodeEvent::Planned(
            isolation::settle(&plan.code, workspace, environment).await,
        )),
    );
    let fallback = config.choices(&run);
    std::iter::once(Event::FallbackRead(fallback))
        .chain(caller.choices.iter().cloned().map(Event::Chosen))
        .for_each(|event| apply(&mut run, event));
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

    /// Clears the tasks of every Run in Orca, which has no narrower reset.
    pub async fn reset(&self) -> Result<()> {
        self.clear_runs(&[Engine::Orca]).await
    }

    /// Like [`Service::reset`], and of every local Run too.
    pub async fn reset_all(&self) -> Result<()> {
        self.clear_runs(&[Engine::Orca, Engine::Local]).await
    }

    async fn clear_runs(&self, engines: &[Engine]) -> Result<()> {
        let busy = self.world.coordinator.ask(|coordinator| {
            Ok(coordinator
                .loaded_runs()
                .find(|run| run.needs_attention())
                .map(|run| run.id().clone()))
        });
        if let Some(id) = busy.await? {
            return Err(Problem::new("run_active", format!("the Run {id} is active"))
                .fixed_by(format!("orca-dag stop {id}"))
                .into());
        }
        match self.orca().reset().await {
            Err(error) if error.code() == "orca_missing" => {}
            reset => reset?,
        }
        for summary in self
            .stored_runs()
            .await?
            .into_iter()
            .filter(|summary| engines.contains(&summary.engine) && summary.counts.total() > 0)
        {
            let clear = |draft: &mut crate::coordinator::Draft<'_>| {
                if !draft.needs_attention() {
                    draft.emit(Event::TasksRemoved(
                        draft.tasks.iter().map(|task| task.def.id.clone()).collect(),
                    ));
                }
            };
            self.world.coordinator.change(&summary.id, clear).await?;
        }
        Ok(())
    }
}

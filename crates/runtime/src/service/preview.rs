//! What pressing Run would do.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use model::{Isolation, Phase, Preview, PreviewCommand, Run, RunId, TaskIndex, Work};

use super::{Caller, Service, execute::with_choices, isolation};
use crate::{Error, Result};

impl Service {
    /// In the caller's workspace, and with their choices.
    pub async fn preview(&self, id: &RunId, caller: Caller) -> Result<Preview> {
        let mut run = self.fresh_run(id).await?;
        let workspace = self.workspace_of(&run, caller.workspace.as_deref()).ok();
        let (mut problems, mut code) = (Vec::new(), Default::default());
        if let Some(workspace) = &workspace {
            match self.with_config(run.clone(), workspace).await {
                Err(Error::Blocked(found)) => problems = found,
                configured => run = configured?,
            }
            run = with_choices(run, &caller)?;
            problems.extend(self.obstacles_to_run(&run, &caller, workspace).await?);
            if let Ok(environment) = self.environment_for(&caller, workspace) {
                code = isolation::preview(&run, workspace, &environment, &self.world.home).await?;
            }
        }
        let holder =
            if run.would_take_seat() { self.orca().holder(id).await.ok().flatten() } else { None };
        let agents: BTreeSet<_> = to_do(&run).flat_map(|task| harnesses(&run, task)).collect();
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let open = self.workspaces.paths().into_iter().filter(|_| run.workspace.is_none());
        let (home, seen) = (self.world.home.clone(), run.clone());
        let outline = crate::folders::off_thread(move || Ok(crate::outline(&seen, &home)));
        Ok(Preview {
            outline: outline.await?,
            workspace: workspace.map(text),
            workspaces: open.map(text).collect(),
            takes_from: holder.filter(|holder| Some(holder) != run.terminal.as_ref()),
            agents: agents.into_iter().collect(),
            commands: commands(&run),
            code,
            problems,
        })
    }
}

fn to_do(run: &Run) -> impl Iterator<Item = TaskIndex> {
    (0..run.tasks.len()).filter(|&task| run.phase(task) != Phase::Completed)
}

/// The task's own and its reviewer's.
fn harnesses(run: &Run, task: TaskIndex) -> impl Iterator<Item = model::Harness> {
    let own = run.task(task).def.is_agent().then(|| run.agent(task));
    own.into_iter().chain(run.reviewer(task)).map(|agent| agent.harness)
}

/// Everything that will be given to a shell, in the order of its first use.
fn commands(run: &Run) -> Vec<PreviewCommand> {
    let (mut commands, mut places) = (Vec::<PreviewCommand>::new(), HashMap::new());
    let mut add = |command: &str, user: String| {
        let place = *places.entry(command.to_owned()).or_insert_with(|| {
            commands.push(PreviewCommand { command: command.to_owned(), tasks: Vec::new() });
            commands.len() - 1
        });
        commands[place].tasks.push(user);
    };
    let plan = &run.code.plan;
    let setup = plan.setup.iter().filter(|_| run.isolation() == Isolation::Worktree);
    setup.for_each(|command| add(command, "The setup of each worktree".to_owned()));
    for task in to_do(run) {
        let def = &run.task(task).def;
        if let Work::Run(command) = &def.work {
            add(command, def.label().to_owned());
        }
        let custom = harnesses(run, task).filter(model::Harness::is_command);
        custom.for_each(|harness| add(harness.as_str(), def.label().to_owned()));
        def.verify.iter().for_each(|command| add(command, format!("The check of {}", def.label())));
    }
    plan.verify.iter().for_each(|command| add(command, "The check of the result".to_owned()));
    commands
}

//! Carrying out a person's commands.

use std::{path::Path, time::Duration};

use model::{Choice, Command, Event, Mode, Phase, Problem, Run, RunId, Seat, TerminalId, limits};
use serde::{Deserialize, Serialize};

use super::{Service, isolation, workspaces::not_open};
use crate::{
    Environment, Error, Result,
    config::{self, Config},
    coordinator::{Coordinator, Draft},
    harness,
    store::Durability,
};

/// How long a caller waits for Orca to catch up with a change that is already stored.
const ORCA_PATIENCE: Duration = Duration::from_secs(20);

/// Who asks, and from where.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Caller {
    /// Where a new Run, or one that is not pinned yet, is to run.
    pub workspace: Option<String>,
    /// For a Run that starts now. Without it, that of the command that opened the workspace.
    pub environment: Option<Environment>,
    /// Settings for this Run alone, made together with the command.
    pub choices: Vec<Choice>,
    /// The caller is a task's process.
    pub inside_task: bool,
    /// The Orca terminal that the caller is in.
    pub terminal: Option<TerminalId>,
}

impl Service {
    pub async fn execute(&self, id: &RunId, command: Command, caller: Caller) -> Result<()> {
        let reaches_orca = command.needs_coordinator();
        let mut run = if reaches_orca { self.fresh_run(id).await? } else { self.run(id).await? };
        // A task may make a Run of its own with any settings, as it could write them in the plan.
        let widens = run.started_at.is_some() && caller.choices.iter().any(Choice::grants);
        if command.is_for_people() || widens {
            self.refuse_tasks(&caller).await?;
        }
        self.admit(&caller)?;
        let workspace = self.workspace_of(&run, caller.workspace.as_deref());
        if let (Command::Choose(choice), Ok(workspace)) = (&command, &workspace) {
            run.handle(&command)?;
            remember(choice, workspace);
        }
        let workspace = if reaches_orca { Some(workspace?) } else { None };
        let environment =
            workspace.as_ref().and_then(|workspace| self.environment_for(&caller, workspace).ok());

        let goes_on_already = run.mode == Mode::Running && run.hold().is_none();
        if let Some(workspace) =
            workspace.as_ref().filter(|_| command == Command::Start && !goes_on_already)
        {
            run = self.with_config(run, workspace).await?;
            let problems = self
                .obstacles_to_run(&with_choices(run.clone(), &caller)?, &caller, workspace)
                .await?;
            if !problems.is_empty() {
                return Err(Error::Blocked(problems));
            }
        }
        let starts = run.handle(&command).is_ok_and(|events| events.contains(&Event::Started));
        let base = match &workspace {
            Some(workspace) if starts => {
                let environment = environment.clone().unwrap_or_else(Environment::of_this_process);
                isolation::base(
                    &with_choices(run, &caller)?,
                    workspace,
                    &environment,
                    &self.world.home,
                )
                .await?
            }
            _ => None,
        };
        let order = Order {
            base,
            id: id.clone(),
            command,
            choices: caller.choices,
            pin: workspace.map(|path| path.to_string_lossy().into_owned()),
            environment,
        };
        let publishing = self.publishing.clone();
        let carry_out = move |coordinator: &mut Coordinator| {
            publishing.refuse(&order.id)?;
            order.carry_out(coordinator)
        };
        self.world.coordinator.ask(carry_out).await
    }

    /// Waits until Orca has been told all that we decided, and a Run that is not active is let go.
    pub async fn await_orca(&self, id: &RunId) -> Result<()> {
        let caught_up = |run: &Run| {
            let done = if run.is_active() {
                run.seat != Seat::Wanted
                    && run.editing.adding.is_empty()
                    && run.unsynced().all(|task| run.phase(task) == Phase::Working)
            } else {
                !run.needs_attention()
            };
            (done || run.hold().is_some()).then_some(())
        };
        self.wait_for(id, ORCA_PATIENCE, caught_up).await
    }

    /// Waits until a Run that was told to stop or park has done so.
    pub async fn await_stop(&self, id: &RunId) -> Result<()> {
        self.wait_for(id, ORCA_PATIENCE, |run| {
            let is_halting =
                run.live_attempts().any(|(_, live)| live.halt == Some(model::Halt::Stop));
            (run.mode != Mode::Stopping && !is_halting || run.trouble.is_some()).then_some(())
        })
        .await
    }

    /// A command line brings its workspace along.
    pub(super) fn admit(&self, caller: &Caller) -> Result<()> {
        match (&caller.workspace, &caller.environment) {
            (Some(workspace), Some(environment)) => {
                self.workspaces.add(Path::new(workspace), environment).map(drop)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn environment_for(&self, caller: &Caller, workspace: &Path) -> Result<Environment> {
        caller
            .environment
            .clone()
            .or_else(|| self.workspaces.environment(workspace))
            .ok_or_else(|| not_open(workspace).into())
    }

    pub(super) async fn obstacles_to_run(
        &self,
        run: &Run,
        caller: &Caller,
        workspace: &Path,
    ) -> Result<Vec<Problem>> {
        if !workspace.is_dir() {
            return Ok(vec![Problem::new(
                "workspace_not_found",
                format!("the workspace {} is gone", workspace.display()),
            )]);
        }
        let id = run.id().clone();
        let held = self
            .world
            .coordinator
            .ask(move |coordinator| Ok(coordinator.environment(&id).cloned()))
            .await?
            .filter(|_| run.is_active());
        let Some(environment) = held.or_else(|| self.environment_for(caller, workspace).ok())
        else {
            return Ok(vec![not_open(workspace)]);
        };
        let mut problems = harness::problems(run, workspace, &environment).await;
        problems.extend(
            isolation::problems(run, workspace, &environment, Some(&self.world.home)).await?,
        );
        problems.extend(self.orca().unknown_servers(run).await);
        if run.would_take_seat() {
            problems.extend(self.orca().check(workspace).await.err().map(|error| error.problem()));
        }
        Ok(problems)
    }

    pub(super) async fn refuse_tasks(&self, caller: &Caller) -> Result<()> {
        let terminal = caller.terminal.clone();
        let is_worker = self.world.coordinator.ask(move |coordinator| {
            let mut workers = coordinator
                .loaded_runs()
                .flat_map(Run::live_attempts)
                .filter_map(|(_, attempt)| attempt.orca_worker());
            Ok(terminal.is_some() && workers.any(|worker| worker.terminal == terminal))
        });
        if caller.inside_task || is_worker.await? {
            return Err(Problem::new(
                "inside_task",
                "this is for a person to do, and is refused from inside a task",
            )
            .into());
        }
        Ok(())
    }
}

/// The Run as it would be with the caller's choices.
pub(super) fn with_choices(mut run: Run, caller: &Caller) -> Result<Run> {
    for choice in &caller.choices {
        for event in run.handle(&Command::Choose(choice.clone()))? {
            run.suppose(event);
        }
    }
    Ok(run)
}

/// Keeps a choice as the workspace's default for later Runs. The Run has it either way.
fn remember(choice: &Choice, workspace: &Path) {
    let patch = match choice.clone() {
        Choice::DefaultHarness(harness) => {
            Config { default_harness: Some(harness.to_string()), ..Config::default() }
        }
        Choice::MaxParallel(count) => {
            Config { max_concurrency: Some(count.into()), ..Config::default() }
        }
        Choice::Layout(layout) => Config { layout: Some(layout), ..Config::default() },
        _ => return,
    };
    if let Err(error) = config::merge(workspace, &patch) {
        tracing::warn!(%error, "a choice was not saved for the workspace");
    }
}

/// A command with all that it needs, to be carried out in one step of the actor.
struct Order {
    id: RunId,
    command: Command,
    choices: Vec<Choice>,
    pin: Option<String>,
    base: Option<model::Base>,
    environment: Option<Environment>,
}

impl Order {
    fn carry_out(self, coordinator: &mut Coordinator) -> Result<()> {
        let Self { id, command, choices, pin, base, environment } = self;
        let seated = coordinator
            .loaded_runs()
            .filter(|run| {
                *run.id() != id
                    && run.is_active()
                    && matches!(run.seat, Seat::Wanted | Seat::Held(_))
            })
            .count();
        let closing = coordinator.closing;
        let run = coordinator.run(&id)?;
        let mut events = Vec::new();
        for choice in choices {
            events.extend(run.handle(&Command::Choose(choice))?);
        }
        events.extend(run.handle(&command)?);
        let starts = events.contains(&Event::Started);
        // Of several who press Run at once, the first says what it starts from.
        let base = base.filter(|_| starts && run.code.base.is_none());
        events.splice(0..0, base.map(|base| Event::Code(model::CodeEvent::Based(base))));
        if closing && (starts || command == Command::Start) {
            return Err(Error::ShuttingDown);
        }
        if run.on_orca()
            && (starts || command == Command::Start)
            && seated >= limits::ACTIVE_ORCA_RUNS
        {
            let message = format!(
                "{seated} Runs are active in Orca, which is the limit; stop one, or wait for one to finish"
            );
            return Err(Problem::new("too_many_runs", message).into());
        }
        let pin = pin.filter(|_| run.workspace.is_none() && !events.is_empty());

        // A Run's environment is fixed when it starts, and replaced only once it is lost or over.
        let begins_afresh = matches!(
            command,
            Command::Start | Command::Resume { .. } | Command::Attend | Command::Take(_)
        ) && !run.is_active();
        let may_supply =
            starts || matches!(command, Command::Start | Command::Attend | Command::Take(_));
        if environment.is_some()
            && (begins_afresh || may_supply && coordinator.environment(&id).is_none())
        {
            coordinator.set_environment(&id, environment);
        }
        let durability = if matches!(command, Command::Choose(_)) {
            Durability::Crash
        } else {
            Durability::PowerLoss
        };
        coordinator.change(&id, durability, |draft: &mut Draft<'_>| {
            draft.emit_all(pin.map(Event::Pinned).into_iter().chain(events).collect())
        })
    }
}

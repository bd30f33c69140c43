//! Handing a task to somebody who does it by hand, and taking it back for its checks.

use model::{Command, Mark, Mode, Next, Phase, Refusal, Run, RunId, TaskId, TaskIndex};
use serde::{Deserialize, Serialize};

use super::{Caller, Service};
use crate::{Error, Result, briefing, folders::RunFolder};

/// A task, and all that doing it takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Handout {
    pub task: TaskId,
    /// A spec, or a command, and what an agent would be told with it.
    pub briefing: String,
    pub is_command: bool,
    /// Where to work. `None` if that is a worktree which has yet to be made.
    pub folder: Option<String>,
    pub context: String,
    /// No agent will start it.
    pub taken: bool,
}

impl Service {
    /// `task`, or else what is next. It is taken if it needs a checkout, or an agent would start it.
    pub async fn hand_out(
        &self,
        id: &RunId,
        task: Option<TaskId>,
        dry: bool,
        caller: Caller,
    ) -> Result<Option<Handout>> {
        self.admit(&caller)?;
        let mut run = self.fresh_run(id).await?;
        let is_at_gate =
            [Phase::Asking, Phase::Passing].iter().any(|&phase| run.in_phase(phase).len() > 0);
        if !dry
            && task.is_none()
            && run.next_by_hand().is_none()
            && (is_at_gate || run.wants_finale())
        {
            self.execute(id, Command::Attend, caller.clone()).await?;
            self.await_orca(id).await?;
            run = self.stored(id).await?;
        }
        let named = task.map(|task| run.named(&task)).transpose()?;
        let Some(mut index) = named.or_else(|| run.next_by_hand()) else { return Ok(None) };
        run.check_free(index)?;
        if !dry && (run.needs_checkout(index) || run.mode == Mode::Running) {
            (run, index) = self.take(id, &run.task(index).def.id, caller.clone()).await?;
        }

        let (task, folder) = (run.task(index), RunFolder::new(&self.world.home, id));
        let taken = task.live_attempt().is_some();
        let briefing = if taken {
            let path = folder.briefing(&task.def);
            std::fs::read_to_string(&path).map_err(Error::file(&path))?
        } else {
            briefing::prompt(&run, index, briefing::background(&run, index, &folder).as_deref())
        };
        let place = match run.code.base.as_ref().zip(task.checkout()) {
            _ if !run.is_isolated(index) => {
                Some(self.workspace_of(&run, caller.workspace.as_deref())?)
            }
            Some((base, checkout)) => Some([&checkout.path, &base.prefix].into_iter().collect()),
            None => None,
        };
        Ok(Some(Handout {
            task: task.def.name().into(),
            briefing,
            is_command: !task.def.is_agent(),
            folder: place.map(|path| path.components().as_path().display().to_string()),
            context: folder.context().display().to_string(),
            taken,
        }))
    }

    /// Returns once the task's checks, and an agent's review, have had their say.
    pub async fn mark(
        &self,
        id: &RunId,
        task: TaskId,
        mark: Mark,
        note: String,
        caller: Caller,
    ) -> Result<()> {
        self.refuse_tasks(&caller).await?;
        self.take(id, &task, caller.clone()).await?;
        self.execute(id, Command::Mark(task.clone(), mark, note), caller).await?;
        self.until_task(id, &task, |run, task| {
            let is_judged = match run.phase(task) {
                Phase::Working => run.task(task).live_attempt().is_some_and(|live| {
                    !live.by_hand && live.role == model::Role::Work
                        || live.open_requests().count() > 0
                }),
                Phase::Queued => run.task(task).next == Next::Work || run.outage_of(task).is_some(),
                _ => true,
            };
            is_judged || run.hold().is_some() || !run.is_active()
        })
        .await?;
        self.await_orca(id).await
    }

    /// Returns once the task's checkout is ready.
    async fn take(&self, id: &RunId, task: &TaskId, caller: Caller) -> Result<(Run, TaskIndex)> {
        self.execute(id, Command::Take(task.clone()), caller).await?;
        let is_settled = |run: &Run, task| {
            run.task(task).live_attempt().is_none_or(|live| live.prepared_at.is_some())
        };
        let run = self.until_task(id, task, is_settled).await?;
        let index = run.named(task)?;
        if run.task(index).live_attempt().is_some_and(model::Attempt::is_in_hand) {
            return Ok((run, index));
        }
        let ending = run.task(index).attempts.last().and_then(|last| last.ending.as_ref());
        let why = match ending.map(|ending| &ending.outcome) {
            Some(model::Outcome::Failed { why, .. }) => why.clone(),
            _ => run.reason(index).unwrap_or_default(),
        };
        Err(Refusal::WrongState(format!("`{}` could not be made ready: {why}", run.name(index)))
            .into())
    }

    async fn until_task(
        &self,
        id: &RunId,
        task: &TaskId,
        holds: fn(&Run, TaskIndex) -> bool,
    ) -> Result<Run> {
        let task = task.clone();
        let found = move |run: &Run| {
            run.find(task.as_str()).is_none_or(|at| holds(run, at)).then(|| run.clone())
        };
        self.following(id).await?.0.until(found).await
    }
}

//! What an engine is given. It starts, watches and stops attempts, and reports through these.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use model::{
    Answer, Attempt, Outcome, Role, Run, Stage, Steer, TaskDef, TaskEvent, TaskId, TaskIndex,
};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Draft, RunLink};
use crate::{
    Environment,
    folders::RunFolder,
    local::{ShellStep, tree::Tree},
    logs::Log,
    orca::Orca,
    store::Durability,
};

/// One live attempt, already recorded.
pub(crate) struct Job {
    pub run: RunLink,
    pub def: Arc<TaskDef>,
    pub attempt: Attempt,
    /// The number of the Run's last event when the job was made.
    pub seq: u64,
    /// Where its commands run: the Run's workspace, or the same place in the task's worktree.
    pub workspace: PathBuf,
    pub needs_checkout: bool,
    /// Orca's id for the worktree that its worker is to start in.
    pub worktree: Option<String>,
    pub orca: Orca,
    pub folder: RunFolder,
    /// `None` when the attempt was started earlier, by another server or coordinator.
    pub environment: Option<Environment>,
    /// Its spec and briefing.
    pub prompt: String,
    /// The briefing without the spec.
    pub background: Option<String>,
    pub answer: Option<Answer>,
    /// End the attempt.
    pub halt: CancellationToken,
    /// The Run has finished, or the server is going.
    pub run_over: CancellationToken,
}

/// What a conversation needs besides its [`Job`].
pub(crate) struct Talk {
    /// The conversation to go on with.
    pub resume: Option<model::Conversation>,
    pub is_lane: bool,
    pub leases: crate::leases::Leases,
    pub permissions: model::Permissions,
    pub steering: mpsc::Receiver<Steer>,
}

/// An attempt that has ended, and whose worker in Orca is still there.
pub(crate) struct Ended {
    pub run: RunLink,
    pub task: TaskId,
    pub attempt: Attempt,
    pub log: Log,
}

impl Job {
    pub fn log(&self) -> Log {
        Log::new(self.folder.logs(&self.def), self.attempt.number)
    }

    /// The file that holds its prompt.
    pub fn briefing(&self) -> PathBuf {
        match self.attempt.role {
            Role::Work => self.folder.briefing(&self.def),
            Role::Review => self.folder.task_file(&self.def, "review.md"),
            Role::Resolve => self.folder.task_file(&self.def, "conflict.md"),
        }
    }

    pub fn step(&self, stage: Stage, command: &str, folder: &Path) -> ShellStep {
        ShellStep {
            stage,
            command: command.to_owned(),
            folder: folder.to_owned(),
            environment: self.environment.clone().unwrap_or_else(|| Vec::new().into()),
            variables: self.variables().collect(),
            log: self.log().of_stage(stage),
            run: self.run.clone(),
            task: self.def.id.clone(),
            tree: Tree::of_run(self.run.id()).with_task(self.def.name()),
            halt: self.halt.clone(),
        }
    }

    /// What a task's process is told through its environment.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        let answer = self.answer.as_ref();
        let variables = [
            (Environment::RUN, Some(self.run.id().as_str().into())),
            (Environment::TASK, Some(self.def.name().into())),
            (Environment::CONTEXT, Some(self.folder.context().into())),
            (Environment::ANSWER, answer.map(|answer| answer.text.as_str().into())),
            (Environment::NOTE, answer.and_then(|answer| answer.note.as_deref()).map(Into::into)),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// Finds the task in a Run, for as long as this attempt is its live one. An engine's job is
    /// over once the checks have begun.
    pub fn locator(&self) -> impl Fn(&Run) -> Option<TaskIndex> + Clone + Send + use<> {
        let (task, own) = (self.def.id.clone(), self.attempt.part());
        move |run| {
            run.find(task.as_str())
                .filter(|&index| run.task(index).live_attempt().map(Attempt::part) == Some(own))
        }
    }

    /// Changes the Run, unless the attempt has ended meanwhile.
    pub async fn record(
        &self,
        write: impl FnOnce(&mut Draft<'_>, TaskIndex) + Clone + Send + 'static,
    ) {
        let locate = self.locator();
        self.run
            .record(move |draft| {
                locate(draft).into_iter().for_each(|task| write.clone()(draft, task))
            })
            .await;
    }

    pub async fn report(&self, event: TaskEvent) {
        self.record(|draft, task| draft.emit_for(task, event)).await;
    }

    pub async fn conclude(&self, outcome: Outcome) {
        self.record(|draft, task| draft.conclude(task, outcome)).await;
    }

    /// Like [`Job::report`], for what is useful but not worth waiting for.
    pub fn note(&self, event: TaskEvent) {
        let (id, locate) = (self.run.id().clone(), self.locator());
        self.run.coordinator().tell(move |coordinator| {
            let write =
                |draft: &mut Draft<'_>| locate(draft).map(|task| draft.emit_for(task, event));
            coordinator.change(&id, Durability::Crash, write).ok();
        });
    }
}

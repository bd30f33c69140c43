//! A command of the plan's that is not the task itself.

use std::{ffi::OsString, future::pending, path::PathBuf, process::Stdio};

use model::{Outcome, Stage, TaskId};

use tokio_util::sync::CancellationToken;

use super::{
    Process, shell,
    tree::{self, Tree},
};
use crate::{Environment, clock, coordinator::RunLink, logs::Log};

pub(crate) struct ShellStep {
    pub stage: Stage,
    pub command: String,
    pub folder: PathBuf,
    pub environment: Environment,
    pub variables: Vec<(&'static str, OsString)>,
    pub log: Log,
    pub run: RunLink,
    pub task: TaskId,
    /// Ended with it unless it passes.
    pub tree: Tree,
    pub halt: CancellationToken,
}

impl ShellStep {
    /// Its last output if it passes. What it leaves in the background is ended.
    pub async fn run(self) -> Result<String, Outcome> {
        let failed = |why| format!("{} failed: {why}", self.stage.as_str());
        let mut command = shell(&self.command, &self.folder, &self.environment);
        command.envs(self.variables).stdin(Stdio::null());
        let mut process = Process::spawn(command, self.log, &self.run, &self.task)
            .map_err(|error| Outcome::failed(failed(error.to_string())))?;
        let (pid, at) = (process.pid, clock::now());
        let outcome = process.wait(&self.halt, self.tree.with_group(pid, at), pending()).await;
        if tree::group_exists(pid) {
            Tree::of_run(self.run.id()).with_group(pid, at).end().await;
        }
        match outcome {
            Outcome::Succeeded { result } => Ok(result),
            Outcome::Failed { why, output } => Err(Outcome::Failed { why: failed(why), output }),
            stopped => Err(stopped),
        }
    }
}

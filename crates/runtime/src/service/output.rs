//! Reading what attempts and their checks have printed, a page at a time: at `from`, or else the last.

use std::{path::PathBuf, time::Duration};

use model::{Attempt, LogPage, Run, RunId, Stage, TaskId, TranscriptPage};

use super::Service;
use crate::{Error, Result, folders::RunFolder, logs::Log, orca, transcript};

/// How long a copy of a worker's screen serves every panel that shows it.
const SCREEN_FRESH: Duration = Duration::from_millis(1500);

impl Service {
    /// Of an attempt, or of its `setup` or `verify`; without a task, of the result's.
    pub async fn output(
        &self,
        id: &RunId,
        task: Option<&TaskId>,
        attempt: u32,
        stage: Option<Stage>,
        from: Option<u64>,
    ) -> Result<LogPage> {
        let Some(task) = task else {
            let folder = RunFolder::new(&self.world.home, id).result_logs();
            let log = Log::new(folder.clone(), 1).of_stage(stage.unwrap_or(Stage::Verify));
            return log.read(from).map_err(Error::file(&folder));
        };
        let (folder, tried) = self.find_attempt(id, task, attempt).await?;
        let log = Log::new(folder.clone(), attempt);
        let is_stale = |live: bool| log.screen_age().is_none_or(|age| live && age > SCREEN_FRESH);
        let page = match (stage, tried) {
            (Some(stage), _) => log.of_stage(stage).read(from),
            (None, Some(tried)) if tried.conversation.is_some() => {
                transcript::read_as_log(log, from)
            }
            (None, Some(tried)) if !tried.released && is_stale(tried.is_live()) => {
                orca::save_output(self.orca(), &tried, &log).await;
                log.read(from)
            }
            (None, _) => log.read(from),
        };
        page.map_err(Error::file(&folder))
    }

    pub async fn transcript(
        &self,
        id: &RunId,
        task: &TaskId,
        attempt: u32,
        from: Option<u64>,
    ) -> Result<TranscriptPage> {
        let (folder, _) = self.find_attempt(id, task, attempt).await?;
        transcript::read(Log::new(folder.clone(), attempt), from).map_err(Error::file(&folder))
    }

    /// With the folder of its task's logs.
    async fn find_attempt(
        &self,
        id: &RunId,
        task: &TaskId,
        attempt: u32,
    ) -> Result<(PathBuf, Option<Attempt>)> {
        let (name, folder) = (task.clone(), RunFolder::new(&self.world.home, id));
        let find = move |run: &Run| {
            let task = run.task(run.named(&name)?);
            Ok((folder.logs(&task.def), task.attempt(attempt).cloned()))
        };
        self.world.coordinator.read(id, find).await?
    }
}

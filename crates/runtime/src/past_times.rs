//! How long a Run's tasks took in earlier Runs.

use std::{collections::HashMap, path::Path};

use model::{Attempt, Millis, Run, Task, TaskIndex, Verdict};

use crate::{Result, folders, store::Store};

const MOST_RUNS: usize = 20;
/// Replaying more would make `check` slow.
const MOST_TASKS: usize = 5_000;

/// The median for each task that has been done before. History that cannot be read is none.
pub fn of(run: &Run, home: &Path, workspace: &Path) -> HashMap<TaskIndex, Millis> {
    let mut samples = HashMap::<TaskIndex, Vec<Millis>>::new();
    for earlier in latest_runs(run, home, workspace).unwrap_or_default() {
        let is_same_plan =
            earlier.info.objective == run.info.objective || is_same_workflow(run, &earlier);
        for task in &earlier.tasks {
            let same = run
                .find(task.def.name())
                .filter(|&own| is_same_plan || run.task(own).def.work == task.def.work);
            if let Some((own, time)) = same.zip(time_taken(task)) {
                samples.entry(own).or_default().push(time);
            }
        }
    }
    let median = |(task, mut times): (TaskIndex, Vec<Millis>)| {
        times.sort();
        (task, times[times.len() / 2])
    };
    samples.into_iter().map(median).collect()
}

fn is_same_workflow(run: &Run, earlier: &Run) -> bool {
    run.info.ticket.is_some()
        && earlier.info.ticket.is_some()
        && run.tasks.iter().all(|task| earlier.find(task.def.name()).is_some())
}

/// With its failures and reviews, as those will come again.
fn time_taken(task: &Task) -> Option<Millis> {
    let was_done_here =
        matches!(task.verdict, Some(Verdict::Accepted { .. })) && !task.attempts.is_empty();
    let time = |attempt: &Attempt| attempt.duration(attempt.started_at).0;
    was_done_here.then(|| Millis(task.attempts.iter().map(time).sum()))
}

fn latest_runs(run: &Run, home: &Path, workspace: &Path) -> Result<Vec<Run>> {
    let path = folders::database(home);
    if !path.exists() || run.tasks.iter().all(|task| task.def.estimate.is_some()) {
        return Ok(Vec::new());
    }
    let store = Store::open(&path)?;
    let mut room = MOST_TASKS;
    let worth_reading = store.summaries()?.into_iter().filter(|earlier| {
        let is_relevant = earlier.id != *run.id()
            && earlier.surface.is_none()
            && earlier.counts.completed > 0
            && earlier.workspace.as_deref().map(Path::new) == Some(workspace);
        is_relevant
            && room.checked_sub(earlier.counts.total()).inspect(|&left| room = left).is_some()
    });
    let loaded =
        worth_reading.take(MOST_RUNS).filter_map(|earlier| store.load(&earlier.id).transpose());
    loaded.map(|found| Ok(found?.1)).collect()
}

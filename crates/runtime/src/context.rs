//! The files in a Run's context folder that come from its events. They are written before the
//! events are stored, so they are there for every task that those let start.

use std::path::Path;

use model::{Event, Recorded, Run, TaskEvent};

use crate::folders::{RunFolder, write_file};

pub(crate) fn write(home: &Path, run: &Run, events: &[Recorded]) {
    let folder = || RunFolder::new(home, run.id());
    for Recorded { event, .. } in events {
        let written = match event {
            Event::Started => write_file(
                &folder().context().join("objective.md"),
                &format!("{}\n", run.info.objective),
            ),
            Event::Task(id, TaskEvent::Settled(_)) => {
                let Some(task) = run.find(id.as_str()).map(|index| run.task(index)) else {
                    continue;
                };
                let path = || folder().task_file(&task.def, "result.md");
                match task.result().filter(|result| !result.is_empty()) {
                    Some(result) => write_file(&path(), &format!("{}\n", result.trim_end())),
                    // An earlier attempt's result no longer holds.
                    None if task.attempts.len() > 1 && path().exists() => {
                        std::fs::remove_file(path())
                    }
                    None => continue,
                }
            }
            _ => continue,
        };
        written
            .unwrap_or_else(|error| tracing::error!(%error, "the context folder is not complete"));
    }
}

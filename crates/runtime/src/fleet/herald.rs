//! Turns a Run's changes into news, for browsers and the `notify` command alike.

use std::collections::HashSet;

use model::{Event, ItemId, Mode, News, NewsKind, Recorded, Run, TaskEvent, TaskId, Verdict};
use tokio::sync::broadcast;

use super::{first_line, name_of};

/// A listener that falls further behind loses the oldest, and so never holds up a Run.
const BACKLOG: usize = 128;

pub(crate) struct Herald(broadcast::Sender<News>);

impl Default for Herald {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl Herald {
    pub fn subscribe(&self) -> broadcast::Receiver<News> {
        self.0.subscribe()
    }

    /// `run` is the result of `events`, and `announced` was its inbox before them.
    pub fn announce(&self, run: &Run, events: &[Recorded], announced: &mut HashSet<ItemId>) {
        let tell = |event, task_id: Option<&TaskId>, what: String, text: &str| {
            let title = match task_id {
                Some(_) if run.lane.is_none() => format!("{what} · {}", name_of(run)),
                _ => what,
            };
            let [title, text] = [&title, text].map(|text| first_line(text).unwrap_or_default());
            let (run_id, task_id) = (run.id().clone(), task_id.cloned());
            self.0.send(News { event, run_id, task_id, title, text }).ok();
        };
        let before = std::mem::take(announced);
        for item in run.inbox() {
            if !before.contains(&item.id) {
                let what = format!("{} needs you", item.task_label);
                tell(NewsKind::Blocked, Some(&item.task_id), what, &item.question);
            }
            announced.insert(item.id);
        }
        for Recorded { event, .. } in events {
            match event {
                // Reading a Run from Orca also brings failures, of long ago.
                Event::Task(id, TaskEvent::Settled(Verdict::Failed { why }))
                    if run.started_at.is_some() =>
                {
                    let label = run.find(id.as_str()).map(|task| run.task(task).def.label());
                    let what = format!("{} failed", label.unwrap_or(id.as_str()));
                    tell(NewsKind::Failed, Some(id), what, why);
                }
                Event::SeatLost | Event::Trouble(Some(_)) if run.mode == Mode::Running => {
                    let why = run.hold().unwrap_or_default();
                    tell(NewsKind::Blocked, None, format!("{} is held up", name_of(run)), &why);
                }
                Event::Finished if run.mode == Mode::Ended => {
                    let counts = run.counts();
                    let done = format!("{} of {} done", counts.completed, counts.total());
                    let what = format!("{} {}", name_of(run), run.state());
                    tell(NewsKind::Finished, None, what, &done);
                }
                _ => {}
            }
        }
    }
}

//! Sends the page's edits one after another, and remembers how to take them back.

use std::sync::Arc;

use futures::lock::Mutex;
use leptos::{prelude::*, task::spawn_local};
use model::{ChangeKind, Changed, Edit, EditReport, Event, Landing, Recorded, Run, TaskId};

use crate::{
    api::{self, Failure},
    state::{Board, Dialog, Notice},
};

#[derive(Clone, Copy)]
pub struct Editor {
    /// The Run as the server has it, once that differs from what is shown: the Run with its draft.
    stored: StoredValue<Option<Run>>,
    /// The revision that this page's last edit made. Holding it is the turn to send the next.
    made: StoredValue<Arc<Mutex<u64>>>,
    /// A task that was just saved, to be shown once the stream has brought it.
    awaited: StoredValue<Option<TaskId>>,
    pub undo: RwSignal<Vec<String>>,
    pub redo: RwSignal<Vec<String>>,
}

/// What the task form opens with.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    New { needs: Vec<TaskId> },
    Task(TaskId),
    GateOf(TaskId),
}

impl Editor {
    /// Also returns the Run to show.
    pub fn new(run: Run) -> (Self, Run) {
        let (shown, stored) =
            if run.editing.is_ahead() { (run.drafted(), Some(run)) } else { (run, None) };
        let editor = Self {
            stored: StoredValue::new(stored),
            made: StoredValue::new(Arc::default()),
            awaited: StoredValue::new(None),
            undo: RwSignal::new(Vec::new()),
            redo: RwSignal::new(Vec::new()),
        };
        (editor, shown)
    }

    pub fn fold(self, shown: &mut Run, recorded: &Recorded) -> Changed {
        let mut stored = self.stored.write_value();
        if stored.is_none() && shown.on_orca() && matches!(recorded.event, Event::Plan(_)) {
            *stored = Some(shown.clone());
        }
        match stored.as_mut().map(|stored| (stored.apply(recorded), stored)) {
            Some((Changed::Shape, stored)) => {
                *shown = stored.drafted();
                Changed::Shape
            }
            _ => shown.apply(recorded),
        }
    }
}

impl Board {
    pub fn revision(self) -> u64 {
        self.run.read_untracked().editing.revision
    }

    /// Carries out an edit that was made looking at revision `seen`. What comes of it arrives on the stream.
    pub async fn try_edit(self, edit: Edit, seen: u64) -> Result<EditReport, Failure> {
        let Editor { made, undo, redo, .. } = self.editor;
        let made = made.get_value();
        let mut made = made.lock().await;
        // The stream may not have brought our own last edit yet.
        let base = seen.max(*made);
        let report = api::edit(Some(self.id()), None, edit, base, false).await?;
        if report.landing != Landing::Nowhere {
            redo.set(Vec::new());
            undo.update(|steps| {
                // Going back past somebody else's edit would overwrite it.
                steps.retain(|_| base == *made);
                steps.push(report.undo.clone());
            });
            *made = report.revision;
            self.tell(&report);
        }
        Ok(report)
    }

    pub fn edit(self, edit: Edit) {
        let seen = self.revision();
        spawn_local(async move {
            if let Err(failure) = self.try_edit(edit, seen).await {
                self.session.report(failure);
            }
        });
    }

    pub fn undo(self) {
        self.step(self.editor.undo, self.editor.redo);
    }

    pub fn redo(self) {
        self.step(self.editor.redo, self.editor.undo);
    }

    fn step(self, from: RwSignal<Vec<String>>, to: RwSignal<Vec<String>>) {
        let made = self.editor.made.get_value();
        spawn_local(async move {
            let mut made = made.lock().await;
            let Some(step) = from.read_untracked().last().cloned() else { return };
            match api::edit(Some(self.id()), None, Edit::Undo(step), *made, false).await {
                Ok(report) => {
                    from.write().pop();
                    to.write().push(report.undo.clone());
                    *made = report.revision;
                    self.tell(&report);
                }
                Err(failure) => self.session.report(failure),
            }
        });
    }

    /// Says what the drawing does not.
    fn tell(self, report: &EditReport) {
        let deleted = report.changes.iter().any(|change| change.kind == ChangeKind::Removed);
        let notice = match &report.not_started {
            Some(why) => Some(Notice::Failed(format!("saved, but not started: {why}"))),
            None if report.landing != Landing::InPlace => None,
            None if !report.outdated.is_empty() => Some(Notice::Done(
                "finished work is now out of date; nothing reruns until you ask".into(),
            )),
            None => deleted.then(|| Notice::Done("deleted".into())),
        };
        self.session.notice.set(notice);
    }

    pub fn await_task(self, name: TaskId) {
        self.editor.awaited.set_value(Some(name));
        self.show_awaited();
    }

    pub fn show_awaited(self) {
        let run = self.run.read_untracked();
        let found = self.editor.awaited.get_value().and_then(|name| run.find(name.as_str()));
        if let Some(task) = found {
            self.editor.awaited.set_value(None);
            self.canvas.turn_to(run.task(task).def.id.clone());
        }
    }

    pub fn open_form(self, subject: Subject) {
        self.session.dialog.set(Some(Dialog::Task(subject)));
    }

    /// Opens the form for a task that comes after the selected ones.
    pub fn add_task(self) {
        self.open_form(Subject::New { needs: self.selection.get_untracked() });
    }
}

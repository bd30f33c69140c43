//! What the page knows, as signals that every component reaches through context.

use leptos::{prelude::*, task::spawn_local};
use model::{
    Changed, Choice, Command, InboxItem, Problem, Recorded, Run, RunId, RunSummary, Status, TaskId,
    Timestamp,
};

use crate::{
    Assets, api,
    canvas::Canvas,
    edit::{Editor, Subject},
};

/// What every page has.
#[derive(Clone, Copy)]
pub struct Session {
    pub runs: RwSignal<Vec<RunSummary>>,
    /// False from losing the stream until it is back.
    pub connected: RwSignal<bool>,
    pub notice: RwSignal<Option<Notice>>,
    pub dialog: RwSignal<Option<Dialog>>,
    pub orca_problems: RwSignal<Vec<Problem>>,
    pub troubles: RwSignal<model::Troubles>,
    /// The time that durations are shown against. It moves only while something runs.
    pub now: RwSignal<Timestamp>,
    pub assets: StoredValue<Assets>,
    pub desk: Option<crate::Desk>,
    pub visits: crate::desk::Visits,
    served_at: Timestamp,
}

/// A passing message.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Done(String),
    Failed(String),
}

/// What covers the page until it is answered.
#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Start,
    /// Carrying this out takes the Run from another terminal in Orca.
    TakeOver(Command),
    NewRun,
    Task(Subject),
    /// A plan, or a file to import.
    File {
        name: String,
        text: String,
    },
    Result,
    Changes(TaskId),
    Delete,
    Reset,
    Keys,
    Palette,
    Notifications,
    /// HTML from the server.
    Sheet(String),
}

impl Session {
    pub fn new(
        runs: Vec<RunSummary>,
        now: Timestamp,
        assets: Assets,
        desk: Option<crate::Desk>,
    ) -> Self {
        Self {
            runs: RwSignal::new(runs),
            connected: RwSignal::new(true),
            notice: RwSignal::new(None),
            dialog: RwSignal::new(None),
            orca_problems: RwSignal::new(Vec::new()),
            troubles: RwSignal::default(),
            now: RwSignal::new(now),
            assets: StoredValue::new(assets),
            desk,
            visits: crate::desk::Visits::new(),
            served_at: now,
        }
    }

    /// The time by the server's clock, which behind an SSH tunnel may not be this machine's.
    pub fn clock(self) -> Timestamp {
        thread_local! {
            static LOADED_AT: f64 = js_sys::Date::now() - crate::browser::elapsed();
        }
        let since_load = LOADED_AT.with(|loaded_at| js_sys::Date::now() - loaded_at);
        self.served_at + model::Millis(since_load as u64)
    }

    pub fn report(self, failure: api::Failure) {
        self.notice.set(Some(Notice::Failed(failure.error)));
    }

    pub fn check_orca(self) {
        spawn_local(async move {
            if let Ok(problems) = api::read_orca_problems().await {
                self.orca_problems.set(problems);
            }
        });
    }
}

/// One Run on screen, and how the person is looking at it.
#[derive(Clone, Copy)]
pub struct Board {
    pub session: Session,
    pub run: RwSignal<Run>,
    pub inbox: Memo<Vec<InboxItem>>,
    pub selection: RwSignal<Vec<TaskId>>,
    /// The statuses to bring out. Empty means all.
    pub filter: RwSignal<Vec<Status>>,
    pub shows_critical_path: RwSignal<bool>,
    pub shows_timeline: RwSignal<bool>,
    /// Set while `run` is the Run as it once was.
    pub present: StoredValue<Option<crate::rewind::Present>>,
    /// The tasks that the stream last said have new output.
    pub fresh_output: RwSignal<Vec<TaskId>>,
    pub canvas: Canvas,
    pub editor: Editor,
}

impl Board {
    pub fn new(session: Session, run: Run, selected: Option<TaskId>) -> Self {
        let (editor, shown) = Editor::new(run);
        let run = RwSignal::new(shown);
        Self {
            session,
            run,
            inbox: Memo::new(move |_| run.read().inbox()),
            selection: RwSignal::new(selected.into_iter().collect()),
            filter: RwSignal::new(Vec::new()),
            shows_critical_path: RwSignal::new(false),
            shows_timeline: RwSignal::new(false),
            present: StoredValue::new(None),
            fresh_output: RwSignal::new(Vec::new()),
            canvas: Canvas::new(),
            editor,
        }
    }

    pub fn id(self) -> RunId {
        self.run.read_untracked().id().clone()
    }

    /// Something about the Run, which wakes its readers only when it changes.
    pub fn watch<T: PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&Run) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| read(&self.run.read()))
    }

    pub fn fold(self, events: &[Recorded]) {
        if self.puts_by(events) {
            return;
        }
        let mut changes = Vec::new();
        self.run.update(|run| {
            let seen = run.seq;
            let fresh = events.iter().filter(|recorded| recorded.seq > seen);
            changes.extend(fresh.map(|recorded| self.editor.fold(run, recorded)));
        });
        if changes.contains(&Changed::Shape) {
            let run = self.run.read_untracked();
            // A task that Orca has just made has a new id.
            let current = |id: &TaskId| Some(run.task(run.find(id.as_str())?).def.id.clone());
            self.selection.update(|ids| *ids = ids.iter().filter_map(current).collect());
        }
        self.canvas.redraw(&changes);
        self.show_awaited();
    }

    /// Selects one task and flies to it.
    pub fn visit(self, task: TaskId) {
        self.selection.set(vec![task.clone()]);
        self.canvas.fly_to(task);
    }

    /// Adds a task to the selection, or takes it out.
    pub fn toggle(self, task: TaskId) {
        self.selection.update(|ids| match ids.iter().position(|id| *id == task) {
            Some(at) => drop(ids.remove(at)),
            None => ids.push(task),
        });
    }

    pub fn choose(self, choice: Choice) {
        self.send(Command::Choose(choice));
    }

    /// Sends a command that Orca must hear of, after asking if that would take the Run over.
    pub fn act(self, command: Command) {
        if self.run.read_untracked().would_take_seat() {
            self.session.dialog.set(Some(Dialog::TakeOver(command)));
        } else {
            self.send(command);
        }
    }

    /// What comes of it arrives on the stream.
    pub fn send(self, command: Command) {
        spawn_local(async move {
            if let Err(failure) = api::execute(self.id(), command, None).await {
                self.session.report(failure);
                self.canvas.put_back();
            }
        });
    }
}

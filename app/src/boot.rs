//! What the server puts in a page for the browser to start from.

use model::{Run, RunSummary, TaskId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::sketch::{LayoutJob, Placement};

/// The `id` of the element that holds a [`Boot`] as JSON.
pub const BOOT_ELEMENT: &str = "boot";

#[derive(Debug, Serialize, Deserialize)]
pub struct Boot {
    pub now: Timestamp,
    pub runs: Vec<RunSummary>,
    pub assets: Assets,
    pub page: Page,
}

/// The addresses of the static files, which change with their contents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assets {
    pub script: String,
    pub wasm: String,
    pub worker: String,
    pub style: String,
    pub font: String,
    pub icon: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Page {
    Run(Box<RunPage>),
    /// With its HTML, which the browser finds in the page instead.
    Desk(Desk, #[serde(skip)] String),
    /// There is no Run to show yet.
    Welcome,
    NotFound,
    /// The Run could not be read, for this reason.
    Unavailable(String),
}

/// A page across all Runs, which the server renders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Desk {
    Fleet,
    Inbox,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunPage {
    pub(crate) run: Run,
    /// The server's layout, so that the browser need not work it out again before it can answer.
    pub(crate) placement: Placement,
    pub(crate) selected: Option<TaskId>,
}

impl Page {
    /// Lays `run` out, and opens the panel of `task` if there is such a task.
    pub fn of_run(run: Run, task: Option<&str>) -> Self {
        let drafted = run.editing.is_ahead().then(|| run.drafted());
        let shown = drafted.as_ref().unwrap_or(&run);
        let selected =
            task.and_then(|name| shown.find(name)).map(|at| shown.task(at).def.id.clone());
        Self::Run(Box::new(RunPage { placement: LayoutJob::of(shown).solve(), run, selected }))
    }
}

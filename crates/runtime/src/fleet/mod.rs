//! Views across Runs and over time. Each is worked out from Runs and their events, and owns nothing.

mod activity;
mod figures;
mod herald;
mod inbox;
mod row;
mod timeline;

use model::{Mode, Run, RunId, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    activity::Output,
    figures::{Kin, Record, figures_of},
    herald::Herald,
    inbox::rank,
    row::{FINISHED_ROWS, arrange, rows_of},
};
pub use self::{
    figures::{Figures, Medians, Report, TaskReport},
    inbox::{Waiting, waiting_in},
    row::{FleetRow, Standing, USUAL_LABELS, pressure},
    timeline::{Span, SpanKind, Timeline, Track},
};

const LINE_CHARS: usize = 160;
const FAILURES_SHOWN: usize = 10;

/// All that is at work, waits for a person or has lately finished, in every workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub at: Timestamp,
    /// That which holds up the most first.
    pub inbox: Vec<Waiting>,
    /// In the order of their [`Standing`].
    pub rows: Vec<FleetRow>,
    pub stalled: Vec<Stalled>,
}

/// An active Run in which nothing starts until a person does what `why` says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stalled {
    pub run_id: RunId,
    #[serde(flatten)]
    pub origin: Origin,
    pub why: String,
}

impl Stalled {
    pub(crate) fn of(run: &Run) -> Option<Self> {
        let why = run.hold().filter(|_| run.mode == Mode::Running)?;
        Some(Self { run_id: run.id().clone(), origin: Origin::of(run), why })
    }
}

impl Fleet {
    /// The latest failures that nobody has retried, skipped or marked Done.
    pub fn failures(&self) -> impl Iterator<Item = &FleetRow> {
        self.rows.iter().filter(|row| row.awaits_decision()).take(FAILURES_SHOWN)
    }
}

/// Which Run something belongs to, in a person's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub objective: String,
    pub workspace: Option<String>,
    /// The workspace's folder is no longer there.
    pub workspace_gone: bool,
}

impl Origin {
    pub fn of(run: &Run) -> Self {
        Self { objective: name_of(run), workspace: run.workspace.clone(), workspace_gone: false }
    }

    /// The name of the workspace's folder.
    pub fn project(&self) -> &str {
        self.workspace.as_deref().map_or("", project_name)
    }
}

pub fn project_name(workspace: &str) -> &str {
    workspace.rsplit('/').find(|name| !name.is_empty()).unwrap_or(workspace)
}

fn name_of(run: &Run) -> String {
    first_line(&run.info.objective).unwrap_or_else(|| run.id().to_string())
}

/// Short enough for a row, and safe in a terminal.
fn first_line(text: &str) -> Option<String> {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty())?;
    let mut short: String = line.chars().take(LINE_CHARS).collect();
    short.extend((short.len() < line.len()).then_some('…'));
    Some(crate::plain_text(short.as_bytes()).replace(['\n', '\t'], " "))
}

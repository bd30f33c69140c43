//! What the service hands to the page and the command line, besides a whole [`Run`].

use serde::{Deserialize, Serialize};

use crate::{
    Counts, Engine, Harness, Recorded, Run, RunId, RunState, Surface, TaskId, TerminalId, Timestamp,
};

/// A row of the Run picker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub id: RunId,
    pub objective: String,
    #[serde(default)]
    pub ticket: Option<String>,
    pub engine: Engine,
    pub workspace: Option<String>,
    pub state: RunState,
    /// All zero for a Run in Orca that has not been opened here.
    pub counts: Counts,
    /// Tasks that wait for a person.
    pub waiting: usize,
    /// Set for a lane.
    #[serde(default)]
    pub surface: Option<Surface>,
    pub created_at: Timestamp,
}

impl Run {
    pub fn summary(&self) -> RunSummary {
        RunSummary {
            id: self.id().clone(),
            objective: self.info.objective.clone(),
            ticket: self.info.ticket.clone(),
            engine: self.info.engine,
            workspace: self.workspace.clone(),
            state: self.state(),
            counts: self.counts(),
            waiting: self.waiting_on_people(),
            surface: self.lane.as_ref().map(|lane| lane.surface),
            created_at: self.info.created_at,
        }
    }
}

/// One message of a tab's stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Update {
    /// The followed Run's next events, with no gap.
    Events(Vec<Recorded>),
    /// These tasks of the followed Run have new output.
    Output(Vec<TaskId>),
    /// All Runs, newest first.
    Runs(Vec<RunSummary>),
    Troubles(Troubles),
    /// Of any Run.
    News(crate::News),
    /// Every piece of a page that the server renders, in order.
    Pieces(Vec<Piece>),
}

/// What is wrong with the server as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Troubles {
    /// Why the last change could not be stored.
    pub store: Option<String>,
    /// Why Slack cannot be used.
    pub slack: Option<String>,
}

/// An element of a page that the server renders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The `id` of the element that it is in.
    pub within: String,
    pub id: String,
    /// Empty if it is as it was last sent.
    pub html: String,
}

/// What a person agrees to by pressing Run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// Where it will run. `None` when it is not pinned and there are several `workspaces`.
    pub workspace: Option<String>,
    /// Where a Run that is not pinned yet could run.
    pub workspaces: Vec<String>,
    /// The terminal in Orca that loses the Run.
    pub takes_from: Option<TerminalId>,
    /// The agents that will work.
    pub agents: Vec<Harness>,
    /// Everything that will be given to a shell.
    pub commands: Vec<PreviewCommand>,
    pub code: CodePreview,
    /// The Run cannot start until these are mended.
    pub problems: Vec<Problem>,
    pub outline: crate::Outline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewCommand {
    pub command: String,
    /// The labels of the tasks that use it.
    pub tasks: Vec<String>,
}

/// What is wrong, and the command that mends it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub message: String,
    pub fix: Option<String>,
}

impl Problem {
    /// The code of the problem that a person mends by agreeing.
    pub const NEEDS_CONSENT: &str = "push_needs_consent";

    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), fix: None }
    }

    pub fn fixed_by(self, command: impl Into<String>) -> Self {
        Self { fix: Some(command.into()), ..self }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.fix {
            Some(fix) => write!(f, "{}; to mend it, run `{fix}`", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}

/// A stretch of one attempt's output, as plain text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogPage {
    pub text: String,
    /// The offset of its first byte. Past the one asked for when output in between was dropped.
    pub start: u64,
    /// The offset to ask for next.
    pub next: u64,
    /// How much has been written so far.
    pub end: u64,
    /// The text is a terminal's whole screen and replaces what was read before.
    pub replaces: bool,
}

/// Where tasks will work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CodePreview {
    /// The isolation can still be chosen.
    pub can_switch: bool,
    /// Whole sentences. `uncommitted` belongs after the first.
    pub notes: Vec<String>,
    pub uncommitted: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub patch: String,
    /// It was not cut at the limit.
    pub is_whole: bool,
}

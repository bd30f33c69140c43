//! What the page and the command line ask for, and what they are told.

use serde::{Deserialize, Serialize};

use crate::{RunId, TaskDef, TaskId, Work};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Edit {
    /// Bring the Run in line with a plan, or a file that can be imported.
    File {
        name: String,
        text: String,
    },
    /// Change the task `name`, or add one.
    Task {
        name: Option<TaskId>,
        form: TaskForm,
    },
    Link {
        need: TaskId,
        task: TaskId,
        linked: bool,
    },
    Remove(Vec<TaskId>),
    /// The `undo` of an earlier [`EditReport`].
    Undo(String),
    Discard,
    Publish,
}

/// A task as a person types it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskForm {
    pub title: String,
    pub kind: WorkKind,
    /// The spec or the command.
    pub text: String,
    pub gate: String,
    /// The gate's answers, with commas between them.
    pub options: String,
    pub needs: Vec<TaskId>,
    /// Every other key of the task, in YAML. `None` leaves them as they are.
    pub more: Option<String>,
}

impl TaskForm {
    pub fn of(def: &TaskDef) -> Self {
        let (kind, text) = match &def.work {
            Work::Spec(spec) => (WorkKind::Spec, spec.clone()),
            Work::Run(command) => (WorkKind::Run, command.clone()),
            Work::Decision => (WorkKind::Decision, String::new()),
        };
        let options = def.gate.iter().flat_map(|gate| &gate.options);
        Self {
            title: def.title.clone().unwrap_or_default(),
            kind,
            text,
            gate: def.gate.as_ref().map_or_default(|gate| gate.question.clone()),
            options: options.map(|option| option.label.as_str()).collect::<Vec<_>>().join(", "),
            needs: def.needs.clone(),
            more: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WorkKind {
    #[default]
    Spec,
    Run,
    Decision,
}

/// Where an edit goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Landing {
    /// It changes nothing.
    Nowhere,
    InPlace,
    Draft,
    Successor,
}

/// What an edit did, or would do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EditReport {
    /// The successor's, if one was made.
    pub run_id: RunId,
    /// What the next edit is based on.
    pub revision: u64,
    pub landing: Landing,
    pub changes: Vec<Change>,
    pub outdated: Vec<TaskId>,
    /// What an import guessed or dropped.
    pub notes: Vec<String>,
    /// Tasks start without anybody pressing Run.
    pub goes_on: bool,
    /// Why they could not after all.
    pub not_started: Option<String>,
    /// Takes the edit back, as an [`Edit::Undo`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub undo: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// `None` for the plan's own settings.
    pub task: Option<TaskId>,
    /// What differs, or what a new task runs.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sign = match self.kind {
            ChangeKind::Added => "+",
            ChangeKind::Changed => "~",
            ChangeKind::Removed => "-",
        };
        write!(f, "{sign} {}", self.task.as_ref().map_or("the plan", TaskId::as_str))?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, ": {}", self.detail) }
    }
}

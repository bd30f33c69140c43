//! Changing a Run's plan. [`Run::edit`] is the one way, whoever asks and on either engine.

mod check;
mod fold;
mod marks;
mod patch;
mod request;
mod successor;

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

pub use self::{
    patch::{Patch, Settings},
    request::{Change, ChangeKind, Edit, EditReport, Landing, TaskForm, WorkKind},
};
use crate::{Event, Facts, Mode, Refusal, Run, RunId, RunInfo, Task, TaskDef, TaskId};

/// What a Run remembers about changes to its plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Editing {
    /// Counts the changes to the plan and its draft.
    pub revision: u64,
    /// What Orca cannot do in place, until it is published.
    pub draft: Patch,
    /// New tasks that Orca has yet to be given.
    pub adding: Vec<Arc<TaskDef>>,
    /// The number of the last event that changed `adding`.
    pub adding_at: u64,
    /// Deleted tasks that had begun, so that bringing one back does not repeat its work.
    pub removed: Vec<Task>,
    /// The tasks changed by hand since a plan file was last applied, which that file would overwrite,
    /// each with the revision that this made.
    pub retouched: BTreeMap<TaskId, u64>,
    /// The edges, need first, that were added to end a conflict. No plan file knows of them.
    pub stacked: Vec<(TaskId, TaskId)>,
    /// The Run that this one's draft was published as.
    pub successor: Option<RunId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PlanEvent {
    Patched(Patch),
    /// The whole draft is this from now on.
    Drafted(Patch),
    /// Orca is to be given these tasks, and no others.
    Adding(Vec<Arc<TaskDef>>),
    /// Orca has made the task of this name, under this id.
    Added {
        name: TaskId,
        id: TaskId,
    },
    Retouched(BTreeMap<TaskId, u64>),
    /// This Run goes on from where another stands.
    Inherited(Box<Facts>),
    Succeeded(RunId),
}

impl From<PlanEvent> for Event {
    fn from(event: PlanEvent) -> Self {
        Self::Plan(event)
    }
}

/// An edit that the Run accepts.
#[derive(Clone, Debug)]
pub struct Edited {
    pub events: Vec<Event>,
    /// What it changes, less all that was so already.
    pub patch: Patch,
    pub undo: Patch,
    pub landing: Landing,
    /// The finished tasks that it puts out of date, or will once it is published.
    pub outdated: Vec<TaskId>,
    /// The Run had ended for want of work, and should be started again.
    pub revives: bool,
}

impl Editing {
    /// The Run's tasks are not the plan as it was last edited: see [`Run::drafted`].
    pub fn is_ahead(&self) -> bool {
        !self.draft.is_empty() || !self.adding.is_empty()
    }

    /// Whether the draft or the tasks on their way to Orca define `name`.
    pub fn defines(&self, name: &TaskId) -> bool {
        self.draft.put.iter().chain(&self.adding).any(|def| def.id == *name)
    }
}

impl Run {
    /// The events that make `patch` part of the plan, or why it cannot be.
    pub fn edit(&self, patch: Patch) -> Result<Edited, Refusal> {
        self.check_editable()?;
        let (mut edited, patched) = self.drafted().foresee(patch)?;
        let patch = &edited.patch;
        if patch.is_empty() {
            edited.landing = Landing::Nowhere;
            edited.events.clear();
        } else if self.on_orca() && self.can_add_in_place(patch) {
            let adding = self.editing.adding.iter().chain(&patch.put).cloned().collect();
            edited.events = vec![PlanEvent::Adding(adding).into()];
            edited.events.extend(self.would_take_seat().then_some(Event::SeatWanted));
        } else if self.on_orca() {
            let draft = Patch {
                settings: Some(patched.settings()).filter(|settings| *settings != self.settings()),
                ..Patch::between(&self.with_additions().definitions(), &patched.definitions())
            };
            (edited.landing, edited.events) =
                (Landing::Draft, vec![PlanEvent::Drafted(draft).into()]);
        }
        edited.revives &= edited.landing == Landing::InPlace;
        Ok(edited)
    }

    /// The edit as an engine that can change any task takes it, and the Run afterwards.
    fn foresee(&self, asked: Patch) -> Result<(Edited, Self), Refusal> {
        let before = self.definitions();
        let after = asked.applied_to(&before)?;
        check::graph(&after)?;
        // An undo comes from the caller, and may be of another Run.
        let RunInfo { id, engine, created_at, .. } = self.info.clone();
        let own = |asked: Box<Settings>| {
            Box::new(Settings { info: RunInfo { id, engine, created_at, ..asked.info }, ..*asked })
        };
        let settings = asked.settings.map(own).filter(|settings| *settings != self.settings());
        let patch = Patch { settings, ..Patch::between(&before, &after) };
        self.check_allowed(&patch)?;

        let mut patched = self.clone();
        patched.patch(&patch);
        let marks = patched.marks_since(self, &patch, &asked.restores)?;
        marks.iter().for_each(|mark| patched.suppose(mark.clone()));
        let was_outdated =
            |name: &str| self.find(name).is_some_and(|task| self.task(task).outdated);
        let outdated = patched.outdated().map(|task| patched.name(task));
        let outdated: Vec<_> =
            outdated.filter(|name| !was_outdated(name)).map(TaskId::from).collect();
        let undo = Patch {
            settings: patch.settings.as_ref().map(|_| self.settings()),
            restores: outdated.clone(),
            ..Patch::between(&after, &before)
        };
        let edited = Edited {
            events: [PlanEvent::Patched(patch.clone()).into()].into_iter().chain(marks).collect(),
            // A Run that ended for want of work goes on when it is given some.
            revives: self.mode == Mode::Ended && self.is_exhausted() && !patched.is_exhausted(),
            landing: Landing::InPlace,
            patch,
            undo,
            outdated,
        };
        Ok((edited, patched))
    }

    /// Orca can make a task, and nothing else.
    fn can_add_in_place(&self, patch: &Patch) -> bool {
        let draft = &self.editing.draft;
        let is_settled = |name: &TaskId| !draft.names().any(|drafted| drafted == name);
        let is_new =
            |name: &TaskId| self.find(name.as_str()).is_none() && !self.editing.defines(name);
        patch.remove.is_empty()
            && patch.settings.is_none()
            && patch.put.iter().all(|def| is_new(&def.id) && def.needs.iter().all(is_settled))
    }

    /// Every task as its plan would have it: under the plan's names, whatever Orca calls it.
    pub fn definitions(&self) -> Vec<Arc<TaskDef>> {
        (0..self.tasks.len()).map(|task| self.definition(task)).collect()
    }

    pub fn definition(&self, task: crate::TaskIndex) -> Arc<TaskDef> {
        let def = &self.task(task).def;
        if !self.on_orca() {
            return def.clone();
        }
        Arc::new(TaskDef {
            id: def.name().into(),
            alias: None,
            needs: self.needs(task).iter().map(|&need| self.name(need).into()).collect(),
            ..TaskDef::clone(def)
        })
    }
}

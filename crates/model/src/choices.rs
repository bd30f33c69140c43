//! What a person can change about a Run without changing its plan.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Harness, Isolation, Permissions, Run, TaskId, TaskIndex, is_default};

const DEFAULT_MAX_PARALLEL: u32 = 4;

/// Who does an agent task, as far as one source says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    #[serde(skip_serializing_if = "is_default")]
    pub harness: Option<Harness>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    /// Another Orca server, by its name in `orca environment list`.
    #[serde(skip_serializing_if = "is_default")]
    pub on: Option<String>,
}

impl Agent {
    /// Its harness, if that is a shell command.
    pub fn command(&self) -> Option<&str> {
        self.harness.as_ref().filter(|harness| harness.is_command()).map(Harness::as_str)
    }
}

/// Who does an agent task, all sources considered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResolvedAgent {
    pub harness: Harness,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub on: Option<String>,
}

/// The centre of a node that a person dragged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

/// One layer of settings. A Run has two: its own, and the workspace's underneath.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Choices {
    pub default_harness: Option<Harness>,
    pub max_parallel: Option<u32>,
    /// The page's name for a layout.
    pub layout: Option<String>,
    pub permissions: Option<Permissions>,
    pub isolation: Option<Isolation>,
    pub by_task: BTreeMap<TaskId, Agent>,
}

/// One change of a setting. `None` goes back to what the plan or the workspace says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    DefaultHarness(Harness),
    MaxParallel(u32),
    Layout(String),
    /// For every task, whatever the plan says.
    Permissions(Permissions),
    Isolation(Isolation),
    /// Pushes may carry the files that were uncommitted at the start.
    MayPush,
    /// Also forgets the model and effort that were chosen for the harness before.
    Harness(Vec<TaskId>, Option<Harness>),
    Model(Vec<TaskId>, Option<String>),
    Effort(Vec<TaskId>, Option<String>),
    On(Vec<TaskId>, Option<String>),
    Positions(Vec<(TaskId, Position)>),
    ClearPositions,
}

impl Choice {
    /// It stands in for answers that a person would otherwise be asked for.
    pub fn grants(&self) -> bool {
        matches!(self, Self::Permissions(_) | Self::MayPush)
    }

    pub(crate) fn tasks(&self) -> Vec<&TaskId> {
        match self {
            Self::Harness(tasks, _)
            | Self::Model(tasks, _)
            | Self::Effort(tasks, _)
            | Self::On(tasks, _) => tasks.iter().collect(),
            Self::Positions(moved) => moved.iter().map(|(task, _)| task).collect(),
            Self::DefaultHarness(_)
            | Self::MaxParallel(_)
            | Self::Layout(_)
            | Self::Permissions(_)
            | Self::Isolation(_)
            | Self::MayPush
            | Self::ClearPositions => Vec::new(),
        }
    }
}

impl Run {
    pub fn max_parallel(&self) -> u32 {
        self.chosen
            .max_parallel
            .or(self.info.max_parallel)
            .or(self.fallback.max_parallel)
            .unwrap_or(DEFAULT_MAX_PARALLEL)
    }

    pub fn default_harness(&self) -> Harness {
        let layers = [
            &self.chosen.default_harness,
            &self.info.defaults.harness,
            &self.fallback.default_harness,
        ];
        layers.into_iter().flatten().next().cloned().unwrap_or_default()
    }

    pub fn layout(&self) -> Option<&str> {
        self.chosen.layout.as_deref().or(self.fallback.layout.as_deref())
    }

    /// The first source that says wins: the Run's choice for the task, the task in the plan, the
    /// workspace's choice for the task, then the defaults.
    pub fn agent(&self, index: TaskIndex) -> ResolvedAgent {
        let def = &self.task(index).def;
        let layers = [
            self.chosen.by_task.get(&def.id),
            Some(&def.agent),
            self.fallback.by_task.get(&def.id),
            Some(&self.info.defaults),
        ];
        let named = layers[..3].iter().flatten().find_map(|layer| layer.harness.clone());
        let harness = named.unwrap_or_else(|| self.default_harness());
        // A model that was named beside one harness means nothing to another.
        let suited = || {
            layers
                .iter()
                .flatten()
                .filter(|layer| layer.harness.as_ref().is_none_or(|own| *own == harness))
        };
        let model = suited()
            .find_map(|layer| layer.model.clone())
            .filter(|_| harness.takes_model_on(self.info.engine));
        let effort = suited()
            .find_map(|layer| layer.effort.clone())
            .filter(|_| harness.takes_effort() && model.is_some());
        let on = layers.iter().flatten().find_map(|layer| layer.on.clone());
        ResolvedAgent { harness, model, effort, on }
    }
}

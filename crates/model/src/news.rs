//! What a person who is not looking may want to be told.

use serde::{Deserialize, Serialize};

use crate::{RunId, TaskId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct News {
    pub event: NewsKind,
    pub run_id: RunId,
    pub task_id: Option<TaskId>,
    pub title: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NewsKind {
    /// Something has come into the inbox.
    Blocked,
    /// A task has failed for good.
    Failed,
    /// A Run has ended by itself.
    Finished,
}

impl NewsKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Failed => "failed",
            Self::Finished => "finished",
        }
    }
}

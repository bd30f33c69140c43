//! A lane: a Run of one task that another program delegates, and that ends with the agent's turn.

use serde::{Deserialize, Serialize};

use crate::{Event, Fault, Millis, Refusal, Run, TaskEvent};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub surface: Surface,
    pub label: Option<String>,
    /// The outside tool that started it.
    #[serde(default)]
    pub source: Option<String>,
    /// An earlier conversation of the agent's that it goes on with.
    #[serde(default)]
    pub conversation: Option<Box<crate::Conversation>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Surface {
    /// Listed among the Runs only while it is active.
    Lane,
    /// Stays listed, under its label.
    Task,
}

/// How a lane's turn went, as far as the agent has said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub delivery: Delivery,
    pub native: NativeStatus,
    pub fault: Option<Fault>,
}

/// Whether the agent acknowledged the prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    #[default]
    NotSent,
    /// Sent, and nothing has come back.
    Unknown,
    Confirmed,
}

/// What the agent itself reported of its turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NativeStatus {
    #[default]
    Unknown,
    Running,
    Completed,
    Interrupted,
    Failed,
}

impl Run {
    /// Another turn in the conversation of a lane that has ended.
    pub(crate) fn next_turn(
        &self,
        prompt: &str,
        timeout: Option<Millis>,
    ) -> Result<Vec<Event>, Refusal> {
        if self.lane.is_none() || self.is_active() {
            return Err(Refusal::WrongState(
                "only a lane that has ended can be resumed".to_owned(),
            ));
        }
        if self.code.archived && self.code.base.is_some() {
            let why = "this lane's worktree was archived; land its branch, and start a new lane";
            return Err(Refusal::WrongState(why.to_owned()));
        }
        let prompted = TaskEvent::Prompted { prompt: prompt.to_owned(), timeout };
        Ok(vec![self.event(0, prompted), Event::Started])
    }
}

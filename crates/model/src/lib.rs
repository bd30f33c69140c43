//! What a Run is and what happens next, with no I/O.
//!
//! A [`Run`] is a fold of its [`Event`]s ([`Run::apply`]). Events come from three pure functions:
//! [`Run::handle`] for a person's [`Command`], [`Run::conclude`] for the end of an attempt, and
//! [`Run::decide`] for everything that follows by itself.

mod attempt;
mod choices;
mod command;
mod conversation;
mod event;
mod explain;
mod fold;
mod gate;
mod graph;
mod harness;
mod ids;
mod inbox;
mod index;
mod lane;
pub mod limits;
mod outage;
mod plan;
mod run;
mod schedule;
mod task;
mod time;
mod transcript;
mod views;

pub use attempt::{
    Attempt, Ending, Halt, Heartbeat, OrcaWorker, Outcome, Request, RequestKind, Worker,
};
pub use choices::{Agent, Choice, Choices, Position, ResolvedAgent};
pub use command::{Command, Refusal};
pub use conversation::{Conversation, Fault, Image, McpServer, Permissions, Steer};
pub use event::{Event, Recorded, TaskEvent};
pub use explain::{Counts, RunState, Status};
pub use fold::Changed;
pub use gate::{APPROVED, Answer, Channel, Decision, Gate, GateDef, GateOption, REJECTED};
pub use graph::{cycles, needs_first};
pub use harness::{AGENTS, Harness};
pub use ids::{DispatchId, ItemId, RunId, TaskId, TerminalId, stable_hash};
pub use inbox::{InboxItem, ItemKind};
pub use index::Phase;
pub use lane::{Delivery, Lane, NativeStatus, Surface, Turn};
pub use outage::{Outage, OutageEvent};
pub use plan::{Engine, Plan, TaskDef, Work};
pub use run::{Assembly, Facts, Mode, Run, RunInfo, Seat};
pub use task::{Deferral, Task, TaskIndex, Verdict};
pub use time::{Millis, Timestamp};
pub use transcript::{
    ChangedFile, Cost, Entry, Item, ToolCall, ToolKind, ToolStatus, TranscriptPage, Usage,
};
pub use views::{LogPage, Preview, PreviewCommand, Problem, RunSummary, Update};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

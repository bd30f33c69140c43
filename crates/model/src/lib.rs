//! What a Run is and what happens next, with no I/O.
//!
//! A [`Run`] is a fold of its [`Event`]s ([`Run::apply`]). Events come from three pure functions:
//! [`Run::handle`] for a person's [`Command`], [`Run::conclude`] for the end of an attempt, and
//! [`Run::decide`] for everything that follows by itself.

#[macro_use]
mod words;

mod acceptance;
mod attempt;
mod by_hand;
mod checkout;
mod choices;
mod code;
mod command;
mod conversation;
mod edit;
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
mod news;
mod outage;
mod outline;
mod plan;
mod pull_request;
mod referral;
mod rerun;
mod run;
mod schedule;
mod spent;
mod task;
mod time;
mod transcript;
mod views;

pub use acceptance::{Next, Review, Stage};
pub use attempt::{
    Attempt, Ending, Halt, Heartbeat, OrcaWorker, Outcome, Request, RequestKind, Role, Worker,
};
pub use by_hand::Mark;
pub use checkout::{Checkout, Contribution, Fate, Start, Twin};
pub use choices::{Agent, Choice, Choices, Position, ResolvedAgent};
pub use code::{
    Base, Code, CodeEvent, CodePlan, Files, Finale, Isolation, Resolution, ResultBranch,
};
pub use command::{Command, Refusal};
pub use conversation::{Conversation, Fault, Image, McpServer, Permissions, Steer};
pub use edit::{
    Change, ChangeKind, Edit, EditReport, Edited, Editing, Landing, Patch, PlanEvent, Settings,
    TaskForm, WorkKind,
};
pub use event::{Event, Recorded, TaskEvent};
pub use explain::{Counts, RunState, Status};
pub use fold::Changed;
pub use gate::{APPROVED, Answer, Channel, Decision, Gate, GateDef, GateOption, REJECTED};
pub use graph::{cycles, needs_first};
pub use harness::{AGENTS, Harness};
pub use ids::{DispatchId, GitId, ItemId, RunId, TaskId, TerminalId, stable_hash};
pub use inbox::{InboxItem, ItemKind};
pub use index::Phase;
pub use lane::{Delivery, Lane, NativeStatus, Surface, Turn};
pub use news::{News, NewsKind};
pub use outage::{Outage, OutageEvent};
pub use outline::{Forecast, Outline};
pub use plan::{Engine, Plan, TaskDef, Terms, Work};
pub use pull_request::{CiState, MergeState, PullRequest, ReviewState, Standing};
pub use referral::{Conflict, Matter, REQUEST_CHANGES, Referral};
pub use run::{Assembly, Facts, Mode, Run, RunInfo, Seat};
pub use spent::Spent;
pub use task::{Deferral, Task, TaskIndex, Verdict};
pub use time::{Millis, Timestamp};
pub use transcript::{
    ChangedFile, Cost, Entry, Item, ToolCall, ToolKind, ToolStatus, TranscriptPage, Usage,
};
pub use views::{
    CodePreview, Diff, LogPage, Piece, Preview, PreviewCommand, Problem, RunSummary, Troubles,
    Update,
};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

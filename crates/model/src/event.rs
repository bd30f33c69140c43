//! What is stored. A change here that an older log cannot be read under needs a migration.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Answer, Assembly, Checkout, Choice, Choices, CodeEvent, Conversation, Decision, Fate, GateDef,
    Halt, Harness, ItemId, Lane, Matter, Millis, Next, OutageEvent, Outcome, RequestKind,
    ResolvedAgent, TaskDef, TaskId, TerminalId, Timestamp, Turn, Verdict, Worker,
};

/// An event with its place in the Run's log, counted from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    pub seq: u64,
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    TasksAdded(Vec<Arc<TaskDef>>),
    /// Orca was reset.
    TasksRemoved(Vec<TaskId>),
    Plan(crate::PlanEvent),
    /// The Run belongs to this workspace from now on.
    Pinned(String),
    Chosen(Choice),
    /// The workspace's config file says this.
    FallbackRead(Choices),
    /// How far `apply` has got with making the Run's tasks in Orca.
    Assembly(Assembly),
    /// The Run is a lane.
    Lane(Lane),
    /// A permission request with this text is granted from now on.
    Allowed(String),
    Outage(Harness, OutageEvent),
    Code(CodeEvent),
    /// The answer to an item that keeps no record of its own, for whoever answers after it.
    Answered(ItemId, Answer),

    Started,
    Paused,
    StopAsked,
    /// The last attempt has ended and everything is cleaned up.
    Finished,
    /// The server restarted, and the Run's environment was held only in memory.
    EnvironmentLost,
    EnvironmentSupplied,
    /// The engine is out of reach for this reason, or is back.
    Trouble(Option<String>),

    /// A person agreed that we take the Run in Orca.
    SeatWanted,
    SeatTaken(TerminalId),
    /// Another terminal took the Run.
    SeatLost,
    SeatLeft,
    /// Our coordinating terminal was opened or closed.
    Terminal(Option<TerminalId>),

    Task(TaskId, TaskEvent),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TaskEvent {
    GateAsked {
        id: ItemId,
        def: GateDef,
    },
    GateAnswered {
        id: ItemId,
        decision: Decision,
        answer: Answer,
    },

    /// Recorded before the engine is asked. `agent` is `None` for a command.
    Started {
        agent: Option<ResolvedAgent>,
    },
    /// Somebody does it by hand.
    Taken,
    /// Whoever did it by hand wants this asked before it goes on.
    Held(GateDef),
    /// Another coordinator started the task in Orca.
    Found {
        worker: Worker,
    },
    /// The task's checkout was made, or has changed.
    CheckedOut(Box<Checkout>),
    /// A checkout that nothing needs was removed, or could not be.
    Cleared {
        path: String,
        fate: Fate,
    },
    /// The checkout is ready, and the engine is asked next.
    Prepared,
    Placed(Worker),
    Conversing(Box<Conversation>),
    Turn(Turn),
    Spent(Box<crate::Spent>),
    /// A person gave the task these labels, in place of those it had.
    Labelled(Vec<String>),
    /// A lane is given its next turn.
    Prompted {
        prompt: String,
        timeout: Option<Millis>,
    },
    Heartbeat {
        phase: Option<String>,
    },
    Requested {
        id: ItemId,
        kind: RequestKind,
        text: String,
        options: Vec<String>,
    },
    RequestAnswered {
        id: ItemId,
        answer: Answer,
    },
    /// The answer has reached the worker, or no longer can.
    Delivered {
        id: ItemId,
    },
    /// The worker went on by itself.
    RequestWithdrawn {
        id: ItemId,
    },
    Halted(Halt),
    /// The engine's part is over, and the checks begin.
    Worked(Outcome),
    Ended(Outcome),
    Released {
        attempt: u32,
    },

    Next(Next),
    Referred {
        id: ItemId,
        matter: Matter,
    },
    ReferralAnswered(Answer),
    /// What the task has begun rests on work that is gone, so it will start over.
    Superseded,
    /// A completed task is to be done again, from its gate on.
    Rerun,
    /// It needs this task too, so that their work no longer conflicts.
    Stacked(TaskId),
    Outdated,
    /// A person keeps its work although that is out of date.
    Kept,

    /// The wait after a deferred start is over.
    Due,
    Settled(Verdict),
    /// A person wants it done afresh: the verdict is dropped and a refused gate is asked again.
    Reopened,
    /// Orca says something else about the task than we do.
    Diverged,
    /// Orca agrees with us about the task.
    Synced,
}

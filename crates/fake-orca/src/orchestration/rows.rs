//! Orchestration's records. Those that Orca prints as stored have its column names.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    error::{Error, Result},
    state::{Host, State},
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub objective: String,
    pub home_database: String,
    pub coordinator_handle: Option<String>,
    pub coordinator_pane_key: Option<String>,
    pub consumer_generation: u32,
    pub legacy: u8,
    pub created_at: String,
    pub updated_at: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Blocked,
    Completed,
    Dispatched,
    Failed,
    Pending,
    Ready,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub run_id: String,
    pub parent_id: Option<String>,
    pub created_by_terminal_handle: Option<String>,
    pub created_by_pane_key: Option<String>,
    pub created_by_process_incarnation: Option<String>,
    pub created_by_run_generation: u32,
    pub task_title: Option<String>,
    pub display_name: Option<String>,
    pub spec: String,
    pub status: TaskStatus,
    /// JSON inside a string.
    pub deps: String,
    pub result: Option<String>,
    pub created_at: String,
    pub completed_at: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateStatus {
    Pending,
    Resolved,
    Timeout,
}

#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub id: String,
    pub run_id: String,
    pub task_id: String,
    pub question: String,
    /// JSON inside a string.
    pub options: String,
    pub status: GateStatus,
    pub resolution: Option<String>,
    pub created_at: String,
    pub resolved_at: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DispatchStatus {
    #[default]
    Pending,
    Dispatched,
    Completed,
    Failed,
    CircuitBroken,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Dispatch {
    pub id: String,
    pub run_id: String,
    pub task_id: String,
    pub assignee_handle: Option<String>,
    pub assignee_pane_key: Option<String>,
    pub process_incarnation: Option<String>,
    pub capability_revoked_at: Option<String>,
    pub status: DispatchStatus,
    pub failure_count: u32,
    pub last_failure: Option<String>,
    pub dispatched_at: String,
    pub completed_at: Option<String>,
    pub created_at: String,
    pub last_heartbeat_at: Option<String>,
    /// What reports must carry. Never printed.
    pub capability: Option<String>,
    /// Only `worker-start` makes one; the low-level `dispatch` does not.
    pub worker: Option<Worker>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    #[default]
    Starting,
    /// At work.
    Ready,
    StartUnknown,
    Succeeded,
    Failed,
    StopUnknown,
    Stopped,
    Abandoned,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Worker {
    pub state: WorkerState,
    pub stage: String,
    pub runtime_epoch: String,
    pub host: Host,
    pub worktree_id: String,
    pub terminal: String,
    pub coordinator: String,
    pub timeout_ms: u64,
    pub setup: Value,
    pub effects: Vec<Value>,
    pub start_options: Value,
    pub last_error: Option<String>,
    pub updated_at: String,
    /// What `worker-start` answers, once the start has ended.
    pub receipt: Option<Value>,
    pub resource: Option<Resource>,
    pub gave_terminal_away: bool,
    pub auto_release_at: Option<u64>,
}

/// A worker's claim on its terminal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resource {
    pub id: String,
    pub origin_dispatch_id: String,
    /// The terminal was there before, so release leaves it open.
    pub is_external: bool,
    pub release: ReleaseState,
    pub released_at: Option<String>,
    pub archive: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReleaseState {
    NotRequested,
    Retained,
    Released,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageType {
    #[default]
    Status,
    Dispatch,
    WorkerDone,
    MergeReady,
    Escalation,
    Handoff,
    DecisionGate,
    Question,
    Heartbeat,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub run_id: String,
    pub delivery_contract: String,
    pub from_handle: String,
    pub to_handle: String,
    pub subject: String,
    pub body: String,
    #[serde(rename = "type")]
    pub kind: MessageType,
    pub priority: String,
    pub thread_id: Option<String>,
    /// JSON inside a string.
    pub payload: Option<String>,
    pub read: u8,
    pub sequence: usize,
    pub created_at: String,
    pub delivered_at: Option<String>,
    pub sender_pane_key: Option<String>,
}

/// A batch of a Run's mail, repeated until it is acknowledged.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub id: String,
    pub run_id: String,
    pub generation: u32,
    pub message_ids: Vec<String>,
    pub is_acknowledged: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuestionStatus {
    #[default]
    Pending,
    Answered,
    Closed,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Question {
    pub message_id: String,
    pub run_id: String,
    pub dispatch_id: String,
    pub asker_handle: String,
    pub status: QuestionStatus,
    pub answer_message_id: Option<String>,
    pub answer_body: Option<String>,
    pub answered_by_generation: Option<u32>,
    pub created_at: String,
    pub answered_at: Option<String>,
    pub closed_at: Option<String>,
}

impl State {
    pub fn run(&self, id: &str) -> Result<&Run> {
        let run = self.runs.iter().find(|run| run.id == id);
        run.ok_or_else(|| Error::new("run_not_found", format!("There is no Run {id}.")))
    }

    pub fn task(&mut self, id: &str) -> Result<&mut Task> {
        let task = self.tasks.iter_mut().find(|task| task.id == id);
        task.ok_or_else(|| Error::new("task_not_found", format!("There is no task {id}.")))
    }

    pub fn task_in(&mut self, run: &Run, id: &str) -> Result<&mut Task> {
        let task = self.task(id).ok().filter(|task| task.run_id == run.id);
        task.ok_or_else(|| Error::new("task_not_found", format!("{} has no task {id}.", run.id)))
    }

    pub fn dispatch(&mut self, id: &str) -> Result<&mut Dispatch> {
        let dispatch = self.dispatches.iter_mut().find(|dispatch| dispatch.id == id);
        dispatch.ok_or_else(|| Error::new("dispatch_not_found", format!("There is no {id}.")))
    }

    pub fn worker(&mut self, id: &str) -> Result<&mut Worker> {
        let worker = self.dispatch(id)?.worker.as_mut();
        worker.ok_or_else(|| Error::new("dispatch_not_found", format!("{id} has no worker.")))
    }

    pub fn latest_dispatch(&self, task_id: &str) -> Option<&Dispatch> {
        self.dispatches.iter().rfind(|dispatch| dispatch.task_id == task_id)
    }

    pub fn active_dispatch_of(&self, handle: &str) -> Option<&Dispatch> {
        let is_theirs = |dispatch: &Dispatch| dispatch.assignee_handle.as_deref() == Some(handle);
        self.dispatches.iter().rfind(|dispatch| dispatch.is_active() && is_theirs(dispatch))
    }
}

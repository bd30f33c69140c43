//! Orca's JSON. A field that we need has no default, so a reply without it is an error.

use model::{DispatchId, ItemId, RunId, Status, TaskId, TerminalId, Timestamp};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

/// The subject of the sample report in Orca's prompt. A shell that is given the prompt sends it.
const SAMPLE_SUBJECT: &str = "<short status>";

#[derive(Deserialize)]
pub struct StatusReply {
    pub runtime: Runtime,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Runtime {
    pub state: String,
    pub app_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunPage {
    pub runs: Vec<RunRow>,
    pub next_cursor: Option<String>,
}

#[derive(Deserialize)]
pub struct RunReply {
    pub run: RunRow,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct RunRow {
    pub id: RunId,
    pub objective: String,
    #[serde(deserialize_with = "Option::deserialize")]
    pub coordinator_handle: Option<TerminalId>,
    #[serde(default)]
    pub consumer_generation: u64,
    #[serde(default)]
    pub legacy: u8,
    #[serde(deserialize_with = "time")]
    pub created_at: Timestamp,
    #[serde(default, deserialize_with = "optional_time")]
    pub updated_at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskPage {
    pub tasks: Vec<TaskRow>,
    pub next_cursor: Option<String>,
}

#[derive(Deserialize)]
pub struct TaskReply {
    pub task: TaskRow,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TaskRow {
    pub id: TaskId,
    pub spec: String,
    pub status: Status,
    #[serde(deserialize_with = "json_in_a_string")]
    pub deps: Vec<TaskId>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub result: Option<String>,
    pub task_title: Option<String>,
    pub display_name: Option<String>,
    #[serde(deserialize_with = "time")]
    pub created_at: Timestamp,
    #[serde(default, deserialize_with = "optional_time")]
    pub completed_at: Option<Timestamp>,
    pub dispatch_id: Option<DispatchId>,
    pub assignee_handle: Option<TerminalId>,
}

/// A task's `result`, when a worker's report set it.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub outcome: String,
    subject: Option<String>,
    body: Option<String>,
    files_modified: Option<Vec<String>>,
}

impl TaskRow {
    /// A result set by hand may be any text, and becomes the body.
    pub fn report(&self) -> Report {
        let result = self.result.as_deref().unwrap_or_default();
        serde_json::from_str(result)
            .unwrap_or_else(|_| Report { body: Some(result.to_owned()), ..Report::default() })
    }
}

impl Report {
    pub fn is_sample(&self) -> bool {
        self.subject.as_deref() == Some(SAMPLE_SUBJECT)
    }

    pub fn text(&self) -> String {
        let files = self.files_modified.as_ref().filter(|files| !files.is_empty());
        let parts = [
            self.subject.clone(),
            self.body.clone(),
            files.map(|files| format!("Files: {}", files.join(", "))),
        ];
        parts
            .into_iter()
            .flatten()
            .filter(|part| !part.trim().is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GatePage {
    pub gates: Vec<GateRow>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct GateRow {
    pub id: ItemId,
    pub task_id: TaskId,
    pub question: String,
    #[serde(deserialize_with = "json_in_a_string")]
    pub options: Vec<String>,
    status: String,
    #[serde(deserialize_with = "Option::deserialize")]
    pub resolution: Option<String>,
    #[serde(default, deserialize_with = "optional_time")]
    pub resolved_at: Option<Timestamp>,
}

impl GateRow {
    pub fn is_pending(&self) -> bool {
        self.status == "pending"
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StartReceipt {
    pub dispatch_id: DispatchId,
    pub state: String,
    pub last_error: Option<String>,
    #[serde(default)]
    effects: Vec<Value>,
}

impl StartReceipt {
    pub fn terminal(&self) -> Option<TerminalId> {
        let agent = self
            .effects
            .iter()
            .find(|effect| effect["kind"] == "terminal" && effect["role"] == "agent")?;
        agent["id"].as_str().map(TerminalId::from)
    }
}

#[derive(Deserialize)]
pub struct DispatchReply {
    #[serde(deserialize_with = "Option::deserialize")]
    pub dispatch: Option<DispatchRow>,
    pub preamble: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct DispatchRow {
    pub id: DispatchId,
    status: String,
}

impl DispatchRow {
    pub fn is_live(&self) -> bool {
        matches!(self.status.as_str(), "pending" | "dispatched")
    }
}

#[derive(Deserialize)]
pub struct WorkerReply {
    pub worker: WorkerRow,
}

#[derive(Deserialize)]
pub struct WorkerRow {
    pub state: String,
    pub agent_terminal_handle: Option<TerminalId>,
}

/// The answer to `worker-stop`, `worker-abandon` and `worker-release`.
#[derive(Debug, Deserialize)]
pub struct WorkerChange {
    pub state: String,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub struct ScreenReply {
    pub terminal: Screen,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Screen {
    pub tail: Vec<String>,
    pub status: Option<String>,
    /// There is more than these lines.
    #[serde(default)]
    pub limited: bool,
    pub next_cursor: Option<String>,
}

#[derive(Deserialize)]
pub struct TerminalReply {
    pub terminal: TerminalRow,
}

#[derive(Deserialize)]
pub struct TerminalList {
    pub terminals: Vec<TerminalRow>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TerminalRow {
    pub handle: TerminalId,
    pub title: Option<String>,
    pub worktree_id: Option<String>,
    pub worktree_path: Option<String>,
    pub branch: Option<String>,
    #[serde(default)]
    pub connected: bool,
    #[serde(default)]
    pub writable: bool,
    pub last_output_at: Option<u64>,
    pub preview: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mail {
    pub delivery_id: Option<String>,
    pub messages: Vec<Message>,
    pub wait_interrupted: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Message {
    pub id: ItemId,
    #[serde(rename = "type")]
    pub kind: String,
    pub subject: String,
    pub body: Option<String>,
    pub from_handle: String,
    payload: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Payload {
    pub task_id: Option<TaskId>,
    pub dispatch_id: Option<DispatchId>,
    pub question: Option<String>,
    pub options: Vec<String>,
    pub phase: Option<String>,
    /// Orca noticed that the agent stopped without a report.
    pub stop_reason: Option<String>,
}

impl Message {
    /// A worker may send any payload, so one that makes no sense is just empty.
    pub fn payload(&self) -> Payload {
        self.payload.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct EnvironmentList {
    pub environments: Vec<Named>,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct WorktreeList {
    pub worktrees: Vec<WorktreeRow>,
}

#[derive(Debug, Deserialize)]
pub struct WorktreeReply {
    pub worktree: WorktreeRow,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeRow {
    pub id: String,
    pub path: String,
    #[serde(default)]
    pub branch: String,
    #[serde(default)]
    pub head: String,
    #[serde(default)]
    pub is_main_worktree: bool,
}

fn json_in_a_string<'de, D: Deserializer<'de>, T: de::DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

/// All of Orca's times are UTC, with or without the `T` and the `Z`.
fn parse_time<E: de::Error>(text: &str) -> Result<Timestamp, E> {
    let since_epoch = humantime::parse_rfc3339_weak(text)
        .map_err(E::custom)?
        .duration_since(std::time::UNIX_EPOCH);
    Ok(Timestamp(since_epoch.unwrap_or_default().as_millis() as u64))
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    parse_time(&String::deserialize(deserializer)?)
}

fn optional_time<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Timestamp>, D::Error> {
    Option::<String>::deserialize(deserializer)?.map(|text| parse_time(&text)).transpose()
}

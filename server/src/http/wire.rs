//! The REST API's requests and responses.

use std::{
    collections::BTreeMap,
    time::{Duration, UNIX_EPOCH},
};

use model::{Command, Counts, Engine, Gate, Phase, Run, RunState, RunSummary, Status, Timestamp};
use runtime::{Caller, Environment, clock, orca};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

fn rfc3339(at: Timestamp) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(at.0)).to_string()
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Done {
    ok: bool,
}

impl Done {
    pub const OK: Self = Self { ok: true };
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerState {
    /// Why the last change could not be stored.
    pub store: Option<String>,
    /// Why Slack cannot be used.
    pub slack: Option<String>,
    pub uses_slack: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InWorkspace {
    /// A workspace's path. Default: the server's first.
    pub workspace: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OfRun {
    /// A Run's id.
    pub run: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Health {
    pub ok: bool,
    pub workspace: String,
    pub worktree: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RunList {
    pub runs: Vec<RunRow>,
    /// Why the Runs that only Orca has are missing.
    pub warning: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct CreatedRun {
    pub run: RunRow,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RunRow {
    pub id: String,
    pub objective: String,
    coordinator_handle: Option<String>,
    consumer_generation: u64,
    legacy: u8,
    created_at: String,
    updated_at: String,
    #[schema(value_type = String)]
    pub engine: Engine,
    #[schema(value_type = String)]
    pub state: RunState,
    workspace: Option<String>,
    /// Tasks by status.
    #[schema(value_type = Object)]
    pub counts: Counts,
}

impl RunRow {
    pub fn new(run: RunSummary, in_orca: &[orca::RunRow]) -> Self {
        let theirs = in_orca.iter().find(|row| row.id == run.id);
        Self {
            id: run.id.to_string(),
            objective: run.objective,
            coordinator_handle: theirs
                .and_then(|row| row.coordinator_handle.as_ref())
                .map(ToString::to_string),
            consumer_generation: theirs.map_or(0, |row| row.consumer_generation),
            legacy: 0,
            created_at: rfc3339(run.created_at),
            updated_at: rfc3339(theirs.and_then(|row| row.updated_at).unwrap_or(run.created_at)),
            engine: run.engine,
            state: run.state,
            workspace: run.workspace,
            counts: run.counts,
        }
    }
}

#[derive(Deserialize, ToSchema)]
pub struct NewRun {
    pub objective: String,
    pub workspace: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dag {
    run_id: String,
    /// idle, running, paused, waiting, completed, failed or stopped.
    #[schema(value_type = String)]
    state: RunState,
    /// What holds up the whole Run, or why its result failed.
    reason: Option<String>,
    /// The Run's result branch. Tasks that share the workspace make none.
    branch: Option<String>,
    /// `{url, standing}`.
    #[schema(value_type = Option<Object>)]
    pull_request: Option<model::PullRequest>,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    gates: Vec<DagGate>,
    /// Milliseconds since the epoch.
    generated_at: u64,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: String,
    /// The plan's id, which on Orca differs from `id`.
    name: String,
    label: String,
    /// pending, ready, dispatched, completed, failed or blocked.
    #[schema(value_type = String)]
    status: Status,
    /// Why it is not running, or what its worker waits for.
    reason: Option<String>,
    spec: String,
    result: Option<String>,
    attempts: usize,
    /// The folder of its worktree, for as long as that is there.
    worktree: Option<String>,
    branch: Option<String>,
    created_at: String,
    completed_at: Option<String>,
    dispatch_id: Option<String>,
    assignee_handle: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Edge {
    id: String,
    source: String,
    target: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DagGate {
    id: String,
    task_id: String,
    question: String,
    options: Vec<String>,
    /// pending or resolved.
    status: &'static str,
    resolution: Option<String>,
    note: Option<String>,
}

impl Dag {
    pub fn new(run: &Run) -> Self {
        let id = |task| run.task(task).def.id.to_string();
        let created_at = rfc3339(run.info.created_at);
        let node = |(index, task): (usize, &model::Task)| {
            let worker = task.live_attempt().and_then(model::Attempt::orca_worker);
            let ending = task.attempts.last().and_then(|attempt| attempt.ending.as_ref());
            Node {
                id: id(index),
                name: task.def.name().to_owned(),
                label: task.def.label().to_owned(),
                status: run.status(index),
                reason: run.reason(index),
                spec: task.def.text().to_owned(),
                result: task.result().map(str::to_owned),
                attempts: task.attempts.len(),
                worktree: task.worktree().map(str::to_owned),
                branch: task.checkout().and_then(|checkout| checkout.branch.clone()),
                created_at: created_at.clone(),
                completed_at: ending
                    .filter(|_| matches!(run.phase(index), Phase::Completed | Phase::Failed))
                    .map(|end| rfc3339(end.at)),
                dispatch_id: worker
                    .and_then(|worker| worker.dispatch.as_ref())
                    .map(ToString::to_string),
                assignee_handle: worker
                    .and_then(|worker| worker.terminal.as_ref())
                    .map(ToString::to_string),
            }
        };
        let edge = |(need, task)| Edge {
            id: format!("{}__{}", id(need), id(task)),
            source: id(need),
            target: id(task),
        };
        let gates = run.tasks.iter().flat_map(|task| {
            task.gates.iter().map(|gate| DagGate::new(task.def.id.as_str(), gate))
        });
        Self {
            run_id: run.id().to_string(),
            state: run.state(),
            reason: run.hold().or_else(|| run.failure_of_result().map(str::to_owned)),
            branch: run.branch().map(str::to_owned),
            pull_request: run.code.pull_request.clone(),
            nodes: run.tasks.iter().enumerate().map(node).collect(),
            edges: run.edges().map(edge).collect(),
            gates: gates.collect(),
            generated_at: clock::now().0,
        }
    }
}

impl DagGate {
    fn new(task: &str, gate: &Gate) -> Self {
        let answer = gate.answer.as_ref().map(|(_, answer)| answer);
        let options =
            if gate.def.options.is_empty() { gate.def.offered() } else { gate.def.options.clone() };
        Self {
            id: gate.id.to_string(),
            task_id: task.to_owned(),
            question: gate.def.question.clone(),
            options: options.into_iter().map(|option| option.label).collect(),
            status: if gate.is_pending() { "pending" } else { "resolved" },
            resolution: answer.map(|answer| answer.text.clone()),
            note: answer.and_then(|answer| answer.note.clone()),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Terminals {
    pub terminals: Vec<Terminal>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Terminal {
    handle: String,
    worktree_path: String,
    worktree_id: String,
    branch: String,
    title: String,
    connected: bool,
    writable: bool,
}

impl From<orca::TerminalRow> for Terminal {
    fn from(row: orca::TerminalRow) -> Self {
        Self {
            handle: row.handle.to_string(),
            worktree_path: row.worktree_path.unwrap_or_default(),
            worktree_id: row.worktree_id.unwrap_or_default(),
            branch: row.branch.unwrap_or_default().trim_start_matches("refs/heads/").to_owned(),
            title: row.title.unwrap_or_default(),
            connected: row.connected,
            writable: row.writable,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartRun {
    pub run_id: Option<String>,
    pub harness_by_task: Option<BTreeMap<String, String>>,
    pub model_by_task: Option<BTreeMap<String, String>>,
    pub default_harness: Option<String>,
    pub max_concurrency: Option<u32>,
    /// Needed for a Run made in Orca when several workspaces are open.
    pub workspace: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StopRun {
    pub run_id: Option<String>,
    pub workspace: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunStatus {
    ok: bool,
    running: bool,
    run_id: Option<String>,
    coordinator_handle: Option<String>,
    error: Option<String>,
    started_at: u64,
    last_tick: u64,
    attempts: Vec<LiveAttempt>,
    busy: usize,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct LiveAttempt {
    task_id: String,
    harness: String,
    /// supervised, legacy (in a terminal of ours) or local.
    mode: &'static str,
    dispatch_id: Option<String>,
    handle: Option<String>,
    failure_count: u32,
    last_heartbeat_at: Option<String>,
}

impl RunStatus {
    pub fn new(run: Option<&Run>) -> Self {
        let attempts = run.into_iter().flat_map(|run| {
            run.live_attempts().map(|(task, attempt)| LiveAttempt::new(run, task, attempt))
        });
        let attempts: Vec<_> = attempts.collect();
        let running = run.is_some_and(Run::is_active);
        Self {
            ok: true,
            running,
            run_id: run.map(|run| run.id().to_string()),
            coordinator_handle: run.and_then(|run| run.terminal.as_ref()).map(ToString::to_string),
            error: run.and_then(Run::hold),
            started_at: run.and_then(|run| run.started_at).unwrap_or_default().0,
            last_tick: if running { clock::now().0 } else { 0 },
            busy: attempts.len(),
            attempts,
        }
    }
}

impl LiveAttempt {
    fn new(run: &Run, task: usize, attempt: &model::Attempt) -> Self {
        let (task, worker) = (run.task(task), attempt.orca_worker());
        Self {
            task_id: task.def.id.to_string(),
            harness: attempt.harness().map_or_default(ToString::to_string),
            mode: match worker {
                Some(worker) if worker.unsupervised => "legacy",
                _ if run.on_orca() && task.def.is_agent() => "supervised",
                _ => "local",
            },
            dispatch_id: attempt.dispatch().map(ToString::to_string),
            handle: worker.and_then(|worker| worker.terminal.as_ref()).map(ToString::to_string),
            failure_count: task.failures,
            last_heartbeat_at: attempt.heartbeat.as_ref().map(|beat| rfc3339(beat.at)),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    pub resolution: String,
    pub run_id: Option<String>,
    pub note: Option<String>,
    pub workspace: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reset {
    #[serde(default)]
    pub confirm_all_runs: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Models {
    pub harness: String,
    pub models: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NewPlan {
    /// The plan file's text.
    pub plan: String,
    /// The objective, unless the plan states one.
    pub name: Option<String>,
    #[serde(default)]
    pub start: bool,
    /// `{"workspace": PATH}` names another workspace than the first.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub caller: Caller,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Order {
    /// `"start"`, `"pause"`, `"park"`, `"stop"`, `{"retry": TASK}`, `{"skip": TASK}`,
    /// `{"stopTask": TASK}` or `{"choose": {"maxParallel": N}}`.
    #[schema(value_type = Value)]
    pub command: Command,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub caller: Caller,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Reply {
    pub text: String,
    pub note: Option<String>,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub caller: Caller,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct OpenWorkspace {
    pub path: String,
    /// Default: the server's own.
    #[schema(value_type = Option<Vec<Object>>)]
    pub environment: Option<Environment>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shutdown {
    /// Refuse while a Run is active.
    #[serde(default)]
    pub only_if_idle: bool,
}

//! The routes by which outside tools run lanes.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{
    Command, Conversation, InboxItem, Lane, Permissions, Run, RunId, RunState, Surface, Timestamp,
};
use runtime::{Caller, Earlier, LeaseSpan, NewLane};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Failure, Server,
    failure::{Answered, Body, Params},
    runs::carry_out,
};

const SOURCE_CHARS: usize = 40;
const GO_ON: &str = "Go on with your task.";

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Start {
    prompt: String,
    /// Default: `claude`.
    agent: Option<String>,
    /// Any folder. Default: the server's first workspace.
    workspace: Option<String>,
    model: Option<String>,
    title: Option<String>,
    /// The calling tool, as the fleet names it. Default: `API`.
    source: Option<String>,
    #[schema(value_type = Option<String>)]
    permissions: Option<Permissions>,
    /// Work in a worktree of its own, if the folder is in a git repository.
    #[serde(default)]
    worktree: bool,
    /// One of the agent's earlier conversations to go on with.
    conversation: Option<String>,
    /// Default: 1,800. With 0 it has none.
    lease_seconds: Option<u64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    prompt: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Resume {
    prompt: Option<String>,
    lease_seconds: Option<u64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Renewal {
    lease_seconds: Option<u64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LaneState {
    lane_id: String,
    #[schema(value_type = String)]
    state: RunState,
    workspace: Option<String>,
    source: Option<String>,
    branch: Option<String>,
    /// The agent's own id for it.
    conversation: Option<String>,
    /// What the agent said at the end of its last turn.
    result: Option<String>,
    reason: Option<String>,
    #[schema(value_type = Vec<Object>)]
    inbox: Vec<InboxItem>,
    /// In milliseconds since the Unix epoch.
    #[schema(value_type = Option<u64>)]
    lease_expires_at: Option<Timestamp>,
}

async fn state(server: &Server, id: &RunId) -> Answered<LaneState> {
    let run = server.service.lane(id).await?;
    let task = run.task(0);
    let conversation = task.attempts.iter().rev().find_map(|it| it.conversation.as_ref());
    Ok(Json(LaneState {
        lane_id: id.to_string(),
        state: run.state(),
        workspace: run.workspace.clone(),
        source: run.lane.as_ref().and_then(|lane| lane.source.clone()),
        branch: task.checkout().and_then(|checkout| checkout.branch.clone()),
        conversation: conversation.map(|conversation| conversation.id.clone()),
        result: task.result().map(str::to_owned),
        reason: run.reason(0),
        inbox: run.inbox(),
        lease_expires_at: server.service.lease_expires_at(id),
    }))
}

/// Starts a lane, with a lease.
#[utoipa::path(post, path = "/api/lanes", request_body = Start, responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn start(State(server): State<Server>, Body(start): Body<Start>) -> Answered<LaneState> {
    let source =
        start.source.as_deref().map(str::trim).filter(|it| !it.is_empty()).unwrap_or("API");
    if source.chars().count() > SOURCE_CHARS || source.contains(char::is_control) {
        let why = format!("`source` is one line of at most {SOURCE_CHARS} characters");
        return Err(Failure::bad_request("bad_setting", why));
    }
    let conversation = |id| Box::new(Conversation { id, ..Conversation::default() });
    let new = NewLane {
        harness: start.agent.as_deref().map_or_default(Into::into),
        prompt: start.prompt,
        lane: Lane {
            surface: Surface::Lane,
            label: start.title.filter(|title| !title.trim().is_empty()),
            source: Some(source.to_owned()),
            conversation: start.conversation.map(conversation),
        },
        model: start.model,
        permissions: start.permissions,
        timeout: None,
        worktree: start.worktree,
        caller: server.service.caller_in(start.workspace.as_deref())?,
    };
    let id = server.service.dispatch(new, Some(LeaseSpan::new(start.lease_seconds)?)).await?;
    state(&server, &id).await
}

/// How a lane stands.
#[utoipa::path(get, path = "/api/lanes/{id}", params(("id" = String, Path)), responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn read(State(server): State<Server>, Path(id): Path<RunId>) -> Answered<LaneState> {
    state(&server, &id).await
}

/// Sends a follow-up to a lane at work, or gives another turn to one that has ended.
#[utoipa::path(post, path = "/api/lanes/{id}/prompt", params(("id" = String, Path)), request_body = Prompt, responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn prompt(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(Prompt { prompt }): Body<Prompt>,
) -> Answered<LaneState> {
    server.service.prompt(&id, prompt).await?;
    state(&server, &id).await
}

/// Ends the lane's turn and its processes. Its conversation is kept.
#[utoipa::path(post, path = "/api/lanes/{id}/abort", params(("id" = String, Path)), responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn abort(State(server): State<Server>, Path(id): Path<RunId>) -> Answered<LaneState> {
    server.service.lane(&id).await?;
    _ = carry_out(&server, &id, Command::Stop, Caller::default()).await?;
    state(&server, &id).await
}

/// Takes a lane up again with a new lease. One that was cut short goes on, even without a prompt.
#[utoipa::path(post, path = "/api/lanes/{id}/resume", params(("id" = String, Path)), request_body = Resume, responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn resume(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(resume): Body<Resume>,
) -> Answered<LaneState> {
    let run = server.service.lane(&id).await?;
    server.service.lease(&id, LeaseSpan::new(resume.lease_seconds)?).await;
    let was_cut_short = matches!(run.state(), RunState::Stopped | RunState::Failed);
    if let Some(prompt) = resume.prompt.or_else(|| was_cut_short.then(|| GO_ON.to_owned())) {
        server.service.prompt(&id, prompt).await?;
    }
    state(&server, &id).await
}

/// Takes or renews the lease that keeps a lane's agent alive between turns.
#[utoipa::path(post, path = "/api/lanes/{id}/lease", params(("id" = String, Path)), request_body = Renewal, responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn renew(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(renewal): Body<Renewal>,
) -> Answered<LaneState> {
    server.service.lane(&id).await?;
    server.service.lease(&id, LeaseSpan::new(renewal.lease_seconds)?).await;
    state(&server, &id).await
}

/// Gives the lease up, and answers once an agent that it kept is gone.
#[utoipa::path(delete, path = "/api/lanes/{id}/lease", params(("id" = String, Path)), responses((status = OK, body = LaneState), (status = "default", body = Failure)))]
pub async fn release(State(server): State<Server>, Path(id): Path<RunId>) -> Answered<LaneState> {
    server.service.end_lease(&id).await;
    state(&server, &id).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// A named agent.
    agent: String,
    workspace: Option<String>,
}

/// The conversations that an agent remembers of a workspace: `[{id, title, updatedAt}]`, or `null`
/// if it cannot list them.
#[utoipa::path(get, path = "/api/conversations", params(Whose), responses((status = OK, body = Vec<Object>), (status = "default", body = Failure)))]
pub async fn conversations(
    State(server): State<Server>,
    Params(whose): Params<Whose>,
) -> Answered<Option<Vec<Earlier>>> {
    let agent = whose.agent.as_str().into();
    Ok(Json(server.service.conversations(&agent, whose.workspace.as_deref()).await?))
}

/// Starts a lane, and returns its id. Its shape may change between releases: use `dispatch`.
#[utoipa::path(post, path = "/api/dispatch", request_body = Object, responses((status = OK, body = String), (status = "default", body = Failure)))]
pub async fn dispatch(State(server): State<Server>, Body(new): Body<NewLane>) -> Answered<RunId> {
    Ok(Json(server.service.dispatch(new, None).await?))
}

/// The whole state of every lane, newest first.
#[utoipa::path(get, path = "/api/lanes", responses((status = OK, body = Vec<Object>), (status = "default", body = Failure)))]
pub async fn list(State(server): State<Server>) -> Answered<Vec<Run>> {
    Ok(Json(server.service.lanes().await?))
}

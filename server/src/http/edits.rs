//! Changing a Run's plan, and working beside it.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{EditReport, Mark, RunId, TaskId};
use runtime::{Caller, EditOrder, Handout, OneOff};
use serde::{Deserialize, Serialize};

use super::{
    Failure, Server,
    failure::{Answered, Body},
    wire::Done,
};

#[derive(Serialize, Deserialize)]
pub struct EditRequest {
    #[serde(flatten)]
    pub order: EditOrder,
    #[serde(default)]
    pub caller: Caller,
}

/// Edits a Run's plan: `{edit, base, dryRun}`. It is refused unless `base` is the plan's revision.
#[utoipa::path(post, path = "/api/runs/{id}/edits", params(("id" = String, Path)), request_body = Object, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn edit(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(request): Body<EditRequest>,
) -> Answered<EditReport> {
    let report = server.service.edit(&id, request.order, request.caller).await?;
    server.service.await_orca(&report.run_id).await?;
    Ok(Json(report))
}

#[derive(Serialize, Deserialize)]
pub struct OneOffRequest {
    #[serde(flatten)]
    pub task: OneOff,
    #[serde(default)]
    pub caller: Caller,
}

/// Adds a one-off task and starts it: `{instruction, harness, model, worker}`. Answers with its id.
#[utoipa::path(post, path = "/api/runs/{id}/jit", params(("id" = String, Path)), request_body = Object, responses((status = OK, body = String), (status = "default", body = Failure)))]
pub async fn jit(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(request): Body<OneOffRequest>,
) -> Answered<TaskId> {
    let task = server.service.add_one_off(&id, request.task, request.caller).await?;
    server.service.await_orca(&id).await?;
    Ok(Json(task))
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NextRequest {
    pub task: Option<TaskId>,
    pub dry: bool,
    pub caller: Caller,
}

/// Hands out a task to be done by hand: `{task, dry}`. Answers `null` if none is ready.
#[utoipa::path(post, path = "/api/runs/{id}/next", params(("id" = String, Path)), request_body = Object, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn next(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(request): Body<NextRequest>,
) -> Answered<Option<Handout>> {
    Ok(Json(server.service.hand_out(&id, request.task, request.dry, request.caller).await?))
}

#[derive(Serialize, Deserialize)]
pub struct MarkRequest {
    pub task: TaskId,
    pub mark: Mark,
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub caller: Caller,
}

/// Ends a task done by hand: `{task, mark, note}`. Answers once its checks have run.
#[utoipa::path(post, path = "/api/runs/{id}/mark", params(("id" = String, Path)), request_body = Object, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn mark(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(request): Body<MarkRequest>,
) -> Answered<Done> {
    let MarkRequest { task, mark, note, caller } = request;
    server.service.mark(&id, task, mark, note, caller).await?;
    Ok(Json(Done::OK))
}

//! The routes for a Run's code: diffs, landing, the pull request, and clearing away.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{Diff, PullRequest, RunId};
use runtime::{Archived, Caller, Landed};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Failure, Server,
    failure::{Answered, Body, Params},
};

const DIFF_BYTES: u64 = 64 * 1024 * 1024;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Asking {
    /// A push may carry the files that were uncommitted when the Run started.
    pub yes: bool,
    #[schema(value_type = Object)]
    pub caller: Caller,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// Without it, all the work that is accepted.
    task: Option<String>,
}

/// What a task or the whole Run has changed: `{patch, isWhole}`.
#[utoipa::path(get, path = "/api/runs/{id}/diff", params(("id" = String, Path), DiffQuery), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn diff(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Params(query): Params<DiffQuery>,
) -> Answered<Diff> {
    Ok(Json(server.service.diff(&id, query.task.map(Into::into).as_ref(), DIFF_BYTES).await?))
}

/// Brings the result branch into the workspace's checkout, or changes nothing.
#[utoipa::path(post, path = "/api/runs/{id}/land", params(("id" = String, Path)), request_body = Asking, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn land(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(asking): Body<Asking>,
) -> Answered<Landed> {
    Ok(Json(server.service.land(&id, &asking.caller).await?))
}

/// Pushes the result branch, and opens a pull request unless the Run has one: `{url, standing}`.
#[utoipa::path(post, path = "/api/runs/{id}/pull-request", params(("id" = String, Path)), request_body = Asking, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn open_pull_request(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(asking): Body<Asking>,
) -> Answered<PullRequest> {
    Ok(Json(server.service.open_pull_request(&id, asking.yes, &asking.caller).await?))
}

/// Asks `gh` how the pull request stands. Null if the Run has none.
#[utoipa::path(post, path = "/api/runs/{id}/pull-request/refresh", params(("id" = String, Path)), request_body = Asking, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn refresh_pull_request(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(asking): Body<Asking>,
) -> Answered<Option<PullRequest>> {
    Ok(Json(server.service.refresh_pull_request(&id, &asking.caller).await?))
}

/// Removes the Run's worktrees and task branches, and names what stays.
#[utoipa::path(post, path = "/api/runs/{id}/archive", params(("id" = String, Path)), request_body = Asking, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn archive(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(asking): Body<Asking>,
) -> Answered<Archived> {
    Ok(Json(server.service.archive(&id, &asking.caller).await?))
}

/// Archives the Run, and removes its record, logs and context folder.
#[utoipa::path(post, path = "/api/runs/{id}/delete", params(("id" = String, Path)), request_body = Asking, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn delete(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(asking): Body<Asking>,
) -> Answered<Archived> {
    Ok(Json(server.service.delete(&id, &asking.caller).await?))
}

//! The routes of the fleet, of reports, and of one task's labels and terminal.

use axum::{
    Json,
    extract::{Path, State, WebSocketUpgrade},
    response::Response,
};
use model::RunId;
use runtime::fleet::{Fleet, Report};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Failure, Server,
    failure::{Answered, Body},
    stream::relay,
    wire::Done,
};

/// `{at, inbox, rows}`: all that waits, is at work or has lately finished, in every workspace.
#[utoipa::path(get, path = "/api/fleet", responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn read(State(server): State<Server>) -> Answered<Fleet> {
    Ok(Json(server.service.fleet().await?))
}

/// A WebSocket that sends the fleet whenever it may have changed.
#[utoipa::path(get, path = "/api/fleet/stream", responses((status = SWITCHING_PROTOCOLS), (status = "default", body = Failure)))]
pub async fn follow(State(server): State<Server>, upgrade: WebSocketUpgrade) -> Response {
    let feed = server.service.follow_fleet();
    relay(server, upgrade, feed)
}

/// Time, attempts, tokens and cost for each task, with medians across Runs of the same workflow.
#[utoipa::path(get, path = "/api/runs/{id}/report", params(("id" = String, Path)), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn report(State(server): State<Server>, Path(id): Path<RunId>) -> Answered<Report> {
    Ok(Json(server.service.report(&id).await?))
}

#[derive(Deserialize, ToSchema)]
pub struct Labels {
    task: String,
    labels: Vec<String>,
}

/// Replaces a task's labels.
#[utoipa::path(post, path = "/api/runs/{id}/labels", params(("id" = String, Path)), request_body = Labels, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn label(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(given): Body<Labels>,
) -> Answered<Done> {
    server.service.label(&id, &given.task.into(), &given.labels).await?;
    Ok(Json(Done::OK))
}

#[derive(Deserialize, ToSchema)]
pub struct OfTask {
    task: String,
}

/// Brings the terminal of a task's worker to the front in Orca.
#[utoipa::path(post, path = "/api/runs/{id}/terminal", params(("id" = String, Path)), request_body = OfTask, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn show_terminal(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(of): Body<OfTask>,
) -> Answered<Done> {
    server.service.show_terminal(&id, &of.task.into()).await?;
    Ok(Json(Done::OK))
}

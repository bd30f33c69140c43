//! The routes of agents' conversations and of lanes.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{Run, RunId, Steer, TranscriptPage};
use runtime::{Caller, NewLane};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Failure, Server,
    failure::{Answered, Body, Params},
    runs::LogQuery,
    wire::Done,
};

/// A page of an attempt's transcript: `{entries, start, next, end}`.
#[utoipa::path(get, path = "/api/runs/{id}/transcript", params(("id" = String, Path), LogQuery), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn transcript(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Params(query): Params<LogQuery>,
) -> Answered<TranscriptPage> {
    Ok(Json(
        server
            .service
            .transcript(&id, &query.task.unwrap_or_default().into(), query.attempt, query.from)
            .await?,
    ))
}

#[derive(Deserialize, ToSchema)]
pub struct Steering {
    task: String,
    /// `"interrupt"`, `"afresh"`, `{followUp}`, `{model}`, `{connect}` or `{disconnect}`.
    #[schema(value_type = Value)]
    steer: Steer,
    #[serde(default)]
    #[schema(value_type = Object)]
    caller: Caller,
}

/// Acts on a task's live conversation.
#[utoipa::path(post, path = "/api/runs/{id}/steer", params(("id" = String, Path)), request_body = Steering, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn steer(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(order): Body<Steering>,
) -> Answered<Done> {
    server.service.steer(&id, &order.task.into(), order.steer, &order.caller).await?;
    Ok(Json(Done::OK))
}

/// Starts a lane, and returns its id. Its shape may change between releases: use `dispatch`.
#[utoipa::path(post, path = "/api/dispatch", request_body = Object, responses((status = OK, body = String), (status = "default", body = Failure)))]
pub async fn dispatch(State(server): State<Server>, Body(new): Body<NewLane>) -> Answered<RunId> {
    Ok(Json(server.service.dispatch(new, None).await?))
}

/// The whole state of every lane, newest first.
#[utoipa::path(get, path = "/api/lanes", responses((status = OK, body = Vec<Object>), (status = "default", body = Failure)))]
pub async fn lanes(State(server): State<Server>) -> Answered<Vec<Run>> {
    Ok(Json(server.service.lanes().await?))
}

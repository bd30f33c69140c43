//! The routes of agents' conversations.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{RunId, Steer, TranscriptPage};
use runtime::Caller;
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

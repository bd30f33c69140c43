//! The routes that the command line uses beyond the original's.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{Answer, Channel, Command, ItemId, LogPage, Preview, Run, RunId};
use runtime::{Applied, Caller, fleet::Waiting};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Failure, Server,
    failure::{Answered, Body, Params},
    wire::{Done, InWorkspace, NewPlan, Order, Reply},
};

/// Makes a Run of a plan, and starts it if asked.
#[utoipa::path(post, path = "/api/plans", request_body = NewPlan, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn apply(State(server): State<Server>, Body(new): Body<NewPlan>) -> Answered<Applied> {
    let (plan, name) = (new.plan.as_bytes(), new.name.as_deref().unwrap_or("Plan"));
    let service = &server.service;
    Ok(Json(if new.start {
        service.apply_and_start(plan, name, new.caller).await?
    } else {
        service.apply(plan, name, &new.caller).await?
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Ticket {
    name: String,
}

/// The Runs that are named for a ticket, newest first.
#[utoipa::path(get, path = "/api/tickets", params(Ticket), responses((status = OK, body = Vec<Object>), (status = "default", body = Failure)))]
pub async fn named(
    State(server): State<Server>,
    Params(ticket): Params<Ticket>,
) -> Answered<Vec<model::RunSummary>> {
    Ok(Json(server.service.runs_named(&ticket.name).await?))
}

/// A Run's whole state, as the page folds it. Its shape may change between releases.
#[utoipa::path(get, path = "/api/runs/{id}", params(("id" = String, Path)), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn snapshot(State(server): State<Server>, Path(id): Path<RunId>) -> Answered<Run> {
    Ok(Json(server.service.fresh_run(&id).await?))
}

/// What starting the Run would do: its workspace, commands and agents, and what stands in the way.
#[utoipa::path(get, path = "/api/runs/{id}/preview", params(("id" = String, Path), InWorkspace), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn preview(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Params(place): Params<InWorkspace>,
) -> Answered<Preview> {
    Ok(Json(
        server
            .service
            .preview(&id, Caller { workspace: place.workspace, ..Caller::default() })
            .await?,
    ))
}

/// Gives a Run a command. It is stored before the answer comes.
#[utoipa::path(post, path = "/api/runs/{id}/commands", params(("id" = String, Path)), request_body = Order, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn command(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(order): Body<Order>,
) -> Answered<Done> {
    carry_out(&server, &id, order.command, order.caller).await
}

/// Answers only once a stop has stopped and Orca has been told of a decision, so that a script's
/// next step sees it done.
pub(super) async fn carry_out(
    server: &Server,
    id: &RunId,
    command: Command,
    caller: Caller,
) -> Answered<Done> {
    server.service.execute(id, command.clone(), caller).await?;
    match command {
        Command::Stop | Command::Park => server.service.await_stop(id).await?,
        Command::Start | Command::Resume { .. } => {}
        _ if command.needs_coordinator() => server.service.await_orca(id).await?,
        _ => {}
    }
    Ok(Json(Done::OK))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// Left out, with a `stage`, for the Run's result.
    pub task: Option<String>,
    /// Counted from 1.
    #[serde(default)]
    pub attempt: u32,
    /// `setup` or `verify`, for the output of that rather than of the task.
    #[param(value_type = Option<String>)]
    pub stage: Option<model::Stage>,
    /// A byte offset. Without it, the end of the output.
    pub from: Option<u64>,
}

/// A page of an attempt's output: `{text, start, next, end, replaces}`.
#[utoipa::path(get, path = "/api/runs/{id}/log", params(("id" = String, Path), LogQuery), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn log(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Params(query): Params<LogQuery>,
) -> Answered<LogPage> {
    let LogQuery { task, attempt, stage, from } = query;
    Ok(Json(server.service.output(&id, task.map(Into::into).as_ref(), attempt, stage, from).await?))
}

/// Everything that waits for a person, that which holds up the most first.
#[utoipa::path(get, path = "/api/inbox", responses((status = OK, body = Vec<Object>), (status = "default", body = Failure)))]
pub async fn inbox(State(server): State<Server>) -> Answered<Vec<Waiting>> {
    Ok(Json(server.service.inbox().await?))
}

/// Answers a gate or a worker's request. The first answer wins.
#[utoipa::path(post, path = "/api/inbox/{id}", params(("id" = String, Path)), request_body = Reply, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn answer(
    State(server): State<Server>,
    Path(item): Path<ItemId>,
    Body(reply): Body<Reply>,
) -> Answered<Done> {
    let run = server.service.run_with_item(&item).await?;
    let by = if reply.caller.environment.is_some() { Channel::Terminal } else { Channel::Api };
    carry_out(
        &server,
        &run,
        Command::Answer(item, Answer { text: reply.text, note: reply.note, by }),
        reply.caller,
    )
    .await
}

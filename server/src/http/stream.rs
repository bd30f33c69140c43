//! A WebSocket rather than an event source, which would use one of a browser's six connections.

use axum::{
    extract::{
        State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
};
use runtime::Follower;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Failure, Server, failure::Params};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Subscription {
    /// The Run whose events to send.
    run: Option<String>,
    /// The number of the last event that the caller has.
    after: Option<u64>,
    /// Also send the list of Runs whenever it changes.
    runs: Option<bool>,
}

/// A WebSocket of JSON messages: `{events}`, `{output}`, `{runs}` or `{slackTrouble}`.
#[utoipa::path(get, path = "/api/stream", params(Subscription), responses((status = SWITCHING_PROTOCOLS), (status = "default", body = Failure)))]
pub async fn stream(
    State(server): State<Server>,
    Params(wanted): Params<Subscription>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Failure> {
    let run = wanted.run.map(|run| (run.into(), wanted.after.unwrap_or(0)));
    let follower = server.service.follow(run, wanted.runs.unwrap_or(false)).await?;
    Ok(upgrade.read_buffer_size(1024).on_upgrade(async move |socket| {
        let _visit = server.visit();
        relay(follower, socket).await;
    }))
}

async fn relay(mut follower: Follower, mut socket: WebSocket) -> Option<()> {
    loop {
        tokio::select! {
            update = follower.next() => socket.send(Message::text(serde_json::to_string(&update.ok()?).ok()?)).await.ok()?,
            received = socket.recv() => drop(received?.ok()?),
        }
    }
}

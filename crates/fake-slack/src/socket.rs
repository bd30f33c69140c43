//! Socket Mode.

use axum::{
    extract::{
        Path, State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Shared;

const MOST_SOCKETS: usize = 10;

/// The socket ends when this is dropped.
pub type Outlet = mpsc::UnboundedSender<Value>;

pub async fn connect(
    State(shared): State<Shared>,
    Path(ticket): Path<String>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let mut state = shared.lock().unwrap();
    let is_fresh = state.tickets.extract_if(.., |issued| *issued == ticket).count() > 0;
    if !is_fresh || state.sockets() >= MOST_SOCKETS {
        state.invalid.push(format!("a socket too many, or with an old address: {ticket}"));
        return StatusCode::FORBIDDEN.into_response();
    }
    drop(state);
    upgrade.on_upgrade(async |socket| _ = relay(shared, socket).await)
}

async fn relay(state: Shared, mut socket: WebSocket) -> Option<()> {
    let (outlet, mut frames) = mpsc::unbounded_channel();
    outlet.send(json!({ "type": "hello" })).ok()?;
    state.lock().unwrap().sockets.push(outlet);
    loop {
        tokio::select! {
            frame = frames.recv() => socket.send(Message::text(frame?.to_string())).await.ok()?,
            received = socket.recv() => if let Message::Text(text) = received?.ok()? {
                let said: Value = serde_json::from_str(&text).ok()?;
                let id = said["envelope_id"].as_str()?.to_owned();
                state.lock().unwrap().acknowledgements.insert(id, said);
            },
        }
    }
}

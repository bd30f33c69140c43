//! Socket Mode: one connection that hears clicks, and two while one takes over from the other.

use std::{sync::Arc, time::Duration};

use futures_util::{SinkExt, StreamExt};
use runtime::clock::Backoff;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    net::TcpStream,
    time::{Instant, interval_at, sleep, timeout},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Error, Message},
};
use tokio_util::sync::CancellationToken;

use crate::{Bridge, Duty, api::ApiError, clicks};

const PATIENCE: Duration = Duration::from_secs(15);
/// A connection that has not answered one ping by the time of the next is dead.
const PING_EVERY: Duration = Duration::from_secs(15);
/// How long a connection is still heard once its successor is, for clicks that are on their way.
const OVERLAP: Duration = Duration::from_secs(3);
/// One that lasted this long was not refused outright.
const STEADY: Duration = Duration::from_secs(5);
const AFTER_REFUSAL: Duration = Duration::from_secs(60);
const SWITCHED_OFF: &str =
    "Socket Mode is switched off for the Slack app; switch it on and restart the server";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    #[serde(rename = "type")]
    kind: String,
    envelope_id: Option<String>,
    reason: Value,
    payload: Value,
}

/// Why a connection needs a successor.
#[derive(PartialEq)]
enum Turn {
    /// It is still open, and soon will not be.
    Expiring,
    Closed,
    SwitchedOff,
}

struct Connection {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    bridge: Arc<Bridge>,
}

pub async fn listen(bridge: Arc<Bridge>) {
    let (mut backoff, mut superseded) = (Backoff::default(), CancellationToken::new());
    loop {
        let mut connection = match Connection::open(&bridge).await {
            Ok(connection) => connection,
            Err(error) => {
                bridge.report(Duty::Listening, Some(error.to_string()));
                let wait = match error {
                    ApiError::Limited(wait) => wait,
                    ApiError::Refused { .. } => AFTER_REFUSAL,
                    ApiError::Unreachable(_) => backoff.next_wait(),
                };
                sleep(wait).await;
                continue;
            }
        };
        bridge.report(Duty::Listening, None);
        std::mem::take(&mut superseded).cancel();
        let opened_at = Instant::now();
        match connection.hear().await {
            Turn::SwitchedOff => return bridge.report(Duty::Listening, Some(SWITCHED_OFF.into())),
            Turn::Expiring => drop(tokio::spawn(connection.linger(superseded.clone()))),
            Turn::Closed => drop(connection),
        }
        if opened_at.elapsed() > STEADY {
            backoff = Backoff::default();
        } else {
            backoff.wait().await;
        }
    }
}

impl Connection {
    async fn open(bridge: &Arc<Bridge>) -> Result<Self, ApiError> {
        let address = bridge.api.socket_address().await?;
        let failed = |why: &str| ApiError::Unreachable(format!("its socket {why}"));
        let greeted = async {
            // Other errors can quote the address, which is a secret.
            let (mut socket, _) = connect_async_with_config(address, None, true).await.map_err(
                |error| match error {
                    Error::Io(error) => failed(&format!("failed: {error}")),
                    _ => failed("did not open"),
                },
            )?;
            let first = socket.next().await.and_then(Result::ok).and_then(|first| frame(&first));
            first.filter(|first| first.kind == "hello").ok_or_else(|| failed("sent no hello"))?;
            Ok(Self { socket, bridge: bridge.clone() })
        };
        timeout(PATIENCE, greeted).await.map_err(|_| failed("did not answer"))?
    }

    async fn hear(&mut self) -> Turn {
        let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        pings.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut is_alive = true;
        loop {
            let message = tokio::select! {
                biased;
                message = self.socket.next() => message,
                _ = pings.tick() => {
                    if !std::mem::take(&mut is_alive) || !self.send(Message::Ping(Default::default())).await {
                        return Turn::Closed;
                    }
                    continue;
                }
            };
            let Some(Ok(message)) = message else { return Turn::Closed };
            is_alive = true;
            if let Some(turn) = self.take(&message).await {
                return turn;
            }
        }
    }

    async fn take(&mut self, message: &Message) -> Option<Turn> {
        let Frame { kind, envelope_id, reason, payload } = frame(message)?;
        if kind == "disconnect" {
            return Some(if reason == "link_disabled" {
                Turn::SwitchedOff
            } else {
                Turn::Expiring
            });
        }
        let mut acknowledgement = json!({ "envelope_id": envelope_id? });
        // A click that could not be stored is not acknowledged, so Slack tells its owner.
        let receipt = clicks::receive(&self.bridge, &payload).await?;
        if let Some(errors) = &receipt.errors {
            acknowledgement["payload"] = json!({ "response_action": "errors", "errors": errors });
        }
        let is_sent = self.send(Message::text(acknowledgement.to_string())).await;
        receipt.follow_up(&self.bridge);
        (!is_sent).then_some(Turn::Closed)
    }

    async fn send(&mut self, message: Message) -> bool {
        matches!(timeout(PATIENCE, self.socket.send(message)).await, Ok(Ok(())))
    }

    /// Goes on hearing until Slack closes it, or a while after it is `superseded`.
    async fn linger(mut self, superseded: CancellationToken) {
        let mut over = std::pin::pin!(async {
            superseded.cancelled().await;
            sleep(OVERLAP).await;
        });
        loop {
            tokio::select! {
                biased;
                message = self.socket.next() => match message {
                    Some(Ok(message)) => _ = self.take(&message).await,
                    _ => return,
                },
                () = &mut over => break,
            }
        }
        self.send(Message::Close(None)).await;
    }
}

fn frame(message: &Message) -> Option<Frame> {
    serde_json::from_str(message.to_text().ok()?).ok()
}

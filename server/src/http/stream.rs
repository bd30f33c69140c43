//! A WebSocket rather than an event source, which would use one of a browser's six connections.

use std::{collections::HashMap, future::pending, sync::Arc};

use app::Desk;
use axum::{
    extract::{State, WebSocketUpgrade, ws::Message},
    response::Response,
};
use model::{News, Piece, Update};
use runtime::{FleetFeed, Follower, fleet::Fleet};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::{self, error::RecvError};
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
    /// Also send what a person may want to be told of any Run.
    news: Option<bool>,
    /// Also send the changing parts of this page: `fleet` or `inbox`.
    #[param(value_type = Option<String>)]
    desk: Option<Desk>,
}

/// A WebSocket of JSON messages: `{events}`, `{output}`, `{runs}`, `{troubles}`, `{news}` or `{pieces}`.
#[utoipa::path(get, path = "/api/stream", params(Subscription), responses((status = SWITCHING_PROTOCOLS), (status = "default", body = Failure)))]
pub async fn stream(
    State(server): State<Server>,
    Params(wanted): Params<Subscription>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Failure> {
    let (service, run) =
        (&server.service, wanted.run.map(|run| (run.into(), wanted.after.unwrap_or(0))));
    let tab = Tab {
        follower: service.follow(run, wanted.runs.unwrap_or(false)).await?,
        news: if wanted.news == Some(true) { Some(service.news().await?) } else { None },
        page: wanted.desk.map(|desk| Page { desk, feed: service.follow_fleet(), sent: Vec::new() }),
    };
    Ok(relay(server, upgrade, tab))
}

pub trait Source: Send + 'static {
    type Message: Serialize + Send;

    /// Safe to cancel. `None` ends the stream.
    fn next(&mut self) -> impl Future<Output = Option<Self::Message>> + Send;
}

/// A reader that stalls holds up only this task.
pub fn relay(server: Server, upgrade: WebSocketUpgrade, mut source: impl Source) -> Response {
    upgrade.read_buffer_size(1024).on_upgrade(async move |mut socket| {
        let _visit = server.visit();
        let relaying = async {
            loop {
                tokio::select! {
                    message = source.next() => socket.send(Message::text(serde_json::to_string(&message?).ok()?)).await.ok()?,
                    received = socket.recv() => drop(received?.ok()?),
                }
            }
        };
        let _: Option<()> = relaying.await;
    })
}

impl Source for FleetFeed {
    type Message = Arc<Fleet>;

    async fn next(&mut self) -> Option<Arc<Fleet>> {
        Self::next(self).await.ok()
    }
}

struct Tab {
    follower: Follower,
    news: Option<broadcast::Receiver<News>>,
    page: Option<Page>,
}

impl Source for Tab {
    type Message = Update;

    async fn next(&mut self) -> Option<Update> {
        let news = async {
            let Some(news) = &mut self.news else { return pending().await };
            loop {
                match news.recv().await {
                    Err(RecvError::Lagged(_)) => {}
                    told => return told.ok(),
                }
            }
        };
        tokio::select! {
            update = self.follower.next() => update.ok(),
            news = news => news.map(Update::News),
            pieces = async { match &mut self.page { Some(page) => page.next().await, None => pending().await } } => pieces.map(Update::Pieces),
        }
    }
}

/// A page that the server renders, and what its tab has of it.
struct Page {
    desk: Desk,
    feed: FleetFeed,
    sent: Vec<Piece>,
}

impl Page {
    async fn next(&mut self) -> Option<Vec<Piece>> {
        loop {
            let pieces = self.desk.pieces(&*self.feed.next().await.ok()?);
            if pieces != self.sent {
                let earlier = std::mem::replace(&mut self.sent, pieces.clone());
                let had: HashMap<_, _> = earlier.into_iter().map(|it| (it.id, it.html)).collect();
                let lighten = |piece: Piece| match had.get(&piece.id) == Some(&piece.html) {
                    true => Piece { html: String::new(), ..piece },
                    false => piece,
                };
                return Some(pieces.into_iter().map(lighten).collect());
            }
        }
    }
}

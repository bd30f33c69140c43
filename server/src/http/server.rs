//! What all routes share, and the routes about the server itself.

use std::{path::Path, sync::Arc, time::Instant};

use axum::{Json, extract::State, http::StatusCode};
use model::Troubles;
use runtime::{Environment, Service};
use tokio::sync::{Notify, watch};

use super::{
    Failure,
    failure::{Answered, Body},
    wire::{Done, OpenWorkspace, ServerState, Shutdown},
};

#[derive(Clone)]
pub struct Server {
    pub service: Service,
    uses_slack: bool,
    leave: Arc<Notify>,
    /// Its value is the time of the last request, and each open stream holds a receiver.
    visits: watch::Sender<Instant>,
}

impl Server {
    pub fn new(service: Service, uses_slack: bool) -> Self {
        Self {
            service,
            uses_slack,
            leave: Arc::default(),
            visits: watch::Sender::new(Instant::now()),
        }
    }

    pub async fn asked_to_leave(&self) {
        self.leave.notified().await;
    }

    pub(super) fn note_request(&self) {
        self.visits.send_replace(Instant::now());
    }

    pub fn last_request(&self) -> Instant {
        *self.visits.borrow()
    }

    /// The server counts as watched while this is kept.
    pub(super) fn visit(&self) -> impl Sized + Send + use<> {
        self.visits.subscribe()
    }

    pub fn is_watched(&self) -> bool {
        self.visits.receiver_count() > 0
    }

    /// A Run is active, or something waits in the inbox.
    pub async fn has_work(&self) -> bool {
        self.has_active_runs().await
            || !self.service.runs().await.is_ok_and(|runs| runs.iter().all(|run| run.waiting == 0))
    }

    async fn has_active_runs(&self) -> bool {
        !self.service.active_runs().await.is_ok_and(|runs| runs.is_empty())
    }
}

/// Opens a workspace, and lets its Runs go on that lost their environment in a restart.
#[utoipa::path(post, path = "/api/workspaces", request_body = OpenWorkspace, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn open_workspace(
    State(server): State<Server>,
    Body(open): Body<OpenWorkspace>,
) -> Answered<Done> {
    let environment = open.environment.unwrap_or_else(Environment::of_this_process);
    server.service.open_workspace(Path::new(&open.path), environment).await?;
    Ok(Json(Done::OK))
}

/// Stops what is running, cleans up and ends the server.
#[utoipa::path(post, path = "/api/shutdown", request_body = Shutdown, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn shutdown(
    State(server): State<Server>,
    Body(shutdown): Body<Shutdown>,
) -> Answered<Done> {
    if shutdown.only_if_idle && server.has_active_runs().await {
        return Err(Failure::new(
            StatusCode::CONFLICT,
            "run_active",
            "a Run is active; `orca-dag stop` or `orca-dag shutdown` ends it",
        ));
    }
    server.leave.notify_one();
    Ok(Json(Done::OK))
}

/// What is wrong with the store or with Slack, and whether this server uses Slack.
#[utoipa::path(get, path = "/api/troubles", responses((status = OK, body = ServerState), (status = "default", body = Failure)))]
pub async fn troubles(State(server): State<Server>) -> Json<ServerState> {
    let Troubles { store, slack } = server.service.troubles();
    Json(ServerState { uses_slack: server.uses_slack, slack, store })
}

//! The server functions of the fleet, the inbox, the timeline and the palette.

use leptos::{
    prelude::*,
    server_fn::codec::{GetUrl, Json},
};
use model::{Piece, Run, RunId, Status, TaskId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Failure, KeyedClient};
#[cfg(feature = "ssr")]
use super::{refused, service};

/// What the page does once the server has carried out a form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Submitted {
    Done,
    /// Shows this HTML as a dialog.
    Sheet(String),
    Visit(RunId, TaskId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chart {
    pub from: Timestamp,
    pub to: Timestamp,
    pub pieces: Vec<Piece>,
}

/// A task's path, label, whereabouts and status.
pub type Place = (String, String, String, Status);

/// `form` is URL-encoded.
#[server(prefix = "/api/page", endpoint = "submit", input = Json, client = KeyedClient)]
pub async fn submit(form: String) -> Result<Submitted, Failure> {
    crate::served::submit(&service(), &form).await.map_err(refused)
}

/// As it is, or as it was `at` a time.
#[server(prefix = "/api/page", endpoint = "run", input = GetUrl, client = KeyedClient)]
pub async fn read_run(run: RunId, at: Option<Timestamp>) -> Result<Run, Failure> {
    match at {
        Some(at) => service().run_at(&run, at).await.map_err(refused),
        None => service().run(&run).await.map_err(refused),
    }
}

#[server(prefix = "/api/page", endpoint = "timeline", input = GetUrl, client = KeyedClient)]
pub async fn read_chart(run: RunId) -> Result<Chart, Failure> {
    Ok(crate::served::chart(&service().timeline(&run).await.map_err(refused)?.0))
}

/// The tasks of all active Runs and of the fleet, but for those of the Run `besides`.
#[server(prefix = "/api/page", endpoint = "places", input = GetUrl, client = KeyedClient)]
pub async fn read_places(besides: Option<RunId>) -> Result<Vec<Place>, Failure> {
    use runtime::fleet::Origin;

    let place = |run: &RunId, task: &TaskId, label: &str, origin: &Origin, status| {
        let whereabouts = format!("{} · {}", origin.objective, origin.project());
        let path = crate::served::path_of(run, task);
        (besides.as_ref() != Some(run)).then(|| (path, label.to_owned(), whereabouts, status))
    };
    let active = service().active_runs().await.map_err(refused)?;
    let mut places = Vec::new();
    for (run, origin) in active.iter().map(|run| (run, Origin::of(run))) {
        places.extend(run.tasks.iter().enumerate().filter_map(|(index, task)| {
            place(run.id(), &task.def.id, task.def.label(), &origin, run.status(index))
        }));
    }
    let mut rows = service().fleet().await.map_err(refused)?.rows;
    rows.retain(|row| active.iter().all(|run| *run.id() != row.run_id));
    places.extend(rows.iter().filter_map(|row| {
        place(&row.run_id, &row.task_id, &row.title, &row.origin, row.standing.tone())
    }));
    Ok(places)
}

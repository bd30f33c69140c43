//! Views that only the server renders, so that they add nothing to what a browser loads. `desk`
//! keeps them live and sends their forms back here.

mod fleet;
mod forms;
mod inbox;
mod sheets;
mod timeline;

pub(crate) use forms::submit;
use leptos::prelude::*;
use model::{Millis, Piece, RunId, Status, TaskId, Timestamp};
use runtime::fleet::{Fleet, Origin};
pub(crate) use timeline::chart;

use crate::{Desk, Page, sketch::glyph};

impl Desk {
    /// The parts of its page that change.
    pub fn pieces(self, fleet: &Fleet) -> Vec<Piece> {
        match self {
            Self::Fleet => fleet::pieces(fleet, fleet::MOST_ROWS),
            Self::Inbox => inbox::pieces(fleet),
        }
    }

    pub fn page(self, fleet: &Fleet) -> Page {
        let pieces = match self {
            Self::Fleet => fleet::pieces(fleet, fleet::FIRST_ROWS),
            Self::Inbox => inbox::pieces(fleet),
        };
        let within = |id: &str| -> String {
            pieces.iter().filter(|piece| piece.within == id).map(|piece| &*piece.html).collect()
        };
        let html = match self {
            Self::Fleet => fleet::page(&within),
            Self::Inbox => inbox::page(&within),
        };
        Page::Desk(self, html)
    }
}

/// `key` tells it from all others in the container `within`. `draw` is given its `id`.
fn piece<V: RenderHtml>(within: &str, key: &str, draw: impl FnOnce(String) -> V) -> Piece {
    let id = format!("{within}-{:x}", model::stable_hash(key));
    Piece { within: within.to_owned(), html: draw(id.clone()).to_html(), id }
}

/// What a button asks of [`submit`], besides what its form says.
fn order(fields: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(fields).expect("pairs of text can be encoded")
}

fn path_of_run(run: &RunId) -> String {
    format!("/runs/{}", &order(&[("", run.as_str())]).replace('+', "%20")[1..])
}

pub(crate) fn path_of(run: &RunId, task: &TaskId) -> String {
    format!("{}?{}", path_of_run(run), order(&[("task", task.as_str())]))
}

fn mark(status: Status) -> impl IntoView {
    view! { <svg class="icon status-mark" viewBox="-8 -8 16 16" aria-hidden="true"><path d=glyph(status) /></svg> }
}

fn project(origin: &Origin) -> impl IntoView + use<> {
    let gone = origin.workspace_gone.then(|| view! { " " <span class="gone">"folder gone"</span> });
    view! { <span title=origin.workspace.clone()>{origin.project().to_owned()}</span> {gone} }
}

/// To the minute, so that a page at rest does not change.
fn age(at: Timestamp, now: Timestamp) -> String {
    let Millis(span) = now.since(at);
    match span / 60_000 {
        0 => "just now".to_owned(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..1440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

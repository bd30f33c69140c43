//! The components round the canvas.

mod banners;
mod controls;
mod dialogs;
mod editing;
mod empty;
mod header;
mod icon;
mod legend;
mod menu;
mod panel;
mod picker;
mod popover;
mod question;
mod run_view;
mod start;
mod text;
mod tools;

#[cfg(feature = "ssr")]
pub use empty::SignedOut;
use leptos::prelude::*;
#[cfg(feature = "ssr")]
pub use menu::THEME_SLOT;
use model::{Run, RunState};

use crate::{
    Boot, Page,
    state::{Board, Session},
    stream,
};

#[component]
pub fn App(boot: Boot) -> impl IntoView {
    let session = Session::new(boot.runs, boot.now, boot.assets);
    provide_context(session);
    let (board, content) = match boot.page {
        Page::Run(page) => {
            let board = Board::new(session, page.run, page.selected);
            provide_context(board);
            (Some(board), view! { <run_view::RunView placement=page.placement /> }.into_any())
        }
        Page::Welcome => (None, view! { <empty::Welcome /> }.into_any()),
        Page::NotFound => (None, view! { <empty::NotFound /> }.into_any()),
        Page::Unavailable(why) => (None, view! { <empty::Unavailable why /> }.into_any()),
    };
    Effect::new(move || stream::follow(session, board));

    view! {
        <div class="app">
            <header::Header />
            <main>{content} <banners::Banners /></main>
            <dialogs::Dialogs />
            {editing::file::drop_zone(session)}
        </div>
    }
    .into_any()
}

/// Says enough for a person who sees only the tab.
pub fn page_title(run: &Run) -> String {
    let counts = run.counts();
    let news = match (run.waiting_on_people(), run.state()) {
        (0, RunState::Idle) => String::new(),
        (0, RunState::Running) => format!("{}/{} · ", counts.completed, counts.total()),
        (0, state) => format!("{state} · "),
        (waiting, _) => format!("({waiting}) needs you · "),
    };
    format!("{news}{} · orca-dag", text::run_name(&run.info.objective, run.id()))
}

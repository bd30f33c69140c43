//! The components round the canvas.

pub mod attention;
mod banners;
mod changes;
mod controls;
mod dialogs;
mod editing;
mod empty;
mod header;
mod icon;
mod legend;
mod menu;
mod palette;
pub mod panel;
mod picker;
mod places;
mod popover;
mod prose;
pub mod question;
mod result;
mod run_view;
mod start;
pub(crate) mod text;
mod timeline;
mod tools;

#[cfg(feature = "ssr")]
pub use empty::SignedOut;
use leptos::prelude::*;
#[cfg(feature = "ssr")]
pub use menu::THEME_SLOT;
use model::{Run, RunState};

pub use self::run_view::keep_time;
use crate::{
    Boot, Desk, Page,
    desk::{self, DeskView},
    state::{Board, Session},
    stream,
};

#[component]
pub fn App(boot: Boot) -> impl IntoView {
    let desk = if let Page::Desk(desk, _) = boot.page { Some(desk) } else { None };
    let session = Session::new(boot.runs, boot.now, boot.assets, desk);
    provide_context(session);
    let (board, content) = match boot.page {
        Page::Run(page) => {
            let board = Board::new(session, page.run, page.selected);
            provide_context(board);
            (Some(board), view! { <run_view::RunView placement=page.placement /> }.into_any())
        }
        Page::Desk(desk, html) => (None, view! { <DeskView desk html /> }.into_any()),
        Page::Welcome => (None, view! { <empty::Welcome /> }.into_any()),
        Page::NotFound => (None, view! { <empty::NotFound /> }.into_any()),
        Page::Unavailable(why) => (None, view! { <empty::Unavailable why /> }.into_any()),
    };
    Effect::new(move || {
        stream::follow(session, board);
        places::listen(session);
        desk::forms::listen(session);
    });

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

pub fn page_name(desk: Option<Desk>) -> String {
    desk.map_or("orca-dag".to_owned(), |desk| format!("{} · orca-dag", desk.title()))
}

/// Says enough for a person who sees only the tab. `elsewhere` is what waits in other Runs.
pub fn page_title(run: &Run, elsewhere: usize) -> String {
    let counts = run.counts();
    let news = match (run.waiting_on_people() + elsewhere, run.state()) {
        (0, RunState::Idle) => String::new(),
        (0, RunState::Running) => format!("{}/{} · ", counts.completed, counts.total()),
        (0, state) => format!("{state} · "),
        (waiting, _) => attention::tab_title(waiting, ""),
    };
    format!("{news}{} · orca-dag", text::run_name(&run.info.objective, run.id()))
}

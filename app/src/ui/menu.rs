use leptos::prelude::*;
use model::TaskId;

use super::{
    attention,
    icon::Icon,
    popover::{Flap, Popover},
};
use crate::{
    api, browser, desk, export,
    state::{Board, Dialog, Notice, Session},
};

/// Where in local storage the theme is kept. Without it, the system's is followed.
pub const THEME_SLOT: &str = "orca-dag-theme";

#[component]
pub fn Menu() -> impl IntoView {
    let session: Session = expect_context();
    let board = use_context::<Board>();
    let flap = Flap::new();
    let button = move |(label, act): Entry| {
        let press = move |_| {
            flap.close();
            act();
        };
        view! { <button type="button" class="entry" on:click=press>{label}</button> }
    };
    let face = view! { {Icon::More.view()} <span class="unseen">"Menu"</span> }.into_any();
    view! { <Popover flap class="menu" face>{entries(session, board).into_iter().map(button).collect_view()}</Popover> }.into_any()
}

type Entry = (&'static str, Box<dyn Fn()>);

fn entry(label: &'static str, act: Box<dyn Fn()>) -> Entry {
    (label, act)
}

/// The command palette has these too.
pub fn entries(session: Session, board: Option<Board>) -> Vec<Entry> {
    let mut entries = Vec::new();
    if let Some(board) = board {
        entries.push(entry("Copy link", Box::new(move || copy_link(board, None))));
        entries.push(entry("Export as a plan", Box::new(move || export_plan(board))));
        entries.push(entry("Export as SVG", Box::new(move || export_svg(board))));
        entries.push(entry("Export as Mermaid", Box::new(move || export_mermaid(board))));
        entries.push(entry(
            "Delete this Run…",
            Box::new(move || session.dialog.set(Some(Dialog::Delete))),
        ));
    }
    entries.push(entry("Open a plan file…", Box::new(super::editing::file::pick)));
    for (label, asked) in [("New agent…", "do=new"), ("Resume a conversation…", "do=earlier")] {
        entries.push(entry(
            label,
            Box::new(move || desk::forms::send(session, asked.to_owned(), None)),
        ));
    }
    entries.push(entry("Notifications…", Box::new(move || attention::open_settings(session))));
    let (label, theme) = if is_dark() { ("Light theme", "light") } else { ("Dark theme", "dark") };
    entries.push(entry(label, Box::new(move || set_theme(theme))));
    let has_orca =
        session.runs.read_untracked().iter().any(|run| run.engine == model::Engine::Orca);
    let reset = has_orca.then_some(("Clear Orca's tasks…", Dialog::Reset));
    for (label, dialog) in
        [("Command palette", Dialog::Palette), ("Keyboard", Dialog::Keys)].into_iter().chain(reset)
    {
        entries.push(entry(label, Box::new(move || session.dialog.set(Some(dialog.clone())))));
    }
    entries
}

pub fn copy_link(board: Board, task: Option<&TaskId>) {
    let origin = window().location().origin().unwrap_or_default();
    browser::copy(&format!("{origin}{}", browser::path_of(&board.id(), task)));
    board.session.notice.set(Some(Notice::Done("link copied".to_owned())));
}

fn export_svg(board: Board) {
    leptos::task::spawn_local(async move {
        match api::read_export_style().await.map(|style| board.canvas.export(&style)) {
            Ok(Some(svg)) => {
                browser::download(&format!("{}.svg", board.id()), "image/svg+xml", &svg)
            }
            Ok(None) => {}
            Err(failure) => board.session.report(failure),
        }
    });
}

fn export_plan(board: Board) {
    leptos::task::spawn_local(async move {
        match api::read_plan(board.id()).await {
            Ok(plan) => {
                browser::download(&format!("{}.yaml", board.id()), "application/yaml", &plan)
            }
            Err(failure) => board.session.report(failure),
        }
    });
}

fn export_mermaid(board: Board) {
    let chart = export::mermaid(&board.run.read_untracked());
    browser::download(&format!("{}.mmd", board.id()), "text/vnd.mermaid", &chart);
}

fn system_theme() -> &'static str {
    if browser::matches_media("(prefers-color-scheme: dark)") { "dark" } else { "light" }
}

fn is_dark() -> bool {
    let chosen = browser::stored(THEME_SLOT).filter(|theme| theme != "system");
    chosen.as_deref().unwrap_or(system_theme()) == "dark"
}

/// Choosing the system's own theme goes back to following it.
fn set_theme(theme: &str) {
    let theme = if theme == system_theme() { "system" } else { theme };
    browser::store(THEME_SLOT, theme);
    if let Some(root) = document().document_element() {
        browser::set_attribute(&root, "data-theme", theme);
    }
}

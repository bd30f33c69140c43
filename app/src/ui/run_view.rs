//! A Run's page below the header.

use gloo_timers::callback::Interval;
use leptos::{ev::KeyboardEvent, prelude::*};
use model::{InboxItem, Phase};

use super::{
    empty::NoTasks,
    legend::Legend,
    page_title,
    panel::Panel,
    popover::Flap,
    question::{Question, is_of_one_task},
    tools::{Search, Tools, ZOOM_STEP},
};
use crate::{
    browser,
    canvas::Graph,
    sketch::{Placement, layout_kind},
    state::Board,
};

/// More than this would bury the graph; the inbox lists them all.
const MOST_FLOATING: usize = 8;

#[component]
pub fn RunView(placement: Placement) -> impl IntoView {
    let board: Board = expect_context();
    let layout = board.run.read_untracked().layout().and_then(layout_kind).unwrap_or_default();
    let shown = RwSignal::new(layout);
    let is_empty = board.watch(|run| run.tasks.is_empty());
    let search = Flap::new();
    keep_time(board);
    keep_tab_current(board);
    Effect::new(move || {
        browser::listen(&document(), "keydown", move |event| shortcut(board, search, &event));
        if board.run.read_untracked().on_orca() {
            board.session.check_orca();
        }
    });

    view! {
        <div class="board" class:empty=is_empty class:with-panel=move || !board.selection.read().is_empty()>
            <div class="overview"><Search flap=search /> <Legend /></div>
            <Graph placement shown><Notes /></Graph>
            <Panel />
            <Tools shown />
            {move || is_empty.get().then(NoTasks)}
        </div>
        {move || board.shows_timeline.get().then(super::timeline::Timeline)}
    }
    .into_any()
}

/// The questions that float by their tasks. That of the selected task is in its panel instead.
#[component]
fn Notes() -> impl IntoView {
    let board: Board = expect_context();
    let floating = Memo::new(move |_| {
        let (inbox, selection) = (board.inbox.read(), board.selection.read());
        let in_panel = |item: &&InboxItem| selection[..] == [item.task_id.clone()];
        inbox
            .iter()
            .filter(|item| !in_panel(item) && is_of_one_task(item))
            .take(MOST_FLOATING)
            .cloned()
            .collect::<Vec<_>>()
    });
    Effect::new(move || {
        floating.track();
        board.canvas.place_notes();
    });
    view! {
        <For each=move || floating.get() key=|item| item.id.clone() let:item>
            <div class="note" data-for=item.task_id.to_string()><Question item=item.clone() /></div>
        </For>
    }
    .into_any()
}

/// Moves the clock on each second, but only while something runs.
pub fn keep_time(board: Board) {
    let session = board.session;
    let running = board.watch(|run| run.in_phase(Phase::Working).len() > 0);
    Effect::new(move |_: Option<Option<Interval>>| {
        let tick = move || {
            if !document().hidden() && !crate::rewind::is_in_the_past() {
                session.now.set(session.clock());
            }
        };
        running.get().then(|| Interval::new(1000, tick))
    });
}

/// The tab's title follows the Run, and its address the selected task.
fn keep_tab_current(board: Board) {
    let title = board.watch(move |run| {
        page_title(
            run,
            super::attention::waiting_besides(&board.session.runs.read(), Some(run.id())),
        )
    });
    Effect::new(move || document().set_title(&title.read()));
    Effect::new(move || {
        _ = (!board.shows_timeline.get()).then(|| untrack(|| board.show_present()))
    });
    Effect::new(move || {
        let selection = board.selection.read();
        let only = selection.first().filter(|_| selection.len() == 1);
        browser::show_address(&browser::path_of(&board.id(), only));
    });
}

fn shortcut(board: Board, search: Flap, event: &KeyboardEvent) {
    let typing = browser::is_typing(event);
    let modified = event.ctrl_key() || event.meta_key() || event.alt_key();
    if board.session.dialog.read_untracked().is_some() {
        return;
    }
    if !typing && super::editing::shortcut(board, event) {
        return event.prevent_default();
    }
    if modified {
        return;
    }
    match event.key().as_str() {
        "Escape" => super::panel::close(board),
        _ if typing => return,
        "/" => search.open.set(true),
        "+" | "=" => board.canvas.zoom(ZOOM_STEP),
        "-" => board.canvas.zoom(1.0 / ZOOM_STEP),
        "f" | "0" => board.canvas.fit(),
        "c" => board.shows_critical_path.update(|shown| *shown = !*shown),
        "t" => board.shows_timeline.update(|shown| *shown = !*shown),
        _ => return,
    }
    event.prevent_default();
}

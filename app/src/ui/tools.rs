//! Ways of looking at the graph: search, zoom, layout and the critical path.

use layout::Kind;
use leptos::prelude::*;
use model::Choice;

use super::{
    icon::{Icon, icon_button},
    picker::{Item, Picker, matching},
    popover::Flap,
};
use crate::{
    sketch::{layout_name, status_word},
    state::Board,
};

pub const ZOOM_STEP: f64 = 1.5;

/// They are not redrawn as statuses change, or rows would shift under the pointer.
pub fn task_items(board: Board) -> Vec<Item> {
    let run = board.run.read_untracked();
    let items = run.tasks.iter().enumerate().map(|(index, task)| Item {
        value: task.def.id.to_string(),
        label: task.def.label().to_owned(),
        hint: format!("{} · {}", task.def.name(), status_word(run.status(index))),
        status: Some(run.status(index)),
        current: false,
    });
    items.collect()
}

#[component]
pub fn Search(flap: Flap) -> impl IntoView {
    let board: Board = expect_context();
    let items = Callback::new(move |query: String| matching(task_items(board).into_iter(), &query));
    let visit = Callback::new(move |task: String| board.visit(task.into()));
    let face = view! {
        {Icon::Search.view()}
        <span class="roomy">"Find a task"</span>
        <kbd aria-hidden="true">"/"</kbd>
    };
    view! { <Picker class="search" face=face.into_any() prompt="Title, id or status" items on_pick=visit flap /> }
        .into_any()
}

#[component]
pub fn Tools(shown: RwSignal<Kind>) -> impl IntoView {
    let board: Board = expect_context();
    let canvas = board.canvas;
    let forget_drags = move || {
        if !board.run.read_untracked().positions.is_empty() {
            board.choose(Choice::ClearPositions);
        }
    };
    let layout = move |(kind, icon, label)| {
        let choose = move || {
            // Places chosen by hand in one layout mean nothing in another.
            if kind != shown.get_untracked() {
                forget_drags();
            }
            board.choose(Choice::Layout(layout_name(kind).to_owned()));
        };
        toggle(icon, label, Signal::derive(move || shown.get() == kind), Box::new(choose))
    };
    let layouts = [
        (Kind::Horizontal, Icon::Across, "Horizontal layout"),
        (Kind::Vertical, Icon::Down, "Vertical layout"),
        (Kind::Force, Icon::Force, "Force layout"),
    ];
    let lay_out_afresh = move || {
        forget_drags();
        canvas.lay_out_afresh();
    };
    let switch = |icon, label, on: RwSignal<bool>| {
        toggle(icon, label, on.into(), Box::new(move || on.update(|on| *on = !*on)))
    };
    view! {
        <div class="tools">
            {super::editing::tray(board)}
            <div class="tray" role="group" aria-label="Zoom">
                {icon_button(Icon::Minus, "Zoom out", move || canvas.zoom(1.0 / ZOOM_STEP))}
                {icon_button(Icon::Plus, "Zoom in", move || canvas.zoom(ZOOM_STEP))}
                {icon_button(Icon::Fit, "Fit to window", move || canvas.fit())}
            </div>
            <div class="tray" role="group" aria-label="Layout">
                {layouts.into_iter().map(layout).collect_view()}
                {icon_button(Icon::Redo, "Re-layout", lay_out_afresh)}
            </div>
            <div class="tray">
                {switch(Icon::Critical, "Critical path", board.shows_critical_path)}
                {switch(Icon::Timeline, "Timeline", board.shows_timeline)}
            </div>
        </div>
    }
    .into_any()
}

fn toggle(icon: Icon, label: &'static str, on: Signal<bool>, act: Box<dyn Fn()>) -> AnyView {
    view! {
        <button
            type="button"
            class="tool"
            aria-label=label
            title=label
            aria-pressed=move || on.get().to_string()
            on:click=move |_| act()
        >
            {icon.view()}
        </button>
    }
    .into_any()
}

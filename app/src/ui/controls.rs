//! The Run's settings, and Run, Pause and Stop.

use leptos::prelude::*;
use model::{AGENTS, Choice, Command, Harness, Mode, Run, RunState, limits};

use super::{
    icon::Icon,
    picker::{Item, Picker, matching, setting_face},
};
use crate::state::{Board, Dialog};

pub const HARNESS_PROMPT: &str = "Search, or type a command";

/// The known agents that match `query`, and `query` itself as a command.
pub fn harness_items(query: &str, current: &str) -> Vec<Item> {
    let own = (!current.is_empty() && Harness::from(current).is_command()).then_some(current);
    let known = AGENTS.into_iter().chain(own);
    let item = |name| Item { current: name == current, ..Item::plain(name) };
    let mut items = matching(known.map(item), query);
    let typed = Harness::from(query);
    if typed.is_command() && !typed.as_str().is_empty() && typed.as_str() != current {
        items.push(Item { hint: "run as a command".to_owned(), ..Item::plain(typed.as_str()) });
    }
    items
}

#[component]
pub fn Settings() -> impl IntoView {
    let board: Board = expect_context();
    let harness = board.watch(|run| run.default_harness().to_string());
    let items = Callback::new(move |query: String| harness_items(&query, &harness.get()));
    let choose = Callback::new(move |name: String| {
        board.choose(Choice::DefaultHarness(name.as_str().into()));
    });
    let parallel = board.watch(Run::max_parallel);
    let set_parallel = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let typed = input.value().parse::<u32>().ok().map(|count| count.clamp(1, limits::WORKERS));
        let count = typed.unwrap_or(parallel.get_untracked());
        input.set_value(&count.to_string());
        board.choose(Choice::MaxParallel(count));
    };
    view! {
        <Picker
            class="setting"
            face=setting_face("Default harness", harness.into())
            prompt=HARNESS_PROMPT
            items
            on_pick=choose
        />
        <label class="parallel" title="The most tasks that run at once">
            <span class="name">"Max parallel"</span>
            <input
                type="number"
                min="1"
                max=limits::WORKERS
                value=parallel.get_untracked()
                prop:value=move || parallel.get().to_string()
                on:change=set_parallel
            />
        </label>
    }
    .into_any()
}

#[component]
pub fn RunButtons() -> impl IntoView {
    let board: Board = expect_context();
    let mode = board.watch(|run| run.mode);
    let obstacle = board.watch(|run| match (run.mode, run.state()) {
        _ if run.tasks.is_empty() => Some("This Run has no tasks yet"),
        (Mode::Stopping, _) => Some("Its workers are being stopped"),
        (_, RunState::Completed) => Some("Every task is done"),
        (_, RunState::Failed) if run.failure_of_result().is_none() => {
            Some("Retry or skip a failed task to go on")
        }
        _ => None,
    });
    // One button changes its face, so that the keyboard is still on it afterwards.
    let face = move || match mode.get() {
        Mode::Running => (Icon::Pause.view(), "Pause"),
        Mode::Paused => (Icon::Play.view(), "Resume"),
        Mode::Stopping => (Icon::Stop.view(), "Stopping…"),
        Mode::Idle | Mode::Stopped | Mode::Ended => (Icon::Play.view(), "Run"),
    };
    let press = move |_| match mode.get_untracked() {
        Mode::Running => board.send(Command::Pause),
        Mode::Paused => board.act(Command::Start),
        _ => board.session.dialog.set(Some(Dialog::Start)),
    };
    view! {
        <button
            type="button"
            class="button main"
            class:go=move || mode.get() != Mode::Running
            disabled=move || obstacle.get().is_some()
            title=obstacle
            on:click=press
        >
            {face}
        </button>
        <button
            type="button"
            class="button halt"
            hidden=move || !matches!(mode.get(), Mode::Running | Mode::Paused)
            on:click=move |_| board.send(Command::Stop)
        >
            {Icon::Stop.view()}
            <span class="roomy">"Stop"</span>
        </button>
    }
    .into_any()
}

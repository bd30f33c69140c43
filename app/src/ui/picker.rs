//! A list to choose from by typing, by arrows or by pointer.

use leptos::{
    ev::KeyboardEvent,
    html::{Input, Ul},
    prelude::*,
};
use model::Status;
use wasm_bindgen::JsCast;

use super::{
    icon::{Icon, status_mark},
    popover::{Flap, Popover},
};
use crate::browser;

const MOST_SHOWN: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    pub value: String,
    pub label: String,
    pub hint: String,
    pub status: Option<Status>,
    /// It is what is chosen now.
    pub current: bool,
}

impl Item {
    pub fn plain(value: &str) -> Self {
        Self { value: value.to_owned(), label: value.to_owned(), ..Self::default() }
    }
}

/// The first items that have every word of `query`, an exact match foremost.
pub fn matching(items: impl Iterator<Item = Item>, query: &str) -> Vec<Item> {
    let query = query.trim().to_lowercase();
    let has_every_word = |item: &Item| {
        let text = format!("{} {} {}", item.label, item.hint, item.value).to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
    };
    let is_exact = |item: &Item| {
        !query.is_empty() && [&item.label, &item.value].iter().any(|it| it.to_lowercase() == query)
    };
    let (exact, others): (Vec<_>, Vec<_>) = items.filter(has_every_word).partition(is_exact);
    exact.into_iter().chain(others).take(MOST_SHOWN).collect()
}

/// The face of a picker for a setting: its name and its value.
pub fn setting_face(name: &'static str, value: Signal<String>) -> AnyView {
    view! {
        <span class="name">{name}</span>
        " "
        <span class="value">{value}</span>
        {Icon::Chevron.view()}
    }
    .into_any()
}

/// `items` answers what has been typed, and `on_pick` gets the chosen item's value.
#[component]
pub fn Picker(
    class: &'static str,
    face: AnyView,
    /// Names the search box, and is its placeholder.
    prompt: &'static str,
    items: Callback<String, Vec<Item>>,
    on_pick: Callback<String>,
    #[prop(default = Flap::new())] flap: Flap,
) -> impl IntoView {
    let pick = Callback::new(move |value| {
        flap.close();
        on_pick.run(value);
    });
    view! {
        <Popover flap class face>
            <Choices prompt items pick />
        </Popover>
    }
    .into_any()
}

#[component]
pub fn Choices(
    prompt: &'static str,
    items: Callback<String, Vec<Item>>,
    pick: Callback<String>,
) -> impl IntoView {
    let query = RwSignal::new(String::new());
    let shown = Memo::new(move |_| items.run(query.get()));
    let current = shown.read_untracked().iter().position(|item| item.current);
    let active = RwSignal::new(current.unwrap_or_default());
    let (input, list) = (NodeRef::<Input>::new(), NodeRef::<Ul>::new());
    input.on_load(|input| browser::focus(&input));
    Effect::new(move |_| list.get().map(|list| scroll_to_row(&list, active.get())));

    let steer = move |event: KeyboardEvent| {
        let (count, at) = (shown.read_untracked().len().max(1), active.get_untracked());
        match event.key().as_str() {
            _ if event.is_composing() => return,
            "ArrowDown" => active.set((at + 1) % count),
            "ArrowUp" => active.set((at + count - 1) % count),
            "Enter" => {
                let value = shown.read_untracked().get(at).map(|item| item.value.clone());
                value.into_iter().for_each(|value| pick.run(value));
            }
            _ => return,
        }
        event.prevent_default();
    };
    let rows = move || {
        let row = |(at, item)| view! { <Row at item active pick /> };
        shown.get().into_iter().enumerate().map(row).collect_view()
    };
    view! {
        <input
            role="combobox"
            aria-label=prompt
            aria-expanded="true"
            aria-controls="choices"
            aria-activedescendant=move || {
                (active.get() < shown.read().len()).then(|| format!("choice-{}", active.get()))
            }
            placeholder=prompt
            autocomplete="off"
            spellcheck="false"
            node_ref=input
            on:input=move |event| {
                query.set(event_target_value(&event));
                active.set(0);
            }
            on:keydown=steer
        />
        <ul id="choices" role="listbox" aria-label="Choices" node_ref=list>{rows}</ul>
        <p class="hint" hidden=move || !shown.read().is_empty()>"Nothing matches."</p>
    }
    .into_any()
}

#[component]
fn Row(at: usize, item: Item, active: RwSignal<usize>, pick: Callback<String>) -> impl IntoView {
    view! {
        <li
            id=format!("choice-{at}")
            role="option"
            class:current=item.current
            data-tone=item.status.map(Status::as_str)
            aria-selected=move || (active.get() == at).to_string()
            on:pointermove=move |_| active.set(at)
            on:click=move |_| pick.run(item.value.clone())
        >
            {item.status.map(status_mark)}
            <span class="label">{item.label}</span>
            " "
            <span class="hint">{item.hint}</span>
        </li>
    }
    .into_any()
}

fn scroll_to_row(list: &web_sys::Element, row: usize) {
    if let Some(row) = browser::children(list).nth(row) {
        let row = row.unchecked_ref::<web_sys::HtmlElement>();
        let (top, bottom) = (row.offset_top(), row.offset_top() + row.offset_height());
        list.set_scroll_top(list.scroll_top().min(top).max(bottom - list.client_height()));
    }
}

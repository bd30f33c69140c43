//! The fleet and the inbox by keyboard. An element with `data-key` is pressed by that key, if it is
//! in the row or card that has the focus, or in neither.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use crate::{browser, state::Session};

const ENTRY: &str = ":is(#rows, #cards) > :not([hidden])";

pub fn listen(session: Session, root: &Element) {
    let root = root.clone();
    browser::listen(&document(), "keydown", move |event: KeyboardEvent| {
        let is_modified = event.ctrl_key() || event.meta_key() || event.alt_key();
        let is_free = !is_modified && session.dialog.read_untracked().is_none();
        if is_free && press(session, &root, &event).is_some() {
            event.prevent_default();
        }
    });
}

/// Marks a row or card as the one that the keys go on from.
pub fn choose(entry: &Element) {
    if let Ok(Some(before)) = document().query_selector("[data-chosen]") {
        browser::set_flag(&before, "data-chosen", false);
    }
    browser::set_flag(entry, "data-chosen", true);
    _ = entry.unchecked_ref::<HtmlElement>().focus();
}

fn press(session: Session, root: &Element, event: &KeyboardEvent) -> Option<()> {
    let key = event.key().to_lowercase();
    let focused = browser::target_within(event, ENTRY);
    let chosen = || focused.clone().or_else(|| root.query_selector("[data-chosen]").ok()?);
    let (is_typing, is_in_panel) =
        (browser::is_typing(event), browser::target_within(event, ".panel").is_some());
    let step = match key.as_str() {
        "escape" => {
            session.visits.current.get_untracked().inspect(|board| board.selection.set(Vec::new()));
            return chosen().or_else(|| root.query_selector(ENTRY).ok()?).map(|it| choose(&it));
        }
        "arrowdown" if browser::target_within(event, ".sieve").is_some() => 1,
        _ if is_typing || is_in_panel => return None,
        "j" | "arrowdown" => 1,
        "k" | "arrowup" => -1,
        "enter" if browser::target_within(event, "a, button").is_some() => return None,
        // A key that is held down must not answer one thing after another.
        _ if event.repeat() => return None,
        _ => {
            let mut keyed = browser::all(root, "[data-key]");
            let target = keyed.find(|target| {
                let entry = target.closest("#rows > *, #cards > *").ok().flatten();
                target.get_attribute("data-key").as_ref() == Some(&key)
                    && (entry.is_none() || entry == focused)
            })?;
            let target = target.unchecked_into::<HtmlElement>();
            if target.tag_name() == "INPUT" {
                _ = target.focus()
            } else {
                target.click()
            }
            return Some(());
        }
    };
    let entries: Vec<_> = browser::all(root, ENTRY).collect();
    let from = chosen().and_then(|chosen| entries.iter().position(|entry| *entry == chosen));
    entries.get(from.map_or(0, |from| from.saturating_add_signed(step))).map(choose)
}

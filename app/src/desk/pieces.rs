//! Brings server-rendered elements up to date, disturbing neither typing nor the focus.

use gloo_timers::callback::Timeout;
use leptos::prelude::document;
use model::Piece;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlTemplateElement};

use crate::browser;

/// For this long after its elements have moved, a container is marked.
const SHIFT_MS: u32 = 400;
/// Where the server put a piece among all of them.
pub const RANK: &str = "data-rank";

/// Makes each `[data-pieces]` in `root` hold just those of `pieces` that are within it.
pub fn apply(root: &Element, pieces: Vec<Piece>) {
    for container in browser::all(root, "[data-pieces]") {
        let id = container.id();
        let own = pieces.iter().filter(|piece| piece.within == id);
        let wanted: Vec<_> = own.filter_map(up_to_date).collect();
        for (rank, element) in wanted.iter().enumerate() {
            browser::set_attribute(element, RANK, &rank.to_string());
        }
        let unwanted: Vec<_> =
            browser::children(&container).filter(|it| !wanted.contains(it)).collect();
        unwanted.iter().for_each(Element::remove);
        let has_moved = if container.has_attribute("data-sorted") {
            let new = wanted.iter().filter(|element| element.parent_element().is_none());
            new.for_each(|element| _ = container.append_child(element));
            false
        } else {
            arrange(&container, &wanted)
        };
        if has_moved || !unwanted.is_empty() {
            browser::set_flag(&container, "data-shifted", true);
            Timeout::new(SHIFT_MS, move || browser::set_flag(&container, "data-shifted", false))
                .forget();
        }
    }
}

/// Puts `elements` in this order, and says whether any had to move.
pub fn arrange(container: &Element, elements: &[Element]) -> bool {
    let focused = document().active_element();
    let (mut next, mut has_moved) = (container.first_element_child(), false);
    for element in elements {
        if next.as_ref() == Some(element) {
            next = element.next_element_sibling();
        } else {
            has_moved |= next.is_some();
            _ = container.insert_before(element, next.as_deref());
        }
    }
    focused.filter(|_| has_moved).inspect(browser::focus);
    has_moved
}

fn up_to_date(piece: &Piece) -> Option<Element> {
    let old = document().get_element_by_id(&piece.id);
    if piece.html.is_empty() {
        return old;
    }
    let template = document().create_element("template").ok()?;
    template.set_inner_html(&piece.html);
    let new = template.unchecked_ref::<HtmlTemplateElement>().content().first_element_child()?;
    let Some(old) = old.filter(|old| old.child_element_count() == new.child_element_count()) else {
        return Some(new);
    };
    for name in new.get_attribute_names().iter().filter_map(|name| name.as_string()) {
        browser::set_attribute(&old, &name, &new.get_attribute(&name)?);
    }
    let pairs: Vec<_> = browser::children(&old).zip(browser::children(&new)).collect();
    for (old, new) in pairs.into_iter().filter(|(old, new)| !old.is_equal_node(Some(new))) {
        _ = old.replace_with_with_node_1(&new);
    }
    Some(old)
}

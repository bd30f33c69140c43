//! Markdown in the page. The server renders it, as its parser would be a tenth of what a browser loads.

use std::cell::RefCell;

use leptos::{html::Div, prelude::*, task::spawn_local};
use web_sys::Element;

use crate::api;

/// Within this many pixels of its end, a transcript stays at the end.
const FOLLOW_SLACK: i32 = 24;

#[derive(Default)]
struct Press {
    waiting: Vec<(String, Element)>,
    is_busy: bool,
    /// The latest source and its HTML. A message that is still growing starts from it.
    latest: (String, String),
}

thread_local! {
    static PRESS: RefCell<Press> = RefCell::default();
}

pub fn prose(class: &'static str, source: &str) -> AnyView {
    #[cfg(feature = "ssr")]
    let html = crate::markdown::render(source);
    #[cfg(not(feature = "ssr"))]
    let html = String::new();
    let (element, source) = (NodeRef::<Div>::new(), source.to_owned());
    element.on_load(move |element| {
        if element.child_element_count() == 0 {
            fill(source, element.into());
        }
    });
    view! { <div class=class node_ref=element inner_html=html></div> }.into_any()
}

fn fill(source: String, element: Element) {
    PRESS.with_borrow_mut(|press| {
        let (earlier, html) = &press.latest;
        if !earlier.is_empty() && source.starts_with(earlier) {
            element.set_inner_html(html);
        } else {
            element.set_text_content(Some(&source));
        }
        press.waiting.push((source, element));
        if !std::mem::replace(&mut press.is_busy, true) {
            spawn_local(render_all());
        }
    });
}

/// One request at a time, for all that waits. What the server does not render stays plain text.
async fn render_all() {
    loop {
        let mut batch = PRESS.with_borrow_mut(|press| std::mem::take(&mut press.waiting));
        batch.retain(|(_, element)| element.is_connected());
        if batch.is_empty() {
            return PRESS.with_borrow_mut(|press| press.is_busy = false);
        }
        let sources = batch.iter().map(|(source, _)| source.clone()).collect();
        let rendered = api::render_markdown(sources).await.unwrap_or_default();
        let followed = document().query_selector(".transcript").ok().flatten().filter(|list| {
            list.scroll_top() + list.client_height() + FOLLOW_SLACK >= list.scroll_height()
        });
        for ((source, element), html) in batch.into_iter().zip(rendered) {
            element.set_inner_html(&html);
            PRESS.with_borrow_mut(|press| press.latest = (source, html));
        }
        followed.inspect(|list| list.set_scroll_top(list.scroll_height()));
    }
}

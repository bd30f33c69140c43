//! What a task or the whole Run has changed.

use leptos::{prelude::*, task::spawn_local};
use model::TaskId;

use super::text::sentence;
use crate::{api, state::Board};

/// Read again whenever `version` changes.
pub fn changes(board: Board, task: Option<TaskId>, version: Memo<String>) -> AnyView {
    let shown = RwSignal::new(None);
    Effect::new(move || {
        let (asked, reading) = (version.get(), api::read_changes(board.id(), task.clone()));
        spawn_local(async move {
            let read = reading.await;
            if version.try_get_untracked() == Some(asked) {
                shown.try_set(Some(read));
            }
        });
    });
    (move || match shown.get() {
        Some(Ok(markup)) => view! { <div class="patch" inner_html=markup></div> }.into_any(),
        Some(Err(why)) => hint(&why.error),
        None => hint("reading…"),
    })
    .into_any()
}

pub fn hint(text: &str) -> AnyView {
    view! { <p class="hint">{sentence(text)}</p> }.into_any()
}

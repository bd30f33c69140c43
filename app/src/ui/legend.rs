use leptos::prelude::*;
use model::Status;

use super::icon::status_mark;
use crate::{sketch::status_word, state::Board};

/// How many tasks have each status. Pressing one brings those tasks out.
#[component]
pub fn Legend() -> impl IntoView {
    let board: Board = expect_context();
    let counts = board.watch(|run| run.counts());
    let chip = move |&status: &Status| {
        let count = Memo::new(move |_| counts.get().of(status));
        let toggle = move |_| {
            board.filter.update(|filter| match filter.iter().position(|&other| other == status) {
                Some(at) => drop(filter.remove(at)),
                None => filter.push(status),
            });
        };
        view! {
            <button
                type="button"
                class="chip"
                class:none=move || count.get() == 0
                data-tone=status.as_str()
                aria-pressed=move || board.filter.read().contains(&status).to_string()
                on:click=toggle
            >
                {status_mark(status)}
                <span>{count} <span class="roomy">{format!(" {}", status_word(status))}</span></span>
            </button>
        }
    };
    view! {
        <div class="legend" role="group" aria-label="Filter by status">
            {Status::ALL.iter().map(chip).collect_view()}
        </div>
    }
    .into_any()
}

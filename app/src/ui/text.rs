//! Small pieces of wording.

use leptos::prelude::*;
use model::{Problem, RunId};

pub fn run_name(objective: &str, id: &RunId) -> String {
    objective.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or(id.as_str()).to_owned()
}

/// `1 task`, `2 tasks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// One of our own messages, begun with a capital, and with what is in backticks set as code.
pub fn sentence(message: &str) -> AnyView {
    let mut letters = message.chars();
    let capital = letters.next().map(|first| first.to_ascii_uppercase());
    let message: String = capital.into_iter().chain(letters).collect();
    let piece = |(at, piece): (usize, &str)| match (at % 2, piece.to_owned()) {
        (0, plain) => plain.into_any(),
        (_, code) => view! { <code>{code}</code> }.into_any(),
    };
    let pieces = message.split('`').enumerate().filter(|(_, piece)| !piece.is_empty());
    pieces.map(piece).collect::<Vec<_>>().into_any()
}

pub fn problem_list(problems: Vec<Problem>) -> AnyView {
    let row = |problem: Problem| {
        let fix = problem.fix.map(|fix| view! { <p>"To mend it, run " <code>{fix}</code></p> });
        view! { <li><p>{sentence(&problem.message)}</p> {fix}</li> }
    };
    let any = !problems.is_empty();
    any.then(|| view! { <ul class="problems">{problems.into_iter().map(row).collect_view()}</ul> })
        .into_any()
}

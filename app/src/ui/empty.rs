//! Pages with no graph on them. Each says what to do next.

use leptos::prelude::*;

use super::text::{problem_list, sentence};
use crate::{
    browser,
    state::{Board, Session},
};

fn sheet(heading: &'static str, body: AnyView) -> AnyView {
    view! { <section class="blank"><h1>{heading}</h1> {body}</section> }.into_any()
}

fn steps(steps: &[&str]) -> AnyView {
    let step = |step: &&str| view! { <li>{sentence(step)}</li> };
    view! { <ul class="steps">{steps.iter().map(step).collect_view()}</ul> }.into_any()
}

#[component]
pub fn Welcome() -> impl IntoView {
    let session: Session = expect_context();
    Effect::new(move || session.check_orca());
    Effect::new(move || {
        if let Some(first) = session.runs.read().first() {
            browser::go_to(&browser::path_of(&first.id, None));
        }
    });
    let ways = steps(&[
        "ask your coding agent to plan the work with orca-dag. The graph appears here by itself.",
        "or write a plan and drop it here, or run `orca-dag apply plan.yaml`.",
        "or try `orca-dag demo`, which needs no agent and no account.",
    ]);
    let orca = move || {
        let problems = session.orca_problems.get();
        (!problems.is_empty()).then(|| {
            view! {
                <h2>"Plans run here without Orca. To use it as well:"</h2>
                {problem_list(problems)}
            }
        })
    };
    sheet("A blank page, waiting for a plan", (ways, orca).into_any())
}

#[component]
pub fn NoTasks() -> impl IntoView {
    let board: Board = expect_context();
    let run = board.run.read_untracked();
    let ask = if run.on_orca() {
        format!(
            "ask your coding agent to add tasks to the Run `{}`. They appear here as they are made.",
            run.id()
        )
    } else {
        "ask your coding agent to plan the work with orca-dag.".to_owned()
    };
    let ways = view! {
        {steps(&[&ask, "or sketch the plan yourself, or drop a plan file here."])}
        <div class="row">
            <button type="button" class="button go" on:click=move |_| board.add_task()>"Add a task"</button>
            <button type="button" class="button" on:click=|_| super::editing::file::pick()>"Open a plan file…"</button>
        </div>
    };
    sheet("No tasks yet", ways.into_any())
}

#[component]
pub fn NotFound() -> impl IntoView {
    let body = view! {
        <p>"There is no Run or page at this address. Pick a Run above, or " <a href="/">"open the latest"</a> "."</p>
    };
    sheet("Nothing here", body.into_any())
}

#[component]
pub fn Unavailable(why: String) -> impl IntoView {
    sheet(
        "This Run cannot be shown",
        steps(&[&why, "`orca-dag doctor` says what to mend. Then reload this page."]),
    )
}

#[cfg(feature = "ssr")]
#[component]
pub fn SignedOut() -> impl IntoView {
    let ways = steps(&[
        "run `orca-dag open` in a terminal. It opens, and prints, a link that signs this browser in.",
        "it is needed once. Whoever can use this page can run commands as you, so it asks.",
    ]);
    view! { <div class="app"><main>{sheet("This browser is not signed in", ways)}</main></div> }
}

//! All about the selected task, or the settings that several share.

mod agent;
mod attempts;
mod output;
mod steering;
mod tail;
mod task;
mod transcript;
mod work;

use leptos::prelude::*;
use model::{Run, TaskId, TaskIndex};

use super::icon::{Icon, icon_button};
use crate::{browser, state::Board};

const NAMES_SHOWN: usize = 30;

/// The task that a panel is about.
#[derive(Clone, Copy)]
struct Subject {
    board: Board,
    id: StoredValue<TaskId>,
}

impl Subject {
    /// Like [`Board::watch`]. It is the default in the moment between the task's removal and the panel's.
    fn watch<T: Default + PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&Run, TaskIndex) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        let id = self.id.get_value();
        self.board.watch(move |run| run.find(id.as_str()).map_or_default(|at| read(run, at)))
    }
}

#[component]
pub fn Panel() -> impl IntoView {
    let board: Board = expect_context();
    let selection = Memo::new(move |_| board.selection.get());
    let open = Memo::new(move |_| !selection.read().is_empty());
    // A new key makes new elements, so nothing typed or scrolled for one task is left for the next.
    let content = move |ids: Vec<TaskId>| match &ids[..] {
        [] => ().into_any(),
        [only] => {
            let subject = Subject { board, id: StoredValue::new(only.clone()) };
            let def = subject.watch(|run, at| Some(run.task(at).def.clone()));
            (move || def.with(|_| untrack(|| task::details(subject)))).into_any()
        }
        _ => several(board, ids),
    };
    move || {
        open.get().then(|| {
            view! {
                <section class="panel" aria-label="Task" tabindex="-1">
                    <div class="close">{icon_button(Icon::Close, "Close", move || close(board))}</div>
                    <For each=move || [selection.get()] key=Clone::clone children=content />
                </section>
            }
        })
    }
}

/// A task's diff, with room to read it.
pub fn wide_diff(id: TaskId) -> AnyView {
    let board: Board = expect_context();
    let (title, diff) = (
        format!("Changes of {}", label_of(board, &id)),
        work::diff(Subject { board, id: StoredValue::new(id) }),
    );
    let close = super::result::button("Close", "button", move || board.session.dialog.set(None));
    view! { <div class="result"><h2 id="dialog-title">{title}</h2> {diff} <div class="row end">{close}</div></div> }.into_any()
}

fn label_of(board: Board, id: &TaskId) -> String {
    let run = board.run.read_untracked();
    run.find(id.as_str()).map_or_default(|at| run.task(at).def.label().to_owned())
}

pub fn take_focus() {
    browser::focus_soon(".panel");
}

pub fn close(board: Board) {
    let focused = document().active_element();
    if focused.is_some_and(|element| element.closest(".panel").ok().flatten().is_some()) {
        board.canvas.focus();
    }
    board.selection.set(Vec::new());
}

fn several(board: Board, ids: Vec<TaskId>) -> AnyView {
    let run = board.run.read_untracked();
    let tasks = || ids.iter().filter_map(|id| run.find(id.as_str()));
    let agents: Vec<_> = tasks().map(|at| &run.task(at).def).filter(|def| def.is_agent()).collect();
    let settings = match agents.len() {
        0 => view! { <p class="hint">"None of them is an agent's task, so there is no harness to choose."</p> }
            .into_any(),
        _ => agent::settings(board, agents.into_iter().map(|def| def.id.clone()).collect()),
    };
    view! {
        <div class="contents">
            <h2>{format!("{} tasks selected", ids.len())}</h2>
            {settings}
            {task_links(board, &run, &tasks().collect::<Vec<_>>())}
        </div>
    }
    .into_any()
}

/// A button for each task, which flies to it.
fn task_links(board: Board, run: &Run, tasks: &[TaskIndex]) -> AnyView {
    let link = |&at: &TaskIndex| {
        let (id, label) = (run.task(at).def.id.clone(), run.task(at).def.label().to_owned());
        let visit = move |_| {
            board.visit(id.clone());
            take_focus();
        };
        view! { <button type="button" class="chip" on:click=visit>{label}</button> }
    };
    let more = tasks.len().saturating_sub(NAMES_SHOWN);
    view! {
        <div class="row links">
            {tasks.iter().take(NAMES_SHOWN).map(link).collect_view()}
            {(more > 0).then(|| format!("and {more} more"))}
        </div>
    }
    .into_any()
}

fn section(heading: &'static str, body: AnyView) -> AnyView {
    view! { <h3>{heading}</h3> {body} }.into_any()
}

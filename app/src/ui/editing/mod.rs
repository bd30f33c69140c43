//! Editing the plan: its tools, its keys and its draft.

pub mod file;
pub mod form;

use leptos::{ev::KeyboardEvent, prelude::*, task::spawn_local};
use model::{Edit, TaskId};

use super::{
    icon::{Icon, icon_button},
    text::counted,
};
use crate::{browser, edit::Subject, state::Board};

pub fn tray(board: Board) -> AnyView {
    let step = |icon: Icon, label, steps: RwSignal<Vec<String>>, take: fn(Board)| {
        view! {
            <button
                type="button"
                class="tool"
                aria-label=label
                title=label
                disabled=move || steps.read().is_empty()
                on:click=move |_| take(board)
            >
                {icon.view()}
            </button>
        }
    };
    view! {
        <div class="tray" role="group" aria-label="Edit">
            {icon_button(Icon::NewTask, "Add a task", move || board.add_task())}
            {step(Icon::Back, "Undo", board.editor.undo, Board::undo)}
            {step(Icon::Forward, "Redo", board.editor.redo, Board::redo)}
        </div>
    }
    .into_any()
}

/// The buttons beside a task's id in its panel.
pub fn task_tools(board: Board, task: &TaskId) -> AnyView {
    let (edited, deleted) = (task.clone(), task.clone());
    let edit = move || board.open_form(Subject::Task(edited.clone()));
    let delete = move || board.edit(Edit::Remove(vec![deleted.clone()]));
    vec![
        icon_button(Icon::Pencil, "Edit task", edit),
        icon_button(Icon::Bin, "Delete task", delete),
    ]
    .into_any()
}

/// Says whether the key meant anything. `ui::dialogs` lists these keys for people.
pub fn shortcut(board: Board, event: &KeyboardEvent) -> bool {
    let command = event.ctrl_key() || event.meta_key();
    let tasks = board.canvas.meant();
    match (event.key().to_lowercase().as_str(), &tasks[..]) {
        ("z", _) if command && !event.shift_key() => board.undo(),
        ("z" | "y", _) if command => board.redo(),
        _ if command || event.alt_key() => return false,
        ("n", _) => board.open_form(Subject::New { needs: tasks }),
        ("e", [task]) => board.open_form(Subject::Task(task.clone())),
        ("g", [task]) => board.open_form(Subject::GateOf(task.clone())),
        ("l", [need, task]) => {
            let run = board.run.read_untracked();
            let ends = run.find(need.as_str()).zip(run.find(task.as_str()));
            let linked = !ends.is_some_and(|(need, task)| run.needs(task).contains(&need));
            board.edit(Edit::Link { need: need.clone(), task: task.clone(), linked });
        }
        ("delete" | "backspace", [_, ..]) => board.edit(Edit::Remove(tasks)),
        _ => return false,
    }
    true
}

/// What waits to be published, and afterwards the way to the successor.
pub fn draft(board: Board) -> AnyView {
    let size = board.watch(|run| run.editing.draft.len());
    let successor = board.watch(|run| run.editing.successor.clone());
    let address = move || successor.read().as_ref().map(|next| browser::path_of(next, None));
    Effect::watch(address, |path, _, _| path.as_deref().map(browser::go_to), false);

    let busy = RwSignal::new(false);
    let publish = move |_| {
        busy.set(true);
        spawn_local(async move {
            if let Err(failure) = board.try_edit(Edit::Publish, board.revision()).await {
                board.session.report(failure);
                busy.set(false);
            }
        });
    };
    let words = move || match busy.get() {
        true => "Making the new Run in Orca…".to_owned(),
        false => {
            format!("A draft of {}. Orca takes it as a new Run.", counted(size.get(), "change"))
        }
    };
    let has_draft = Memo::new(move |_| size.get() > 0);
    let banner = move || {
        view! {
            <div class="banner" data-tone="ready">
                <div>{words}</div>
                <button type="button" class="button" disabled=busy on:click=move |_| board.edit(Edit::Discard)>"Discard"</button>
                <button type="button" class="button go" disabled=busy on:click=publish>"Publish"</button>
            </div>
        }
    };
    view! {
        {move || has_draft.get().then(banner)}
        {move || address().map(|path| view! { <a class="button" href=path>"Open the new Run"</a> })}
    }
    .into_any()
}

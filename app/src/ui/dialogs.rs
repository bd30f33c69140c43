use leptos::{
    ev::{KeyboardEvent, SubmitEvent},
    html,
    prelude::*,
    task::spawn_local,
};
use model::Command;

use super::{start::Start, text::sentence};
use crate::{
    api::{self, Failure},
    browser,
    state::{Board, Dialog, Notice, Session},
};

const RESET_WORDS: &str = "clear all";

const KEYS: [(&str, &str); 17] = [
    ("Tab", "Go to the graph, and on to the tools"),
    ("Arrows", "Go to the next task that way"),
    ("Page Up, Page Down", "Go through the tasks in the plan's order"),
    ("Enter", "Open the task"),
    ("Space", "Add the task to the selection (or Shift and click, or Shift and drag)"),
    ("Ctrl A", "Select all that the filter shows"),
    ("Shift Arrows", "Move the task"),
    ("N", "Add a task after the selected ones"),
    ("E, G", "Edit the task, or its gate"),
    ("L", "Draw or remove the edge from the first selected task to the second"),
    ("Delete", "Delete the selected tasks"),
    ("Ctrl Z, Ctrl Shift Z", "Undo, redo"),
    ("Escape", "Close the panel"),
    ("/", "Find a task"),
    ("+ -", "Zoom"),
    ("F", "Fit to the window"),
    ("C", "Show the critical path"),
];

const DESK_KEYS: [(&str, &str); 8] = [
    ("J, K", "Go to the next row or card, or the one before"),
    ("Enter", "Open its task"),
    ("1 to 9", "Answer the card with that option"),
    ("R", "Write in the card"),
    ("L", "Label the row"),
    ("/", "Search the fleet"),
    ("N", "Start a new agent"),
    ("Escape", "Close the panel"),
];

const GENERAL_KEYS: [(&str, &str); 4] = [
    ("T", "Show a Run's timeline"),
    ("I", "Go to the inbox"),
    ("A", "Go to the fleet of all agents"),
    ("Ctrl K, ⌘ K", "Find any action, Run or task"),
];

/// The one modal dialog, which shows whatever [`Session::dialog`] asks for.
#[component]
pub fn Dialogs() -> impl IntoView {
    let session: Session = expect_context();
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || match (element.get(), session.dialog.read().is_some()) {
        (Some(element), true) => drop(element.show_modal()),
        (Some(element), false) => element.close(),
        (None, _) => {}
    });
    let content = move || {
        if let Some(visited) = session.visits.current.get_untracked() {
            provide_context(visited);
        }
        session.dialog.get().map(|dialog| match dialog {
            Dialog::Start => Start().into_any(),
            Dialog::TakeOver(command) => take_over(command),
            Dialog::NewRun => new_run(),
            Dialog::Task(subject) => untrack(|| super::editing::form::task_form(&subject)),
            Dialog::File { name, text } => super::editing::file::preview(name, text),
            Dialog::Result => untrack(super::result::dialog),
            Dialog::Changes(task) => untrack(|| super::panel::wide_diff(task)),
            Dialog::Delete => super::result::confirm_delete(),
            Dialog::Reset => reset(session),
            Dialog::Keys => keys(session),
            Dialog::Palette => untrack(|| super::palette::palette(session)),
            Dialog::Notifications => super::attention::settings(session),
            Dialog::Sheet(html) => {
                browser::focus_soon("dialog :is(textarea[autofocus], select, input)");
                view! { <div class="served" inner_html=html></div> }.into_any()
            }
        })
    };
    let closed = move |_: web_sys::Event| {
        if element.get_untracked().is_some_and(|element| !element.open()) {
            session.dialog.set(None);
        }
    };
    view! { <dialog aria-labelledby="dialog-title" node_ref=element on:close=closed>{content}</dialog> }
        .into_any()
}

pub type Attempt = std::pin::Pin<Box<dyn Future<Output = Result<(), Failure>>>>;

/// A dialog's form. It closes once `act` has worked, and shows why if it has not.
#[component]
pub fn Confirm(
    title: &'static str,
    action: &'static str,
    #[prop(default = "button go")] class: &'static str,
    #[prop(into, default = true.into())] allowed: Signal<bool>,
    act: Box<dyn Fn() -> Attempt>,
    children: Children,
) -> impl IntoView {
    let session: Session = expect_context();
    let (busy, failure) = (RwSignal::new(false), RwSignal::new(None::<Failure>));
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        busy.set(true);
        let attempt = act();
        spawn_local(async move {
            match attempt.await {
                // It may have been cancelled meanwhile, and another dialog opened.
                Ok(()) if busy.is_disposed() => {}
                Ok(()) => session.dialog.set(None),
                Err(why) => match failure.try_set(Some(why)).flatten() {
                    Some(unshown) => session.report(unshown),
                    None => busy.set(false),
                },
            }
        });
    };
    let button = NodeRef::<html::Button>::new();
    let pressed = move |key: KeyboardEvent| {
        if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) {
            key.prevent_default();
            button.get_untracked().inspect(|button| button.click());
        }
    };
    let why = move || {
        failure
            .get()
            .map(|why| view! { <p class="failure" role="alert">{sentence(&why.error)}</p> })
    };
    view! {
        <form on:submit=submit on:keydown=pressed>
            <h2 id="dialog-title">{title}</h2>
            {children()}
            {why}
            <div class="row end">
                <button type="button" class="button" on:click=move |_| session.dialog.set(None)>"Cancel"</button>
                <button type="submit" node_ref=button class=class disabled=move || busy.get() || !allowed.get()>{action}</button>
            </div>
        </form>
    }
    .into_any()
}

fn take_over(command: Command) -> AnyView {
    let board: Board = expect_context();
    let act =
        Box::new(move || -> Attempt { Box::pin(api::execute(board.id(), command.clone(), None)) });
    view! {
        <Confirm title="Take over this Run?" action="Take over" act>
            <p>
                "Orca lets one terminal coordinate a Run. To do this, orca-dag takes the Run from the terminal that has it now, which may be your agent's."
            </p>
            <p class="hint">"That terminal can take it back at any time."</p>
        </Confirm>
    }
    .into_any()
}

fn new_run() -> AnyView {
    let objective = RwSignal::new(String::new());
    let workspace =
        use_context::<Board>().and_then(|board| board.run.read_untracked().workspace.clone());
    let act = Box::new(move || -> Attempt {
        let made = api::create_run(objective.read_untracked().trim().to_owned(), workspace.clone());
        Box::pin(async { made.await.map(|id| browser::go_to(&browser::path_of(&id, None))) })
    });
    let allowed = Signal::derive(move || !objective.read().trim().is_empty());
    view! {
        <Confirm title="New Run" action="Create" allowed act>
            {field("What is it for?".to_owned(), objective)}
            <p class="hint">"It starts empty. Add its tasks here, or drop a plan on it."</p>
        </Confirm>
    }
    .into_any()
}

fn reset(session: Session) -> AnyView {
    let typed = RwSignal::new(String::new());
    let act = Box::new(move || -> Attempt {
        Box::pin(async move {
            api::reset_orca().await?;
            session.notice.set(Some(Notice::Done("Orca's tasks are cleared".to_owned())));
            Ok(())
        })
    });
    let allowed = Signal::derive(move || typed.read().trim() == RESET_WORDS);
    view! {
        <Confirm title="Clear the tasks of every Orca Run?" action="Clear all tasks" class="button halt" allowed act>
            <p>
                "This deletes the tasks of " <strong>"all Runs in Orca"</strong>
                ", in every workspace, not only the one on screen. It cannot be undone. Local Runs are kept."
            </p>
            {field(format!("Type “{RESET_WORDS}” to confirm"), typed)}
        </Confirm>
    }
    .into_any()
}

fn field(label: String, value: RwSignal<String>) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            <input autocomplete="off" on:input=move |event| value.set(event_target_value(&event)) />
        </label>
    }
    .into_any()
}

fn keys(session: Session) -> AnyView {
    let row = |(keys, meaning)| view! { <dt><kbd>{keys}</kbd></dt> <dd>{meaning}</dd> };
    let own = if session.desk.is_some() { &DESK_KEYS[..] } else { &KEYS };
    view! {
        <h2 id="dialog-title">"Keyboard"</h2>
        <dl class="keys">{own.iter().chain(&GENERAL_KEYS).copied().map(row).collect_view()}</dl>
        {close_button(session)}
    }
    .into_any()
}

pub fn close_button(session: Session) -> AnyView {
    view! {
        <div class="row end">
            <button type="button" class="button" on:click=move |_| session.dialog.set(None)>"Close"</button>
        </div>
    }
    .into_any()
}

use leptos::{ev::SubmitEvent, prelude::*};
use model::{Answer, Channel, Command, GateOption, InboxItem, ItemKind};

use crate::state::Board;

/// A gate, or something that a worker needs, with the means to answer it.
#[component]
pub fn Question(item: InboxItem) -> impl IntoView {
    let board: Board = expect_context();
    let (kind, id) = (item.kind, StoredValue::new(item.id));
    let sends_text = sends_text(kind);
    let typed = RwSignal::new(String::new());
    let answer = move |text: String, note: Option<String>| {
        board.act(Command::Answer(id.get_value(), Answer { text, note, by: Channel::Page }));
    };
    // Enter in a gate's note must not answer it.
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        if sends_text && !typed.read_untracked().trim().is_empty() {
            answer(typed.get_untracked(), None);
        }
    };
    let option = move |option: GateOption| {
        let (shown, class) = face(kind, &option);
        view! { <button type="button" class=class on:click=move |_| answer(option.label.clone(), Some(typed.get_untracked()))>{shown}</button> }
    };
    let field = field_label(kind).map(|label| {
        view! {
            <input aria-label=label placeholder=label on:input=move |event| typed.set(event_target_value(&event)) />
        }
    });
    let send =
        sends_text.then(|| view! { <button type="submit" class="button go">"Send"</button> });
    let title = format!("{}: {}", kind.heading(), item.task_label);

    view! {
        <form
            class="question"
            data-kind=kind.as_str()
            aria-label=title.clone()
            on:submit=submit
        >
            <p class="kind">{title.clone()}</p>
            <p class="asked" tabindex="0">{item.question}</p>
            {field}
            <div class="row">{item.options.into_iter().map(option).collect_view()} {send}</div>
        </form>
    }
    .into_any()
}

/// An option's words and class, as a button.
pub fn face(kind: ItemKind, option: &GateOption) -> (String, &'static str) {
    let class = match (kind, option.refuses) {
        (_, true) => "button halt",
        (ItemKind::Gate, _) => "button go",
        (ItemKind::Review, _) if option.label == "Approve" => "button go",
        _ => "button",
    };
    (option.shown().to_owned(), class)
}

pub fn field_label(kind: ItemKind) -> Option<&'static str> {
    match kind {
        ItemKind::Gate => Some("Note (optional)"),
        ItemKind::Review => Some("Comment"),
        _ => kind.takes_text().then_some("Your answer"),
    }
}

/// What is typed is an answer by itself.
pub fn sends_text(kind: ItemKind) -> bool {
    kind.takes_text() && !kind.takes_note()
}

/// What is out of date is asked in a banner, about all such tasks at once.
pub fn is_of_one_task(item: &InboxItem) -> bool {
    item.kind != ItemKind::Outdated
}

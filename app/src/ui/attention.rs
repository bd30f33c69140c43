//! Calling a person who looks elsewhere: the banner, the tab's title and the browser's notifications.

use leptos::prelude::*;
use model::{News, NewsKind, RunSummary};
use web_sys::{Notification, NotificationOptions, NotificationPermission};

use super::icon::Icon;
use crate::{
    Desk, browser,
    state::{Board, Dialog, Session},
};

const KINDS: [(NewsKind, &str); 3] = [
    (NewsKind::Blocked, "Something needs me"),
    (NewsKind::Failed, "A task fails"),
    (NewsKind::Finished, "A Run finishes"),
];
const OFF: &str = "off";

/// How much waits for a person in all of `runs` but one.
pub fn waiting_besides(runs: &[RunSummary], run: Option<&model::RunId>) -> usize {
    runs.iter().filter(|other| Some(&other.id) != run).map(|other| other.waiting).sum()
}

pub fn tab_title(waiting: usize, name: &str) -> String {
    let news = if waiting > 0 { format!("({waiting}) needs you · ") } else { String::new() };
    format!("{news}{name}")
}

/// Counts what waits out of this page's sight, and leads to the inbox.
pub fn banner(session: Session, board: Option<Board>) -> AnyView {
    let own = board.map(Board::id);
    let waiting = Memo::new(move |_| waiting_besides(&session.runs.read(), own.as_ref()));
    if board.is_none() {
        Effect::new(move || {
            document().set_title(&tab_title(waiting.get(), &super::page_name(session.desk)))
        });
    }
    let words = move || {
        let need = if waiting.get() == 1 { "needs" } else { "need" };
        format!(
            "{} {need} you{}",
            waiting.get(),
            if board.is_some() { " in other Runs" } else { "" }
        )
    };
    let is_hidden = move || waiting.get() == 0 || session.desk == Some(Desk::Inbox);
    view! { <a class="calling" href="/inbox" hidden=is_hidden>{Icon::Bell.view()} {words}</a> }
        .into_any()
}

fn slot(kind: NewsKind) -> String {
    format!("orca-dag-notify-{}", kind.as_str())
}

fn is_wanted(kind: NewsKind) -> bool {
    browser::stored(&slot(kind)).as_deref() != Some(OFF)
}

/// `None` in a browser that has no notifications.
fn permission() -> Option<NotificationPermission> {
    window().get("Notification").map(|_| Notification::permission())
}

pub fn notify(News { event, run_id, task_id, title, text }: News) {
    if permission() != Some(NotificationPermission::Granted) || !is_wanted(event) {
        return;
    }
    let (path, options) = (browser::path_of(&run_id, task_id.as_ref()), NotificationOptions::new());
    options.set_body(&text);
    // Every tab is told, and notifications with one tag show as one.
    options.set_tag(&format!("{path} {title} {text}"));
    if let Ok(notification) = Notification::new_with_options(&title, &options) {
        browser::listen(&notification, "click", move |_: web_sys::Event| {
            _ = window().focus();
            browser::go_to(&path);
        });
    }
}

/// A browser asks for its permission only in answer to a click.
pub fn open_settings(session: Session) {
    permission().map(|_| Notification::request_permission());
    session.dialog.set(Some(Dialog::Notifications));
}

pub fn settings(session: Session) -> AnyView {
    let switch = |(kind, words): (NewsKind, &'static str)| {
        let flip = move |event| {
            browser::store(&slot(kind), if event_target_checked(&event) { "on" } else { OFF })
        };
        view! { <label><input type="checkbox" checked=is_wanted(kind) on:change=flip /> " " {words}</label> }
    };
    let remark = match permission() {
        None | Some(NotificationPermission::Denied) => {
            "This browser does not allow notifications from this page; see its site settings."
        }
        Some(_) => "They come while any tab of orca-dag is open, once the browser allows them.",
    };
    view! {
        <h2 id="dialog-title">"Notify me when"</h2>
        <div class="field switches">{KINDS.into_iter().map(switch).collect_view()} <p class="hint">{remark}</p></div>
        {super::dialogs::close_button(session)}
    }
    .into_any()
}

//! What is wrong right now, and what to do about it.

use gloo_timers::callback::Timeout;
use leptos::prelude::*;
use model::{Channel, Command, Seat};

use super::{
    icon::{Icon, icon_button},
    text::{problem_list, sentence},
};
use crate::state::{Board, Dialog, Notice, Session};

const GOOD_NEWS_MS: u32 = 2_500;
const CONNECTION_LOST: &str =
    "connection lost. Reconnecting by itself; if the server has stopped, run `orca-dag open`.";

#[component]
pub fn Banners() -> impl IntoView {
    let session: Session = expect_context();
    let lost = Memo::new(move |_| !session.connected.get());
    view! {
        <div class="banners" role="alert">
            {move || lost.get().then(|| banner("failed", sentence(CONNECTION_LOST), ().into_any()))}
            {use_context::<Board>().map(run_troubles)}
            {move || session.troubles.get().store.map(|why| banner("failed", sentence(&why), ().into_any()))}
            {move || session.troubles.get().slack.map(|why| banner("dispatched", sentence(&why), ().into_any()))}
            {notice(session)}
        </div>
    }
    .into_any()
}

fn banner(tone: &'static str, message: AnyView, action: AnyView) -> AnyView {
    view! { <div class="banner" data-tone=tone><div>{message}</div> {action}</div> }.into_any()
}

fn run_troubles(board: Board) -> AnyView {
    let session = board.session;
    let hold =
        board.watch(|run| run.hold().map(|why| (why, run.is_active() && run.seat == Seat::Lost)));
    // What was wrong with Orca may have been mended when a hold comes or goes.
    Effect::watch(
        move || hold.track(),
        move |(), _, _| board.run.read_untracked().on_orca().then(|| session.check_orca()),
        false,
    );
    let held = move || {
        hold.get().map(|(why, seat_lost)| {
            let ask = move |_| session.dialog.set(Some(Dialog::Start));
            let action = seat_lost
                .then(|| view! { <button type="button" class="button" on:click=ask>"Take it back"</button> });
            banner("dispatched", sentence(&why), action.into_any())
        })
    };
    let problems = move || {
        let problems = session.orca_problems.get();
        (!problems.is_empty()).then(|| {
            let again = icon_button(Icon::Redo, "Check again", move || session.check_orca());
            banner("dispatched", problem_list(problems), again)
        })
    };
    let outdated = board.watch(|run| run.outdated().len());
    let outdated = move || {
        let count = Some(outdated.get()).filter(|&count| count > 0)?;
        let rerun =
            super::result::button("Rerun them", "button go", move || board.act(Command::Rerun));
        let keep = super::result::button("Keep", "button", move || {
            board.act(Command::Accept(None, Channel::Page))
        });
        let words = if count == 1 {
            "1 finished task is out of date.".to_owned()
        } else {
            format!("{count} finished tasks are out of date.")
        };
        Some(banner("dispatched", words.into_any(), (rerun, keep).into_any()))
    };
    (held, outdated, problems, super::editing::draft(board)).into_any()
}

/// Good news leaves by itself; a failure stays until it is dismissed.
fn notice(session: Session) -> AnyView {
    let dismiss = move || session.notice.set(None);
    Effect::new(move |_: Option<Option<Timeout>>| {
        matches!(*session.notice.read(), Some(Notice::Done(_)))
            .then(|| Timeout::new(GOOD_NEWS_MS, dismiss))
    });
    let shown = move || {
        session.notice.get().map(|notice| match notice {
            Notice::Done(what) => banner("completed", sentence(&what), ().into_any()),
            Notice::Failed(why) => {
                banner("failed", sentence(&why), icon_button(Icon::Close, "Dismiss", dismiss))
            }
        })
    };
    shown.into_any()
}

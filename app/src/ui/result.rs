//! The Run's result: its branch, its check and its whole diff, and the ways to take it further.

use gloo_timers::callback::Interval;
use leptos::{prelude::*, task::spawn_local};
use model::{Channel, Command, Run};

use super::{
    changes::{changes, hint},
    dialogs::{Attempt, Confirm},
    text::sentence,
};
use crate::{
    api::{self, Delivery},
    browser,
    state::{Board, Dialog},
};

const PULL_REQUEST_POLL_MS: u32 = 60_000;

pub fn button(label: &'static str, class: &'static str, press: impl Fn() + 'static) -> AnyView {
    let press: Box<dyn Fn()> = Box::new(press);
    view! { <button type="button" class=class on:click=move |_| press()>{label}</button> }
        .into_any()
}

/// In the header, once there is something to show.
pub fn opener(board: Board) -> AnyView {
    let face = board.watch(|run| match (&run.code.finale, &run.code.base) {
        (Some(_), _) if run.failure_of_result().is_some() => Some(("Result", "button halt")),
        (Some(_), _) => Some(("Result", "button go")),
        (None, base) => base.as_ref().map(|_| ("Changes", "button")),
    });
    let open = move || board.session.dialog.set(Some(Dialog::Result));
    (move || face.get().map(|(label, class)| button(label, class, open))).into_any()
}

pub fn dialog() -> AnyView {
    let board: Board = expect_context();
    // What the last action came to, and whether it worked.
    let (said, busy) = (RwSignal::new(None::<(String, bool)>), RwSignal::new(false));
    let deliver = move |what: Delivery| {
        busy.set(true);
        spawn_local(async move {
            let done = api::deliver(board.id(), what).await;
            busy.try_set(false);
            said.try_set(Some(done.map_or_else(|why| (why.error, false), |text| (text, true))));
        });
    };
    watch_pull_request(board);
    let version = board.watch(|run| format!("{:?} {}", run.branch(), run.counts().completed));
    let has_base = board.run.read_untracked().code.base.is_some();
    let stage =
        board.watch(|run| (run.code.clone(), run.branch().map(str::to_owned), run.is_active()));
    let standing = move || {
        let (code, branch, is_active) = stage.get();
        let (finale, archived) = (&code.finale, code.archived);
        let failure = finale.as_ref().and_then(|finale| finale.standing_failure());
        let output =
            finale.as_ref().map(|finale| finale.output.clone()).filter(|text| !text.is_empty());
        let mut actions = Vec::new();
        if failure.is_some() {
            actions.push(button("Check again", "button", move || board.act(Command::Start)));
            actions.push(button("Accept anyway", "button", move || {
                board.send(Command::Accept(None, Channel::Page))
            }));
        } else if branch.is_some() {
            let class = if code.has_landed() { "button" } else { "button go" };
            actions.push(button("Land in my checkout", class, move || deliver(Delivery::Land)));
            actions.push(pull_request_button(board, deliver));
        }
        actions.extend(
            (has_base && !is_active && !archived)
                .then(|| button("Archive", "button", move || deliver(Delivery::Archive))),
        );
        view! {
            {hint(&summary(&board.run.read_untracked()))}
            {failure.map(|why| view! { <p class="failure">{sentence(why)}</p> })}
            {output.map(|text| view! { <pre tabindex="0" aria-label="Output of the check">{text}</pre> })}
            <fieldset class="row" disabled=move || busy.get()>{actions}</fieldset>
        }
    };
    let outcome = move || {
        let class = |has_worked| if has_worked { "outcome" } else { "outcome failure" };
        said.get().map(|(text, has_worked)| view! { <p class=class(has_worked) role="status">{sentence(&text)}</p> })
    };
    view! {
        <div class="result">
            <h2 id="dialog-title">"Result"</h2>
            {standing}
            {outcome}
            {has_base.then(|| (link(board), changes(board, None, version)))}
            <div class="row end">{button("Close", "button", move || board.session.dialog.set(None))}</div>
        </div>
    }
    .into_any()
}

fn summary(run: &Run) -> String {
    let code = &run.code;
    let place = match (run.branch(), &code.base) {
        (Some(branch), _) => format!("all the work is on the branch `{branch}`."),
        (None, Some(_)) => "this is the work accepted so far. It gets its branch once every task is done and up to date.".to_owned(),
        (None, None) => "the work is in the workspace's folder.".to_owned(),
    };
    let check = match code.finale.as_ref().zip(code.plan.verify.as_ref()) {
        Some((finale, _)) if finale.waived.is_some() => {
            " It failed its check, and was accepted anyway."
        }
        Some((finale, _)) if finale.failure.is_none() => " It has passed its check.",
        _ => "",
    };
    format!(
        "{place}{check}{}",
        run.remarks_on_result().map(|remark| format!(" {remark}")).collect::<String>()
    )
}

/// The first push of files that were uncommitted lists them, and takes a second press.
fn pull_request_button(
    board: Board,
    deliver: impl Fn(Delivery) + Copy + Send + 'static,
) -> AnyView {
    let asking = RwSignal::new(false);
    let state = board.watch(|run| {
        let base = run.code.base.as_ref().filter(|_| run.code.pushed.is_none());
        let files = base.map(|base| base.uncommitted.lines().collect::<Vec<_>>().join("\n"));
        (run.code.pull_request.is_some(), files.filter(|files| !files.is_empty()))
    });
    (move || match (state.get(), asking.get()) {
        ((_, Some(files)), true) => view! {
            <div class="consent">
                <p>"These files were uncommitted when the Run started, and would be pushed with it:"</p>
                <pre tabindex="0">{files}</pre>
                {button("Push them too", "button halt", move || deliver(Delivery::PushAll))}
            </div>
        }
        .into_any(),
        ((has_one, files), _) => {
            let press = move || if files.is_some() { asking.set(true) } else { deliver(Delivery::Push) };
            button(if has_one { "Push" } else { "Open a pull request" }, "button", press)
        }
    })
    .into_any()
}

fn link(board: Board) -> AnyView {
    let request = board.watch(|run| run.code.pull_request.clone());
    let url = move || request.get().map_or_default(|request| request.url);
    let edit = move |event| {
        let typed = event_target_value(&event);
        board.send(Command::Link(Some(typed).filter(|url| !url.trim().is_empty())));
    };
    let standing = move || {
        request.get().map(|request| {
            let words = request.standing.map_or("Open it".to_owned(), |now| now.to_string());
            view! { <a href=request.url target="_blank" rel="noreferrer">{words}</a> }
        })
    };
    view! {
        <div class="row">
            <input aria-label="Pull request" placeholder="Link to a pull request" prop:value=url on:change=edit />
            {standing}
        </div>
    }
    .into_any()
}

/// Asks GitHub for as long as the dialog is open. What changes arrives on the stream.
fn watch_pull_request(board: Board) {
    let live = board
        .watch(|run| run.code.pull_request.clone().filter(|one| one.is_live()).map(|one| one.url));
    let ask =
        move || spawn_local(async move { drop(api::deliver(board.id(), Delivery::Refresh).await) });
    Effect::new(move |_: Option<Option<Interval>>| {
        live.get().map(|_| {
            ask();
            Interval::new(PULL_REQUEST_POLL_MS, ask)
        })
    });
}

pub fn confirm_delete() -> AnyView {
    let board: Board = expect_context();
    // Once it is deleted the dialog stays, so that what was kept can be read.
    let kept = RwSignal::new(None::<String>);
    let act = Box::new(move || -> Attempt {
        Box::pin(async move {
            kept.set(Some(api::deliver(board.id(), Delivery::Delete).await?));
            // However the dialog is closed, there is no Run to go back to.
            let dialog = document().query_selector("dialog").ok().flatten();
            dialog.inspect(|dialog| {
                browser::listen(dialog, "close", |_: web_sys::Event| browser::go_to("/"))
            });
            std::future::pending().await
        })
    });
    (move || match kept.get() {
        None => {
            let act = act.clone();
            view! {
                <Confirm title="Delete this Run?" action="Delete" class="button halt" act>
                    <p>"Its record, logs, worktrees and task branches go. Its result branch stays, and so does any work that is unmerged or uncommitted."</p>
                </Confirm>
            }
            .into_any()
        }
        Some(text) => view! {
            <h2 id="dialog-title">"Deleted"</h2>
            <p class="outcome">{text}</p>
            <div class="row end">{button("Leave", "button", || browser::go_to("/"))}</div>
        }
        .into_any(),
    })
    .into_any()
}

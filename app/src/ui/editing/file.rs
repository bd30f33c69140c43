//! A plan, or a file to import, that is dropped on the page or picked.

use std::fmt::Write;

use leptos::{prelude::*, task::spawn_local};
use model::{Edit, EditReport, Landing, limits};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DragEvent, FileList, HtmlInputElement};

use crate::{
    api::{self, Failure},
    browser,
    state::{Board, Dialog, Session},
    ui::{
        dialogs::{Attempt, Confirm},
        text::{counted, sentence},
    },
};

const CHANGES_SHOWN: usize = 200;

/// Takes files from anywhere on the page.
pub fn drop_zone(session: Session) -> AnyView {
    let hovering = RwSignal::new(false);
    // A field that takes images has had its turn, and an open dialog may hold something typed.
    let wanted = move |event: &DragEvent| {
        let has_files =
            event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
        has_files && !event.default_prevented()
    };
    Effect::new(move || {
        for name in ["dragover", "dragleave", "drop"] {
            browser::listen(&window(), name, move |event: DragEvent| {
                let is_free = session.dialog.read_untracked().is_none();
                let wanted = wanted(&event);
                hovering.set(wanted && is_free && name == "dragover");
                if wanted {
                    event.prevent_default();
                }
                if wanted && is_free && name == "drop" {
                    open(session, event.data_transfer().and_then(|data| data.files()));
                }
            });
        }
    });
    let picked = move |event: web_sys::Event| {
        let input = event_target::<HtmlInputElement>(&event);
        open(session, input.files());
        input.set_value("");
    };
    view! {
        <div class="drop-zone" hidden=move || !hovering.get()>
            <p>"Drop a plan, a tasks.json, a tasks.md, an issues.jsonl or a Mermaid chart"</p>
        </div>
        <input id="plan-file" type="file" hidden on:change=picked />
    }
    .into_any()
}

pub fn pick() {
    document()
        .get_element_by_id("plan-file")
        .inspect(|input| input.unchecked_ref::<web_sys::HtmlElement>().click());
}

fn open(session: Session, files: Option<FileList>) {
    let Some((file, count)) = files.and_then(|files| Some((files.get(0)?, files.length()))) else {
        return;
    };
    spawn_local(async move {
        let text = match () {
            () if count > 1 => Err("came with other files; drop one at a time"),
            () if file.size() > limits::PLAN_BYTES as f64 => {
                Err("is over the limit of 16 MB a plan")
            }
            () => match JsFuture::from(file.array_buffer()).await {
                Ok(bytes) => String::from_utf8(js_sys::Uint8Array::new(&bytes).to_vec())
                    .map_err(|_| "is not UTF-8 text; save it as UTF-8"),
                Err(_) => Err("cannot be read as a file"),
            },
        };
        match text {
            Ok(text) => session.dialog.set(Some(Dialog::File { name: file.name(), text })),
            Err(why) => session.report(Failure::new(format!("`{}` {why}", file.name()))),
        }
    });
}

/// Shows what the file would do, and does it once that is agreed to.
pub fn preview(name: String, text: String) -> AnyView {
    let board = use_context::<Board>();
    let edit = StoredValue::new(Edit::File { name: name.clone(), text });
    let workspace = move || board.and_then(|board| board.run.read_untracked().workspace.clone());
    let is_empty = board.is_some_and(|board| board.run.read_untracked().tasks.is_empty());
    let (into_this, report) =
        (RwSignal::new(is_empty), RwSignal::new(None::<Result<EditReport, Failure>>));
    Effect::new(move || {
        let asked = into_this.get();
        let target = board.filter(|_| asked);
        let revision = target.map_or(0, Board::revision);
        report.set(None);
        spawn_local(async move {
            let answer =
                api::edit(target.map(Board::id), workspace(), edit.get_value(), revision, true)
                    .await;
            if into_this.try_get_untracked() == Some(asked) {
                report.set(Some(answer));
            }
        });
    });
    let seen = move || report.read().as_ref()?.as_ref().ok().map(|report| report.revision);
    let act = Box::new(move || -> Attempt {
        let (edit, seen) = (edit.get_value(), untrack(seen).unwrap_or_default());
        let target = board.filter(|_| into_this.get_untracked());
        Box::pin(async move {
            match target {
                Some(board) => drop(board.try_edit(edit, seen).await?),
                None => {
                    let made = api::edit(None, workspace(), edit, 0, false).await?;
                    browser::go_to(&browser::path_of(&made.run_id, None));
                }
            }
            Ok(())
        })
    });
    let target = move |label, this| {
        radio("target", label, is_empty == this, Box::new(move || into_this.set(this)))
    };
    let choice = board.map(|_| {
        view! { <div class="row kinds">{target("Make a new Run", false)} {target("Change this Run", true)}</div> }
    });
    let outcome = move || match report.get() {
        None => view! { <p class="hint" role="status">"Reading it…"</p> }.into_any(),
        Some(Err(why)) => {
            view! { <p class="failure lines" role="alert">{sentence(&why.error)}</p> }.into_any()
        }
        Some(Ok(report)) => outcome(&report, !into_this.get_untracked()),
    };
    view! {
        <Confirm title="Open this plan?" action="Apply" allowed=Signal::derive(move || seen().is_some()) act>
            <p><code>{name}</code></p>
            {choice}
            {outcome}
        </Confirm>
    }
    .into_any()
}

fn outcome(report: &EditReport, is_new: bool) -> AnyView {
    let count = report.changes.len();
    let changes = counted(count, if is_new { "task" } else { "change" });
    let mut summary = match report.landing {
        Landing::Nowhere => "It changes nothing.".to_owned(),
        Landing::Draft => format!("{changes} for the draft."),
        _ if report.goes_on => format!("{changes}. Tasks start at once."),
        _ => format!("{changes}. Nothing starts until you press Run."),
    };
    let more = (count > CHANGES_SHOWN).then(|| format!("and {} more", count - CHANGES_SHOWN));
    let lines = report.changes.iter().take(CHANGES_SHOWN).map(ToString::to_string).chain(more);
    if !report.outdated.is_empty() {
        let _ = write!(
            summary,
            " {} will be out of date.",
            counted(report.outdated.len(), "finished task")
        );
    }
    let note = |note: &String| view! { <li class="caution">{sentence(note)}</li> };
    view! {
        <p>{summary}</p>
        <pre class="listing" tabindex="0" hidden=count == 0>
            {lines.map(|line| view! { <span>{line}</span> }).collect_view()}
        </pre>
        <h3 hidden=report.notes.is_empty()>"Guessed or dropped"</h3>
        <ul class="steps listing" tabindex="0" hidden=report.notes.is_empty()>
            {report.notes.iter().map(note).collect_view()}
        </ul>
    }
    .into_any()
}

pub fn radio(
    group: &'static str,
    label: &'static str,
    checked: bool,
    pick: Box<dyn Fn()>,
) -> AnyView {
    view! { <label><input type="radio" name=group checked=checked on:change=move |_| pick() /> {label}</label> }
        .into_any()
}

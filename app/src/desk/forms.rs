//! Sends what a server-rendered button asks for (`data-do`) together with its form.

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, FormData, HtmlFormElement, UrlSearchParams};

use crate::{
    api::{self, Submitted},
    browser,
    state::{Dialog, Session},
};

const BUSY: &str = "aria-busy";

pub fn listen(session: Session) {
    browser::listen(&document(), "click", move |event: Event| {
        if browser::target_within(&event, ".served [data-close]").is_some() {
            session.dialog.set(None);
        } else if let Some(button) = browser::target_within(&event, ".served [data-do]") {
            event.prevent_default();
            press(session, button);
        }
    });
    browser::listen(&document(), "submit", |event: Event| {
        browser::target_within(&event, ".served").inspect(|_| event.prevent_default());
    });
}

fn press(session: Session, button: Element) -> Option<()> {
    let mut asked = button.get_attribute("data-do")?;
    let form = button.closest("form").ok()?.map(JsCast::unchecked_into::<HtmlFormElement>);
    if let Some(form) = &form {
        (!form.has_attribute(BUSY) && form.report_validity()).then_some(())?;
        let fields = FormData::new_with_form(form).ok()?;
        let fields = UrlSearchParams::new_with_str_sequence_sequence(&fields).ok()?;
        asked = format!("{}&{asked}", String::from(fields.to_string()));
        browser::set_attribute(form, BUSY, "true");
    }
    send(session, asked, form.map(Into::into));
    Some(())
}

/// `asked` is URL-encoded. A failure is shown in the `form` if that has a place for it.
pub fn send(session: Session, asked: String, form: Option<Element>) {
    spawn_local(async move {
        let submitted = api::submit(asked).await;
        // A dialog that was cancelled meanwhile is no longer in the page.
        let place = form.as_ref().filter(|form| form.is_connected());
        let place = place.and_then(|form| form.query_selector(".failure").ok()?);
        form.inspect(|form| _ = form.remove_attribute(BUSY));
        match (submitted, place) {
            (Err(failure), Some(place)) => {
                place.set_text_content(Some(&failure.error));
                browser::set_flag(&place, "hidden", false);
            }
            (Err(failure), None) => session.report(failure),
            (Ok(Submitted::Sheet(html)), _) => session.dialog.set(Some(Dialog::Sheet(html))),
            (Ok(done), place) => {
                place.inspect(|_| session.dialog.set(None));
                if let Submitted::Visit(run, task) = done {
                    super::visit(session, run, task);
                }
            }
        }
    });
}

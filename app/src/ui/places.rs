//! Getting about from any page: the header's links, and the keys that always work.

use leptos::{ev::KeyboardEvent, prelude::*};

use super::icon::Icon;
use crate::{
    Desk, browser,
    state::{Dialog, Session},
};

pub fn links(session: Session) -> AnyView {
    let link = |(desk, icon): (Desk, Icon)| {
        let current = (session.desk == Some(desk)).then_some("page");
        view! {
            <a href=format!("/{}", desk.name()) title=desk.title() aria-current=current>
                {icon.view()} <span>{desk.title()}</span>
            </a>
        }
    };
    let links = [(Desk::Fleet, Icon::Fleet), (Desk::Inbox, Icon::Tray)].map(link);
    view! { <nav>{Vec::from(links)}</nav> }.into_any()
}

pub fn listen(session: Session) {
    browser::listen(&document(), "keydown", move |event: KeyboardEvent| {
        let open = session.dialog.get_untracked();
        match (event.key().as_str(), event.ctrl_key() || event.meta_key()) {
            ("k", true) if open == Some(Dialog::Palette) => session.dialog.set(None),
            _ if open.is_some() || event.alt_key() => return,
            ("k", true) => session.dialog.set(Some(Dialog::Palette)),
            _ if browser::is_typing(&event) => return,
            ("?", false) => session.dialog.set(Some(Dialog::Keys)),
            ("i", false) => browser::go_to("/inbox"),
            ("a", false) => browser::go_to("/fleet"),
            _ => return,
        }
        event.prevent_default();
    });
}

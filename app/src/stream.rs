//! The tab's one WebSocket, which mends itself and misses nothing.

use std::cell::RefCell;

use gloo_timers::callback::Timeout;
use leptos::prelude::*;
use model::Update;
use web_sys::{Event, MessageEvent, WebSocket};

use crate::{
    browser,
    state::{Board, Session},
};

const FIRST_WAIT_MS: u32 = 200;
const LONGEST_WAIT_MS: u32 = 2_000;

thread_local! {
    static SOCKET: RefCell<Option<WebSocket>> = const { RefCell::new(None) };
}

/// Follows what every page shows, and the Run on `board` in place of any before it.
pub fn follow(session: Session, board: Option<Board>) {
    connect(session, board, FIRST_WAIT_MS);
}

fn is_current(socket: &WebSocket) -> bool {
    SOCKET.with_borrow(|current| current.as_ref() == Some(socket))
}

fn connect(session: Session, board: Option<Board>, wait: u32) {
    let Ok(socket) = WebSocket::new(&address(session, board)) else { return };
    SOCKET.replace(Some(socket.clone())).map(|replaced| replaced.close());
    browser::listen(&socket, "open", move |_: Event| session.connected.set(true));
    browser::listen(&socket, "message", move |message: MessageEvent| {
        let update = crate::from_json(&message.data().as_string().unwrap_or_default());
        match (update, board) {
            (Ok(Update::Runs(runs)), _) => session.runs.set(runs),
            (Ok(Update::Events(events)), Some(board)) => board.fold(&events),
            (Ok(Update::Output(tasks)), Some(board)) => board.fresh_output.set(tasks),
            (Ok(Update::Troubles(troubles)), _) => session.troubles.set(troubles),
            (Ok(Update::News(news)), _) => crate::ui::attention::notify(news),
            (Ok(Update::Pieces(pieces)), _) => crate::desk::refresh(pieces),
            (Ok(_), None) => {}
            // The server is of another version now, and so is its page.
            (Err(_), _) => drop(window().location().reload()),
        }
    });
    browser::listen(&socket.clone(), "close", move |_: Event| {
        if !is_current(&socket) {
            return;
        }
        let was_connected = session.connected.get_untracked();
        let wait = if was_connected { FIRST_WAIT_MS } else { (wait * 2).min(LONGEST_WAIT_MS) };
        session.connected.set(false);
        session.troubles.set(model::Troubles::default());
        let socket = socket.clone();
        Timeout::new(wait, move || _ = is_current(&socket).then(|| connect(session, board, wait)))
            .forget();
    });
}

fn address(session: Session, board: Option<Board>) -> String {
    let origin = window().location().origin().unwrap_or_default().replacen("http", "ws", 1);
    let followed = board.map(|board| {
        format!("&run={}&after={}", browser::encoded(board.id().as_str()), board.seen())
    });
    let desk = session.desk.map_or_default(|desk| format!("&desk={}", desk.name()));
    format!("{origin}/api/stream?runs=true&news=true{desk}{}", followed.unwrap_or_default())
}

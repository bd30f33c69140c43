//! The tab's one WebSocket, which mends itself and misses nothing.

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

/// Follows the list of Runs, and the Run on `board` if there is one.
pub fn follow(session: Session, board: Option<Board>) {
    connect(session, board, FIRST_WAIT_MS);
}

fn connect(session: Session, board: Option<Board>, wait: u32) {
    let Ok(socket) = WebSocket::new(&address(board)) else { return };
    browser::listen(&socket, "open", move |_: Event| session.connected.set(true));
    browser::listen(&socket, "message", move |message: MessageEvent| {
        let update = serde_json::from_str(&message.data().as_string().unwrap_or_default());
        match (update, board) {
            (Ok(Update::Runs(runs)), _) => session.runs.set(runs),
            (Ok(Update::Events(events)), Some(board)) => board.fold(&events),
            (Ok(Update::Output(tasks)), Some(board)) => board.fresh_output.set(tasks),
            (Ok(Update::SlackTrouble(trouble)), _) => session.slack_trouble.set(trouble),

            (Ok(_), _) => {}
            // The server is of another version now, and so is its page.
            (Err(_), _) => drop(window().location().reload()),
        }
    });
    browser::listen(&socket, "close", move |_: Event| {
        let was_connected = session.connected.get_untracked();
        let wait = if was_connected { FIRST_WAIT_MS } else { (wait * 2).min(LONGEST_WAIT_MS) };
        session.connected.set(false);
        session.slack_trouble.set(None);
        Timeout::new(wait, move || connect(session, board, wait)).forget();
    });
}

fn address(board: Option<Board>) -> String {
    let origin = window().location().origin().unwrap_or_default().replacen("http", "ws", 1);
    let followed = board.map(|board| {
        let run = board.run.read_untracked();
        format!("&run={}&after={}", browser::encoded(run.id().as_str()), run.seq)
    });
    format!("{origin}/api/stream?runs=true{}", followed.unwrap_or_default())
}

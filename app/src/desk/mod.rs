//! The behaviour of the views that the server renders (`served`): keeping them live, sending their
//! forms, their keys, and the task panel beside them.

pub mod forms;
mod keys;
pub mod pieces;
mod sieve;

use leptos::{ev::MouseEvent, prelude::*, task::spawn_local};
use model::{Piece, RunId, TaskId};
use web_sys::Element;

use crate::{
    Desk, api, browser,
    state::{Board, Session},
    stream,
    ui::panel::{self, Panel},
};

const ROWS_A_FRAME: usize = 12;

impl Desk {
    /// In its address, and to the stream.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fleet => "fleet",
            Self::Inbox => "inbox",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Fleet => "Fleet",
            Self::Inbox => "Inbox",
        }
    }
}

/// The Runs whose tasks have been opened beside the fleet or the inbox.
#[derive(Clone, Copy)]
pub struct Visits {
    /// The one in the panel, or that last was.
    pub current: RwSignal<Option<Board>>,
    /// They last as long as the page, so that an answer that comes late still finds its Run.
    boards: StoredValue<Vec<Board>>,
    owner: StoredValue<Owner>,
    wanted: StoredValue<Option<(RunId, TaskId)>>,
}

impl Visits {
    pub fn new() -> Self {
        Self {
            current: RwSignal::new(None),
            boards: StoredValue::new(Vec::new()),
            owner: StoredValue::new(Owner::new()),
            wanted: StoredValue::new(None),
        }
    }
}

/// Opens a task's panel: here if this page has no graph, and otherwise on its Run's page.
pub fn visit(session: Session, run: RunId, task: TaskId) {
    if session.desk.is_none() {
        return browser::go_to(&browser::path_of(&run, Some(&task)));
    }
    let (visits, wanted) = (session.visits, Some((run.clone(), task.clone())));
    visits.wanted.set_value(wanted.clone());
    spawn_local(async move {
        let known = visits.boards.read_value().iter().copied().find(|board| board.id() == run);
        let board = match known {
            Some(board) => board,
            None => match api::read_run(run, None).await {
                Ok(run) => visits.owner.get_value().with(|| Board::new(session, run, None)),
                Err(failure) => return session.report(failure),
            },
        };
        visits.boards.write_value().extend(known.is_none().then_some(board));
        if *visits.wanted.read_value() == wanted {
            board.selection.set(vec![task]);
            if visits.current.get_untracked().is_none_or(|open| open.id() != board.id()) {
                visits.current.set(Some(board));
                stream::follow(session, Some(board));
            }
            panel::take_focus();
        }
    });
}

/// Takes in what the stream says of the page.
pub fn refresh(pieces: Vec<Piece>) {
    if let Ok(Some(root)) = document().query_selector(".desk") {
        pieces::apply(&root, pieces);
        sieve::sift(&root);
        browser::set_flag(&root, "data-live", true);
        warm_rows(root);
    }
}

/// Has the browser lay out the rows that are out of sight, a few a frame, so that scrolling need not.
fn warm_rows(root: Element) {
    request_animation_frame(move || {
        let cold: Vec<_> =
            browser::all(&root, "#rows > :not([data-warm])").take(ROWS_A_FRAME).collect();
        cold.iter().for_each(|row| browser::set_flag(row, "data-warm", true));
        if cold.len() == ROWS_A_FRAME {
            warm_rows(root);
        }
    });
}

/// `html` is empty in the browser, where hydration leaves the server's as it is.
#[component]
pub fn DeskView(desk: Desk, html: String) -> impl IntoView {
    let session: Session = expect_context();
    let root = NodeRef::<leptos::html::Div>::new();
    root.on_load(move |root| {
        sieve::listen(&root);
        keys::listen(session, &root);
        window().performance().map(|clock| clock.mark("desk-ready"));
    });
    let open = move |event: MouseEvent| {
        let wants_a_tab = event.ctrl_key() || event.meta_key() || event.shift_key();
        // A whole row opens its task, but not where it has something else to press.
        let pressed =
            browser::target_within(&event, "a, button, #rows > tr").filter(|_| !wants_a_tab)?;
        let link = pressed.query_selector("[data-task]").ok()?.unwrap_or(pressed);
        let (run, task) = link.get_attribute("data-run").zip(link.get_attribute("data-task"))?;
        event.prevent_default();
        link.closest("[data-pieces] > *").ok()?.inspect(keys::choose);
        visit(session, run.into(), task.into());
        Some(())
    };
    let panel = move || {
        session.visits.current.get().map(|board| {
            provide_context(board);
            untrack(|| {
                crate::ui::keep_time(board);
                Panel()
            })
        })
    };
    view! {
        <div class=format!("desk served {}", desk.name()) node_ref=root inner_html=html on:click=move |event| _ = open(event)></div>
        {panel}
    }
    .into_any()
}

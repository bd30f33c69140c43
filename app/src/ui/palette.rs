//! The command palette: every action that the page offers now, every Run and every task.

use leptos::{prelude::*, task::spawn_local};
use model::{Command, Phase};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{
    header::run_item,
    menu,
    picker::{Choices, Item, matching},
    tools::task_items,
};
use crate::{
    api, browser,
    state::{Board, Session},
};

/// An answer is no action: it is given with its question in sight.
const BUTTONS: &str = ".top :is(nav a, .tool, .controls button), .title-row button, \
    .tools button, .panel :is(.button, .tool):not(.question *), \
    .board > .button";

type Action = (String, Box<dyn Fn()>);

/// Those of the buttons in sight, by their names, of the menu, and on failed tasks.
fn actions(session: Session, board: Option<Board>) -> Vec<Action> {
    let press = |button: web_sys::Element| -> Option<Action> {
        let name = button.get_attribute("aria-label").or_else(|| button.text_content())?;
        let button = button.unchecked_into::<HtmlElement>();
        let is_usable = button.offset_width() > 0 && !button.has_attribute("disabled");
        is_usable.then(|| (name.trim().to_owned(), Box::new(move || button.click()) as _))
    };
    let buttons = document().body().into_iter().flat_map(|body| browser::all(&body, BUTTONS));
    let entries = menu::entries(session, board).into_iter();
    let entries = entries.map(|(name, act)| (name.to_owned(), act));
    buttons
        .filter_map(press)
        .chain(entries)
        .chain(board.into_iter().flat_map(on_failures))
        .collect()
}

fn on_failures(board: Board) -> Vec<Action> {
    let run = board.run.read_untracked();
    let both = |task| {
        let def = &run.task(task).def;
        [("Retry", Command::Retry(def.id.clone())), ("Skip", Command::Skip(def.id.clone()))].map(
            |(word, command)| {
                (
                    format!("{word} {}", def.label()),
                    Box::new(move || board.act(command.clone())) as _,
                )
            },
        )
    };
    run.in_phase(Phase::Failed).flat_map(both).collect()
}

pub fn palette(session: Session) -> AnyView {
    let board = use_context::<Board>().filter(|_| session.desk.is_none());
    let actions = StoredValue::new_local(actions(session, board));
    let places = RwSignal::new(Vec::new());
    spawn_local(async move {
        places.try_set(api::read_places(board.map(Board::id)).await.unwrap_or_default());
    });
    // An item's value starts with a mark of its kind.
    let items = Callback::new(move |query: String| {
        let (actions, places, runs) =
            (actions.read_value(), places.read(), session.runs.read_untracked());
        let marked =
            |mark: &str, item: Item| Item { value: format!("{mark}{}", item.value), ..item };
        let place = |(value, label, hint, status): api::Place| Item {
            value,
            label,
            hint,
            status: Some(status),
            current: false,
        };
        let actions = actions.iter().map(|(name, _)| marked("!", Item::plain(name)));
        let own = board.into_iter().flat_map(task_items).map(|item| marked("#", item));
        let runs = runs.iter().map(|run| marked("@", run_item(run, None)));
        matching(actions.chain(own).chain(runs).chain(places.iter().cloned().map(place)), &query)
    });
    let pick = Callback::new(move |value: String| {
        let mut actions = std::mem::take(&mut *actions.write_value()).into_iter();
        session.dialog.set(None);
        // The dialog closes first, and gives the focus back.
        request_animation_frame(move || match (value.split_at(1), board) {
            (("!", wanted), _) => {
                _ = actions.find(|(name, _)| name == wanted).map(|(_, act)| act())
            }
            (("#", task), Some(board)) => board.visit(task.into()),
            (("@", run), _) => browser::go_to(&browser::path_of(&run.into(), None)),
            _ => browser::go_to(&value),
        });
    });
    view! {
        <h2 id="dialog-title" class="unseen">"Command palette"</h2>
        <div class="palette flap"><Choices prompt="An action, a Run or a task" items pick /></div>
    }
    .into_any()
}

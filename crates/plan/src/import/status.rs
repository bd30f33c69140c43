//! The statuses of task-master and beads, which mostly agree.

use serde_json::Value;

use super::{
    json,
    sketch::{ItemIndex, Sketch, State},
};

const FINISHED: [&str; 4] = ["done", "closed", "completed", "complete"];
const GIVEN_UP: [&str; 3] = ["cancelled", "canceled", "tombstone"];

pub fn is_over(status: &Value) -> bool {
    FINISHED.iter().chain(&GIVEN_UP).any(|word| *word == json::word(status))
}

/// Gives `item` the state that `status` means.
pub fn settle(sketch: &mut Sketch, item: ItemIndex, status: &Value) {
    let status = json::word(status);
    let id = &sketch.items[item].id;
    let (state, note) = match status.as_str() {
        "" | "pending" | "open" | "todo" => (State::Open, None),
        word if FINISHED.contains(&word) => (State::Done, None),
        "in-progress" | "review" | "hooked" => {
            (State::Open, Some("Begun elsewhere, and imported as still to do"))
        }
        "deferred" | "blocked" => (
            State::Held(format!("{id} was marked {status}. Start it now?")),
            Some("Deferred or blocked, so behind a gate"),
        ),
        word if GIVEN_UP.contains(&word) => {
            (State::LeftOut, Some("Left out, as cancelled or deleted"))
        }
        "pinned" => (State::LeftOut, Some("Left out, as a pinned note")),
        unknown => {
            let subject = format!("{id} ({})", super::clip(unknown, 40));
            sketch.notes.add("Of an unknown status, and imported as still to do", subject);
            (State::Open, None)
        }
    };
    sketch.items[item].state = state;
    note.into_iter().for_each(|note| sketch.note(note, item));
}

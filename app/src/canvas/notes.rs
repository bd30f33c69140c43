//! Floats each question beside its task, on whichever side hides the least.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::viewport::Viewport;
use crate::{
    browser,
    sketch::{Figure, Point, Rect},
};

const GAP: f64 = 16.0;

/// A note whose task is out of view is hidden, and so is any but the first that would cover other
/// tasks. Its card still says that it asks, and its panel and the inbox have the question.
pub fn place(notes: &Element, figure: &Figure, viewport: &Viewport) {
    if notes.child_element_count() == 0 {
        return;
    }
    // Everything is measured before anything is moved, so the page is laid out once.
    let frame = viewport.frame();
    let measured: Vec<_> = browser::children(notes).map(|note| (size_of(&note), note)).collect();
    let on_stage = |node| viewport.camera().box_on_stage(figure.node_box(node));
    let with_room = |node: Rect| node.grown(Point::new(GAP, GAP) * 0.6);
    let in_view: Vec<_> =
        figure.nodes().map(on_stage).filter(|at| at.touches(frame)).map(with_room).collect();

    let mut taken: Vec<Rect> = Vec::new();
    for (size, note) in measured {
        let task = note.get_attribute("data-for").and_then(|id| figure.find(&id.into()));
        let spot = task.map(on_stage).filter(|task| task.touches(frame)).and_then(|task| {
            let hides = |spot: Rect| {
                let others: f64 = in_view.iter().map(|&node| spot.shared_area(node)).sum();
                (others + 20.0 * spot.shared_area(with_room(task))) as u64
            };
            let spots = beside(task, size).into_iter();
            spots
                .map(|(side, low)| {
                    (side, Rect::new(low + Rect::new(low, size).shift_into(frame), size))
                })
                .filter(|(_, spot)| !taken.iter().any(|other| other.touches(*spot)))
                .min_by_key(|&(_, spot)| hides(spot))
                .filter(|&(_, spot)| {
                    taken.is_empty() || (hides(spot) as f64) < task.shared_area(task) / 2.0
                })
                .map(|(side, spot)| (side, spot, task.centre() - spot.low))
        });
        browser::set_flag(&note, "data-placed", spot.is_some());
        if let Some((side, spot, to_task)) = spot {
            let (x, y) = to_task.into();
            let along = if matches!(side, "below" | "above") { x } else { y };
            browser::set_attribute(&note, "data-side", side);
            browser::set_style(&note, "--task-at", &format!("{along}px"));
            browser::shift(&note, spot.low);
            taken.push(spot);
        }
    }
}

fn size_of(note: &Element) -> Point {
    let note = note.unchecked_ref::<HtmlElement>();
    (note.offset_width(), note.offset_height()).into()
}

/// The top left corner of a note at each place beside `task`, best first.
fn beside(task: Rect, size: Point) -> [(&'static str, Point); 6] {
    let centred = task.centre() - size * 0.5;
    [
        ("below", Point::new(centred.x, task.high.y + GAP)),
        ("above", Point::new(centred.x, task.low.y - GAP - size.y)),
        ("right", Point::new(task.high.x + GAP, centred.y)),
        ("left", Point::new(task.low.x - GAP - size.x, centred.y)),
        ("right", Point::new(task.high.x + GAP, task.low.y - GAP)),
        ("left", Point::new(task.low.x - GAP - size.x, task.low.y - GAP)),
    ]
}

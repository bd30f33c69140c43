//! The graph by keyboard. `ui::dialogs` lists these keys for people.

use leptos::prelude::*;
use web_sys::{Element, FocusEvent, KeyboardEvent};

use super::{Canvas, gestures::task_under, scene::Scene};
use crate::{
    browser,
    sketch::{Figure, Point},
};

/// How far Shift and an arrow move a node.
const NUDGE: f64 = 24.0;

pub fn listen(canvas: Canvas, stage: &Element) {
    browser::listen(stage, "keydown", move |event: KeyboardEvent| {
        if canvas.with(|scene| scene.key(&event)) == Some(true) {
            event.prevent_default();
        }
    });
    browser::listen(stage, "focusin", move |event: FocusEvent| {
        canvas.with(|scene| {
            let node = scene.figure.find(&task_under(&event)?)?;
            scene.painter.set_cursor(node);
            // Only for the keyboard: a click must not pull the node from under the pointer.
            browser::target_within(&event, ".node:focus-visible").map(|_| scene.reveal(node))
        });
    });
}

impl Scene {
    /// Says whether the key meant anything.
    fn key(&mut self, event: &KeyboardEvent) -> bool {
        let (node, last) = (self.painter.cursor(), self.figure.ids.len().saturating_sub(1));
        let Some(task) = self.figure.ids.get(node).cloned() else { return false };
        let key = event.key();
        let command = event.ctrl_key() || event.meta_key();
        match (key.as_str(), arrow(&key)) {
            ("a", _) if command => self.select_all(),
            _ if command || event.alt_key() => return false,
            (_, Some(way)) if event.shift_key() => {
                self.move_nodes(vec![(node, self.figure.centres[node] + way * NUDGE)]);
                self.save_positions(vec![task]);
            }
            (_, Some(way)) => self.step_to(next_toward(&self.figure, node, way).unwrap_or(node)),
            ("Home", _) => self.step_to(0),
            ("End", _) => self.step_to(last),
            ("PageUp", _) => self.step_to(node.saturating_sub(1)),
            ("PageDown", _) => self.step_to((node + 1).min(last)),
            ("Enter", _) => {
                self.select(task);
                browser::focus_soon(".panel");
            }
            (" ", _) => self.board.toggle(task),
            _ => return false,
        }
        true
    }

    fn step_to(&mut self, node: usize) {
        self.painter.set_cursor(node);
        self.painter.focus_cursor();
        self.reveal(node);
    }

    /// All that the filter lets through.
    fn select_all(&self) {
        let (run, filter) = (self.board.run.read_untracked(), self.board.filter.read_untracked());
        let passes = |&task: &usize| filter.is_empty() || filter.contains(&run.status(task));
        let ids = (0..run.tasks.len()).filter(passes).map(|task| run.task(task).def.id.clone());
        self.board.selection.set(ids.collect());
    }
}

fn arrow(key: &str) -> Option<Point> {
    let way = match key {
        "ArrowLeft" => (-1, 0),
        "ArrowRight" => (1, 0),
        "ArrowUp" => (0, -1),
        "ArrowDown" => (0, 1),
        _ => return None,
    };
    Some(way.into())
}

/// The nearest node that lies `way` from `from`, favouring those in line and those joined to it.
fn next_toward(figure: &Figure, from: usize, way: Point) -> Option<usize> {
    let mut joined = vec![false; figure.ids.len()];
    for &edge in figure.incoming[from].iter().chain(&figure.outgoing[from]) {
        let (source, target) = figure.edges[edge];
        (joined[source], joined[target]) = (true, true);
    }
    let cost = |node: usize| {
        let span = figure.centres[node] - figure.centres[from];
        let (ahead, aside) = (span.dot(way), span.dot(way.perpendicular()).abs());
        let detour = if joined[node] { 1.0 } else { 3.0 };
        (ahead > 1.0).then_some(((ahead + aside * detour) as u64, node))
    };
    figure.nodes().filter_map(cost).min().map(|(_, node)| node)
}

//! The whole graph at once.

use std::fmt::Write;

use model::{Run, TaskIndex, Timestamp};

use super::{Detail, Escaped, Figure, Look, Point, edges_from, pen::Pen};

const GRAIN_TILE: f64 = 64.0;
const GRAIN_SPECKS: usize = 330;

/// The tooth of the paper, which shows through the wax.
fn grain() -> String {
    let mut pen = Pen::new(0);
    let middle = Point::new(GRAIN_TILE, GRAIN_TILE) * 0.5;
    for _ in 0..GRAIN_SPECKS {
        let start = pen.near(middle, GRAIN_TILE / 2.0);
        let end = pen.near(start + Point::new(0.7, -0.9), 0.8);
        pen.move_to(start);
        pen.line_to(end);
    }
    let (size, specks) = (GRAIN_TILE as u32, pen.lift());
    format!(
        r#"<defs><pattern id="grain" width="{size}" height="{size}" patternUnits="userSpaceOnUse"><path class="specks" d="{specks}"/></pattern></defs>"#
    )
}

/// How wide edges are drawn, so that they stay visible from afar. It changes seldom, as every change
/// restyles every edge, and from afar it stays under a pixel, which is far quicker to draw.
pub fn edge_width(scale: f64) -> u32 {
    let one_pixel = ((1.0 / scale) as u32).max(2);
    let step = 1 << (one_pixel.ilog2() - 1);
    one_pixel / step * step
}

/// Markup for the graph's `.edges` and `.nodes`, which each have one child for each task, in order.
#[derive(Default)]
pub struct Elements {
    pub edges: String,
    pub nodes: String,
}

impl Elements {
    /// Adds a task with `path` for its edges and `card` inside its node.
    pub fn push(&mut self, run: &Run, task: TaskIndex, look: &Look, path: &str, card: &str) {
        let (def, Look { status, .. }) = (&run.task(task).def, look);
        let _ = write!(self.edges, r#"<path class="{status}" d="{path}"/>"#);
        let _ = write!(
            self.nodes,
            r#"<g class="node" role="option" tabindex="{}" data-task-id="{}" data-status="{status}">{card}</g>"#,
            if task == 0 { 0 } else { -1 },
            Escaped(def.id.as_str()),
        );
    }
}

/// The contents of the graph's `<svg>`.
pub fn graph(
    run: &Run,
    figure: &Figure,
    detail: impl Fn(usize) -> Detail,
    scale: f64,
    now: Timestamp,
) -> String {
    let mut elements = Elements::default();
    for node in figure.nodes() {
        let look = Look::of(run, node, detail(node), now);
        let card = look.markup(figure.ids[node].as_str(), figure.centres[node]);
        elements.push(run, node, &look, &edges_from(figure, node), &card);
    }
    let Elements { edges, nodes } = elements;
    format!(
        r#"{}<g class="wires" stroke-width="{}"><g class="critical"></g><g class="edges">{edges}</g><g class="lineage"></g></g><g class="nodes" role="listbox" aria-label="Tasks" aria-multiselectable="true">{nodes}</g>"#,
        grain(),
        edge_width(scale),
    )
}

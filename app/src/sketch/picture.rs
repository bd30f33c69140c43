//! The whole graph at once.

use std::fmt::Write;

use model::{Run, Timestamp};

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

/// The contents of the graph's `<svg>`. `.edges` and `.nodes` have one child for each node, in order.
pub fn graph(
    run: &Run,
    figure: &Figure,
    detail: impl Fn(usize) -> Detail,
    scale: f64,
    now: Timestamp,
) -> String {
    let (mut edges, mut nodes) = (String::new(), String::new());
    for node in figure.nodes() {
        let (id, look) = (figure.ids[node].as_str(), Look::of(run, node, detail(node), now));
        let _ =
            write!(edges, r#"<path class="{}" d="{}"/>"#, look.status, edges_from(figure, node));
        let _ = write!(
            nodes,
            r#"<g class="node" role="option" tabindex="{}" data-task-id="{}" data-status="{}" aria-label="{}, {}">{}</g>"#,
            if node == 0 { 0 } else { -1 },
            Escaped(id),
            look.status,
            Escaped(run.task(node).def.label()),
            look.word,
            look.markup(id, figure.centres[node]),
        );
    }
    format!(
        r#"{}<g class="wires" stroke-width="{}"><g class="critical"></g><g class="edges">{edges}</g><g class="lineage"></g></g><g class="nodes" role="listbox" aria-label="Tasks" aria-multiselectable="true">{nodes}</g>"#,
        grain(),
        edge_width(scale),
    )
}

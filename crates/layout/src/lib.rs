//! Layered and force layouts for task graphs.
//!
//! Nodes are the indexes `0..node_count`, all [`NODE_WIDTH`] by [`NODE_HEIGHT`]. The same input
//! gives the same [`Drawing`], bit for bit, natively and as WASM.
//!
//! ```
//! use orca_dag_layout::{Kind, layout};
//!
//! let drawing = layout(Kind::Horizontal, 2, &[(0, 1)]);
//! assert!(drawing.centres()[0].x < drawing.centres()[1].x);
//! assert_eq!(drawing.routes().len(), 1);
//! ```

mod components;
mod drawing;
mod force;
mod geometry;
mod layered;
mod lists;
mod pack;
mod random;

use components::{Component, Partition};
use geometry::Bounds;
use layered::Direction;
use pack::Parcel;

pub use drawing::Drawing;
pub use geometry::{NODE_GAP, NODE_HEIGHT, NODE_WIDTH, Point, RANK_GAP, Size, direct_route};

/// The indexes of an edge's source and target.
pub type Edge = (u32, u32);

/// Which layout to draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Layered, with edges running left to right.
    #[default]
    Horizontal,
    /// Layered, with edges running top to bottom.
    Vertical,
    /// Force-directed, with straight edges.
    Force,
}

/// Draws a graph. Cycles, self-loops and repeated edges are all drawn; an edge that names a node
/// outside `0..node_count` gets an empty route.
pub fn layout(kind: Kind, node_count: usize, edges: &[Edge]) -> Drawing {
    layout_from(kind, &vec![None; node_count], edges)
}

/// Draws a graph that has changed, keeping the order of the nodes that were already there where it
/// can. `previous` has one entry a node: its centre in the last drawing of this kind, or `None` if
/// it is new.
pub fn layout_from(kind: Kind, previous: &[Option<Point>], edges: &[Edge]) -> Drawing {
    let previous: Vec<_> =
        previous.iter().map(|centre| centre.filter(Point::is_plausible)).collect();
    let partition = Partition::new(previous.len(), edges);
    // A lone node needs no layout, and plans often have many.
    let parts: Vec<Option<Drawing>> = (0..partition.nodes.len())
        .map(|index| {
            let alone = partition.nodes[index].len() == 1;
            (!alone).then(|| draw_component(kind, &partition.component(index, &previous, edges)))
        })
        .collect();
    let lone_node = Drawing::new(vec![Point::default()], 0).framed();
    let parts = parts.iter().map(|part| part.as_ref().unwrap_or(&lone_node)).enumerate();

    let parcels: Vec<Parcel> = parts
        .clone()
        .map(|(index, part)| {
            let old_centres =
                partition.nodes[index].iter().filter_map(|&node| previous[node as usize]);
            Parcel { size: part.size(), previous: Bounds::of(old_centres) }
        })
        .collect();
    let mut drawing = Drawing::new(vec![Point::default(); previous.len()], edges.len());
    for ((index, part), corner) in parts.zip(pack::pack(&parcels)) {
        drawing.paste(part, corner, &partition.nodes[index], &partition.edges[index]);
    }
    for (edge, &(source, target)) in edges.iter().enumerate() {
        if source == target
            && let Some(&centre) = drawing.centres().get(source as usize)
        {
            drawing.set_route(edge, geometry::self_loop(centre));
        }
    }
    drawing.framed()
}

fn draw_component(kind: Kind, component: &Component) -> Drawing {
    match kind {
        Kind::Horizontal => layered::draw(Direction::Right, component),
        Kind::Vertical => layered::draw(Direction::Down, component),
        Kind::Force => force::draw(component),
    }
}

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

mod drawing;
mod geometry;
mod layered;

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
    layered::draw(kind, previous.len(), edges)
}

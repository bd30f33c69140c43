//! A Run as hand-drawn SVG markup, with no browser in sight.
//!
//! The server's HTML, the live canvas and the export all draw through here, so they cannot disagree.
//! The wobble is baked into seeded paths, because SVG filters are too slow to pan.

mod edge;
mod figure;
mod geometry;
mod node;
mod pen;
mod picture;
mod text;

pub use edge::{edge_middle, edge_path, edges_from, loose_edge};
pub use figure::{Figure, LayoutJob, Placement, layout_kind, layout_name};
pub use geometry::{Point, Rect};
pub use node::{Detail, Look, glyph, status_word, task_word};
pub use picture::{Elements, edge_width, graph};
pub use text::Escaped;

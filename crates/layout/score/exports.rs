//! The layouts behind a C interface, for `score.mjs` to time as WASM.

// Only for `no_mangle`, which is how a function is exported.
#![allow(unsafe_code)]

use std::cell::RefCell;

use orca_dag_layout::{Drawing, Edge, Kind, layout};

thread_local! {
    static EDGES: RefCell<Vec<Edge>> = const { RefCell::new(Vec::new()) };
    static DRAWING: RefCell<Drawing> = RefCell::default();
    static NUMBERS: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// Forgets the edges added so far.
#[unsafe(no_mangle)]
pub extern "C" fn clear_edges() {
    EDGES.with_borrow_mut(Vec::clear);
}

#[unsafe(no_mangle)]
pub extern "C" fn add_edge(source: u32, target: u32) {
    EDGES.with_borrow_mut(|edges| edges.push((source, target)));
}

/// Lays out the edges added: `kind` is 0 for horizontal, 1 for vertical and 2 for force.
#[unsafe(no_mangle)]
pub extern "C" fn lay_out(kind: usize, node_count: usize) {
    let kind = [Kind::Horizontal, Kind::Vertical, Kind::Force][kind];
    DRAWING.set(EDGES.with_borrow(|edges| layout(kind, node_count, edges)));
}

/// The last drawing as lists of points, each a count and then `x, y` pairs: first the centres, then
/// every route. The numbers stay valid until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn read_drawing() -> *const f64 {
    let mut numbers = Vec::new();
    DRAWING.with_borrow(|drawing| {
        for points in std::iter::once(drawing.centres()).chain(drawing.routes()) {
            numbers.push(points.len() as f64);
            numbers.extend(points.iter().flat_map(|point| [point.x, point.y]));
        }
    });
    NUMBERS.set(numbers);
    NUMBERS.with_borrow(|numbers| numbers.as_ptr())
}

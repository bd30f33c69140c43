//! The largest and most lopsided graphs that a Run can hold.

use orca_dag_layout::layout_from;

use crate::KINDS;
use crate::check::{check_large, edges_point_forwards};
use crate::graphs::Graph;

/// Draws it afresh and again from its own drawing, on a stack far smaller than WASM's.
fn draw_every_way(graph: Graph) {
    let draw = move || {
        for kind in KINDS {
            let drawing = graph.draw(kind);
            let previous: Vec<_> = drawing.centres().iter().copied().map(Some).collect();
            for drawing in [&drawing, &layout_from(kind, &previous, &graph.edges)] {
                check_large(&graph, drawing);
                assert!(
                    drawing.routes().all(|route| route.len() <= 6),
                    "a route grows with the graph"
                );
                if graph.edges.iter().all(|(source, target)| source < target) {
                    edges_point_forwards(kind, &graph, drawing);
                }
            }
        }
    };
    std::thread::Builder::new().stack_size(128 * 1024).spawn(draw).unwrap().join().unwrap();
}

#[test]
fn a_long_chain() {
    draw_every_way(Graph::chain(10_000));
}

#[test]
fn a_long_cycle() {
    draw_every_way(Graph::new(10_000, (0..10_000).map(|node| (node, (node + 1) % 10_000))));
}

#[test]
fn a_wide_fan_out_and_in() {
    draw_every_way(Graph::new(5_002, (1..=5_000).flat_map(|node| [(0, node), (node, 5_001)])));
}

#[test]
fn many_lone_nodes() {
    draw_every_way(Graph::new(10_000, []));
}

#[test]
fn the_most_edges_allowed() {
    draw_every_way(Graph::new(10_000, []).with_forward_edges(100_000, 1));
}

#[test]
fn a_long_chain_with_many_long_edges() {
    draw_every_way(Graph::chain(10_000).with_forward_edges(90_000, 2));
}

#[test]
fn one_edge_many_times() {
    draw_every_way(Graph::new(3, [(0, 1), (1, 2), (0, 2)].repeat(10_000)));
}

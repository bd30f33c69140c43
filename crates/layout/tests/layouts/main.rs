//! The layouts, through the public API.

mod check;
mod extremes;
mod graphs;
mod quality;
mod stability;

use orca_dag_layout::{Kind, Point, Size, direct_route, layout};

use check::check;
use graphs::Graph;

const KINDS: [Kind; 3] = [Kind::Horizontal, Kind::Vertical, Kind::Force];
const LAYERED: [Kind; 2] = [Kind::Horizontal, Kind::Vertical];

#[test]
fn random_plans_are_drawn_by_the_rules() {
    for seed in 0..150 {
        let graph = Graph::random_plan(seed);
        for kind in KINDS {
            let drawing = graph.draw(kind);
            check(kind, &graph, &drawing);
            check::edges_point_forwards(kind, &graph, &drawing);
            assert_eq!(
                drawing,
                graph.draw(kind),
                "seed {seed} is drawn differently the second time"
            );
        }
    }
}

#[test]
fn cycles_loops_and_repeated_edges_are_drawn_by_the_rules() {
    for seed in 0..150 {
        let graph = Graph::random_tangle(seed);
        for kind in KINDS {
            check(kind, &graph, &graph.draw(kind));
        }
    }
}

#[test]
fn an_empty_graph_has_no_size_and_a_lone_node_its_own() {
    for kind in KINDS {
        assert_eq!(layout(kind, 0, &[]).size(), Size::default());
        let lone = layout(kind, 1, &[]);
        assert_eq!(lone.size(), Size { width: 210.0, height: 72.0 });
        assert_eq!(lone.centres(), [Point { x: 105.0, y: 36.0 }]);
    }
}

#[test]
fn an_edge_to_an_unknown_node_gets_an_empty_route() {
    for kind in KINDS {
        let drawing = layout(kind, 2, &[(0, 2), (0, 1), (7, 7), (u32::MAX, 0)]);
        assert_eq!(drawing.routes().map(<[_]>::len).collect::<Vec<_>>(), [0, 2, 0, 0]);
    }
}

#[test]
fn a_direct_route_runs_from_border_to_border() {
    let at = |x, y| Point { x, y };
    assert_eq!(direct_route(at(0.0, 0.0), at(420.0, 0.0)), [at(105.0, 0.0), at(315.0, 0.0)]);
    assert_eq!(direct_route(at(0.0, 0.0), at(40.0, -144.0)), [at(10.0, -36.0), at(30.0, -108.0)]);
    assert_eq!(direct_route(at(0.0, 0.0), at(20.0, 0.0)), [at(10.0, 0.0), at(10.0, 0.0)]);
    let round_trip = direct_route(at(105.0, 36.0), at(105.0, 36.0));
    assert_eq!((round_trip[0].x, round_trip[round_trip.len() - 1].y), (210.0, 0.0));
}

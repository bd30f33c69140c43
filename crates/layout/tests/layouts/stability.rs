//! Drawing a graph again after it has changed.

use orca_dag_layout::{Drawing, Kind, Point, layout_from};

use crate::check::{across, along, check, crossings};
use crate::graphs::Graph;
use crate::{KINDS, LAYERED};

fn redraw(kind: Kind, old: &Drawing, graph: &Graph) -> Drawing {
    let previous: Vec<_> =
        (0..graph.nodes as usize).map(|node| old.centres().get(node).copied()).collect();
    let drawing = layout_from(kind, &previous, &graph.edges);
    check(kind, graph, &drawing);
    drawing
}

/// A connected plan, and the same with one more task, which needs one of the others.
fn before_and_after(seed: u64) -> (Graph, Graph) {
    let tree = Graph::random_tree(seed);
    let extra_edges = tree.nodes / 2;
    let before = tree.with_forward_edges(extra_edges, seed + 1);
    let new_edge = (seed as u32 % before.nodes, before.nodes);
    let after = Graph::new(before.nodes + 1, before.edges.iter().copied().chain([new_edge]));
    (before, after)
}

#[test]
fn adding_a_task_keeps_the_order_of_every_rank() {
    for seed in 0..60 {
        let (before, after) = before_and_after(seed);
        for kind in LAYERED {
            let old = before.draw(kind);
            let new = redraw(kind, &old, &after);
            let moves: Vec<_> = old.centres().iter().zip(new.centres()).collect();
            for (one, other) in
                moves.iter().flat_map(|one| moves.iter().map(move |other| (one, other)))
            {
                if along(kind, *one.0) == along(kind, *other.0)
                    && across(kind, *one.0) < across(kind, *other.0)
                {
                    assert!(across(kind, *one.1) < across(kind, *other.1), "{kind:?}, seed {seed}");
                }
            }
        }
    }
}

#[test]
fn drawing_the_same_graph_again_adds_few_crossings() {
    let (mut fresh, mut again) = (0, 0);
    for seed in 0..60 {
        let (graph, _) = before_and_after(seed);
        let old = graph.draw(Kind::Horizontal);
        fresh += crossings(&old);
        again += crossings(&redraw(Kind::Horizontal, &old, &graph));
    }
    assert!(again * 100 <= fresh * 105, "{fresh} crossings became {again}");
}

#[test]
fn adding_a_task_to_a_force_layout_moves_the_others_only_as_a_whole() {
    for seed in 0..60 {
        let (before, after) = before_and_after(seed);
        let old = before.draw(Kind::Force);
        let new = redraw(Kind::Force, &old, &after);
        let shifts: Vec<Point> =
            old.centres().iter().zip(new.centres()).map(|(&was, &is)| is - was).collect();
        assert!(shifts.iter().all(|&shift| shift == shifts[0]), "seed {seed}");
    }
}

#[test]
fn many_new_tasks_gather_round_the_one_they_need() {
    let before = Graph::new(300, (1..300).map(|node| (0, node)));
    let after =
        Graph::new(500, before.edges.iter().copied().chain((300..500).map(|node| (1, node))));
    let drawing = redraw(Kind::Force, &before.draw(Kind::Force), &after);
    let offsets = drawing.centres()[300..].iter().map(|&centre| centre - drawing.centres()[1]);
    let furthest = offsets.map(|offset| offset.x.hypot(offset.y)).fold(0.0, f64::max);
    // In single file they would reach at least 200 * 108 px.
    assert!(furthest < 5_000.0, "{furthest}");
}

#[test]
fn a_task_that_joins_separate_parts_does_not_tangle_them() {
    let diamonds = (0..6)
        .map(|part| 4 * part)
        .flat_map(|top| [(top, top + 1), (top, top + 2), (top + 1, top + 3), (top + 2, top + 3)]);
    let apart = Graph::new(24, diamonds.clone());
    let joined = Graph::new(25, diamonds.chain((0..6).map(|part| (4 * part + 3, 24))));
    for kind in LAYERED {
        assert_eq!(crossings(&redraw(kind, &apart.draw(kind), &joined)), 0);
    }
}

#[test]
fn a_new_lone_task_moves_no_other() {
    let pairs = [(3, 4), (7, 9), (9, 10)];
    for kind in LAYERED {
        let old = Graph::new(20, pairs).draw(kind);
        assert_eq!(&redraw(kind, &old, &Graph::new(21, pairs)).centres()[..20], old.centres());
    }
}

#[test]
fn any_previous_centres_give_a_valid_drawing() {
    let values = [0.0, 0.0, -5e8, 5e8, 1e300, f64::NAN, f64::INFINITY];
    for seed in 0..60 {
        let graph = Graph::random_tangle(seed);
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut value = || values[rng.usize(..=seed as usize % values.len())];
        let previous: Vec<_> =
            (0..graph.nodes).map(|_| Some(Point { x: value(), y: value() })).collect();
        for kind in KINDS {
            check(kind, &graph, &layout_from(kind, &previous, &graph.edges));
        }
    }
}

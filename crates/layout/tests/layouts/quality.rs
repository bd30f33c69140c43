//! What makes a valid drawing a good one.

use orca_dag_layout::Kind;

use crate::check::{across, along, crossings, segments};
use crate::graphs::Graph;
use crate::{KINDS, LAYERED};

#[test]
fn trees_have_no_crossings() {
    for seed in 0..100 {
        let fan_out = Graph::random_tree(seed);
        let fan_in =
            Graph::new(fan_out.nodes, fan_out.edges.iter().map(|&(parent, child)| (child, parent)));
        for kind in LAYERED {
            assert_eq!(
                (crossings(&fan_out.draw(kind)), crossings(&fan_in.draw(kind))),
                (0, 0),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_shuffled_grid_is_untangled() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut names: Vec<u32> = (0..25).collect();
        rng.shuffle(&mut names);
        let right = (0..25).filter(|cell| cell % 5 < 4).map(|cell| (names[cell], names[cell + 1]));
        let down = (0..20).map(|cell| (names[cell], names[cell + 5]));
        let mut grid = Graph::new(25, right.chain(down));
        rng.shuffle(&mut grid.edges);
        for kind in KINDS {
            assert_eq!(crossings(&grid.draw(kind)), 0, "{kind:?}, seed {seed}");
        }
    }
}

#[test]
fn edges_span_as_few_ranks_as_possible() {
    const NODES: u32 = 6;
    for seed in 0..60 {
        let graph = Graph::random_tree(seed).edges.into_iter().filter(|&(_, child)| child < NODES);
        let graph = Graph::new(NODES, graph).with_forward_edges(3, seed + 1);
        let total_span = |rank: &dyn Fn(u32) -> u32| -> Option<u32> {
            let span = |&(source, target): &(u32, u32)| {
                rank(target).checked_sub(rank(source)).filter(|&span| span > 0)
            };
            graph.edges.iter().map(span).sum()
        };
        let every_ranking = 0..NODES.pow(NODES);
        let least = every_ranking
            .filter_map(|code| total_span(&|node| code / NODES.pow(node) % NODES))
            .min();

        let drawing = graph.draw(Kind::Horizontal);
        let column = |node: u32| drawing.centres()[node as usize].x as u32;
        let linked = graph.edges.iter().flat_map(|&(source, target)| [source, target]);
        let columns: std::collections::BTreeSet<u32> = linked.map(column).collect();
        assert_eq!(
            total_span(&|node| columns.range(..column(node)).count() as u32),
            least,
            "{graph:?}"
        );
    }
}

#[test]
fn a_chain_is_one_straight_line() {
    for kind in LAYERED {
        let drawing = Graph::chain(6).draw(kind);
        let line = across(kind, drawing.centres()[0]);
        assert!(
            drawing
                .routes()
                .flatten()
                .chain(drawing.centres())
                .all(|&point| across(kind, point) == line)
        );
    }
}

#[test]
fn a_fan_is_centred_and_in_the_order_written() {
    for kind in LAYERED {
        for width in 2..12 {
            let drawing =
                Graph::new(width + 2, (1..=width).flat_map(|node| [(0, node), (node, width + 1)]))
                    .draw(kind);
            let places: Vec<f64> =
                drawing.centres().iter().map(|&centre| across(kind, centre)).collect();
            let [fork, arms @ .., join] = &places[..] else { unreachable!() };
            assert!(arms.is_sorted(), "{arms:?}");
            let middle = (arms[0] + arms[arms.len() - 1]) / 2.0;
            assert_eq!((*fork, *join), (middle, middle));
        }
    }
}

#[test]
fn a_row_of_diamonds_is_symmetric() {
    let diamonds = [0, 3, 6]
        .into_iter()
        .flat_map(|top| [(top, top + 1), (top, top + 2), (top + 1, top + 3), (top + 2, top + 3)]);
    for kind in LAYERED {
        let drawing = Graph::new(10, diamonds.clone()).draw(kind);
        let offset = |node: usize| across(kind, drawing.centres()[node] - drawing.centres()[0]);
        for top in [0, 3, 6] {
            assert_eq!((offset(top + 1), offset(top + 3)), (-offset(top + 2), 0.0));
        }
    }
}

#[test]
fn long_edges_keep_a_gap() {
    for seed in 0..50 {
        for kind in LAYERED {
            let drawing = Graph::random_plan(seed).draw(kind);
            // Anything longer than a stub that runs level.
            let runs: Vec<_> = (drawing.routes().flat_map(segments))
                .filter(|&(from, to)| {
                    across(kind, from) == across(kind, to)
                        && along(kind, to) - along(kind, from) > 40.0
                })
                .map(|(from, to)| (across(kind, from), along(kind, from), along(kind, to)))
                .collect();
            for (index, &(line, start, end)) in runs.iter().enumerate() {
                let mut beside =
                    runs[..index].iter().filter(|other| other.1 < end && start < other.2);
                assert!(beside.all(|other| (other.0 - line).abs() >= 8.0), "{kind:?}, seed {seed}");
            }
        }
    }
}

#[test]
fn repeated_edges_run_side_by_side() {
    for kind in LAYERED {
        let drawing = Graph::new(2, [(0, 1), (0, 1), (1, 0)]).draw(kind);
        let mut lines: Vec<_> =
            drawing.routes().map(|route| across(kind, route[0]) as i32).collect();
        lines.sort_unstable();
        assert!(lines.windows(2).all(|pair| pair[1] - pair[0] >= 8), "{lines:?}");
        assert_eq!(crossings(&drawing), 0);
    }
}

#[test]
fn components_fill_a_landscape_screen() {
    for kind in KINDS {
        for graph in
            [Graph::new(60, []), Graph::new(120, (0..60).map(|pair| (2 * pair, 2 * pair + 1)))]
        {
            let size = graph.draw(kind).size();
            assert!((1.0..2.6).contains(&(size.width / size.height)), "{kind:?}: {size:?}");
        }
    }
}

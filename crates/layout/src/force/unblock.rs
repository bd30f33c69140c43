//! Nudges nodes out of the way of straight edges, in graphs small enough for that to show.

use super::separate::{Grid, around};
use crate::lists::Lists;
use crate::{Edge, NODE_HEIGHT, NODE_WIDTH, Point};

/// Tests of an edge against a node for a whole graph.
pub(super) const WORK_LIMIT: u64 = 3_000_000;
const ROUNDS: usize = 4;
/// Half a node, and a margin that an edge should keep from it.
const REACH: Point = Point { x: NODE_WIDTH / 2.0 + 8.0, y: NODE_HEIGHT / 2.0 + 8.0 };

pub(super) fn nudge(
    grid: &mut Grid,
    movers: &[u32],
    edges: &[Edge],
    neighbours: &Lists,
    work_limit: u64,
) {
    let count = neighbours.len();
    let round_work = 3 * movers.len() as u64 * edges.len() as u64;
    if 4 * round_work > work_limit {
        return;
    }
    let mut work = 0;
    for node in movers.iter().copied().cycle().take(ROUNDS * movers.len()) {
        let own = &neighbours[node as usize];
        let test_work = (edges.len() + own.len() * count) as u64;
        let start = grid.centres()[node as usize];
        let (mut best, mut fewest) = (start, cuts(grid.centres(), edges, own, node, start));
        work += test_work;
        for place in around(start).filter(|&place| grid.has_room(node, place)) {
            if fewest == 0 || work > work_limit {
                break;
            }
            work += test_work;
            let cuts = cuts(grid.centres(), edges, own, node, place);
            if cuts < fewest {
                (best, fewest) = (place, cuts);
            }
        }
        grid.relocate(node, best);
    }
}

/// With `node` at `place`: the edges that cut it, and the nodes that its own edges cut.
fn cuts(centres: &[Point], edges: &[Edge], own: &[u32], node: u32, place: Point) -> usize {
    let centre = |node: u32| centres[node as usize];
    let foreign = edges.iter().filter(|&&(source, target)| source != node && target != node);
    let suffered =
        foreign.filter(|&&(source, target)| line_cuts(centre(source), centre(target), place));
    let caused = own.iter().map(|&far| {
        let bystanders = (0..centres.len() as u32).filter(|&other| other != node && other != far);
        bystanders.filter(|&other| line_cuts(place, centre(far), centre(other))).count()
    });
    suffered.count() + caused.sum::<usize>()
}

/// A line and a box meet unless an axis of the box, or the normal of the line, separates them.
fn line_cuts(from: Point, to: Point, centre: Point) -> bool {
    let half = (to - from) * 0.5;
    let offset = from + half - centre;
    offset.x.abs() < REACH.x + half.x.abs()
        && offset.y.abs() < REACH.y + half.y.abs()
        && (offset.x * half.y - offset.y * half.x).abs()
            < REACH.x * half.y.abs() + REACH.y * half.x.abs()
}

//! Spaces the ranks and draws the edges.
//!
//! An edge runs level through the ranks and slants only in the gaps between them, where there are
//! no nodes. All slants in a gap start and end on the same two lines, so edges cross only where the
//! order says they do.

use super::Direction;
use super::blocks::Blocks;
use super::dag::Dag;
use super::ports::{self, Heading};
use crate::{Drawing, Edge, RANK_GAP};

/// How far an edge runs level after it leaves a rank.
const EXIT_STUB: i32 = 10;
/// How far it runs level before it enters one: room for an arrowhead.
const ENTRY_STUB: i32 = 16;
/// A gap widens once an edge in it moves further across than this,
const EASY_CLIMB: i32 = 160;
/// by one pixel for every so many.
const CLIMB_PER_PIXEL: i32 = 8;
const WIDEST_GAP: i32 = 220;

pub(super) fn draw(
    input: &[Edge],
    dag: &Dag,
    ranks: &[u32],
    blocks: &Blocks,
    across: &[i32],
    direction: Direction,
) -> Drawing {
    let centres: Vec<i32> = blocks.of_node.iter().map(|&block| across[block as usize]).collect();
    let lane = |edge: u32| blocks.of_edge[edge as usize].map(|block| across[block as usize]);
    let heading = |edge: u32, near: usize, far: usize| match lane(edge) {
        Some(lane) => Heading { toward: lane, level: Some(lane) },
        None => {
            // Any further apart, and levelling one arm of a fork would make it lopsided.
            let facing = (centres[near] - centres[far]).abs() <= direction.node_breadth() / 2;
            Heading {
                toward: centres[far],
                level: facing.then_some((centres[near] + centres[far]) >> 1),
            }
        }
    };
    let exits = ports::spread(&dag.outgoing, &centres, direction, |edge| {
        heading(edge, dag.ends(edge).0, dag.ends(edge).1)
    });
    let entries = ports::spread(&dag.incoming, &centres, direction, |edge| {
        heading(edge, dag.ends(edge).1, dag.ends(edge).0)
    });

    let depth = direction.node_depth();
    let starts = rank_starts(blocks, across, depth);
    let centre =
        |(&rank, &across): (&u32, &i32)| direction.point(starts[rank as usize] + depth / 2, across);
    let mut drawing = Drawing::new(ranks.iter().zip(&centres).map(centre).collect(), input.len());
    let mut route = Vec::with_capacity(6);
    for edge in 0..input.len() {
        let (source, target) = dag.ends(edge as u32);
        let (first, last) = (ranks[source] as usize, ranks[target] as usize);
        let (exit, entry) = (exits[edge], entries[edge]);
        let middle = lane(edge as u32).unwrap_or(entry);
        route.clear();
        route.push(direction.point(starts[first] + depth, exit));
        for (rank, from, to) in [(first, exit, middle), (last - 1, middle, entry)] {
            if from != to {
                route.push(direction.point(starts[rank] + depth + EXIT_STUB, from));
                route.push(direction.point(starts[rank + 1] - ENTRY_STUB, to));
            }
        }
        route.push(direction.point(starts[last], entry));
        if input[edge] != dag.edges[edge] {
            route.reverse();
        }
        drawing.set_route(edge, route.iter().copied());
    }
    drawing.framed()
}

/// Where each rank begins. A gap widens when its edges are steep, or they would run into one another.
fn rank_starts(blocks: &Blocks, across: &[i32], depth: i32) -> Vec<i32> {
    let mut climbs = vec![0; blocks.rank_count];
    for (block, span) in blocks.spans.iter().enumerate() {
        for &next in &blocks.after[block] {
            let climb = &mut climbs[span.last as usize];
            *climb = (across[next as usize] - across[block]).abs().max(*climb);
        }
    }
    let mut next_start = 0;
    let start = |climb: i32| {
        let gap = (RANK_GAP as i32 + (climb - EASY_CLIMB) / CLIMB_PER_PIXEL)
            .clamp(RANK_GAP as i32, WIDEST_GAP);
        next_start += depth + gap;
        next_start - depth - gap
    };
    climbs.into_iter().map(start).collect()
}

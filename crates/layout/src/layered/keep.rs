//! Orders the blocks of a graph that was drawn before: the old nodes keep their order, and the new
//! nodes and the lanes find the best places among them.

use super::blocks::Blocks;
use super::layers::Layers;
use super::sift::{Sifter, Ties};
use super::{Direction, order};
use crate::components::{self, Component};

/// How far from its source towards its target, in halves, a lane starts out in each attempt.
const LANE_STARTS: [i64; 3] = [1, 0, 2];

pub(super) fn order(
    blocks: &Blocks,
    component: &Component,
    direction: Direction,
    work_limit: u64,
) -> Vec<u32> {
    let mut old = vec![None; blocks.len()];
    for (&block, position) in blocks.of_node.iter().zip(old_positions(component, direction)) {
        old[block as usize] = old[block as usize].or(position);
    }
    let mut movers: Vec<u32> =
        (0..blocks.len() as u32).filter(|&block| old[block as usize].is_none()).collect();
    let positions = spread_to_new(blocks, &old);
    let starting_order = |halves: i64| {
        let position =
            |block: usize| match (old[block], &blocks.before[block], &blocks.after[block]) {
                (None, &[source], &[target]) => {
                    positions[source as usize] * (2 - halves) + positions[target as usize] * halves
                }
                _ => 2 * positions[block],
            };
        let mut keyed: Vec<_> =
            (0..blocks.len()).map(|block| (position(block), block as u32)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, block)| block).collect::<Vec<_>>()
    };

    let mut sifter = Sifter::new(blocks, work_limit);
    let attempt = |halves: i64| {
        let start = starting_order(halves);
        sifter.load(&start);
        let crossings =
            order::polish(&mut sifter, &mut movers, Layers::new(blocks, &start).crossings());
        (crossings, sifter.order())
    };
    let best = order::sweep_work(blocks, work_limit)
        .and_then(|_| LANE_STARTS.into_iter().map(attempt).min_by_key(|&(crossings, _)| crossings))
        .map_or_else(|| starting_order(LANE_STARTS[0]), |(_, order)| order);
    sifter.load(&best);
    sifter.round(&movers, Ties::Settle);
    sifter.order()
}

/// Where each node stood across its rank. Parts that only new nodes join were packed apart, perhaps
/// side by side, so each is given a band of its own.
fn old_positions(component: &Component, direction: Direction) -> Vec<Option<i64>> {
    let across =
        |node: usize| component.previous[node].map(|centre| direction.across(centre) as i64);
    let is_old = |node: u32| component.previous[node as usize].is_some();
    let old_edges = component
        .edges
        .iter()
        .copied()
        .filter(|&(source, target)| is_old(source) && is_old(target));
    let (parts, part_count) = components::label(component.node_count(), old_edges);

    let mut extents: Vec<Option<(i64, i64)>> = vec![None; part_count];
    for (node, &part) in parts.iter().enumerate() {
        if let Some(position) = across(node) {
            let (low, high) = extents[part as usize].unwrap_or((position, position));
            extents[part as usize] = Some((low.min(position), high.max(position)));
        }
    }
    let mut bands: Vec<_> =
        (0..part_count).filter_map(|part| Some((extents[part]?.0, part as u32))).collect();
    bands.sort_unstable();
    let mut shifts = vec![0; part_count];
    let mut free = 0;
    for (low, part) in bands {
        shifts[part as usize] = free - low;
        free += extents[part as usize].map_or(0, |(_, high)| high - low)
            + i64::from(direction.node_breadth());
    }
    parts
        .iter()
        .enumerate()
        .map(|(node, &part)| Some(across(node)? + shifts[part as usize]))
        .collect()
}

/// Starts each new block just after the mean of its neighbours, working outwards from the old ones.
fn spread_to_new(blocks: &Blocks, old: &[Option<i64>]) -> Vec<i64> {
    let mut positions = old.to_vec();
    let mut queue: Vec<usize> = (0..blocks.len()).filter(|&block| old[block].is_some()).collect();
    let mut visited = 0;
    while let Some(&known) = queue.get(visited) {
        visited += 1;
        for block in blocks.neighbours(known) {
            if positions[block].is_none() {
                let around = blocks.neighbours(block).filter_map(|other| positions[other]);
                positions[block] = Some(around.clone().sum::<i64>() / around.count() as i64 + 1);
                queue.push(block);
            }
        }
    }
    positions.into_iter().map(Option::unwrap_or_default).collect()
}

//! Among orders with the same crossings, prefers the one in which the tasks were written.

use super::blocks::Blocks;

pub(super) fn follow_input(blocks: &Blocks, mut order: Vec<u32>) -> Vec<u32> {
    if reads_backwards(blocks, &order) {
        order.reverse();
    }
    sort_twins(blocks, &mut order);
    order
}

/// Whether the mirror image would put more nodes after the one written before them in their rank.
fn reads_backwards(blocks: &Blocks, order: &[u32]) -> bool {
    let mut places = vec![0; order.len()];
    for (place, &block) in order.iter().enumerate() {
        places[block as usize] = place as i32;
    }
    let mut last_places = vec![None; blocks.rank_count];
    let mut agreement = 0;
    for &block in &blocks.of_node {
        let place = places[block as usize];
        let last = last_places[blocks.spans[block as usize].first as usize].replace(place);
        agreement += last.map_or(0, |last| (place - last).signum());
    }
    agreement < 0
}

/// Twins have the same ranks and the same neighbours, so they can trade places freely.
fn sort_twins(blocks: &Blocks, order: &mut [u32]) {
    let mut first_nodes = vec![None; blocks.len()];
    for (node, &block) in blocks.of_node.iter().enumerate().rev() {
        first_nodes[block as usize] = Some(node as u64);
    }
    // Each key has a hash of the surroundings above, and a place or a node below.
    let mut places = Vec::with_capacity(blocks.of_node.len());
    let mut nodes = Vec::with_capacity(blocks.of_node.len());
    for (place, &block) in order.iter().enumerate() {
        if let Some(node) = first_nodes[block as usize] {
            let surroundings = u64::from(surroundings(blocks, block as usize)) << 32;
            places.push(surroundings | place as u64);
            nodes.push(surroundings | node);
        }
    }
    places.sort_unstable();
    nodes.sort_unstable();
    for (&place, &node) in places.iter().zip(&nodes) {
        order[place as u32 as usize] = blocks.of_node[node as u32 as usize];
    }
}

/// A collision may cost some crossings but no more: any order of the blocks can be drawn.
fn surroundings(blocks: &Blocks, block: usize) -> u32 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |value: u64| {
        let spread = (value + 1).wrapping_mul(ODD);
        ((spread ^ spread >> 32).wrapping_mul(ODD) >> 32) as u32
    };
    let span = blocks.spans[block];
    let ranks = mix(u64::from(span.last + 1) << 32 | u64::from(span.first));
    blocks.neighbours(block).fold(ranks, |hash, other| hash.wrapping_add(mix(other as u64)))
}

//! Chooses the order of the blocks, for few crossings.
//!
//! Barycentre sweeps find the broad shape and sifting mends the details. Both get stuck, so they run
//! from several starts and the best is polished.

use super::blocks::Blocks;
use super::layers::Layers;
use super::sift::{Sifter, Ties};
use super::tidy;
use crate::random::Random;

/// Steps of sweeping and sifting for a whole graph; a step takes a few nanoseconds.
pub(super) const WORK_LIMIT: u64 = 6_000_000;
/// The steps that one sweep takes for each cell and link.
const SWEEP_STEPS: u64 = 3;
/// New starts are tried for the work of this many sweeps,
const EFFORT_IN_SWEEPS: u64 = 45;
/// and this many steps more, which matter only to small graphs, where every crossing shows.
const EXTRA_EFFORT: u64 = 28_000;
const MOST_SWEEPS: u64 = 12;
/// When this many starts tie with the best, there is probably none better.
const ENOUGH_TIES: u32 = 4;
/// Polishing stops when a round removes no more than one crossing in this many.
const WORTHWHILE_GAIN: u64 = 50;

pub(super) fn search(blocks: &Blocks, work_limit: u64) -> Vec<u32> {
    let mut sifter = Sifter::new(blocks, work_limit);
    let mut movers: Vec<u32> = (0..blocks.len() as u32).collect();
    if let Some(sweep_work) = sweep_work(blocks, work_limit) {
        let effort = (EFFORT_IN_SWEEPS * sweep_work + EXTRA_EFFORT).min(work_limit / 2);
        let (crossings, mut order) = best_start(blocks, &mut sifter, &movers, sweep_work, effort);
        if crossings > 0 {
            // Interleaving the ranks afresh offers the lanes new places.
            order = Layers::new(blocks, &order).merged();
        }
        sifter.load(&order);
        polish(&mut sifter, &mut movers, crossings);
        // A block with one link stays put, and so ends up outside those that lead on.
        movers.retain(|&block| blocks.neighbours(block as usize).count() > 1);
    } else {
        sifter.load(&depth_first(blocks, 0));
    }
    sifter.round(&movers, Ties::Settle);
    tidy::follow_input(blocks, sifter.order())
}

/// Sweeps and sifts from one start after another; returns the fewest crossings and their order.
fn best_start(
    blocks: &Blocks,
    sifter: &mut Sifter,
    movers: &[u32],
    sweep_work: u64,
    effort: u64,
) -> (u64, Vec<u32>) {
    let most_sweeps = (effort / sweep_work).min(MOST_SWEEPS);
    let mut random = Random::default();
    let (mut fewest, mut best) = (u64::MAX, Vec::new());
    let mut ties = 0;
    for start in 0.. {
        let order = match start {
            0 => depth_first(blocks, 0),
            1 => depth_first(blocks, blocks.len() - 1),
            _ => random.permutation(blocks.len()),
        };
        let mut layers = Layers::new(blocks, &order);
        let sweeps = layers.sweep(start % 2 == 0, most_sweeps);
        // Setting up and counting cost about a sweep each.
        sifter.work += sweep_work * (sweeps + 2);
        let mut crossings = layers.crossings();
        if crossings == 0 {
            return (0, layers.merged());
        }
        sifter.load(&layers.merged());
        crossings -= sifter.round(movers, Ties::Wander);
        ties += u32::from(crossings == fewest);
        if crossings < fewest {
            (fewest, best, ties) = (crossings, sifter.order(), 0);
        }
        if fewest == 0 || ties == ENOUGH_TIES || sifter.work >= effort {
            break;
        }
    }
    (fewest, best)
}

/// The cost of one sweep, unless the lanes are so many and so long that a few would break the limit.
pub(super) fn sweep_work(blocks: &Blocks, work_limit: u64) -> Option<u64> {
    let work = SWEEP_STEPS * (blocks.cell_count() + blocks.link_count() as u64);
    (4 * work <= work_limit).then_some(work)
}

/// Sifts for as long as it pays, and returns the crossings left.
pub(super) fn polish(sifter: &mut Sifter, movers: &mut [u32], mut crossings: u64) -> u64 {
    while crossings > 0 {
        movers.reverse();
        let removed = sifter.round(movers, Ties::Wander);
        crossings -= removed;
        if removed * WORTHWHILE_GAIN <= crossings {
            break;
        }
    }
    crossings
}

/// The blocks as a depth-first walk meets them, which draws a tree with no crossings.
fn depth_first(blocks: &Blocks, root: usize) -> Vec<u32> {
    let mut seen = vec![false; blocks.len()];
    let mut order = Vec::with_capacity(blocks.len());
    let mut pending = Vec::with_capacity(2 * blocks.link_count() + 1);
    pending.push(root as u32);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut seen[block as usize], true) {
            order.push(block);
            pending.extend(blocks.before[block as usize].iter().rev());
            pending.extend(blocks.after[block as usize].iter().rev());
        }
    }
    order
}

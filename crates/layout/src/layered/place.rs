//! Gives each block its position across the ranks, for short and straight edges in little space.

use std::cmp::Ordering;

use super::Direction;
use super::blocks::Blocks;
use super::separation::Separation;
use crate::lists::Lists;

const RELAXING_ROUNDS: usize = 8;
const STRAIGHTENING_ROUNDS: usize = 3;

/// The centre line of each block, in whole pixels.
pub(super) fn assign(
    blocks: &Blocks,
    order: &[u32],
    separations: &[Separation],
    direction: Direction,
) -> Vec<i32> {
    let mut placer = Placer::new(blocks, separations, direction);
    for round in 0..RELAXING_ROUNDS {
        placer.relax(round);
    }
    placer.straighten(order);
    placer.across
}

struct Placer<'a> {
    blocks: &'a Blocks,
    separations: &'a [Separation],
    across: Vec<i32>,
    /// The least and greatest position of each block that keeps the drawing compact.
    limits: Vec<(i32, i32)>,
    pushed: Vec<i32>,
    sorted: Vec<i32>,
}

impl<'a> Placer<'a> {
    /// Starts half way between everything packed to one side and everything packed to the other.
    fn new(blocks: &'a Blocks, separations: &'a [Separation], direction: Direction) -> Self {
        let (mut lowest, mut highest) = (vec![0; blocks.len()], vec![0; blocks.len()]);
        push_forwards(separations, &mut lowest);
        push_backwards(separations, &mut highest);
        let tightest = lowest.iter().copied().max().unwrap_or(0);
        let breadth = tightest + tightest / 20 + 2 * direction.node_breadth();
        let limits: Vec<_> =
            lowest.iter().zip(&highest).map(|(&low, &high)| (low, high + breadth)).collect();
        let across = limits.iter().map(|&(low, high)| (low + high) >> 1).collect();
        Self { blocks, separations, across, limits, pushed: lowest, sorted: Vec::new() }
    }

    /// Moves every block to the middle of its neighbours, then parts those that collide. Pushing
    /// them all one way gives valid positions, and so does the other way; so does the mean of both.
    fn relax(&mut self, round: usize) {
        let (blocks, count) = (self.blocks, self.blocks.len());
        for index in 0..count {
            let block = if round.is_multiple_of(2) { index } else { count - 1 - index };
            let (before, after) = (&blocks.before[block], &blocks.after[block]);
            let pull = |links: &[u32], placer: &mut Self| {
                i64::from(placer.middle(links)) * links.len() as i64
            };
            let wish = (pull(before, self) + pull(after, self))
                .checked_div((before.len() + after.len()) as i64);
            let (least, greatest) = self.limits[block];
            self.across[block] = (wish.unwrap_or(0) as i32).max(least).min(greatest);
        }
        self.pushed.copy_from_slice(&self.across);
        push_forwards(self.separations, &mut self.across);
        push_backwards(self.separations, &mut self.pushed);
        for (across, &pushed) in self.across.iter_mut().zip(&self.pushed) {
            *across = (*across + pushed) >> 1;
        }
    }

    /// The median position of some blocks.
    #[inline]
    fn middle(&mut self, blocks: &[u32]) -> i32 {
        let at = |block: &u32| self.across[*block as usize];
        match blocks {
            [] => 0,
            [only] => at(only),
            [one, other] => (at(one) + at(other)) >> 1,
            _ => {
                self.sorted.clear();
                self.sorted.extend(blocks.iter().map(at));
                self.sorted.sort_unstable();
                (self.sorted[(blocks.len() - 1) / 2] + self.sorted[blocks.len() / 2]) >> 1
            }
        }
    }

    /// The best position in `least..=greatest`: facing the middle of the side with more links, so
    /// that forks and joins are symmetric, or else of whichever side is within reach.
    fn facing(&mut self, block: usize, least: i32, greatest: i32) -> i32 {
        let (before, after) = (&self.blocks.before[block], &self.blocks.after[block]);
        let fit = |wish: i32| wish.max(least).min(greatest);
        match before.len().cmp(&after.len()) {
            Ordering::Greater => fit(self.middle(before)),
            Ordering::Less => fit(self.middle(after)),
            Ordering::Equal => {
                let (one, other) = (self.middle(before), self.middle(after));
                let miss =
                    |wish: i32| ((fit(wish) - wish).abs(), (wish - self.across[block]).abs());
                fit(if miss(one) <= miss(other) { one } else { other })
            }
        }
    }

    /// Lines blocks up with a neighbour where there is room, and closes the gaps that pushing left.
    fn straighten(&mut self, order: &[u32]) {
        let count = self.blocks.len();
        let by_later =
            Lists::indexes_by(count, self.separations.iter().map(|separation| separation.later));
        let by_earlier =
            Lists::indexes_by(count, self.separations.iter().map(|separation| separation.earlier));
        for round in 0..STRAIGHTENING_ROUNDS {
            for index in 0..count {
                let block =
                    order[if round.is_multiple_of(2) { index } else { count - 1 - index }] as usize;
                let (mut least, mut greatest) = self.limits[block];
                for separation in
                    by_later[block].iter().map(|&index| self.separations[index as usize])
                {
                    least =
                        least.max(self.across[separation.earlier as usize] + separation.distance);
                }
                for separation in
                    by_earlier[block].iter().map(|&index| self.separations[index as usize])
                {
                    greatest =
                        greatest.min(self.across[separation.later as usize] - separation.distance);
                }
                if least < greatest {
                    self.across[block] = self.facing(block, least, greatest);
                }
            }
        }
    }
}

fn push_forwards(separations: &[Separation], across: &mut [i32]) {
    for &Separation { earlier, later, distance } in separations {
        across[later as usize] = across[later as usize].max(across[earlier as usize] + distance);
    }
}

fn push_backwards(separations: &[Separation], across: &mut [i32]) {
    for &Separation { earlier, later, distance } in separations.iter().rev() {
        across[earlier as usize] = across[earlier as usize].min(across[later as usize] - distance);
    }
}

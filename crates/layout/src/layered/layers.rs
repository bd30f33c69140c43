//! The order of the blocks rank by rank, for barycentre sweeps and for counting crossings.

use super::blocks::{Blocks, Span};
use crate::lists::Lists;

/// Fixed-point scale of a barycentre.
const KEY_SCALE: u32 = 64;

pub(super) struct Layers<'a> {
    blocks: &'a Blocks,
    /// The blocks in each rank, in order.
    ranks: Lists,
    /// Each block's index in the rank last visited that holds it.
    slots: Vec<u32>,
    keyed: Vec<u64>,
    scratch: Vec<u32>,
}

impl<'a> Layers<'a> {
    pub fn new(blocks: &'a Blocks, order: &[u32]) -> Self {
        let cells = order
            .iter()
            .flat_map(|&block| blocks.spans[block as usize].ranks().map(move |rank| (rank, block)));
        Self {
            blocks,
            ranks: Lists::group(blocks.rank_count, cells),
            slots: vec![0; blocks.len()],
            keyed: Vec::with_capacity(blocks.len()),
            scratch: Vec::with_capacity(blocks.len() + 1),
        }
    }

    /// Sweeps to and fro until an order repeats, at most `limit` times. Returns how often it swept.
    pub fn sweep(&mut self, mut forwards: bool, limit: u64) -> u64 {
        let mut last_two = [None; 2];
        for sweeps in 1..=limit {
            for rank in 0..self.ranks.len() {
                if forwards {
                    self.sort_rank(rank, &self.blocks.before, |span| span.first);
                } else {
                    self.sort_rank(self.ranks.len() - 1 - rank, &self.blocks.after, |span| {
                        span.last
                    });
                }
            }
            let fingerprint = self
                .slots
                .iter()
                .fold(0_u32, |hash, &slot| hash.wrapping_mul(31).wrapping_add(slot));
            if last_two.contains(&Some(fingerprint)) {
                return sweeps;
            }
            last_two = [last_two[1], Some(fingerprint)];
            forwards = !forwards;
        }
        limit
    }

    /// Sorts a rank by the mean place of each block's `links`.
    ///
    /// A block that comes from the rank just sorted keeps its place there as its key, so two blocks
    /// never swap part way. One with no link on that side stays where it is.
    fn sort_rank(&mut self, rank: usize, links: &Lists, near_end: impl Fn(Span) -> u32) {
        const VACANT: u32 = u32::MAX;
        let row = self.ranks.list_mut(rank);
        self.keyed.clear();
        self.scratch.clear();
        self.scratch.extend_from_slice(row);
        for (index, cell) in row.iter_mut().enumerate() {
            let block = *cell as usize;
            let key = if near_end(self.blocks.spans[block]) != rank as u32 {
                self.slots[block] * KEY_SCALE
            } else {
                match &links[block] {
                    [] => continue,
                    [only] => self.slots[*only as usize] * KEY_SCALE,
                    linked => {
                        let sum: u64 =
                            linked.iter().map(|&other| u64::from(self.slots[other as usize])).sum();
                        (sum * u64::from(KEY_SCALE) / linked.len() as u64) as u32
                    }
                }
            };
            self.keyed.push(u64::from(key) << 32 | index as u64);
            *cell = VACANT;
        }
        self.keyed.sort_unstable();
        let mut sorted = self.keyed.iter();
        for (slot, cell) in row.iter_mut().enumerate() {
            if *cell == VACANT
                && let Some(&keyed) = sorted.next()
            {
                *cell = self.scratch[keyed as u32 as usize];
            }
            self.slots[*cell as usize] = slot as u32;
        }
    }

    /// One order of all blocks that agrees with every rank, with the ranks evenly interleaved.
    pub fn merged(&mut self) -> Vec<u32> {
        // Chain each block in behind its neighbour in its first rank: some order that agrees.
        let (count, head) = (self.blocks.len(), self.blocks.len());
        let mut next = vec![head as u32; count + 1];
        for rank in 0..self.ranks.len() {
            let mut behind = head;
            for &block in &self.ranks[rank] {
                if self.blocks.spans[block as usize].first == rank as u32 {
                    next[block as usize] = std::mem::replace(&mut next[behind], block);
                }
                behind = block as usize;
            }
        }
        let mut order = Vec::with_capacity(count);
        let mut block = next[head];
        while block as usize != head {
            order.push(block);
            block = next[block as usize];
        }
        // Then sort by the middle between where a block lies when packed to one side and to the other.
        let mut middles = next;
        middles.fill(count as u32);
        self.stack(order.iter(), |block, height| middles[block] += height);
        self.stack(order.iter().rev(), |block, height| middles[block] -= height);
        Lists::indexes_by(2 * count + 1, middles[..count].iter().copied()).values().to_vec()
    }

    fn stack<'b>(
        &mut self,
        order: impl Iterator<Item = &'b u32>,
        mut report: impl FnMut(usize, u32),
    ) {
        self.scratch.clear();
        self.scratch.resize(self.ranks.len(), 0);
        for &block in order {
            let span = self.blocks.spans[block as usize];
            let heights = &mut self.scratch[span.first as usize..=span.last as usize];
            let height = heights.iter().fold(0, |highest, &height| highest.max(height)) + 1;
            heights.iter_mut().for_each(|cell| *cell = height);
            report(block as usize, height);
        }
    }

    /// Counts the inversions between each rank and the next with a Fenwick tree.
    pub fn crossings(&mut self) -> u64 {
        let mut crossings = 0;
        for rank in 1..self.ranks.len() {
            let (upper, lower) = (&self.ranks[rank - 1], &self.ranks[rank]);
            // Numbered from the far end, so that a prefix holds the segments that end further on.
            for (slot, &block) in lower.iter().rev().enumerate() {
                self.slots[block as usize] = slot as u32;
            }
            let tree = &mut self.scratch;
            tree.clear();
            tree.resize(lower.len() + 1, 0);
            for block in upper {
                let ends_here = self.blocks.spans[*block as usize].last < rank as u32;
                let targets = if ends_here {
                    &self.blocks.after[*block as usize]
                } else {
                    std::slice::from_ref(block)
                };
                for &target in targets {
                    let mut index = self.slots[target as usize] as usize;
                    while index > 0 {
                        crossings += u64::from(tree[index]);
                        index &= index - 1;
                    }
                }
                for &target in targets {
                    let mut index = self.slots[target as usize] as usize + 1;
                    while let Some(count) = tree.get_mut(index) {
                        *count += 1;
                        index += index.isolate_lowest_one();
                    }
                }
            }
        }
        crossings
    }
}

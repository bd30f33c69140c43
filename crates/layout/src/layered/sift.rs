//! Global sifting: moves one block at a time to the place in the order where it crosses least.
//!
//! All blocks stand in one order, which gives the order of every rank. When two neighbours in it
//! swap, crossings change only at the two ends of the ranks they share, so the price of a swap does
//! not depend on how long they are. (Bachmaier, Brandenburg, Brunner and Hübner's method.)

use std::cmp::Ordering;

use super::blocks::{Blocks, Span};

/// A block walks on until it has this many crossings more than at its best, plus one for each link.
const PATIENCE: i64 = 6;

/// A block at its place in the order, with what a passing block needs to know.
#[derive(Clone, Copy)]
struct Entry {
    block: u32,
    span: Span,
    /// Of the blocks linked to its start, those later in the order less those earlier.
    lean_before: i32,
    /// The same for its end.
    lean_after: i32,
}

pub(super) struct Sifter<'a> {
    blocks: &'a Blocks,
    entries: Vec<Entry>,
    places: Vec<i32>,
    /// The sorted places of the blocks linked to the moving block's start and end.
    anchors: [Vec<i32>; 2],
    /// Steps taken so far. Sifting stops at `work_limit`.
    pub work: u64,
    work_limit: u64,
}

/// What a block does about other places that are just as good.
#[derive(Clone, Copy)]
pub(super) enum Ties {
    /// It goes to the furthest, which often opens a gain for another block.
    Wander,
    /// It goes to the one nearest its neighbours, which shortens its edges.
    Settle,
}

struct Move {
    to: usize,
    /// In the number of crossings.
    change: i64,
    work: u64,
}

impl<'a> Sifter<'a> {
    pub fn new(blocks: &'a Blocks, work_limit: u64) -> Self {
        let (entries, places) = (Vec::with_capacity(blocks.len()), vec![0; blocks.len()]);
        Self { blocks, entries, places, anchors: Default::default(), work: 0, work_limit }
    }

    pub fn load(&mut self, order: &[u32]) {
        for (place, &block) in order.iter().enumerate() {
            self.places[block as usize] = place as i32;
        }
        let lean = |linked: &[u32], place: usize| {
            linked.iter().map(|&other| sign(self.places[other as usize], place as i32)).sum()
        };
        self.entries.clear();
        self.entries.extend(order.iter().enumerate().map(|(place, &block)| Entry {
            block,
            span: self.blocks.spans[block as usize],
            lean_before: lean(&self.blocks.before[block as usize], place),
            lean_after: lean(&self.blocks.after[block as usize], place),
        }));
    }

    pub fn order(&self) -> Vec<u32> {
        self.entries.iter().map(|entry| entry.block).collect()
    }

    /// Sifts each of `movers` once, and returns the number of crossings removed.
    pub fn round(&mut self, movers: &[u32], ties: Ties) -> u64 {
        let mut removed = 0;
        for &block in movers {
            if self.work >= self.work_limit {
                break;
            }
            removed += self.sift(block as usize, ties);
        }
        removed
    }

    fn sift(&mut self, block: usize, ties: Ties) -> u64 {
        for (anchors, links) in
            self.anchors.iter_mut().zip([&self.blocks.before, &self.blocks.after])
        {
            anchors.clear();
            anchors.extend(links[block].iter().map(|&other| self.places[other as usize]));
            anchors.sort_unstable();
        }
        let from = self.places[block] as usize;
        let home = match ties {
            Ties::Wander => None,
            Ties::Settle => {
                let anchors = self.anchors.iter().flatten();
                anchors
                    .clone()
                    .map(|&place| place as u64)
                    .sum::<u64>()
                    .checked_div(anchors.count() as u64)
                    .map(|mean| mean as usize)
            }
        };
        let best = match (&self.anchors[0][..], &self.anchors[1][..]) {
            // Most blocks are lanes, with one link at each end.
            (&[before], &[after]) => {
                self.best_move(from, home, |place| sign(place, before), |place| sign(place, after))
            }
            (before, after) => self.best_move(
                from,
                home,
                |place| balance(before, place),
                |place| balance(after, place),
            ),
        };
        self.work += best.work;
        if best.to != from {
            self.relocate(from, best.to);
        }
        best.change.unsigned_abs()
    }

    /// Walks each way until things have got clearly worse. `before` and `after` give the
    /// [`balance`] of the links at the mover's start and end.
    #[inline]
    fn best_move(
        &self,
        from: usize,
        home: Option<usize>,
        before: impl Fn(i32) -> i32,
        after: impl Fn(i32) -> i32,
    ) -> Move {
        let span = self.entries[from].span;
        let degree = (self.anchors[0].len() + self.anchors[1].len()) as i64;
        let patience = PATIENCE + degree;
        let mut best = Move { to: from, change: 0, work: 8 };
        for step in [-1, 1] {
            let mut change = 0;
            let mut place = from;
            loop {
                place = place.wrapping_add_signed(step);
                let Some(other) = self.entries.get(place) else { break };
                best.work += 1;
                if !span.overlaps(other.span) {
                    continue;
                }
                // At each end, the block that stops short has its links cross the other's line.
                let at_start = match span.first.cmp(&other.span.first) {
                    Ordering::Less => other.lean_before.into(),
                    Ordering::Greater => before(place as i32).into(),
                    Ordering::Equal => self.total(
                        &self.blocks.before[other.block as usize],
                        &before,
                        &mut best.work,
                    ),
                };
                let at_end = match span.last.cmp(&other.span.last) {
                    Ordering::Greater => other.lean_after.into(),
                    Ordering::Less => after(place as i32).into(),
                    Ordering::Equal => {
                        self.total(&self.blocks.after[other.block as usize], &after, &mut best.work)
                    }
                };
                best.work += 2;
                change += (at_start + at_end) * step as i64;
                if change > best.change + patience {
                    break;
                }
                let wins_tie =
                    || home.is_none_or(|home| place.abs_diff(home) < best.to.abs_diff(home));
                if change < best.change || change == best.change && wins_tie() {
                    (best.to, best.change) = (place, change);
                }
            }
        }
        best
    }

    #[inline]
    fn total(&self, linked: &[u32], balance: impl Fn(i32) -> i32, work: &mut u64) -> i64 {
        *work += linked.len() as u64;
        linked.iter().map(|&block| i64::from(balance(self.places[block as usize]))).sum()
    }

    fn relocate(&mut self, from: usize, to: usize) {
        let mut mover = self.entries[from];
        let (passed, turn) = if from < to { (from + 1..to + 1, 2) } else { (to..from, -2) };
        for &place in self.anchors[0].iter().filter(|&&place| passed.contains(&(place as usize))) {
            self.entries[place as usize].lean_after += turn;
            mover.lean_before -= turn;
        }
        for &place in self.anchors[1].iter().filter(|&&place| passed.contains(&(place as usize))) {
            self.entries[place as usize].lean_before += turn;
            mover.lean_after -= turn;
        }
        let step = if from < to { 1 } else { -1 };
        let mut place = from;
        while place != to {
            let next = place.wrapping_add_signed(step);
            self.entries[place] = self.entries[next];
            self.places[self.entries[place].block as usize] = place as i32;
            place = next;
        }
        self.entries[to] = mover;
        self.places[mover.block as usize] = to as i32;
    }
}

#[inline]
fn sign(one: i32, other: i32) -> i32 {
    i32::from(one > other) - i32::from(one < other)
}

/// How many of the sorted `anchors` come before `place`, less how many come after.
#[inline]
fn balance(anchors: &[i32], place: i32) -> i32 {
    if anchors.len() <= 8 {
        return anchors.iter().map(|&anchor| sign(place, anchor)).sum();
    }
    let earlier = anchors.partition_point(|&anchor| anchor < place);
    // Only repeated edges put more than one anchor in a place.
    let level = match anchors.get(earlier) {
        Some(&anchor) if anchor == place => {
            anchors[earlier..].partition_point(|&anchor| anchor == place)
        }
        _ => 0,
    };
    (2 * earlier + level) as i32 - anchors.len() as i32
}

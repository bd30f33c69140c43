//! Finds which blocks are neighbours in some rank, and how far apart they must stay.

use super::Direction;
use super::blocks::{Blocks, Piece};
use crate::NODE_GAP;
use crate::lists::Lists;

/// The space between two lanes.
const LANE_GAP: i32 = 16;
/// The space between a lane and a node: enough to clear a self-loop.
const LANE_NODE_GAP: i32 = 24;

/// The block `later` lies at least `distance` further across than `earlier`.
#[derive(Clone, Copy)]
pub(super) struct Separation {
    pub earlier: u32,
    pub later: u32,
    pub distance: i32,
}

/// The separations, sorted by the place of `later` in `order`.
pub(super) fn find(blocks: &Blocks, order: &[u32], direction: Direction) -> Vec<Separation> {
    let breadth = direction.node_breadth();
    let distance = |one: &Piece, other: &Piece| match (one.is_node, other.is_node) {
        (true, true) => breadth + NODE_GAP as i32,
        (false, false) => LANE_GAP,
        _ => breadth / 2 + LANE_NODE_GAP,
    };
    let by_block = Lists::indexes_by(blocks.len(), blocks.pieces.iter().map(|piece| piece.block));
    let mut skyline = Skyline::new(blocks.rank_count);
    let mut separations: Vec<Separation> = Vec::with_capacity(2 * blocks.pieces.len());
    for &block in order {
        for &index in &by_block[block as usize] {
            let piece = &blocks.pieces[index as usize];
            skyline.cover(
                piece.span.first as usize,
                piece.span.last as usize + 1,
                index,
                |covered| {
                    let covered = &blocks.pieces[covered as usize];
                    let distance = distance(covered, piece);
                    match separations.last_mut() {
                        Some(last) if (last.earlier, last.later) == (covered.block, block) => {
                            last.distance = last.distance.max(distance);
                        }
                        _ => separations.push(Separation {
                            earlier: covered.block,
                            later: block,
                            distance,
                        }),
                    }
                },
            );
        }
    }
    separations
}

/// The last piece laid in each rank, kept as runs so that a long lane costs little more than a node.
struct Skyline {
    /// One bit a rank, set where a run starts.
    starts: Vec<u64>,
    /// Valid where a run starts.
    runs: Vec<Run>,
}

#[derive(Clone, Copy)]
struct Run {
    end: usize,
    piece: Option<u32>,
}

impl Skyline {
    fn new(rank_count: usize) -> Self {
        let mut starts = vec![0; rank_count / 64 + 1];
        starts[0] = 1;
        Self { starts, runs: vec![Run { end: rank_count + 1, piece: None }; rank_count + 1] }
    }

    /// Lays `piece` over the ranks `start..end`, and reports each piece that it lands on.
    fn cover(&mut self, start: usize, end: usize, piece: u32, mut report: impl FnMut(u32)) {
        self.split(start);
        self.split(end);
        let mut rank = start;
        while rank < end {
            let run = self.runs[rank];
            if let Some(covered) = run.piece {
                report(covered);
            }
            self.starts[rank / 64] &= !(1 << (rank % 64));
            rank = run.end;
        }
        self.starts[start / 64] |= 1 << (start % 64);
        self.runs[start] = Run { end, piece: Some(piece) };
    }

    /// Makes a run start at `rank`.
    #[inline]
    fn split(&mut self, rank: usize) {
        let mut word = rank / 64;
        let mut bits = self.starts[word] & (u64::MAX >> (63 - rank % 64));
        while bits == 0 {
            word -= 1;
            bits = self.starts[word];
        }
        let start = word * 64 + bits.ilog2() as usize;
        if start != rank {
            self.runs[rank] = self.runs[start];
            self.runs[start].end = rank;
            self.starts[rank / 64] |= 1 << (rank % 64);
        }
    }
}

//! Groups nodes and long edges into *blocks*, each drawn as one straight line through its ranks.
//!
//! An edge that skips ranks runs through them in a *lane*. A lane is one object however long it is,
//! where the textbook pipeline has a dummy node in every rank. Nodes and lanes that follow each other
//! with no fork or join between them share a block. What is left of the edges are *links*, each
//! from the end of one block to the start of another in the next rank.

use super::dag::Dag;
use crate::lists::Lists;

/// A run of ranks, both ends included.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub fn ranks(self) -> std::ops::Range<u32> {
        self.first..self.last + 1
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.first <= other.last) & (other.first <= self.last)
    }
}

/// A node or a lane.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub block: u32,
    pub span: Span,
    pub is_node: bool,
}

pub(super) struct Blocks {
    /// The ranks of each block. A link always leads to a block with a higher index.
    pub spans: Vec<Span>,
    /// The blocks linked to each block's start.
    pub before: Lists,
    /// The blocks linked to each block's end.
    pub after: Lists,
    pub pieces: Vec<Piece>,
    pub of_node: Vec<u32>,
    /// The block of each edge's lane, if it skips a rank.
    pub of_edge: Vec<Option<u32>>,
    pub rank_count: usize,
}

impl Blocks {
    pub fn new(dag: &Dag, ranks: &[u32]) -> Self {
        let most_pieces = dag.node_count() + dag.edges.len();
        let mut spans = Vec::with_capacity(most_pieces);
        let mut pieces = Vec::with_capacity(most_pieces);
        let mut add = |span: Span, is_node: bool, continues: Option<u32>| {
            let block = continues.unwrap_or_else(|| {
                spans.push(span);
                spans.len() as u32 - 1
            });
            spans[block as usize].last = span.last;
            pieces.push(Piece { block, span, is_node });
            block
        };
        let mut links = Vec::with_capacity(2 * dag.edges.len());
        let mut of_node = vec![0; dag.node_count()];
        let mut of_edge = vec![None; dag.edges.len()];
        for node in dag.sorted.iter().map(|&node| node as usize) {
            let (rank, incoming) = (ranks[node], &dag.incoming[node]);
            let mut continues = None;
            for &edge in incoming {
                let source = dag.ends(edge).0;
                let mut unforked = (dag.outgoing[source].len() == 1).then_some(of_node[source]);
                if ranks[source] + 1 < rank {
                    let lane =
                        add(Span { first: ranks[source] + 1, last: rank - 1 }, false, unforked);
                    if unforked.is_none() {
                        links.push((of_node[source], lane));
                    }
                    unforked = Some(lane);
                    of_edge[edge as usize] = unforked;
                }
                continues = unforked.filter(|_| incoming.len() == 1);
            }
            of_node[node] = add(Span { first: rank, last: rank }, true, continues);
            if continues.is_none() {
                let arriving =
                    |&edge: &u32| of_edge[edge as usize].unwrap_or(of_node[dag.ends(edge).0]);
                links.extend(incoming.iter().map(|edge| (arriving(edge), of_node[node])));
            }
        }
        Self {
            before: Lists::group(
                spans.len(),
                links.iter().map(|&(earlier, later)| (later, earlier)),
            ),
            after: Lists::group(spans.len(), links.iter().copied()),
            rank_count: ranks.iter().max().map_or(0, |&last| last as usize + 1),
            spans,
            pieces,
            of_node,
            of_edge,
        }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn link_count(&self) -> usize {
        self.after.values().len()
    }

    /// How many nodes the graph would have with a dummy in every rank of every lane.
    pub fn cell_count(&self) -> u64 {
        self.spans.iter().map(|span| u64::from(span.last - span.first + 1)).sum()
    }

    #[inline]
    pub fn neighbours(&self, block: usize) -> impl Iterator<Item = usize> + Clone {
        self.before[block].iter().chain(&self.after[block]).map(|&other| other as usize)
    }
}

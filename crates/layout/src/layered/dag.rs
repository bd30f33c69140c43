//! A component with its cycles broken.

use crate::Edge;
use crate::lists::Lists;

pub(super) struct Dag {
    /// The input's edges, with those that closed a cycle turned round.
    pub edges: Vec<Edge>,
    /// Edge indexes by source.
    pub outgoing: Lists,
    /// Edge indexes by target.
    pub incoming: Lists,
    /// The nodes, each before all its successors.
    pub sorted: Vec<u32>,
}

impl Dag {
    pub fn new(node_count: usize, edges: &[Edge]) -> Self {
        let by_source =
            |edges: &[Edge]| Lists::indexes_by(node_count, edges.iter().map(|edge| edge.0));
        let by_target =
            |edges: &[Edge]| Lists::indexes_by(node_count, edges.iter().map(|edge| edge.1));
        let mut edges = edges.to_vec();
        let (mut outgoing, mut incoming) = (by_source(&edges), by_target(&edges));
        let sorted = reverse_postorder(&edges, &outgoing, &incoming);

        let mut places = vec![0; node_count];
        for (place, &node) in sorted.iter().enumerate() {
            places[node as usize] = place;
        }
        let mut cyclic = false;
        for (source, target) in &mut edges {
            if places[*source as usize] > places[*target as usize] {
                std::mem::swap(source, target);
                cyclic = true;
            }
        }
        if cyclic {
            (outgoing, incoming) = (by_source(&edges), by_target(&edges));
        }
        Self { edges, outgoing, incoming, sorted }
    }

    pub fn node_count(&self) -> usize {
        self.sorted.len()
    }

    #[inline]
    pub fn ends(&self, edge: u32) -> (usize, usize) {
        let (source, target) = self.edges[edge as usize];
        (source as usize, target as usize)
    }
}

/// Starts from the sources, so that a cycle is broken at the edge that returns to its entrance.
/// Walks the input backwards, so that the reversed result follows it.
fn reverse_postorder(edges: &[Edge], outgoing: &Lists, incoming: &Lists) -> Vec<u32> {
    let node_count = outgoing.len();
    let mut seen = vec![false; node_count];
    let mut finished = Vec::with_capacity(node_count);
    let mut path = Vec::with_capacity(node_count);
    for root in (0..node_count).rev().filter(|&node| incoming[node].is_empty()).chain(0..node_count)
    {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        path.push((root, outgoing[root].iter().rev()));
        while let Some((node, untried)) = path.last_mut() {
            match untried.map(|&edge| edges[edge as usize].1 as usize).find(|&next| !seen[next]) {
                Some(next) => {
                    seen[next] = true;
                    path.push((next, outgoing[next].iter().rev()));
                }
                None => {
                    finished.push(*node as u32);
                    path.pop();
                }
            }
        }
    }
    finished.reverse();
    finished
}

//! Splits a graph into its connected components.

use crate::lists::Lists;
use crate::{Edge, Point};

/// A connected graph with no self-loops, numbered from zero.
pub(crate) struct Component {
    /// Each node's centre in the last drawing. There is an entry for every node.
    pub previous: Vec<Option<Point>>,
    pub edges: Vec<Edge>,
    /// This component's part of the whole graph, in `0.0..=1.0`, and so of any limit on effort.
    pub share: f64,
}

impl Component {
    pub fn node_count(&self) -> usize {
        self.previous.len()
    }

    pub fn was_drawn(&self) -> bool {
        self.previous.iter().any(Option::is_some)
    }

    /// This component's part of a limit on the work for the whole graph.
    pub fn allowance(&self, whole: u64) -> u64 {
        (whole as f64 * self.share) as u64
    }
}

/// The input's node and edge indexes, by component.
pub(crate) struct Partition {
    pub nodes: Lists,
    pub edges: Lists,
    index_in_component: Vec<u32>,
}

impl Partition {
    /// Self-loops and edges to unknown nodes belong to no component.
    pub fn new(node_count: usize, edges: &[Edge]) -> Self {
        let joining = edges.iter().enumerate().filter(|&(_, &(source, target))| {
            source != target && (source.max(target) as usize) < node_count
        });
        let (labels, count) = label(node_count, joining.clone().map(|(_, &edge)| edge));
        let nodes = Lists::indexes_by(count, labels.iter().copied());
        let edges = Lists::group(
            count,
            joining.map(|(index, edge)| (labels[edge.0 as usize], index as u32)),
        );
        let mut index_in_component = labels;
        for component in 0..count {
            for (index, &node) in nodes[component].iter().enumerate() {
                index_in_component[node as usize] = index as u32;
            }
        }
        Self { nodes, edges, index_in_component }
    }

    pub fn component(&self, index: usize, previous: &[Option<Point>], edges: &[Edge]) -> Component {
        let local = |node: u32| self.index_in_component[node as usize];
        let own_edges = self.edges[index].iter().map(|&edge| edges[edge as usize]);
        let size = self.nodes[index].len() + self.edges[index].len();
        Component {
            previous: self.nodes[index].iter().map(|&node| previous[node as usize]).collect(),
            edges: own_edges.map(|(source, target)| (local(source), local(target))).collect(),
            share: size as f64 / (previous.len() + self.edges.values().len()) as f64,
        }
    }
}

/// Each node's component, numbered in order of first appearance, and how many there are.
pub(crate) fn label(node_count: usize, edges: impl Iterator<Item = Edge>) -> (Vec<u32>, usize) {
    let mut parents: Vec<u32> = (0..node_count as u32).collect();
    for (source, target) in edges {
        let (one, other) = (root(&mut parents, source), root(&mut parents, target));
        parents[one.max(other) as usize] = one.min(other);
    }
    // A parent comes before its child, so it has its label by the time the child asks.
    let mut count = 0;
    for node in 0..node_count {
        let parent = parents[node] as usize;
        parents[node] = if parent == node { count } else { parents[parent] };
        count += u32::from(parent == node);
    }
    (parents, count as usize)
}

fn root(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}

//! Chooses the edges to drop so that no cycle is left.

use std::{cmp::Reverse, collections::BinaryHeap};

use petgraph::{
    Direction::{Incoming, Outgoing},
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::DfsPostOrder,
};

use super::sketch::{Basis, Edge};

type Graph = DiGraph<(), ()>;

/// Removes and returns them. A guessed edge gives way to stated ones, and among those the edge
/// that leads back is the one to go.
pub fn untie(items: usize, edges: &mut Vec<Edge>) -> Vec<Edge> {
    if kosaraju_scc(&graph(items, edges.iter())).len() == items {
        return Vec::new();
    }
    let is_stated = |edge: &Edge| edge.basis == Basis::Stated;

    let left = leaving_order(&graph(items, edges.iter().filter(|edge| is_stated(edge))));
    let leads_back = |edge: &mut Edge| is_stated(edge) && left[edge.need] < left[edge.task];
    let mut dropped: Vec<_> = edges.extract_if(.., leads_back).collect();

    let place = nearest_to_file_order(items, edges.iter().filter(|edge| is_stated(edge)));
    let mut knot = vec![0; items];
    for (number, members) in kosaraju_scc(&graph(items, edges.iter())).iter().enumerate() {
        members.iter().for_each(|member| knot[member.index()] = number);
    }
    dropped.extend(edges.extract_if(.., |edge| {
        knot[edge.need] == knot[edge.task] && place[edge.need] > place[edge.task]
    }));
    dropped
}

fn graph<'a>(items: usize, edges: impl Iterator<Item = &'a Edge>) -> Graph {
    let mut graph = Graph::with_capacity(items, 0);
    for _ in 0..items {
        graph.add_node(());
    }
    for edge in edges {
        graph.add_edge(NodeIndex::new(edge.need), NodeIndex::new(edge.task), ());
    }
    graph
}

/// When a depth-first walk, from the roots first, leaves each node.
fn leaving_order(graph: &Graph) -> Vec<usize> {
    let (mut left, mut clock) = (vec![0; graph.node_count()], 0);
    let mut walk = DfsPostOrder::empty(graph);
    for start in graph.externals(Incoming).chain(graph.node_indices()) {
        walk.move_to(start);
        while let Some(node) = walk.next(graph) {
            clock += 1;
            left[node.index()] = clock;
        }
    }
    left
}

/// Each node's place when it comes as early as its needs allow.
pub fn nearest_to_file_order<'a>(
    items: usize,
    edges: impl Iterator<Item = &'a Edge>,
) -> Vec<usize> {
    let graph = graph(items, edges);
    let needs = |node| graph.neighbors_directed(node, Incoming).count();
    let mut unmet: Vec<_> = graph.node_indices().map(needs).collect();
    let mut ready: BinaryHeap<_> = graph.externals(Incoming).map(Reverse).collect();
    let (mut place, mut clock) = (vec![0; unmet.len()], 0);
    while let Some(Reverse(node)) = ready.pop() {
        clock += 1;
        place[node.index()] = clock;
        for dependent in graph.neighbors_directed(node, Outgoing) {
            unmet[dependent.index()] -= 1;
            ready.extend((unmet[dependent.index()] == 0).then_some(Reverse(dependent)));
        }
    }
    place
}

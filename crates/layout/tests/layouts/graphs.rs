//! Seeded graphs to draw.

use fastrand::Rng;
use orca_dag_layout::{Drawing, Edge, Kind, layout};

#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: u32,
    pub edges: Vec<Edge>,
}

impl Graph {
    pub fn new(nodes: u32, edges: impl IntoIterator<Item = Edge>) -> Self {
        Self { nodes, edges: edges.into_iter().collect() }
    }

    pub fn chain(nodes: u32) -> Self {
        Self::new(nodes, (1..nodes).map(|node| (node - 1, node)))
    }

    /// Acyclic, from scattered to dense, with the nodes in no particular order.
    pub fn random_plan(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.u32(2..40);
        let mut graph = Self::new(nodes, []).with_forward_edges(rng.u32(0..3 * nodes), seed);
        let mut names: Vec<u32> = (0..nodes).collect();
        rng.shuffle(&mut names);
        for (source, target) in &mut graph.edges {
            (*source, *target) = (names[*source as usize], names[*target as usize]);
        }
        graph.edges.sort_unstable();
        graph.edges.dedup();
        graph
    }

    /// Any edges at all.
    pub fn random_tangle(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.u32(1..25);
        Self::new(nodes, (0..rng.u32(0..3 * nodes)).map(|_| (rng.u32(0..nodes), rng.u32(0..nodes))))
    }

    pub fn random_tree(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.u32(2..80);
        Self::new(nodes, (1..nodes).map(|node| (rng.u32(0..node), node)))
    }

    pub fn with_forward_edges(mut self, count: u32, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        self.edges.extend((0..count).map(|_| {
            let target = rng.u32(1..self.nodes);
            (rng.u32(0..target), target)
        }));
        self
    }

    pub fn draw(&self, kind: Kind) -> Drawing {
        layout(kind, self.nodes as usize, &self.edges)
    }
}

//! Gives each node a rank, so that the edges are as short as they can be in total.
//!
//! This is the dual of a minimum-cost flow. A node with more edges out than in gains by moving
//! later: it has a *surplus*. The surplus flows along edges that span one rank to nodes that would
//! lose as much. When it can reach none, everything it did reach moves later together. The ranks are
//! valid after every step, so the work can stop at any time.

use super::dag::Dag;

/// Edges examined for a whole graph.
pub(super) const WORK_LIMIT: u64 = 3_000_000;

/// Ranks from zero, with every edge pointing to a higher one.
pub(super) fn assign(dag: &Dag, work_limit: u64) -> Vec<u32> {
    let mut flow = Flow::new(dag);
    for &node in dag.sorted.iter().rev() {
        while flow.nodes[node as usize].surplus > 0 && flow.work < work_limit {
            flow.drain(node as usize);
        }
    }
    let lowest = flow.nodes.iter().map(|node| node.rank).min().unwrap_or(0);
    flow.nodes.iter().map(|node| node.rank - lowest).collect()
}

#[derive(Clone, Default)]
struct Node {
    rank: u32,
    surplus: i32,
    /// The last search that reached this node, and the edge it came by.
    search: u32,
    via: u32,
}

struct Flow<'a> {
    dag: &'a Dag,
    nodes: Vec<Node>,
    carried: Vec<i32>,
    reached: Vec<usize>,
    search: u32,
    work: u64,
}

impl<'a> Flow<'a> {
    /// Starts from the earliest ranks, with the flow that needs no search.
    fn new(dag: &'a Dag) -> Self {
        let mut nodes = vec![Node::default(); dag.node_count()];
        let mut carried = vec![0; dag.edges.len()];
        for node in dag.sorted.iter().map(|&node| node as usize) {
            let incoming = &dag.incoming[node];
            let rank =
                incoming.iter().map(|&edge| nodes[dag.ends(edge).0].rank + 1).max().unwrap_or(0);
            let mut surplus = dag.outgoing[node].len() as i32 - incoming.len() as i32;
            for &edge in incoming {
                let source = &mut nodes[dag.ends(edge).0];
                let amount = source.surplus.min(-surplus);
                if amount > 0 && source.rank + 1 == rank {
                    carried[edge as usize] = amount;
                    source.surplus -= amount;
                    surplus += amount;
                }
            }
            nodes[node] = Node { rank, surplus, ..Node::default() };
        }
        Self {
            dag,
            nodes,
            carried,
            reached: Vec::with_capacity(dag.node_count()),
            search: 0,
            work: 0,
        }
    }

    /// One breadth-first search from `origin`, which sends off some surplus or moves some nodes.
    fn drain(&mut self, origin: usize) {
        let dag = self.dag;
        self.search += 1;
        self.nodes[origin].search = self.search;
        self.reached.clear();
        self.reached.push(origin);
        let surplus = self.nodes[origin].surplus;
        let mut visited = 0;
        while let Some(&node) = self.reached.get(visited) {
            visited += 1;
            self.work += (dag.outgoing[node].len() + dag.incoming[node].len()) as u64;
            for &edge in &dag.outgoing[node] {
                if self.slack(edge) == 0 && !self.reach(origin, dag.ends(edge).1, edge) {
                    return;
                }
            }
            for &edge in &dag.incoming[node] {
                if self.carried[edge as usize] > 0 && !self.reach(origin, dag.ends(edge).0, edge) {
                    return;
                }
            }
        }
        if self.nodes[origin].surplus == surplus {
            self.move_reached();
        }
    }

    #[inline]
    fn slack(&self, edge: u32) -> u32 {
        let (source, target) = self.dag.ends(edge);
        self.nodes[target].rank - self.nodes[source].rank - 1
    }

    /// Adds `node` to the search, and says whether the search is still worth going on with.
    #[inline]
    fn reach(&mut self, origin: usize, node: usize, via: u32) -> bool {
        let state = &mut self.nodes[node];
        if state.search == self.search {
            return true;
        }
        (state.search, state.via) = (self.search, via);
        self.reached.push(node);
        if state.surplus >= 0 {
            return true;
        }
        self.send(origin, node);
        self.nodes[origin].surplus > 0 && self.nodes[node].surplus == 0
    }

    /// Sends as much as the path of the search can take. Only edges taken backwards limit it.
    fn send(&mut self, origin: usize, sink: usize) {
        let (dag, nodes) = (self.dag, &self.nodes);
        let mut node = sink;
        let path = std::iter::from_fn(move || {
            (node != origin).then(|| {
                let edge = nodes[node].via;
                let (source, target) = dag.ends(edge);
                let forwards = target == node;
                node = if forwards { source } else { target };
                (edge as usize, forwards)
            })
        });
        let limits =
            path.clone().filter(|&(_, forwards)| !forwards).map(|(edge, _)| self.carried[edge]);
        let amount = limits.fold(nodes[origin].surplus.min(-nodes[sink].surplus), i32::min);
        for (edge, forwards) in path {
            self.carried[edge] += if forwards { amount } else { -amount };
            self.work += 1;
        }
        self.nodes[origin].surplus -= amount;
        self.nodes[sink].surplus += amount;
    }

    /// Moves the reached nodes later, until an edge that leaves them spans one rank.
    fn move_reached(&mut self) {
        let edges = self.reached.iter().flat_map(|&node| &self.dag.outgoing[node]);
        let leaving =
            edges.filter(|&&edge| self.nodes[self.dag.ends(edge).1].search != self.search);
        let distance = leaving.map(|&edge| self.slack(edge)).min().unwrap_or(0);
        for &node in &self.reached {
            self.nodes[node].rank += distance;
        }
    }
}

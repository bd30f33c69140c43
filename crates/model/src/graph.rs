//! Questions about the shape of a plan. A graph is, for each task, the tasks it needs.

use std::collections::{HashMap, HashSet, VecDeque};

use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
};

use crate::TaskIndex;

/// The strongly connected components, each before all that need it.
fn components(needs: &[Vec<TaskIndex>]) -> impl DoubleEndedIterator<Item = Vec<TaskIndex>> + use<> {
    let mut graph = DiGraph::<(), ()>::with_capacity(needs.len(), 0);
    for _ in needs {
        graph.add_node(());
    }
    for (task, needs) in needs.iter().enumerate() {
        for &need in needs {
            graph.add_edge(NodeIndex::new(task), NodeIndex::new(need), ());
        }
    }
    kosaraju_scc(&graph)
        .into_iter()
        .map(|members| members.into_iter().map(NodeIndex::index).collect())
}

/// Every task after all that it needs, as far as cycles allow.
pub fn needs_first(needs: &[Vec<TaskIndex>]) -> impl DoubleEndedIterator<Item = TaskIndex> + use<> {
    components(needs).flatten()
}

/// `from`, and all that `next` leads to from there, each once and nearest first.
pub(crate) fn reach<'a>(
    from: &[TaskIndex],
    next: impl Fn(TaskIndex) -> &'a [TaskIndex],
) -> Vec<TaskIndex> {
    let mut seen = HashSet::new();
    let mut reached: Vec<_> = from.iter().copied().filter(|&task| seen.insert(task)).collect();
    let mut visited = 0;
    while let Some(&task) = reached.get(visited) {
        reached.extend(next(task).iter().filter(|&&other| seen.insert(other)));
        visited += 1;
    }
    reached
}

/// One shortest cycle from each knot in the graph. Each task in it needs the next, and the last
/// needs the first.
pub fn cycles(needs: &[Vec<TaskIndex>]) -> Vec<Vec<TaskIndex>> {
    let knots = components(needs)
        .filter(|members| members.len() > 1 || needs[members[0]].contains(&members[0]));
    let mut cycles: Vec<_> = knots.filter_map(|members| shortest_cycle(needs, &members)).collect();
    cycles.sort();
    cycles
}

fn shortest_cycle(needs: &[Vec<TaskIndex>], members: &[TaskIndex]) -> Option<Vec<TaskIndex>> {
    let start = *members.iter().min()?;
    let members: HashSet<_> = members.iter().collect();
    let mut reached_from = HashMap::new();
    let mut frontier = VecDeque::from([start]);
    while let Some(task) = frontier.pop_front() {
        for &need in needs[task].iter().filter(|need| members.contains(need)) {
            if need == start {
                let mut path: Vec<_> =
                    std::iter::successors(Some(task), |step| reached_from.get(step).copied())
                        .collect();
                path.reverse();
                return Some(path);
            }
            reached_from.entry(need).or_insert_with(|| {
                frontier.push_back(need);
                task
            });
        }
    }
    None
}

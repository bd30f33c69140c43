//! Which nodes and edges are brought out by the selection, the filter and the critical path.

use leptos::prelude::*;
use model::Status;

use crate::{sketch::Figure, state::Board};

#[derive(Default)]
pub struct Emphasis {
    selected: Vec<bool>,
    /// The nodes in the lineage or on the critical path, if either is shown.
    spotlight: Option<Vec<bool>>,
    filter: Vec<Status>,
    /// The edges to ink in: the selected task's ancestry and descent, and the critical path.
    pub lineage: Vec<usize>,
    pub critical: Vec<usize>,
}

impl Emphasis {
    pub fn of(board: Board, figure: &Figure) -> Self {
        let nobody = || vec![false; figure.ids.len()];
        let mut emphasis =
            Self { selected: nobody(), filter: board.filter.get_untracked(), ..Self::default() };
        let selection = board.selection.read_untracked();
        let chosen: Vec<_> = selection.iter().filter_map(|id| figure.find(id)).collect();
        for &node in &chosen {
            emphasis.selected[node] = true;
        }
        if let [node] = chosen[..] {
            let lit = emphasis.spotlight.insert(nobody());
            emphasis.lineage = reach(node, &figure.incoming, |edge| figure.edges[edge].0, lit);
            emphasis.lineage.extend(reach(
                node,
                &figure.outgoing,
                |edge| figure.edges[edge].1,
                lit,
            ));
        }
        if board.shows_critical_path.get_untracked() {
            let run = board.run.read_untracked();
            let in_figure = |task| figure.find(&run.task(task).def.id);
            let path: Vec<_> = run.critical_path().into_iter().filter_map(in_figure).collect();
            let lit = emphasis.spotlight.get_or_insert_with(nobody);
            path.iter().chain(&chosen).for_each(|&node| lit[node] = true);
            let joining = |step: &[usize]| {
                let mut leaving = figure.outgoing[step[0]].iter().copied();
                leaving.find(|&edge| figure.edges[edge].1 == step[1])
            };
            emphasis.critical = path.windows(2).filter_map(joining).collect();
            emphasis.lineage.extend(&emphasis.critical);
        }
        emphasis
    }

    pub fn dims_the_rest(&self) -> bool {
        self.spotlight.is_some() || !self.filter.is_empty()
    }

    pub fn is_selected(&self, node: usize) -> bool {
        self.selected.get(node) == Some(&true)
    }

    pub fn is_lit(&self, node: usize, status: Status) -> bool {
        self.dims_the_rest()
            && self.spotlight.as_ref().is_none_or(|lit| lit[node])
            && (self.filter.is_empty() || self.filter.contains(&status))
    }
}

/// Lights all that can be reached from `start` along `links`, and returns the edges taken.
fn reach(
    start: usize,
    links: &[Vec<usize>],
    far_end: impl Fn(usize) -> usize,
    lit: &mut [bool],
) -> Vec<usize> {
    lit[start] = true;
    let (mut taken, mut open) = (Vec::new(), vec![start]);
    while let Some(node) = open.pop() {
        for &edge in &links[node] {
            taken.push(edge);
            if !std::mem::replace(&mut lit[far_end(edge)], true) {
                open.push(far_end(edge));
            }
        }
    }
    taken
}

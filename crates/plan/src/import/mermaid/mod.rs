//! Mermaid flowcharts. `a --> b` puts `a` first.

mod chart;
mod label;
mod syntax;

use std::collections::HashSet;

pub use self::chart::Chart;
use self::{
    chart::{Link, NodeIndex},
    syntax::Stroke,
};
use super::{
    Result,
    sketch::{Basis, Item, ItemIndex, Sketch, State, room_for},
};

/// Of several charts in one document, the largest is taken for the plan.
pub fn read(charts: &[Chart]) -> Result<Sketch> {
    let mut sketch = Sketch::default();
    let Some(chart) = charts.iter().rev().max_by_key(|chart| chart.nodes.len()) else {
        return Ok(sketch);
    };
    for other in charts.iter().filter(|other| other.line != chart.line) {
        sketch.notes.add("Left out smaller flowcharts", format!("line {}", other.line));
    }
    sketch.objective.clone_from(&chart.title);
    let is_frame = chart.frames();
    for (index, &is_frame) in is_frame.iter().enumerate() {
        let node = &chart.nodes[index];
        let label = node.label.as_deref().filter(|label| !label.is_empty()).unwrap_or(&node.id);
        if is_frame {
            sketch.add_group(node.id.clone(), label)?;
            continue;
        }
        let (state, note) = match () {
            () if node.has_finished_class || label.contains('✅') => {
                (State::Done, Some("Taken as finished, by their class or check mark"))
            }
            () if node.is_decision => (
                State::Held(label.to_owned()),
                Some("Made decisions into gates; approving one starts all of its branches"),
            ),
            () => (State::Open, None),
        };
        let spec = if matches!(state, State::Held(_)) { "" } else { label }.to_owned();
        let group = chart.around(index).last().filter(|&outer| chart.nodes[outer].parent.is_none());
        sketch.add(Item { id: node.id.clone(), title: label.to_owned(), spec, state, group })?;
        note.into_iter().for_each(|note| sketch.note(note, index));
    }
    sketch
        .notes
        .add("A flowchart has titles only, so the title is the whole spec of", "every task");
    let items: Vec<_> = (0..chart.nodes.len()).map(|node| vec![node]).collect();
    chart.link_into(&mut sketch, &items)?;
    Ok(sketch)
}

impl Chart {
    /// Which nodes are subgraphs with something in them.
    pub fn frames(&self) -> Vec<bool> {
        let mut is_frame = vec![false; self.nodes.len()];
        self.nodes.iter().filter_map(|node| node.parent).for_each(|outer| is_frame[outer] = true);
        is_frame
    }

    /// Adds the links, given the items that each node stands for, and returns them as
    /// `(need, task)`.
    pub fn link_into(
        &self,
        sketch: &mut Sketch,
        items: &[Vec<ItemIndex>],
    ) -> Result<Vec<(ItemIndex, ItemIndex)>> {
        let (firsts, lasts) = self.ends();
        let mut linked = Vec::new();
        for link in &self.links {
            let subject = || format!("{} to {}", self.nodes[link.from].id, self.nodes[link.to].id);
            let (basis, note) = match link.stroke {
                Stroke::Arrow => (Basis::Stated, None),
                Stroke::Dotted => (Basis::Guessed, Some("Read dotted arrows as dependencies")),
                Stroke::Undirected => {
                    (Basis::Guessed, Some("Read links without one direction from left to right"))
                }
                Stroke::Invisible => {
                    sketch.notes.add("Dropped invisible links", subject());
                    continue;
                }
            };
            let joins_a_subgraph =
                [link.from, link.to].iter().any(|&end| self.nodes[end].is_subgraph);
            let notes = [
                note,
                link.is_labelled.then_some("Dropped the labels of links"),
                joins_a_subgraph.then_some(
                    "Read a subgraph's link as one from its last tasks, or to its first",
                ),
            ];
            notes.into_iter().flatten().for_each(|note| sketch.notes.add(note, subject()));
            let [needs, tasks] = [&lasts[link.from], &firsts[link.to]].map(|nodes| {
                nodes.iter().flat_map(|&node| &items[node]).copied().collect::<Vec<_>>()
            });
            room_for(linked.len() + needs.len() * tasks.len())?;
            sketch.link(&needs, &tasks, basis)?;
            linked
                .extend(needs.iter().flat_map(|&need| tasks.iter().map(move |&task| (need, task))));
        }
        Ok(linked)
    }

    /// For each node, where a link to it arrives and where one from it leaves: the node itself, or
    /// a subgraph's first and last nodes.
    fn ends(&self) -> (Vec<Vec<NodeIndex>>, Vec<Vec<NodeIndex>>) {
        let is_frame = self.frames();
        let ends = |inner_end: fn(&Link) -> NodeIndex| {
            let mut linked_within = HashSet::new();
            for link in self.links.iter().filter(|link| link.stroke == Stroke::Arrow) {
                let shared = self
                    .around(link.from)
                    .filter(|&outer| self.around(link.to).any(|other| other == outer));
                linked_within.extend(shared.map(|outer| (outer, inner_end(link))));
            }
            let (mut all, mut ends) =
                (vec![Vec::new(); is_frame.len()], vec![Vec::new(); is_frame.len()]);
            for node in (0..is_frame.len()).filter(|&node| !is_frame[node]) {
                for outer in std::iter::once(node).chain(self.around(node)) {
                    all[outer].push(node);
                    ends[outer].extend((!linked_within.contains(&(outer, node))).then_some(node));
                }
            }
            // A subgraph that is one loop has no end.
            ends.into_iter()
                .zip(all)
                .map(|(ends, all)| if ends.is_empty() { all } else { ends })
                .collect()
        };
        (ends(|link| link.to), ends(|link| link.from))
    }
}

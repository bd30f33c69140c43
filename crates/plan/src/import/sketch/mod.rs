//! A graph as another tool states it, with its repeated ids, loose ends and loops.

mod finish;

use std::collections::HashMap;

use model::limits;

use super::{Result, clip, knots, notes::Notes};
use crate::diagnostic::Place;

const ID_CHARS: usize = 180;
/// Finished and dropped items may be many more than the tasks that are left.
const MAX_ITEMS: usize = limits::TASKS * 10;
const MAX_EDGES: usize = limits::EDGES * 2;

/// An item's place in [`Sketch::items`].
pub type ItemIndex = usize;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Open,
    Done,
    /// Waits for a person's answer to this question.
    Held(String),
    /// Not in the plan. What needed it needs its needs instead.
    LeftOut,
}

#[derive(Default)]
pub struct Item {
    pub id: String,
    pub title: String,
    /// Empty for an item that is only a decision.
    pub spec: String,
    pub state: State,
    /// The item that takes this one in when grouping.
    pub group: Option<ItemIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Stated,
    Guessed,
    /// A whole needs each of its parts, which is said only of those that no other part follows.
    Part,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub need: ItemIndex,
    pub task: ItemIndex,
    pub basis: Basis,
}

#[derive(Default)]
pub struct Sketch {
    pub objective: Option<String>,
    pub items: Vec<Item>,
    pub notes: Notes,
    edges: Vec<Edge>,
    /// With how often each was asked for again.
    by_id: HashMap<String, (ItemIndex, usize)>,
}

impl Sketch {
    pub fn add(&mut self, mut item: Item) -> Result<ItemIndex> {
        if self.items.len() == MAX_ITEMS {
            return Err(too_many_tasks());
        }
        let wanted = id_of(&item.id);
        item.id.clone_from(&wanted);
        while self.by_id.contains_key(&item.id) {
            let repeats = self.by_id.get_mut(&wanted).map_or(0, |(_, repeats)| {
                *repeats += 1;
                *repeats
            });
            item.id = format!("{wanted}-{}", repeats + 1);
        }
        if item.id != wanted {
            self.notes.add("Renamed, as the id was taken", format!("{wanted} to {}", item.id));
        }
        self.by_id.insert(item.id.clone(), (self.items.len(), 0));
        self.items.push(item);
        Ok(self.items.len() - 1)
    }

    /// An item that is in the plan only when grouping puts others into it.
    pub fn add_group(&mut self, id: String, title: &str) -> Result<ItemIndex> {
        let group = Some(self.items.len());
        self.add(Item {
            id,
            title: title.to_owned(),
            state: State::LeftOut,
            group,
            spec: String::new(),
        })
    }

    pub fn find(&self, id: &str) -> Option<ItemIndex> {
        self.by_id.get(&id_of(id)).map(|&(index, _)| index)
    }

    /// Like [`Sketch::find`], and notes a need that does not exist.
    pub fn find_need(&mut self, task: ItemIndex, id: &str) -> Option<ItemIndex> {
        let found = self.find(id);
        if found.is_none() {
            let subject = format!("{} needs {}", self.items[task].id, id_of(id));
            self.notes.add("Dropped a dangling dependency, on an id that is not there", subject);
        }
        found
    }

    pub fn note(&mut self, kind: &'static str, item: ItemIndex) {
        self.notes.add(kind, &self.items[item].id);
    }

    pub fn note_edge(&mut self, kind: &'static str, need: ItemIndex, task: ItemIndex) {
        self.notes.add(kind, format!("{} needs {}", self.items[task].id, self.items[need].id));
    }

    /// Every one of `tasks` needs every one of `needs`.
    pub fn link(&mut self, needs: &[ItemIndex], tasks: &[ItemIndex], basis: Basis) -> Result<()> {
        room_for(self.edges.len() + needs.len() * tasks.len())?;
        for &task in tasks {
            self.edges.extend(needs.iter().map(|&need| Edge { need, task, basis }));
        }
        Ok(())
    }

    /// The items in the order of the file, except that each comes after its needs.
    pub fn sequence(&mut self) -> Vec<ItemIndex> {
        self.untie();
        let place = knots::nearest_to_file_order(self.items.len(), self.edges.iter());
        let mut items: Vec<_> = (0..self.items.len()).collect();
        items.sort_by_key(|&item| place[item]);
        items
    }

    fn untie(&mut self) {
        for edge in self.edges.extract_if(.., |edge| edge.need == edge.task) {
            self.notes.add("Dropped a dependency on itself", &self.items[edge.task].id);
        }
        for edge in knots::untie(self.items.len(), &mut self.edges) {
            self.note_edge("Dropped a dependency that closes a loop", edge.need, edge.task);
        }
    }
}

fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    clip(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), most)
}

fn id_of(text: &str) -> String {
    Some(one_line(text, ID_CHARS)).filter(|id| !id.is_empty()).unwrap_or_else(|| "task".to_owned())
}

fn too_many_tasks() -> crate::Diagnostic {
    Place::START.problem("this file is over the limit of 10,000 tasks")
}

fn too_many_edges() -> crate::Diagnostic {
    Place::START.problem("this file is over the limit of 100,000 edges")
}

/// Refuses work on a graph that cannot end up within the limit.
pub fn room_for(edges: usize) -> Result<()> {
    if edges > MAX_EDGES { Err(too_many_edges()) } else { Ok(()) }
}

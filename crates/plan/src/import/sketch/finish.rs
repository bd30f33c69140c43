//! Makes a sketch into a sound plan.

use std::collections::{HashMap, HashSet};

use model::{GateDef, Plan, TaskDef, TaskId, Work, limits};

use super::{
    Basis, Item, ItemIndex, Sketch, State, one_line, room_for, too_many_edges, too_many_tasks,
};
use crate::{
    diagnostic::Place,
    import::{Result, Selection, paragraphs},
    yaml,
};

const TITLE_CHARS: usize = 100;

impl Sketch {
    pub fn finish(mut self, selection: &Selection) -> Result<(Plan, Vec<String>)> {
        if selection.group {
            self.merge_groups();
        }
        if selection.unfinished {
            // What a finished item needed holds nothing up.
            self.edges.retain(|edge| self.items[edge.task].state != State::Done);
            for item in self.items.iter_mut().filter(|item| item.state == State::Done) {
                item.state = State::LeftOut;
                self.notes.add("Left out, as finished", &item.id);
            }
        }
        self.untie();
        let needs = self.without_followed_parts(self.needs()?);
        let ids: Vec<TaskId> = self.items.iter().map(|item| item.id.as_str().into()).collect();
        let kept =
            self.items.into_iter().zip(needs).filter(|(item, _)| item.state != State::LeftOut);
        let task = |(item, needs): (Item, Vec<ItemIndex>)| TaskDef {
            needs: needs.into_iter().map(|need| ids[need].clone()).collect(),
            ..item.into_task()
        };
        let tasks: Vec<_> = kept.map(task).collect();
        within_limits(&tasks)?;
        let objective = self.objective.as_deref().and_then(title_of);
        Ok((Plan { objective, tasks, ..Plan::default() }, self.notes.sentences()))
    }

    fn merge_groups(&mut self) {
        let mut members = vec![Vec::new(); self.items.len()];
        let mut merged_into: Vec<_> = (0..self.items.len()).collect();
        for (index, item) in self.items.iter().enumerate() {
            if let Some(group) = item.group.filter(|_| item.state != State::LeftOut) {
                members[group].push(index);
                merged_into[index] = group;
            }
        }
        for (group, members) in
            members.iter().enumerate().filter(|(_, members)| !members.is_empty())
        {
            let items = || members.iter().map(|&member| &self.items[member]);
            let open = || items().filter(|item| item.state != State::Done);
            let state = open().find(|item| item.state != State::Open).or(open().next());
            let state = state.map_or(State::Done, |item| item.state.clone());
            let steps = items().map(|item| match item.state {
                State::Done => format!("## {} (finished already)\n\n{}", item.id, item.title),
                _ => format!("## {}\n\n{}", item.id, item.spec),
            });
            let heading = format!("# {}", self.items[group].title);
            let spec = paragraphs(std::iter::once(heading).chain(steps));
            members.iter().for_each(|&member| self.items[member].state = State::LeftOut);
            (self.items[group].spec, self.items[group].state) = (spec, state);
        }
        self.edges.retain_mut(|edge| {
            (edge.need, edge.task) = (merged_into[edge.need], merged_into[edge.task]);
            edge.need != edge.task
        });
    }

    /// For each item, the items that it needs and that stay in the plan.
    fn needs(&self) -> Result<Vec<Vec<ItemIndex>>> {
        let mut needs = vec![Vec::new(); self.items.len()];
        let mut seen = HashSet::new();
        for edge in self.edges.iter().filter(|edge| seen.insert((edge.need, edge.task))) {
            needs[edge.task].push(edge.need);
        }
        let is_left_out = |&item: &ItemIndex| self.items[item].state == State::LeftOut;
        let mut bridged = 0;
        for task in model::needs_first(&needs) {
            for gone in needs[task].extract_if(.., |need| is_left_out(need)).collect::<Vec<_>>() {
                bridged += needs[gone].len();
                room_for(bridged)?;
                let inherited = needs[gone].clone();
                needs[task].extend(inherited.into_iter().filter(|&need| seen.insert((need, task))));
            }
        }
        Ok(needs)
    }

    fn without_followed_parts(&self, needs: Vec<Vec<ItemIndex>>) -> Vec<Vec<ItemIndex>> {
        let mut is_part = HashMap::new();
        for edge in &self.edges {
            *is_part.entry((edge.need, edge.task)).or_insert(true) &= edge.basis == Basis::Part;
        }
        let is_done = |item: ItemIndex| self.items[item].state == State::Done;
        let kept = |(whole, own): (ItemIndex, &Vec<ItemIndex>)| {
            let is_part = |need: ItemIndex| is_part.get(&(need, whole)) == Some(&true);
            // A finished part does not make the whole wait for an unfinished one.
            let before = |&part: &ItemIndex| {
                needs[part].iter().filter(move |&&need| !is_done(part) || is_done(need))
            };
            let followed: HashSet<_> =
                own.iter().filter(|&&need| is_part(need)).flat_map(before).collect();
            own.iter()
                .copied()
                .filter(|need| !(followed.contains(need) && is_part(*need)))
                .collect()
        };
        needs.iter().enumerate().map(kept).collect()
    }
}

impl Item {
    fn into_task(self) -> TaskDef {
        let gate = match &self.state {
            State::Held(question) => title_of(question),
            _ => None,
        };
        let spec = self.spec.replace('\0', "");
        let work = match (spec.trim().is_empty(), &gate) {
            (false, _) => Work::Spec(spec),
            (true, Some(_)) => Work::Decision,
            (true, None) => Work::Spec(self.id.clone()),
        };
        TaskDef {
            title: title_of(&self.title).filter(|title| *title != self.id),
            gate: gate.map(|question| GateDef { question, options: Vec::new() }),
            done: self.state == State::Done,
            ..TaskDef::new(self.id.into(), work)
        }
    }
}

fn title_of(text: &str) -> Option<String> {
    Some(one_line(text, TITLE_CHARS)).filter(|title| !title.is_empty())
}

fn within_limits(tasks: &[TaskDef]) -> Result<()> {
    let total = |size: fn(&TaskDef) -> usize| tasks.iter().map(size).sum::<usize>();
    Err(match tasks.len() {
        0 => Place::START.problem("there is no task in this file that is left to import"),
        count if count > limits::TASKS => too_many_tasks(),
        _ if total(|task| task.needs.len()) > limits::EDGES => too_many_edges(),
        _ if total(|task| task.text().len()) > limits::PLAN_BYTES => {
            Place::START.problem(yaml::TOO_LARGE)
        }
        _ => return Ok(()),
    })
}

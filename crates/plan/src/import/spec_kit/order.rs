//! The edges of a `tasks.md`: those that it states, those of a flowchart in it, and its own order.

use std::collections::{HashMap, HashSet};

use super::{
    list::{List, Task},
    words::{self, Mention},
};
use crate::import::{
    Result,
    markdown::Document,
    mermaid::Chart,
    sketch::{Basis, Item, ItemIndex, Sketch, State, room_for},
};

pub fn link(sketch: &mut Sketch, list: &List<'_>, document: &Document<'_>) -> Result<()> {
    let mut order = Order {
        sketch,
        tasks: &list.tasks,
        charted: HashSet::new(),
        led: HashSet::new(),
        followed: HashSet::new(),
        named: 0,
    };
    for chart in document.charts() {
        match chart {
            Ok(chart) => order.follow_chart(&chart)?,
            Err(problem) => order.sketch.notes.add(
                "Did not use a flowchart that cannot be read",
                format!("line {}", problem.line),
            ),
        }
    }
    order.follow_stated()?;
    let mut sequence = order.sketch.sequence();
    sequence.retain(|&item| item < list.tasks.len());
    let steps = steps(&list.tasks, &sequence);
    order.follow_steps(&steps)?;
    order.follow_prose(&list.prose, &steps)
}

/// The list cut into single tasks and runs of `[P]` neighbours.
fn steps(tasks: &[Task<'_>], sequence: &[ItemIndex]) -> Vec<Vec<ItemIndex>> {
    let are_neighbours = |&one: &ItemIndex, &other: &ItemIndex| {
        let [one, other] = [&tasks[one], &tasks[other]];
        one.is_parallel && other.is_parallel && one.section == other.section
    };
    sequence.chunk_by(are_neighbours).map(<[_]>::to_vec).collect()
}

fn file<'a>(task: &Task<'a>) -> Option<&'a str> {
    let field = task.body.iter().find(|line| line.text.starts_with("**File"));
    field.and_then(|line| line.text.split('`').nth(1)).or_else(|| words::file(task.text))
}

struct Order<'a> {
    sketch: &'a mut Sketch,
    tasks: &'a [Task<'a>],
    /// The tasks that a flowchart links, and those of them that it gives a need.
    charted: HashSet<ItemIndex>,
    led: HashSet<ItemIndex>,
    /// Those that it gives a dependent.
    followed: HashSet<ItemIndex>,

    /// How many tasks ranges have stood for so far, which bounds the work.
    named: usize,
}

impl Order<'_> {
    fn resolve(&mut self, mentions: &[Mention<'_>]) -> Result<Vec<ItemIndex>> {
        let mut found = Vec::new();
        for &(first, last) in mentions {
            let find = |id| self.sketch.find(id).filter(|&index| index < self.tasks.len());
            let before = found.len();
            match (find(first), last.and_then(find)) {
                (Some(first), Some(last)) => found.extend(first.min(last)..=first.max(last)),
                (first, last) => found.extend(first.or(last)),
            }
            self.named += found.len() - before;
            room_for(self.named)?;
        }
        Ok(found)
    }

    fn follow_chart(&mut self, chart: &Chart) -> Result<()> {
        let is_frame = chart.frames();
        let mut items = Vec::new();
        for node in &chart.nodes {
            let by_label = || words::mentions(node.label.as_deref().unwrap_or_default());
            let mentions = match by_label()[..] {
                [range @ (_, Some(_)), ..] => vec![range],
                _ if words::leading_id(&node.id).is_some()
                    && self.sketch.find(&node.id).is_some() =>
                {
                    vec![(node.id.as_str(), None)]
                }
                _ => by_label(),
            };
            items.push(self.resolve(&mentions)?);
        }
        let nodes = || (0..items.len()).filter(|&node| !is_frame[node]);
        let strangers: Vec<_> = nodes().filter(|&node| items[node].is_empty()).collect();
        let subject = format!("line {}", chart.line);
        if strangers.len() * 2 >= nodes().count() {
            self.sketch
                .notes
                .add("Did not use a flowchart that is not about single tasks", subject);
            return Ok(());
        }
        self.sketch.notes.add("Took the order from the flowchart", subject);
        for node in strangers {
            let id = format!("{}:{}", chart.line, chart.nodes[node].id);
            items[node].push(self.sketch.add(Item {
                id,
                state: State::LeftOut,
                ..Item::default()
            })?);
            self.sketch
                .notes
                .add("Left out nodes of the flowchart that are no task", &chart.nodes[node].id);
        }
        for (need, task) in chart.link_into(self.sketch, &items)? {
            self.charted.extend([need, task]);
            self.led.insert(task);
            self.followed.insert(need);
        }
        Ok(())
    }

    fn follow_stated(&mut self) -> Result<()> {
        for (index, task) in self.tasks.iter().enumerate() {
            let body = task.body.iter().filter(|line| !line.in_fence).map(|line| line.text);
            let mentions: Vec<_> = std::iter::once(task.text)
                .chain(body)
                .flat_map(words::needs)
                .chain(words::id_cells(task.text))
                .collect();
            for id in mentions.iter().flat_map(|&(first, last)| [Some(first), last]).flatten() {
                // Another letter is more likely a code, such as E501.
                if id[..1] == task.id[..1] {
                    self.sketch.find_need(index, id);
                }
            }
            let needs = self.resolve(&mentions)?;
            self.sketch.link(&needs, &[index], Basis::Stated)?;
        }
        Ok(())
    }

    /// A flowchart that does not tie a phase to the one before has not said that they are apart.
    fn infer(&mut self, need: ItemIndex, task: ItemIndex) -> Result<bool> {
        let is_settled = self.charted.contains(&need)
            && self.charted.contains(&task)
            && (self.led.contains(&task) || self.tasks[need].phase == self.tasks[task].phase);
        if !is_settled {
            self.sketch.link(&[need], &[task], Basis::Guessed)?;
        }
        Ok(!is_settled)
    }

    fn follow_steps(&mut self, steps: &[Vec<ItemIndex>]) -> Result<()> {
        // A finished task holds nothing up, so what is open also follows the last open tasks.
        let (mut last, mut last_open): (&[ItemIndex], Vec<ItemIndex>) = (&[], Vec::new());
        let (mut inferred, mut ends_of_chart) = (false, Vec::new());
        for step in steps {
            room_for(step.len() * (last.len() + last_open.len() + ends_of_chart.len()))?;
            let mut by_file = HashMap::new();
            for &task in step {
                let open = if self.tasks[task].is_done { &[][..] } else { &last_open };
                let ends = if self.charted.contains(&task) { &[][..] } else { &ends_of_chart };
                for &need in last.iter().chain(open).chain(ends) {
                    inferred |= self.infer(need, task)?;
                }
                let same_file = file(&self.tasks[task]).and_then(|file| by_file.insert(file, task));
                if let Some(need) = same_file
                    && self.infer(need, task)?
                {
                    self.sketch.note_edge(
                        "Put in series, though marked [P], as they name the same file",
                        need,
                        task,
                    );
                }
            }
            if step.iter().any(|task| !self.charted.contains(task)) {
                ends_of_chart.clear();
            }
            ends_of_chart.extend(
                step.iter().filter(|task| self.led.contains(task) && !self.followed.contains(task)),
            );
            let open: Vec<_> =
                step.iter().copied().filter(|&task| !self.tasks[task].is_done).collect();
            (last, last_open) = (step, if open.is_empty() { last_open } else { open });
        }
        if inferred {
            let scope = if self.charted.is_empty() {
                "every task"
            } else {
                "where the flowchart is silent"
            };
            self.sketch.notes.add("Inferred the order: phases and tasks go in series, and only [P] neighbours side by side", scope);
        }
        Ok(())
    }

    /// Prose is easy to misread, so it only ever holds back tasks that would run side by side.
    fn follow_prose(&mut self, prose: &[&str], steps: &[Vec<ItemIndex>]) -> Result<()> {
        let mut step_of = vec![0; self.tasks.len()];
        for (number, step) in steps.iter().enumerate() {
            step.iter().for_each(|&task| step_of[task] = number);
        }
        let mut pairs = 0;
        for (first, then) in prose.iter().flat_map(|line| words::orders(line)) {
            let (needs, tasks) = (self.resolve(&first)?, self.resolve(&then)?);
            pairs += needs.len() * tasks.len();
            room_for(pairs)?;
            if needs.iter().any(|need| tasks.contains(need)) {
                continue;
            }
            for (need, task) in
                needs.iter().flat_map(|&need| tasks.iter().map(move |&task| (need, task)))
            {
                if step_of[need] > step_of[task] {
                    self.sketch.note_edge(
                        "Kept the list's order, though the prose seems to say",
                        need,
                        task,
                    );
                } else if step_of[need] == step_of[task] && need != task {
                    self.sketch.link(&[need], &[task], Basis::Guessed)?;
                    self.sketch.note_edge(
                        "Put in series, though marked [P], as the prose says so",
                        need,
                        task,
                    );
                }
            }
        }
        Ok(())
    }
}

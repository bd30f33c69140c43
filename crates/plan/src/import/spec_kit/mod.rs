//! spec-kit's `tasks.md`. It states few edges, so the order is mostly inferred from its layout.

mod list;
mod order;
mod words;

use self::list::{List, Task};
use super::{
    Result, clip,
    markdown::Document,
    paragraphs,
    sketch::{Item, Sketch, State},
};

/// How much of a heading or a goal each task repeats.
const CONTEXT_CHARS: usize = 300;

/// `None` for a document without tasks. A task's place in the list is its item's in the sketch.
pub fn read(document: &Document<'_>) -> Result<Option<Sketch>> {
    let mut sketch = Sketch::default();
    let Some(list) = List::new(document, &mut sketch.notes) else { return Ok(None) };
    let feature =
        list.title.map(|title| title.split_once("Tasks:").map_or(title, |(_, name)| name.trim()));
    sketch.objective = feature.map(str::to_owned);
    for task in &list.tasks {
        sketch.add(Item {
            id: task.id.to_owned(),
            title: task
                .text
                .split(" | ")
                .next()
                .unwrap_or_default()
                .replace("**", "")
                .replace('`', ""),
            spec: spec(task, &list, feature),
            state: if task.is_done { State::Done } else { State::Open },
            group: None,
        })?;
    }
    let mut next = 0;
    for (tasks, number) in list.tasks.chunk_by(|one, other| one.phase == other.phase).zip(1..) {
        let group =
            sketch.add_group(format!("phase-{number}"), list.phases[tasks[0].phase].title)?;
        sketch.items[next..next + tasks.len()].iter_mut().for_each(|item| item.group = Some(group));
        next += tasks.len();
    }
    order::link(&mut sketch, &list, document)?;
    Ok(Some(sketch))
}

fn spec(task: &Task<'_>, list: &List<'_>, feature: Option<&str>) -> String {
    let written = task.body.iter().filter(|line| !line.text.is_empty());
    let margin = written.map(|line| line.indent).min().unwrap_or(0);
    let body =
        task.body.iter().map(|line| " ".repeat(line.indent.saturating_sub(margin)) + line.text);
    let phase = &list.phases[task.phase];
    let context = [feature, Some(phase.title), phase.goal, list.input].into_iter().flatten();
    let context = context
        .filter(|line| !line.is_empty())
        .map(|line| format!("\n- {}", clip(line, CONTEXT_CHARS)));
    let context: String = context.collect();
    let whole = if context.is_empty() {
        context
    } else {
        format!("This is one task of a larger list:{context}")
    };
    paragraphs([task.text.to_owned(), body.collect::<Vec<_>>().join("\n"), whole])
}

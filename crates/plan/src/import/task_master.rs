//! task-master's `tasks.json`. A task comes after its subtasks, which come after its dependencies.

use serde_json::Value;

use super::{
    Result, clip, json, paragraphs,
    sketch::{Basis, Item, ItemIndex, Sketch, State},
    status,
};
use crate::{diagnostic::Place, fields};

/// How much of a task's text each of its subtasks is given.
const CONTEXT_CHARS: usize = 1_500;

struct Task<'a> {
    index: ItemIndex,
    /// As the file has it, where the item's may have been changed.
    id: String,
    source: &'a Value,
    subtasks: Vec<(ItemIndex, &'a Value)>,
}

/// The older layout is one tag without a name.
fn tags(root: &Value) -> Vec<(&str, &Value)> {
    let named = root.as_object().into_iter().flatten().map(|(name, tag)| (name.as_str(), tag));
    named.chain([("", root)]).filter(|(_, tag)| tag["tasks"].is_array()).collect()
}

pub fn is_meant(root: &Value) -> bool {
    let tasks = || tags(root).into_iter().flat_map(|(_, tag)| json::list(&tag["tasks"]));
    let has = |keys: &[&str]| tasks().any(|task| keys.iter().any(|key| task.get(key).is_some()));
    let is_ours = fields::PLAN
        .iter()
        .any(|field| !["tasks", "$schema"].contains(&field.key) && root[field.key].is_string());
    !is_ours
        && !has(&["spec", "run", "needs"])
        && has(&["status", "dependencies", "subtasks", "details", "testStrategy"])
}

pub fn read(root: &Value, wanted: Option<&str>) -> Result<Sketch> {
    let mut sketch = Sketch::default();
    let tag = choose_tag(&mut sketch, root, wanted)?;
    let mut tasks = Vec::new();
    for (position, source) in json::list(&tag["tasks"]).iter().enumerate() {
        if source.is_object() {
            tasks.push(add_task(&mut sketch, source, position)?);
        } else {
            sketch.notes.add("Left out, as not a task", format!("entry {}", position + 1));
        }
    }
    for task in &tasks {
        link(&mut sketch, task)?;
    }
    Ok(sketch)
}

fn choose_tag<'a>(sketch: &mut Sketch, root: &'a Value, wanted: Option<&str>) -> Result<&'a Value> {
    let size = |tag: &Value| json::list(&tag["tasks"]).len();
    let mut tags = tags(root);
    tags.retain(|(_, tag)| size(tag) > 0);
    let is_named = |name: &str| name == wanted.unwrap_or("master");
    let named =
        tags.iter().find(|(name, _)| is_named(if name.is_empty() { "master" } else { name }));
    let Some(&(name, tag)) = named.or(tags.first().filter(|_| wanted.is_none())) else {
        let names: Vec<_> = tags.iter().map(|(name, _)| *name).collect();
        let wanted = wanted.unwrap_or_default();
        return Err(Place::START.problem(match names[..] {
            [""] => format!("there is no tag `{wanted}`; this file has the layout without tags"),
            _ => format!("no tag `{wanted}` has tasks; these do: {}", names.join(", ")),
        }));
    };
    if wanted.is_none() && tags.len() > 1 {
        sketch.notes.add("Imported one tag", name);
        for (other, tag) in tags.iter().filter(|(other, _)| *other != name) {
            let subject = format!("{other} ({})", size(tag));
            sketch.notes.add("Left out the tasks of other tags, which --tag chooses", subject);
        }
    }
    let project = ["metadata", "meta"].map(|key| json::text(&tag[key]["projectName"]));
    let tag_name = (!name.is_empty()).then(|| format!("task-master: {name}"));
    sketch.objective = project.into_iter().find(|name| !name.is_empty()).or(tag_name);
    Ok(tag)
}

fn id_at(source: &Value, position: usize) -> String {
    Some(json::text(&source["id"]))
        .filter(|id| !id.is_empty())
        .unwrap_or((position + 1).to_string())
}

fn text(source: &Value) -> String {
    paragraphs([
        json::text(&source["title"]),
        json::text(&source["description"]),
        json::text(&source["details"]),
        json::section("Acceptance criteria", &source["acceptanceCriteria"]),
        json::section("How to test it", &source["testStrategy"]),
    ])
}

fn add_item(sketch: &mut Sketch, id: String, source: &Value, spec: String) -> Result<ItemIndex> {
    sketch.add(Item { id, title: json::text(&source["title"]), spec, ..Item::default() })
}

fn add_task<'a>(sketch: &mut Sketch, source: &'a Value, position: usize) -> Result<Task<'a>> {
    let id = clip(&id_at(source, position), 100);
    let index = add_item(sketch, id.clone(), source, text(source))?;
    status::settle(sketch, index, &source["status"]);
    let context = clip(&sketch.items[index].spec, CONTEXT_CHARS);
    let mut task = Task { index, id, source, subtasks: Vec::new() };
    for (position, source) in json::list(&source["subtasks"]).iter().enumerate() {
        let own = id_at(source, position);
        let own = own.strip_prefix(&format!("{}.", task.id)).unwrap_or(&own);
        let id = format!("{}.{own}", sketch.items[index].id);
        let own_text = if source.is_object() { text(source) } else { json::text(source) };
        let whole = format!("This is one step of task {}, which is:\n{context}", task.id);
        let subtask = add_item(sketch, id, source, paragraphs([own_text, whole]))?;
        settle_subtask(sketch, index, subtask, &source["status"]);
        task.subtasks.push((subtask, source));
    }
    if !task.subtasks.is_empty() {
        let parent = &mut sketch.items[index];
        parent.group = Some(index);
        parent.spec += "\n\nIts subtasks come first. Check the whole, and finish what they left.";
    }
    Ok(task)
}

/// What was decided for a task holds for its unfinished subtasks.
fn settle_subtask(sketch: &mut Sketch, task: ItemIndex, subtask: ItemIndex, status: &Value) {
    let state = sketch.items[task].state.clone();
    sketch.items[subtask].group = (state != State::LeftOut).then_some(task);
    let note = match state {
        State::LeftOut => "Left out with their task",
        State::Done if !status::is_over(status) => "Taken as finished, as their task is",
        _ => return status::settle(sketch, subtask, status),
    };
    sketch.items[subtask].state = state;
    sketch.note(note, subtask);
}

fn dependencies(source: &Value) -> impl Iterator<Item = String> {
    json::list(&source["dependencies"]).iter().map(json::text).filter(|id| !id.is_empty())
}

fn link(sketch: &mut Sketch, task: &Task<'_>) -> Result<()> {
    let needs: Vec<_> =
        dependencies(task.source).filter_map(|id| sketch.find_need(task.index, &id)).collect();
    sketch.link(&needs, &[task.index], Basis::Stated)?;

    let outside: Vec<_> =
        needs.into_iter().filter(|&need| sketch.items[need].group != Some(task.index)).collect();

    let mut follows_a_sibling = Vec::new();
    for &(subtask, source) in &task.subtasks {
        let own: Vec<_> = dependencies(source)
            .filter_map(|id| need_of_subtask(sketch, task, subtask, &id))
            .collect();
        sketch.link(&own, &[subtask], Basis::Stated)?;
        sketch.link(&[subtask], &[task.index], Basis::Part)?;
        // An unfinished sibling passes the task's needs on; a finished one holds nothing up.
        let siblings = own
            .iter()
            .map(|&need| &sketch.items[need])
            .filter(|need| need.group == Some(task.index));
        let passes_on =
            |need: &Item| need.state != State::Done || sketch.items[subtask].state == State::Done;
        follows_a_sibling.push(siblings.map(passes_on).reduce(|any, this| any || this));
    }
    let is_unordered = task.subtasks.len() > 1 && follows_a_sibling.iter().all(Option::is_none);
    if is_unordered {
        sketch.note("Put in series the subtasks, which state no order, of", task.index);
    }
    let (mut last, mut last_open) = (None, None);
    for (&(subtask, _), follows) in task.subtasks.iter().zip(follows_a_sibling) {
        let is_done = sketch.items[subtask].state == State::Done;
        if is_unordered {
            let before: Vec<_> = last.into_iter().chain(last_open.filter(|_| !is_done)).collect();
            sketch.link(&before, &[subtask], Basis::Guessed)?;
        }
        let follows_in_series = is_unordered && if is_done { last } else { last_open }.is_some();
        if follows != Some(true) && !follows_in_series {
            sketch.link(&outside, &[subtask], Basis::Guessed)?;
            if let (held @ State::Held(_), State::Open) =
                (&sketch.items[task.index].state, &sketch.items[subtask].state)
            {
                sketch.items[subtask].state = held.clone();
                sketch.note("Behind a gate, as their task is", subtask);
            }
        }
        (last, last_open) = (Some(subtask), if is_done { last_open } else { Some(subtask) });
    }
    Ok(())
}

/// A number below 100 means a sibling, but files also use one for a task.
fn need_of_subtask(
    sketch: &mut Sketch,
    task: &Task<'_>,
    subtask: ItemIndex,
    id: &str,
) -> Option<ItemIndex> {
    let means_a_task = id.contains('.') || id.parse::<u64>().is_ok_and(|number| number >= 100);
    let sibling = sketch.find(&format!("{}.{id}", sketch.items[task.index].id));
    let sibling = sibling.filter(|&sibling| sibling != subtask);
    let need = match (means_a_task, sibling) {
        (false, Some(sibling)) => sibling,
        (true, _) => sketch.find(id).or(sibling).or_else(|| sketch.find_need(subtask, id))?,
        (false, None) => sketch.find_need(subtask, id)?,
    };
    if need == task.index {
        sketch.note("Dropped a subtask's dependency on its own task", subtask);
        return None;
    }
    if !means_a_task && sibling.is_none() {
        sketch.note_edge("Read as a task, as no sibling has that id", need, subtask);
    }
    Some(need)
}

//! Finds the tasks, phases and remaining prose of a `tasks.md`.

use std::collections::{HashMap, HashSet};

use super::words::{leading_id, mentions, range_end};
use crate::import::{
    markdown::{Document, Line},
    notes::Notes,
};

/// How a task is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Checkbox,
    Heading(usize),
    /// A bullet, a line or a table's row without a checkbox.
    Bare,
}

pub struct Task<'a> {
    pub id: &'a str,
    pub text: &'a str,
    pub body: Vec<&'a Line<'a>>,
    pub is_done: bool,
    pub is_parallel: bool,
    pub phase: usize,
    /// Counts the headings above it: `[P]` tasks under different ones are not neighbours.
    pub section: usize,
    style: Style,
    /// Its text goes on without indentation.
    has_details: bool,
    indent: usize,
}

#[derive(Default)]
pub struct Phase<'a> {
    pub title: &'a str,
    pub goal: Option<&'a str>,
}

#[derive(Default)]
pub struct List<'a> {
    pub title: Option<&'a str>,
    /// Where the design documents are.
    pub input: Option<&'a str>,
    pub phases: Vec<Phase<'a>>,
    pub tasks: Vec<Task<'a>>,
    pub prose: Vec<&'a str>,
}

impl<'a> List<'a> {
    pub fn new(document: &'a Document<'a>, notes: &mut Notes) -> Option<Self> {
        let found: Vec<_> = document.lines.iter().map(task).collect();
        let outermost = || {
            let outside_code = found.iter().zip(&document.lines).filter(|(_, line)| !line.in_fence);
            outside_code.flat_map(|(task, _)| task).filter(|task| task.indent < 4)
        };
        outermost().next()?;
        // Beside checkboxes, a bare `- T008 blocks T009` is prose.
        let ids = |bare: bool| {
            outermost()
                .filter(|task| (task.style == Style::Bare) == bare)
                .map(|task| task.id)
                .collect::<HashSet<_>>()
        };
        let (bare, marked) = (ids(true), ids(false));
        let takes_bare = bare.difference(&marked).count() > marked.len();

        let mut list = Self { phases: vec![Phase::default()], ..Self::default() };
        let (mut seen, mut section, mut in_task) = (HashMap::new(), 0, false);
        for (line, task) in document.lines.iter().zip(found) {
            let task = task.filter(|task| takes_bare || task.style != Style::Bare);
            if let Some(task) =
                task.as_ref().filter(|task| line.in_fence && task.style == Style::Checkbox)
            {
                notes.add("Left out, as inside a code block", task.id);
            }
            let task = task.filter(|_| !line.in_fence);
            if let Some(task) = task {
                let first = *seen.entry(task.id).or_insert(list.tasks.len());
                let is_new = first == list.tasks.len();
                let in_phase = list.phases.last().is_some_and(|phase| is_phase(phase.title));
                match list.tasks.last_mut() {
                    Some(last) if last.id == task.id && last.style != task.style => {
                        last.is_done |= task.is_done;
                        last.is_parallel |= task.is_parallel;
                        last.body.push(line);
                    }
                    _ if is_new || in_phase && task.style != Style::Bare => {
                        list.tasks.push(Task { phase: list.phases.len() - 1, section, ..task });
                        in_task = true;
                    }
                    _ if task.style == Style::Bare => list.prose.push(line.text),
                    _ => {
                        list.tasks[first].is_done |= task.is_done;
                        notes.add(
                            "Read a later mention, outside the phases, as a tick list for",
                            task.id,
                        );
                    }
                }
                continue;
            }
            match list.tasks.last_mut().filter(|task| in_task && task.goes_on_with(line)) {
                Some(task) => task.take(line),
                None => {
                    in_task = false;
                    section += usize::from(line.heading().is_some());
                    list.take_prose(line, notes);
                }
            }
        }
        Some(list)
    }

    fn take_prose(&mut self, line: &Line<'a>, notes: &mut Notes) {
        let starts = |labels: &[&str]| labels.iter().any(|label| line.text.starts_with(label));
        match (line.heading(), self.phases.last_mut()) {
            (Some((1, title)), _) if self.title.is_none() && !is_phase(title) => {
                self.title = Some(title)
            }
            (Some((level, title)), _) if level <= 2 || is_phase(title) => {
                self.phases.push(Phase { title, goal: None });
            }
            (None, Some(phase)) if starts(&["**Goal", "**Purpose"]) => {
                phase.goal.get_or_insert(line.text);
            }
            _ if starts(&["**Input"]) => self.input = self.input.or(Some(line.text)),
            _ if !line.in_fence && bullet(line.text).and_then(checkbox).is_some() => {
                notes.add(
                    "Left out checkboxes that have no task id",
                    format!("line {}", line.number),
                );
            }
            _ => self.prose.push(line.text),
        }
    }
}

impl<'a> Task<'a> {
    fn goes_on_with(&self, line: &Line<'_>) -> bool {
        match (self.style, line.heading()) {
            (Style::Heading(own), Some((level, _))) => level > own,
            (_, Some(_)) => false,
            _ if line.in_fence || line.text.is_empty() => true,
            _ if line.text == "---" || line.text.starts_with("**Checkpoint") => false,
            (Style::Checkbox, None) if !self.has_details && !self.is_explained_by(line) => {
                let is_adjacent = self.body.last().is_none_or(|last| !last.text.is_empty());
                line.indent > self.indent || is_adjacent && bullet(line.text).is_none()
            }
            _ => true,
        }
    }

    /// Such as `**Details for T001**:`.
    fn is_explained_by(&self, line: &Line<'_>) -> bool {
        line.text.starts_with("**") && mentions(line.text) == [(self.id, None)]
    }

    fn take(&mut self, line: &'a Line<'a>) {
        self.has_details |= self.is_explained_by(line);
        let field = bullet(line.text).unwrap_or(line.text).trim_start_matches('*');
        if let Some(status) = field.strip_prefix("Status") {
            let status = status.trim_start_matches(['*', ':', ' ']).to_lowercase();
            self.is_done |=
                ["✅", "[x]", "done", "complete"].iter().any(|word| status.starts_with(word));
        }
        self.body.push(line);
    }
}

fn is_phase(title: &str) -> bool {
    let words = title.trim_start_matches(|c: char| !c.is_alphanumeric());
    words.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("phase "))
        && !words[6..].starts_with("Dependenc")
}

/// What follows a list's marker.
fn bullet(text: &str) -> Option<&str> {
    let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[char] =
        if numbered.len() < text.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    let rest = numbered.strip_prefix(markers)?;
    rest.starts_with(|c: char| c.is_whitespace() || c == '[').then(|| rest.trim_start())
}

/// Whether it is ticked, and what follows it.
fn checkbox(text: &str) -> Option<(bool, &str)> {
    let (mark, rest) = text.strip_prefix('[')?.split_once(']')?;
    let mark = mark.trim().trim_end_matches('\u{fe0f}');
    (mark.chars().count() <= 1 && mark != "P")
        .then(|| (["x", "X", "✓", "✔", "✅"].contains(&mark), rest))
}

fn task<'a>(line: &'a Line<'a>) -> Option<Task<'a>> {
    let (mut style, mut rest) = match (line.heading(), bullet(line.text)) {
        (Some((level, words)), _) => (Style::Heading(level), bullet(words).unwrap_or(words)),
        (None, Some(item)) => (Style::Bare, item),
        (None, None) => (Style::Bare, line.text.trim_start_matches('|')),
    };
    let (mut is_done, mut is_parallel) = (false, false);
    let mut id = None;
    // Marks come before and after the id, in any order.
    loop {
        rest = rest.trim_start_matches(|c: char| {
            c.is_whitespace()
                || "*`:|~\u{fe0f}".contains(c) && (c != '`' && c != '~' || id.is_none())
        });
        let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        if let Some((ticked, after)) = checkbox(rest) {
            style = if style == Style::Bare { Style::Checkbox } else { style };
            (is_done, rest) = (is_done || ticked, after);
        } else if let Some(after) = rest.strip_prefix(['✅', '✓', '✔']) {
            (is_done, rest) = (true, after);
        } else if let Some((tag, after)) =
            bracketed.filter(|(tag, after)| tag.len() <= 20 && !after.starts_with('('))
        {
            is_parallel |= tag == "P";
            id = id.or(leading_id(tag).map(|(id, _)| id));
            rest = after;
        } else if id.is_none() {
            let (found, after) = leading_id(rest.trim_prefix("Task "))?;
            if (range_end(after).is_some() || !found.starts_with('T')) && style != Style::Checkbox {
                return None;
            }
            (id, rest) = (Some(found), after.trim_start_matches(['`', '.']));
        } else {
            break;
        }
    }
    let text = rest.trim_start_matches(['-', '–', '—', ' ']);
    Some(Task {
        id: id?,
        text,
        body: Vec::new(),
        is_done: is_done
            || style != Style::Checkbox
                && ["✅", "[X]", "[x]"].iter().any(|mark| text.contains(mark)),
        is_parallel: is_parallel || text.contains(" [P]"),
        phase: 0,
        section: 0,
        style,
        has_details: false,
        indent: line.indent,
    })
}

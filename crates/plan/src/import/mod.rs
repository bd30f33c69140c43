//! Other tools' files, read as plans. Each importer fills a [`Sketch`], which makes the plan sound.

mod beads;
mod json;
mod knots;
mod markdown;
mod mermaid;
mod notes;
mod sketch;
mod spec_kit;
mod status;
mod task_master;

use std::fmt;

use model::Plan;
use serde::{Deserialize, Serialize};

use self::sketch::Sketch;
use crate::{Diagnostic, diagnostic::Place, fields};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    TaskMaster,
    SpecKit,
    Beads,
    Mermaid,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TaskMaster => "task-master",
            Self::SpecKit => "spec-kit",
            Self::Beads => "beads",
            Self::Mermaid => "Mermaid",
        })
    }
}

/// Which part of a file to import, and how finely.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// A task-master tag. Default: `master`, or else the first that has tasks.
    pub tag: Option<String>,
    /// One task for each phase, subgraph, epic, or task with subtasks.
    pub group: bool,
    /// Leave out what is finished.
    pub unfinished: bool,
}

/// Where an imported plan came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub format: Format,
    /// All that was guessed or dropped, one sentence for each kind.
    pub notes: Vec<String>,
}

type Result<T> = std::result::Result<T, Diagnostic>;

/// `None` for a file in none of the formats, such as a plan of our own.
pub(crate) fn import(text: &str, selection: &Selection) -> Result<Option<(Plan, Import)>> {
    if starts_like_a_plan(text) {
        return Ok(None);
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let Some((format, sketch)) = recognise(&text, selection)? else { return Ok(None) };
    if selection.tag.is_some() && format != Format::TaskMaster {
        return Err(Place::START.problem(format!("this is a {format} file, which has no tags")));
    }
    let (plan, notes) = sketch.finish(selection)?;
    Ok(Some((plan, Import { format, notes })))
}

/// What YAML makes of a document that was never meant as YAML helps nobody.
pub(crate) fn unless_foreign(problem: Diagnostic, text: &str) -> Diagnostic {
    let is_prose = |line: &str| {
        ["## ", "- [", "* [", "```"].iter().any(|start| line.starts_with(start))
            || line.trim_end().ends_with("Diagram")
    };
    if !text.lines().any(is_prose) || text.contains("tasks:") {
        return problem;
    }
    Place::START.problem(
        "this file is no plan, and has neither spec-kit tasks, such as `- [ ] T001 Add the route`, nor a Mermaid flowchart",
    )
}

/// A spec may quote a checklist or a flowchart, so our own first key settles it.
fn starts_like_a_plan(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    let key = first.and_then(|line| line.split_once(':')).map(|(key, _)| key);
    fields::PLAN.iter().any(|field| Some(field.key) == key)
}

fn recognise(text: &str, selection: &Selection) -> Result<Option<(Format, Sketch)>> {
    if let Some(records) = json::records(text)? {
        return Ok(match &records[..] {
            [(_, root)] if task_master::is_meant(root) => {
                Some((Format::TaskMaster, task_master::read(root, selection.tag.as_deref())?))
            }
            _ if beads::is_meant(&records) => Some((Format::Beads, beads::read(&records)?)),
            _ => None,
        });
    }
    if let Some(chart) = mermaid::Chart::parse(text, 1)? {
        return Ok(Some((Format::Mermaid, mermaid::read(&[chart])?)));
    }
    let document = markdown::Document::new(text);
    if let Some(sketch) = spec_kit::read(&document)? {
        return Ok(Some((Format::SpecKit, sketch)));
    }
    let charts: Vec<_> = document.charts().collect::<Result<_>>()?;
    (!charts.is_empty()).then(|| Ok((Format::Mermaid, mermaid::read(&charts)?))).transpose()
}

/// The parts that are not blank, with an empty line between them.
fn paragraphs(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for part in parts.into_iter().filter(|part| !part.as_ref().trim().is_empty()) {
        text += if text.is_empty() { "" } else { "\n\n" };
        text += part.as_ref().trim();
    }
    text
}

/// At most `most` characters, and an ellipsis if there were more.
fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

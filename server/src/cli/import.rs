//! `import`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{
    Context,
    output::{Output, count},
    plans::{PlanFile, Reading},
};

#[derive(Args)]
pub struct Options {
    /// task-master's tasks.json, spec-kit's tasks.md, beads' issues.jsonl or a Mermaid flowchart
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Selection {
    /// Of task-master's file: the tag to take (master, or else the first)
    #[arg(long)]
    tag: Option<String>,
    /// Of another tool's file: one task for each phase, subgraph, epic, or task with subtasks
    #[arg(long)]
    group: bool,
    /// Of another tool's file: leave out what is finished
    #[arg(long)]
    unfinished: bool,
}

impl Selection {
    pub fn chosen(&self) -> plan::Selection {
        plan::Selection { tag: self.tag.clone(), group: self.group, unfinished: self.unfinished }
    }
}

pub fn import(context: &Context, options: &Options) -> Result<()> {
    let file = PlanFile::read(context, &options.file, &options.reading)?;
    let (plan, import) = (file.checked.plan(), file.checked.import());
    if context.out.json {
        context.out.print_json(&json!({
            "format": import.map(|import| import.format),
            "notes": import.map_or(&[][..], |import| &import.notes),
            "plan": plan::document(plan),
        }));
    } else {
        context.out.write(&plan::write(plan));
        tell(&file.checked);
    }
    Ok(())
}

/// Lists on standard error what was guessed or dropped.
pub fn tell(checked: &plan::Checked) {
    let Some(import) = checked.import() else { return };
    let tasks = &checked.plan().tasks;
    let done = tasks.iter().filter(|task| task.done).count();
    let notes: String = import.notes.iter().map(|note| format!("\n- {note}")).collect();
    let tasks = count(tasks.len(), "task");
    Output { json: true }
        .say(format!("Imported {tasks} from {}, {done} finished.{notes}", import.format));
}

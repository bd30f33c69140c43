use std::fmt::Write;

use layout::Kind;
use model::{Run, Status, Work};

use super::with_colours;
use crate::sketch::layout_kind;

/// The Run as a Mermaid flowchart, with a class for each status.
pub fn mermaid(run: &Run) -> String {
    let downward = run.layout().and_then(layout_kind) == Some(Kind::Vertical);
    let mut out = format!("flowchart {}\n", if downward { "TB" } else { "LR" });
    for (index, task) in run.tasks.iter().enumerate() {
        let (open, close) = if task.def.work == Work::Decision { ("{{", "}}") } else { ("(", ")") };
        let (label, status) = (quoted(task.def.label()), run.status(index));
        let _ = writeln!(out, "    t{index}{open}\"{label}\"{close}:::{status}");
    }
    for (source, target) in run.edges() {
        let _ = writeln!(out, "    t{source} --> t{target}");
    }
    for status in Status::ALL.iter().filter(|&&status| run.counts().of(status) > 0) {
        let colours = format!("fill:var(--{status}-tint),stroke:var(--{status}),color:var(--ink)");
        let _ = writeln!(out, "    classDef {status} {}", with_colours(&colours));
    }
    out
}

/// Writes as an entity whatever Mermaid would read as syntax, Markdown or HTML.
fn quoted(label: &str) -> String {
    let mut out = String::new();
    for letter in label.chars() {
        match letter {
            _ if letter.is_control() => out.push(' '),
            '"' | '#' | '&' | '<' | '>' | '`' | '%' | '*' | '\\' | '$' => {
                let _ = write!(out, "#{};", u32::from(letter));
            }
            _ => out.push(letter),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn a_title_cannot_leave_its_quotes() {
        assert_eq!(quoted("a\")\nclick `<b>` 図"), "a#34;) click #96;#60;b#62;#96; 図");
    }
}

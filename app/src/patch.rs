//! A patch as markup. Only the server does this, so the browser downloads no code for it.

use leptos::prelude::*;
use model::Diff;

use crate::ui::text::counted;

/// Files are unfolded until this many lines are on show.
const OPEN_LINES: usize = 400;

struct File<'a> {
    name: &'a str,
    /// From the first hunk on; for a file without one, what git says of it.
    lines: Vec<&'a str>,
    has_hunks: bool,
}

fn files(patch: &str) -> Vec<File<'_>> {
    let mut files = Vec::<File<'_>>::new();
    for line in patch.lines() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            // Both names are the same, unless a later line says that it was renamed.
            let second = names.get(names.len() / 2 + 1..).unwrap_or(names).trim_matches('"');
            files.push(File {
                name: second.trim_prefix("b/"),
                lines: Vec::new(),
                has_hunks: false,
            });
        } else if let Some(file) = files.last_mut() {
            if line.starts_with("@@") && !std::mem::replace(&mut file.has_hunks, true) {
                file.lines
                    .retain(|said| said.starts_with("rename from") || said.starts_with("deleted"));
            }
            match line.strip_prefix("rename to ") {
                Some(name) => file.name = name,
                None if !file.has_hunks && line.starts_with("index ") => {}
                None => file.lines.push(line),
            }
        }
    }
    files
}

pub fn render(diff: &Diff) -> String {
    let files = files(&diff.patch);
    let mut shown = 0;
    let file = |file: &File<'_>| {
        let count = |sign| file.lines.iter().filter(|line| line.starts_with(sign)).count();
        let line = |line: &&str| {
            let class = match line.as_bytes().first() {
                Some(b'+') => "added",
                Some(b'-') => "removed",
                Some(b' ') => "",
                _ => "remark",
            };
            view! { <span class=class>{format!("{line}\n")}</span> }
        };
        shown += file.lines.len();
        let is_open = shown <= OPEN_LINES;
        view! {
            <details open=is_open>
                <summary>
                    <code>{file.name.to_owned()}</code>
                    <span class="added">{format!("+{}", count('+'))}</span>
                    <span class="removed">{format!("−{}", count('-'))}</span>
                </summary>
                <pre tabindex="0">{file.lines.iter().map(line).collect_view()}</pre>
            </details>
        }
    };
    let remark = match (files.len(), diff.is_whole) {
        (0, _) => "No file has changed.".to_owned(),
        (count, true) => format!("{} changed.", counted(count, "file")),
        (_, false) => "This is only the start; orca-dag diff prints it all.".to_owned(),
    };
    view! { <p class="hint">{remark}</p> {files.iter().map(file).collect_view()} }.to_html()
}

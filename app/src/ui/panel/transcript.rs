//! An agent's conversation, followed as it grows.

use leptos::prelude::*;
use model::{ChangedFile, Item, ToolCall, TranscriptPage, Usage};

use super::{
    Subject,
    tail::{Growing, Place, Reader, follow, scroller},
};
use crate::api;

/// Older rows are let go, and a reader that is further behind than this jumps to the end.
const KEPT_ROWS: usize = 300;
const KEPT_BYTES: u64 = 256 * 1024;
/// A long message is several rows, so that each new piece lays out only the last.
const ROW_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
struct Row {
    /// The numbers of its first and its latest entry.
    key: (u64, u64),
    item: Item,
}

/// The end of a transcript, with the pieces of each message and tool call joined.
#[derive(Debug, Default)]
struct Tail {
    rows: Vec<Row>,
    usage: Option<Usage>,
    place: Place,
}

impl Growing for Tail {
    type Page = TranscriptPage;
    const PAUSE_BETWEEN_READS_MS: u32 = 15;

    fn place(&self) -> Place {
        self.place
    }

    fn absorb(&mut self, page: TranscriptPage) -> bool {
        if self.place.next != Some(page.start) {
            self.rows.clear();
            self.place.cut = page.start > 0;
        }
        page.entries.into_iter().for_each(|entry| self.add(entry.seq, entry.item));
        self.place.cut |= self.rows.drain(..self.rows.len().saturating_sub(KEPT_ROWS)).count() > 0;
        self.place.advance(page.start, page.next, page.end, KEPT_BYTES)
    }
}

/// A row ends after a line, and outside a block of code, unless that would make it very long.
fn has_room(text: &str) -> bool {
    let may_end = || text.ends_with('\n') && text.matches("```").count().is_multiple_of(2);
    text.len() < ROW_BYTES || text.len() < 4 * ROW_BYTES && !may_end()
}

impl Tail {
    fn add(&mut self, seq: u64, item: Item) {
        let same_call = |row: &Row| matches!((&row.item, &item), (Item::Tool(old), Item::Tool(new)) if old.id == new.id && old.status == model::ToolStatus::Running);
        let row = match self.rows.iter().rposition(same_call) {
            Some(place) => self.rows.get_mut(place),
            None => self.rows.last_mut(),
        };
        match (row, item) {
            (_, Item::Usage(usage)) => {
                let cost = usage.cost.or(self.usage.take().and_then(|old| old.cost));
                self.usage = Some(Usage { cost, ..usage });
            }
            (Some(Row { key, item: Item::Tool(old) }), Item::Tool(new))
                if old.id == new.id && old.status == model::ToolStatus::Running =>
            {
                (key.1, *old) = (seq, new);
            }
            (Some(Row { key, item: Item::Message { text } }), Item::Message { text: more })
            | (Some(Row { key, item: Item::Thought { text } }), Item::Thought { text: more })
                if has_room(text) =>
            {
                key.1 = seq;
                text.push_str(&more);
            }
            (_, item) => self.rows.push(Row { key: (seq, seq), item }),
        }
    }
}

pub fn transcript(subject: Subject, attempt: u32) -> AnyView {
    let read =
        move |from| api::read_transcript(subject.board.id(), subject.id.get_value(), attempt, from);
    let Reader::<Tail> { tail, remark, .. } = follow(subject, read);
    let rows = view! { <For each=move || tail.read().rows.clone() key=|row| row.key children=|row| show(row.item) /> };
    let usage = Memo::new(move |_| tail.read().usage.as_ref().map(describe));
    let usage = move || usage.get().map(|usage| view! { <p class="hint">{usage}</p> });
    (scroller("transcript", "Transcript", tail, rows.into_any()), usage, remark).into_any()
}

fn describe(usage: &Usage) -> String {
    let cost = usage.cost.as_ref().map(|cost| format!(" · {cost}"));
    format!("Context {}% full{}", usage.percent(), cost.unwrap_or_default())
}

fn show(item: Item) -> AnyView {
    let said = |class: &'static str, text: String| view! { <p class=class>{text}</p> }.into_any();
    match item {
        Item::Message { text } => crate::ui::prose::prose("message prose", &text),
        Item::Thought { text } => said("thought", text),
        Item::Event { text } => said("event", text),
        Item::Prompt { text, images } => {
            let first_line: String =
                text.lines().next().unwrap_or_default().chars().take(120).collect();
            let more = if first_line.len() < text.trim_end().len() { " …" } else { "" };
            let images =
                (images > 0).then(|| format!(" (+{})", crate::ui::text::counted(images, "image")));
            folded("prompt", first_line + more + &images.unwrap_or_default(), text)
        }
        Item::Tool(ToolCall { title, status, paths, output, .. }) => {
            let details = [paths.join("\n"), output].join("\n").trim().to_owned();
            folded(status.as_str(), format!("{title} · {}", status.as_str()), details)
        }
        Item::Files { files } => {
            let file = |ChangedFile { path, diff }| folded("file", format!("Changed {path}"), diff);
            files.into_iter().map(file).collect_view().into_any()
        }
        Item::Usage(_) => ().into_any(),
    }
}

fn folded(kind: &'static str, summary: String, details: String) -> AnyView {
    let details = (!details.is_empty()).then(|| view! { <pre>{details}</pre> });
    view! { <details data-kind=kind><summary>{summary}</summary>{details}</details> }.into_any()
}

#[cfg(test)]
mod tests {
    use model::{ToolKind, ToolStatus};

    use super::*;

    #[test]
    fn pieces_of_a_message_and_of_a_call_are_joined() {
        let message = |text: &str| Item::Message { text: text.to_owned() };
        let call = |status| {
            let (id, title) = ("1".to_owned(), "ls".to_owned());
            Item::Tool(ToolCall {
                id,
                title,
                kind: ToolKind::Execute,
                status,
                paths: Vec::new(),
                output: String::new(),
            })
        };
        let mut tail = Tail::default();
        let items =
            [call(ToolStatus::Running), message("a"), message("b"), call(ToolStatus::Failed)];
        (1..).zip(items).for_each(|(seq, item)| tail.add(seq, item));
        let rows: Vec<_> = tail.rows.into_iter().map(|row| row.item).collect();
        assert_eq!(rows, [call(ToolStatus::Failed), message("ab")]);
    }
}

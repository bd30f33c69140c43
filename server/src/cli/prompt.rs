//! Asking the person at the terminal.

use std::io::{self, IsTerminal};

use model::{InboxItem, ItemKind};

use super::output::{Output, indented};

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Keys that were typed for one question must not answer the next.
pub fn discard_typing() {
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
}

pub fn agrees(out: Output, question: &str) -> bool {
    out.write(&format!("{question} [y/N] "));
    io::stdin()
        .lines()
        .next()
        .and_then(Result::ok)
        .is_some_and(|line| matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// An item for somebody who will answer with `orca-dag answer`.
pub fn describe(item: &InboxItem) -> String {
    let options: Vec<_> = item.options.iter().map(|option| option.label.as_str()).collect();
    let offered =
        if options.is_empty() { String::new() } else { format!("   ({})", options.join(" | ")) };
    let note = if item.kind == ItemKind::Gate { " [--note TEXT]" } else { "" };
    format!("{}\n    orca-dag answer {} TEXT{note}{offered}", heading(item), item.id)
}

/// An item for somebody who will type the answer now.
pub fn ask(item: &InboxItem) -> String {
    let numbered = item.options.iter().zip(1..).map(|(option, number)| {
        let taken = item.options.iter().any(|option| option.label == format!("{number}"));
        if taken {
            format!("\n        {}", option.label)
        } else {
            format!("\n    [{number}] {}", option.label)
        }
    });
    let how = match item.kind {
        ItemKind::Gate => "Type a number, and after it a note if you like",
        ItemKind::Review => "Type a number, or what should change",
        kind if kind.takes_text() && item.options.is_empty() => "Type your answer",
        kind if kind.takes_text() => "Type a number, or your own answer",
        _ => "Type a number",
    };
    format!("{}{}\n{how}:", heading(item), numbered.collect::<String>())
}

fn heading(item: &InboxItem) -> String {
    let diff = matches!(item.kind, ItemKind::Review | ItemKind::Conflict).then(|| {
        format!(
            "\nTo read it: orca-dag diff {} {}",
            item.run_id,
            runtime::orca::quote(item.task_id.as_str())
        )
    });
    format!(
        "? {} ({})\n{}",
        item.task_label,
        item.kind.as_str(),
        indented(&(item.question.clone() + &diff.unwrap_or_default()))
    )
}

/// The answer and the note in a typed line.
pub fn read(item: &InboxItem, line: &str) -> (String, Option<String>) {
    let line = line.trim();
    // In a review, `1 test is missing` says what to change, and must not approve.
    let (first, rest) =
        line.split_once(' ').filter(|_| item.kind == ItemKind::Gate).unwrap_or((line, ""));
    // An option may itself be a number, and then that is what the number means.
    if item.options.iter().any(|option| option.label == line) {
        return (line.to_owned(), None);
    }
    let numbered = || item.options.get(first.parse::<usize>().ok()?.checked_sub(1)?);
    match item.options.iter().find(|option| option.label == first).or_else(numbered) {
        Some(option) => {
            (option.label.clone(), Some(rest.trim().to_owned()).filter(|note| !note.is_empty()))
        }
        None => (line.to_owned(), None),
    }
}

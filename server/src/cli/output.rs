//! All that the commands print. Plans and agents write much of it, so none of it can move the cursor.

use std::io::{self, Write};

use runtime::plain_text;
use serde::Serialize;

use crate::http::Failure;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// A line for people. With `--json` it goes to standard error, out of the JSON's way.
    pub fn say(self, line: impl AsRef<str>) {
        self.write(&format!("{}\n", line.as_ref()));
    }

    pub fn write(self, text: &str) {
        let text = plain_text(text.as_bytes());
        // A reader that has seen enough, such as `head`, is no error.
        if self.json { io::stderr().write_all(text.as_bytes()) } else { print(&text) }.ok();
    }

    pub fn warn(self, message: impl std::fmt::Display) {
        Self { json: true }.say(format!("warning: {message}"));
    }

    /// A command's result, in the form that was asked for.
    pub fn result(self, json: &impl Serialize, text: impl FnOnce() -> String) {
        if self.json { self.print_json(json) } else { self.say(text()) }
    }

    pub fn print_json(self, json: &impl Serialize) {
        print(&(serde_json::to_string_pretty(json).expect("our own types serialize") + "\n")).ok();
    }

    pub fn failure(self, failure: &Failure) {
        if self.json {
            self.print_json(failure);
        } else {
            Self { json: true }.say(format!("error: {failure}"));
        }
    }
}

fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

/// Rows with each column but the last padded to its widest cell.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let width = |column: usize| {
        rows.iter().map(|row| console::measure_text_width(&row[column])).max().unwrap_or(0)
    };
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; COLUMNS]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            console::pad_str(cell, width, console::Alignment::Left, None).replace('\n', " ")
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

//! JSON that tools, agents and people have all had a hand in, so no field's type is certain.

use serde_json::{Deserializer, Value};

use super::Result;
use crate::diagnostic::Place;

/// A value, and the line that it ends on.
pub type Record = (usize, Value);

/// The values in `text`, if it is JSON or JSON Lines that another tool may have written.
pub fn records(text: &str) -> Result<Option<Vec<Record>>> {
    let mut lines = text.lines().map(str::trim);
    let start = lines.find(|line| !line.is_empty() && !line.starts_with("//")).unwrap_or_default();
    let opens =
        start == "[" || ["{", "[{", "<<<<<<<"].iter().any(|opening| start.starts_with(opening));
    if !opens || !text.contains("\"title\"") {
        return Ok(None);
    }
    let mut values = Deserializer::from_str(text).into_iter();
    let (mut records, mut line, mut read) = (Vec::new(), 1, 0);
    while let Some(value) = values.next() {
        line += text[read..values.byte_offset()].matches('\n').count();
        read = values.byte_offset();
        match value {
            Ok(Value::Array(items)) => records.extend(items.into_iter().map(|item| (line, item))),
            Ok(value) => records.push((line, value)),
            // No plan of ours has this key.
            Err(error) if text.contains("\"status\"") => return Err(syntax_error(&error, text)),
            Err(_) => return Ok(None),
        }
    }
    Ok(Some(records))
}

fn syntax_error(error: &serde_json::Error, text: &str) -> crate::Diagnostic {
    let place = Place { line: error.line().max(1), column: error.column().max(1) };
    match text.lines().nth(place.line - 1).unwrap_or_default().trim_start() {
        line if line.starts_with("<<<<<<<") => {
            return place.problem("this is a merge conflict; resolve it first");
        }
        line if line.starts_with("//") => {
            return place.problem("JSON has no comments; remove this one");
        }
        _ => {}
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    place.problem(format!("this is not valid JSON: {cause}"))
}

/// A value as text: a list has a line for each item, and null is empty.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        // Some tools write every number with a point.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}

/// The items of a list, or a single value as a list of one.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

/// `In_Progress` as `in-progress`.
pub fn word(value: &Value) -> String {
    text(value).to_lowercase().replace(['_', ' '], "-")
}

/// The text under a heading, or nothing.
pub fn section(heading: &str, value: &Value) -> String {
    let text = text(value);
    if text.is_empty() { text } else { format!("{heading}:\n{text}") }
}

//! YAML as a person would write it: plain where that is safe, and long text in blocks.

use serde_json::{Map, Value};

const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

pub fn yaml(document: &Value) -> String {
    let mut text = String::new();
    if let Value::Object(entries) = document {
        mapping(&mut text, entries, "", "");
    }
    text
}

/// `lead` stands before the first key, and `indent` before the others.
fn mapping(text: &mut String, entries: &Map<String, Value>, lead: &str, indent: &str) {
    let inner = format!("{indent}  ");
    for (position, (key, value)) in entries.iter().enumerate() {
        text.extend([if position == 0 { lead } else { indent }, key, ":"]);
        match value {
            Value::Object(entries) => {
                text.push('\n');
                mapping(text, entries, &inner, &inner);
            }
            Value::Array(items) if items.iter().all(Value::is_object) => {
                text.push('\n');
                let (lead, indent) = (format!("{inner}- "), format!("{inner}  "));
                items
                    .iter()
                    .filter_map(Value::as_object)
                    .for_each(|item| mapping(text, item, &lead, &indent));
            }
            Value::String(block) if suits_a_block(block) => {
                text.push_str(if block.ends_with('\n') { " |\n" } else { " |-\n" });
                for line in block.lines() {
                    text.extend([if line.is_empty() { "" } else { &inner }, line, "\n"]);
                }
            }
            Value::String(line) if is_plain(line, &[]) => text.extend([" ", line, "\n"]),
            other => text.extend([" ", &flow(other), "\n"]),
        }
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{key}: {}", flow(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        Value::String(text) if is_plain(text, &[',', '[', ']', '{', '}', ':', '?', ' ']) => {
            text.clone()
        }
        Value::String(text) => quoted(text),
        other => other.to_string(),
    }
}

/// YAML, or a terminal that shows it, would not keep these as they are.
fn needs_escaping(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn is_plain(text: &str, reserved: &[char]) -> bool {
    let is_like_a_number =
        text.starts_with(|c: char| c.is_ascii_digit()) && !text.ends_with(['s', 'm', 'h']);
    text.starts_with(char::is_alphanumeric)
        && !is_like_a_number
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(|c| needs_escaping(c) || reserved.contains(&c))
        && !text.contains(": ")
        && !text.contains(" #")
        && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn suits_a_block(text: &str) -> bool {
    let body = text.trim_suffix('\n');
    text.contains('\n')
        && !body.is_empty()
        && !body.starts_with(char::is_whitespace)
        && !body.ends_with(char::is_whitespace)
        && !body.contains(|c| needs_escaping(c) && c != '\n' && c != '\t')
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            c if needs_escaping(c) => quoted.push_str(&format!("\\u{:04X}", u32::from(c))),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

//! Reads typed values out of the tree. A bad one is noted and read as absent, so that one pass
//! finds every problem.

use std::cell::OnceCell;

use model::{Engine, Millis};

use crate::{
    diagnostic::{Diagnostic, Place, likely},
    fields::{Field, Shape},
    workflow::Crew,
    yaml::{Node, Value, pasted_debris},
};

pub struct Reader<'a> {
    source: &'a str,
    lines: OnceCell<Vec<&'a str>>,
    problems: Vec<Diagnostic>,
    objections: Vec<(Engine, Diagnostic)>,
    pub crew: Crew<'a>,
}

/// A known key and its value.
#[derive(Clone, Copy)]
pub struct Entry<'n> {
    pub field: &'static Field,
    pub key_place: Place,
    pub node: &'n Node,
}

/// A mapping whose keys have been checked.
#[derive(Default)]
pub struct Object<'n> {
    entries: Vec<Entry<'n>>,
    /// Keys that were probably meant, so that their absence is not reported as well.
    misspelt: Vec<&'static str>,
}

impl<'n> Object<'n> {
    /// The entry for `key`, unless its value was left empty.
    pub fn get(&self, key: &str) -> Option<Entry<'n>> {
        self.get_even_if_null(key).filter(|entry| !entry.node.is_null())
    }

    pub fn get_even_if_null(&self, key: &str) -> Option<Entry<'n>> {
        self.entries.iter().copied().find(|entry| entry.field.key == key)
    }

    pub fn mentions(&self, key: &str) -> bool {
        self.get(key).is_some() || self.misspelt.contains(&key)
    }
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            lines: OnceCell::new(),
            problems: Vec::new(),
            objections: Vec::new(),
            crew: Crew::default(),
        }
    }

    pub fn finish(self) -> (Vec<Diagnostic>, Vec<(Engine, Diagnostic)>) {
        (self.problems, self.objections)
    }

    pub fn report(&mut self, place: Place, message: impl Into<String>) {
        self.problems.push(place.problem(message));
    }

    /// Reports, and reads the value as absent.
    pub fn reject<T>(&mut self, place: Place, message: impl Into<String>) -> Option<T> {
        self.report(place, message);
        None
    }

    /// Notes something that `engine` cannot honour.
    pub fn object_on(&mut self, engine: Engine, place: Place, message: impl Into<String>) {
        self.objections.push((engine, place.problem(message)));
    }

    pub fn object<'n>(
        &mut self,
        node: &'n Node,
        what: &str,
        fields: &'static [Field],
    ) -> Option<Object<'n>> {
        let Value::Map(children) = &node.value else {
            let keys: Vec<_> =
                fields.iter().map(|field| field.key).filter(|key| !key.starts_with('$')).collect();
            return self.reject(
                node.place,
                format!("{what} must be a mapping, with keys from: {}", keys.join(", ")),
            );
        };
        let mut object = Object::default();
        let mut merged = Vec::new();
        for [key, value] in children.as_chunks().0 {
            let (key_place, value) = (key.place, &**value);
            let Value::Scalar { text: key, .. } = &key.value else {
                self.report(key_place, "a key must be text");
                continue;
            };
            match (fields.iter().find(|field| field.key == key), &value.value) {
                (Some(_), _) if object.get_even_if_null(key).is_some() => {
                    self.report(key_place, format!("`{key}` is given twice"))
                }
                (Some(field), _) => object.entries.push(Entry { field, key_place, node: value }),
                (None, Value::List(sources)) if key == "<<" => {
                    merged.extend(sources.iter().map(|source| &**source))
                }
                (None, _) if key == "<<" => merged.push(value),
                (None, _) => object.misspelt.extend(self.unknown_key(key, key_place, what, fields)),
            }
        }
        // Earlier entries win, so a mapping's own keys come before those it merges in.
        for source in merged.into_iter().filter_map(|source| self.object(source, what, fields)) {
            let own = object.entries.iter().map(|entry| entry.field.key).collect::<Vec<_>>();
            object
                .entries
                .extend(source.entries.into_iter().filter(|entry| !own.contains(&entry.field.key)));
        }
        Some(object)
    }

    fn unknown_key(
        &mut self,
        key: &str,
        place: Place,
        what: &str,
        fields: &'static [Field],
    ) -> Option<&'static str> {
        if let Some(debris) = pasted_debris(key) {
            return self.reject(place, debris);
        }
        let meant = likely(key, fields.iter().map(|field| field.key)).or_else(|| {
            fields
                .iter()
                .find(|field| likely(key, field.elsewhere.iter().copied()).is_some())
                .map(|field| field.key)
        });
        let hint = meant.map_or_default(|meant| format!("; did you mean `{meant}`?"));
        self.report(place, format!("unknown key `{key}` in {what}{hint}"));
        meant
    }

    /// A scalar exactly as written.
    pub fn scalar<'n>(&mut self, node: &'n Node, what: &str) -> Option<&'n str> {
        match &node.value {
            Value::Scalar { text, .. } if text.trim().is_empty() => self.reject(node.place, format!("{what} is empty")),
            Value::Scalar { text, .. } if text.contains('\0') => self.reject(node.place, format!("{what} contains a NUL character")),
            Value::Scalar { text, .. } => Some(text),
            _ => self.reject(node.place, format!("{what} must be text; put it in quotes if it starts with a bracket or contains `: `")),
        }
    }

    pub fn text<'n>(&mut self, entry: Entry<'n>) -> Option<&'n str> {
        self.scalar(entry.node, &format!("`{}`", entry.field.key))
    }

    /// Text in which `Fix bug #12` must not silently become `Fix bug`.
    pub fn prose(&mut self, entry: Entry<'_>) -> Option<String> {
        self.check_not_cut(entry.node, entry.field.key)?;
        self.text(entry).map(str::to_owned)
    }

    pub fn check_not_cut(&mut self, node: &Node, key: &str) -> Option<()> {
        let Value::Scalar { unquoted_end: Some(end), .. } = node.value else { return Some(()) };
        let lines = self.lines.get_or_init(|| self.source.lines().collect());
        let rest: Vec<_> = lines
            .get(end.line - 1)
            .map_or_default(|line| line.chars().skip(end.column - 1).take(3).collect());
        if matches!(rest[..], [' ', '#', next] if next.is_ascii_digit() || next == '{') {
            let message =
                format!("YAML reads ` #` as a comment, which cuts `{key}` short; put it in quotes");
            return self.reject(end, message);
        }
        Some(())
    }

    pub fn word(&mut self, entry: Entry<'_>) -> Option<&'static str> {
        let Shape::OneOf(words) = entry.field.shape else {
            unreachable!("`{}` is not a choice of words", entry.field.key)
        };
        let text = self.text(entry)?.trim();
        let found = words.iter().copied().find(|word| word.eq_ignore_ascii_case(text));
        found.or_else(|| {
            self.reject(
                entry.node.place,
                format!("`{}` must be {}, not `{text}`", entry.field.key, words.join(" or ")),
            )
        })
    }

    pub fn flag(&mut self, entry: Entry<'_>) -> Option<bool> {
        match self.text(entry)?.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            other => self.reject(
                entry.node.place,
                format!("`{}` must be true or false, not `{other}`", entry.field.key),
            ),
        }
    }

    pub fn count(&mut self, entry: Entry<'_>) -> Option<u32> {
        let Shape::Count { min, max } = entry.field.shape else {
            unreachable!("`{}` is not a count", entry.field.key)
        };
        let text = self.text(entry)?.trim();
        let count =
            text.trim_end_matches(".0").parse().ok().filter(|count| (min..=max).contains(count));
        count.or_else(|| {
            self.reject(
                entry.node.place,
                format!(
                    "`{}` must be a whole number from {min} to the limit of {max}, not `{text}`",
                    entry.field.key
                ),
            )
        })
    }

    pub fn duration(&mut self, entry: Entry<'_>) -> Option<Millis> {
        let text = self.text(entry)?.trim();
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(duration) => Some(Millis(u64::try_from(duration.as_millis()).unwrap_or(u64::MAX))),
            Err(_) => {
                let message = format!(
                    "`{}` must be a time with its unit, such as 90s, 45m or 2h, not `{text}`",
                    entry.field.key
                );
                self.reject(entry.node.place, message)
            }
        }
    }
}

/// The items of a list, or a single value as a list of one.
pub fn items(node: &Node) -> Vec<&Node> {
    match &node.value {
        Value::List(items) => items.iter().map(|item| &**item).collect(),
        _ => vec![node],
    }
}

//! YAML or JSON as a tree that keeps each scalar as written and knows where it stands.

use std::{borrow::Cow, collections::HashMap, rc::Rc};

use model::limits;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span};

use crate::diagnostic::{Diagnostic, Place};

pub const TOO_LARGE: &str =
    "this plan is over the limit of 16 MB, counting what its aliases stand for";
const TOO_MANY: &str = "this plan is over the limits of 10,000 tasks and 100,000 edges";
const MAX_DEPTH: usize = 32;
/// Far more than a plan within the limits can have, and few enough to hold in memory.
const MAX_NODES: usize = 1_000_000;
const MAX_FLOW_ITEMS: usize = MAX_NODES / 2;

#[derive(Debug)]
pub struct Node {
    pub place: Place,
    pub value: Value,
    /// Its size with aliases written out.
    bytes: usize,
    depth: usize,
}

#[derive(Debug)]
pub enum Value {
    /// `unquoted_end` is where it ends, if it has no quotes.
    Scalar {
        text: String,
        unquoted_end: Option<Place>,
    },
    List(Vec<Rc<Node>>),
    /// Keys and values in turn.
    Map(Vec<Rc<Node>>),
}

impl Node {
    /// Another value in its place.
    pub fn with(&self, value: Value) -> Self {
        Self { value, ..*self }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, unquoted_end: Some(_) } if matches!(text.as_str(), "" | "~" | "null"))
    }
}

impl From<Marker> for Place {
    fn from(marker: Marker) -> Self {
        Self { line: marker.line(), column: marker.col() + 1 }
    }
}

pub fn parse(text: &str) -> Result<Rc<Node>, Diagnostic> {
    if let Some(offset) = text.find('\0') {
        let line = text[..offset].matches('\n').count() + 1;
        return Err(Place { line, column: 1 }
            .problem("this file has a NUL byte, so it is not UTF-8 text; save it as UTF-8"));
    }
    if longest_flow(text) > MAX_FLOW_ITEMS {
        return Err(Place::START.problem(TOO_MANY));
    }
    let text = join_surrogates(text);
    let mut tree = Tree::default();
    for step in Parser::new_from_str(&text) {
        let (event, span) = step.map_err(|error| syntax_error(&error, &text))?;
        tree.take(event, span)?;
    }
    tree.root.ok_or_else(|| Place::START.problem("this plan is empty; it needs `tasks`"))
}

/// About the most items between one outermost pair of brackets, as all of a JSON file is. The
/// parser holds those in memory before it gives the first.
fn longest_flow(text: &str) -> usize {
    let (mut depth, mut items, mut longest, mut is_quoted) = (0_usize, 0, 0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\n' => is_quoted = false,
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => _ = bytes.next(),
            _ if is_quoted => {}
            b'[' | b'{' => (depth, items) = (depth + 1, if depth == 0 { 0 } else { items + 1 }),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth > 0 => items += 1,
            _ => {}
        }
        longest = longest.max(items);
    }
    longest
}

#[derive(Default)]
struct Tree {
    root: Option<Rc<Node>>,
    /// The lists and maps that are still open, with their anchors.
    open: Vec<(Node, usize)>,
    anchors: HashMap<usize, Rc<Node>>,
    bytes: usize,
    nodes: usize,
}

impl Tree {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Diagnostic> {
        let place = Place::from(span.start);
        let fresh = |value| Node { place, value, bytes: 1, depth: 1 };
        match event {
            // `run: ! grep x file` would otherwise lose its `!`.
            Event::Scalar(.., Some(_))
            | Event::SequenceStart(_, Some(_))
            | Event::MappingStart(_, Some(_)) => {
                Err(place.problem("YAML reads a leading `!` as a tag; put this value in quotes"))
            }
            Event::Scalar(text, style, anchor, None) => {
                let unquoted_end = (style == ScalarStyle::Plain).then(|| span.end.into());
                let bytes = text.len() + 1;
                self.spend(bytes, place)?;
                self.close(
                    Node {
                        bytes,
                        ..fresh(Value::Scalar { text: text.into_owned(), unquoted_end })
                    },
                    anchor,
                )
            }
            Event::SequenceStart(anchor, None) => self.open(fresh(Value::List(Vec::new())), anchor),
            Event::MappingStart(anchor, None) => self.open(fresh(Value::Map(Vec::new())), anchor),
            Event::SequenceEnd | Event::MappingEnd => {
                self.open.pop().map_or(Ok(()), |(node, anchor)| self.close(node, anchor))
            }
            Event::Alias(anchor) => {
                let node = self
                    .anchors
                    .get(&anchor)
                    .cloned()
                    .ok_or_else(|| place.problem("this alias refers to itself"))?;
                self.spend(node.bytes, place)?;
                self.attach(node)
            }
            _ => Ok(()),
        }
    }

    fn spend(&mut self, bytes: usize, place: Place) -> Result<(), Diagnostic> {
        self.bytes += bytes;
        self.nodes += 1;
        match () {
            () if self.bytes > limits::PLAN_BYTES => Err(place.problem(TOO_LARGE)),
            () if self.nodes > MAX_NODES => Err(place.problem(TOO_MANY)),
            () => Ok(()),
        }
    }

    fn open(&mut self, node: Node, anchor: usize) -> Result<(), Diagnostic> {
        self.spend(node.bytes, node.place)?;
        self.open.push((node, anchor));
        Ok(())
    }

    fn close(&mut self, node: Node, anchor: usize) -> Result<(), Diagnostic> {
        if node.depth > MAX_DEPTH {
            return Err(node.place.problem(format!("this is nested more than {MAX_DEPTH} deep")));
        }
        let node = Rc::new(node);
        if anchor != 0 {
            self.anchors.insert(anchor, Rc::clone(&node));
        }
        self.attach(node)
    }

    fn attach(&mut self, node: Rc<Node>) -> Result<(), Diagnostic> {
        match self.open.last_mut() {
            Some((
                Node { value: Value::List(children) | Value::Map(children), bytes, depth, .. },
                _,
            )) => {
                *bytes += node.bytes;
                *depth = (*depth).max(node.depth + 1);
                children.push(node);
            }
            _ if node.is_null() => {}
            _ if self.root.is_some() => {
                return Err(node
                    .place
                    .problem("a second document starts here; a plan is one document"));
            }
            _ => self.root = Some(node),
        }
        Ok(())
    }
}

/// What pasting brings along, which YAML only stumbles over further on.
pub fn pasted_debris(line: &str) -> Option<&'static str> {
    let before_value = line.split(": ").next().unwrap_or_default();
    match line.trim_start() {
        _ if line.starts_with("```") => {
            Some("this is a Markdown fence; remove it, and the one at the end")
        }
        start if start.starts_with("//") => Some("comments start with `#`, not `//`"),
        _ if before_value.contains('\u{a0}') => {
            Some("this line has a no-break space; type a plain one")
        }
        _ => None,
    }
}

fn syntax_error(error: &ScanError, text: &str) -> Diagnostic {
    let last = error.marker().line();
    let mut near = text.lines().zip(1..).take(last).skip(last.saturating_sub(2));
    if let Some(debris) =
        near.find_map(|(text, line)| Some(Place { line, column: 1 }.problem(pasted_debris(text)?)))
    {
        return debris;
    }
    let info = error.info();
    let hint = match info {
        _ if info.contains("mapping values are not allowed") => {
            "; check the indentation, and put text that contains `: ` in quotes"
        }
        _ if info.contains("did not find expected") => {
            "; check the indentation, and put a value that starts with a bracket or a quote in quotes"
        }
        _ if info.contains("tab") => "; indent with spaces",
        _ if info.contains("unexpected character") || info.contains("anchor") => {
            "; put this value in quotes"
        }
        _ => "",
    };
    Place::from(*error.marker()).problem(format!("{info}{hint}"))
}

/// JSON writes an emoji as two `\u` escapes, which YAML spells as one `\U`.
fn join_surrogates(text: &str) -> Cow<'_, str> {
    let has_any = text.contains("\\ud") || text.contains("\\uD");
    if !has_any || serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return Cow::Borrowed(text);
    }
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let pair = |rest: &str| {
        char::decode_utf16([unit(rest)?, unit(rest.get(6..)?)?])
            .next()?
            .ok()
            .filter(|c| c.len_utf16() == 2)
    };
    let (mut joined, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(backslash) = rest.find('\\') {
        joined.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let (written, read) = match pair(rest) {
            Some(character) => (Cow::Owned(format!("\\U{:08X}", u32::from(character))), 12),
            None => (Cow::Borrowed(&rest[..2]), 2),
        };
        joined.push_str(&written);
        rest = &rest[read..];
    }
    Cow::Owned(joined + rest)
}

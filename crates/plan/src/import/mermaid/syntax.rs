//! The pieces of a flowchart's statements.

use super::label::plain;

/// Longer openings first. A slanted shape may close either way.
const SHAPES: &[(&str, &[&str])] = &[
    ("(((", &[")))"]),
    ("((", &["))"]),
    ("([", &["])"]),
    ("[[", &["]]"]),
    ("[(", &[")]"]),
    ("{{", &["}}"]),
    ("[/", &["/]", "\\]"]),
    ("[\\", &["\\]", "/]"]),
    ("[", &["]"]),
    ("(", &[")"]),
    ("{", &["}"]),
    (">", &["]"]),
];
/// No label is looked for further than this, so that a broken file is read as fast as a whole one.
const LABEL_BYTES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Arrow,
    Dotted,
    /// No head, or one at each end.
    Undirected,
    Invisible,
}

#[derive(Default)]
pub struct Shape {
    pub label: Option<String>,
    pub is_decision: bool,
}

pub struct Cursor<'a> {
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    /// Up to the first of `ends`, which stays.
    pub fn until(&mut self, ends: &[char]) -> &'a str {
        self.take(self.rest.find(ends).unwrap_or(self.rest.len()))
    }

    pub fn at_end_of_statement(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(['\n', ';']) || self.rest.starts_with("%%")
    }

    /// `a-b` and `1.2` are ids, but `a-->b` is two.
    pub fn id(&mut self) -> Option<&'a str> {
        let is_letter =
            |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii() && !c.is_whitespace();
        let ends_id = |&(at, c): &(usize, char)| {
            let joins = at > 0 && "-./:+".contains(c) && self.rest[at + 1..].starts_with(is_letter);
            !is_letter(c) && !joins
        };
        let end = self.rest.char_indices().find(ends_id).map_or(self.rest.len(), |(at, _)| at);
        (end > 0).then(|| self.take(end))
    }

    /// `None` for a shape that is opened and never closed.
    pub fn shape(&mut self) -> Option<Shape> {
        if self.eat("@{") {
            return self.enclosed("{", &["}"]).map(properties);
        }
        let start = self.rest.trim_start_matches([' ', '\t']);
        let mut fitting = SHAPES.iter().filter(|(open, _)| start.starts_with(open)).peekable();
        if fitting.peek().is_none() {
            return Some(Shape::default());
        }
        fitting.find_map(|(open, closes)| {
            let mut inside = Cursor { rest: &start[open.len()..] };
            let label = plain(inside.enclosed(open, closes)?);
            self.rest = inside.rest;
            Some(Shape { label: Some(label), is_decision: *open == "{" })
        })
    }

    /// The text up to one of `closes`. Only quoted text and a plain shape's may span lines.
    fn enclosed(&mut self, open: &str, closes: &[&str]) -> Option<&'a str> {
        let may_quote = self.rest.trim_start().starts_with('"') || closes == ["}"];
        let (mut quoted, mut depth) = (false, 0);
        for (at, c) in self.rest.char_indices().take_while(|&(at, _)| at < LABEL_BYTES) {
            let close = closes.iter().find(|close| self.rest[at..].starts_with(**close));
            match close {
                _ if c == '"' && may_quote => quoted = !quoted,
                _ if quoted => {}
                Some(close) if depth == 0 => return Some(&self.take(at + close.len())[..at]),
                Some(_) => depth -= 1,
                None if c == '\n' && open.len() > 1 => return None,
                None if open.len() == 1 && open != ">" && open.starts_with(c) => depth += 1,
                None => {}
            }
        }
        None
    }

    /// A link and its label, which may be empty.
    pub fn link(&mut self) -> Option<(Stroke, String)> {
        let mut ahead = Cursor { rest: self.rest };
        if !(ahead.id().is_some() && ahead.eat("@")) {
            ahead.rest = self.rest;
        }
        let has_tail = ["<", "o", "x"].iter().any(|tail| ahead.eat(tail));
        let line = ahead.line();
        let mut has_head = ahead.head();
        let mut label = "";
        if line.len() < 2 {
            return None;
        }
        if !has_head && ["--", "==", "-."].contains(&line) {
            let closes: &[&str] = match line {
                "--" => &["--"],
                "==" => &["=="],
                _ => &[".-"],
            };
            label = ahead.enclosed(line, closes)?;
            ahead.line();
            has_head = ahead.head();
        }
        ahead.skip_spaces();
        if ahead.eat("|") {
            label = ahead.enclosed("||", &["|"])?;
        }
        self.rest = ahead.rest;
        let stroke = match () {
            () if line.starts_with('~') => Stroke::Invisible,
            () if has_head == has_tail => Stroke::Undirected,
            () if has_tail => return None,
            () if line.contains('.') => Stroke::Dotted,
            () => Stroke::Arrow,
        };
        Some((stroke, plain(label)))
    }

    fn line(&mut self) -> &'a str {
        self.take(self.rest.len() - self.rest.trim_start_matches(['-', '=', '.', '~']).len())
    }

    fn head(&mut self) -> bool {
        let is_mark = self.rest.starts_with(['o', 'x'])
            && !self.rest[1..].starts_with(|c: char| c.is_alphanumeric());
        (is_mark || self.rest.starts_with('>')).then(|| self.take(1)).is_some()
    }
}

/// The inside of `A@{ shape: diamond, label: "Ready?" }`.
fn properties(text: &str) -> Shape {
    let value = |key: &str| {
        let value = text.split_once(key)?.1.trim_start();
        match value.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => value.split([',', '\n']).next().map(str::trim),
        }
    };
    let is_decision = matches!(value("shape:"), Some("diam" | "diamond" | "decision" | "question"));
    Shape { label: value("label:").map(plain), is_decision }
}

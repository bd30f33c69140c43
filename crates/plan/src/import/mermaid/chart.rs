//! A flowchart's nodes, subgraphs and links.

use std::collections::HashMap;

use super::{
    label::plain,
    syntax::{Cursor, Stroke},
};
use crate::{
    diagnostic::Place,
    import::{Result, markdown::front_matter_lines, sketch::room_for},
};

const MAX_DEPTH: usize = 32;
const FINISHED_CLASSES: [&str; 4] = ["done", "complete", "completed", "finished"];

/// A node's place in [`Chart::nodes`].
pub type NodeIndex = usize;

/// A subgraph is a node too, as links may name it.
#[derive(Default)]
pub struct Node {
    pub id: String,
    pub label: Option<String>,
    pub is_decision: bool,
    pub has_finished_class: bool,
    pub is_subgraph: bool,
    /// The subgraph that first mentions it.
    pub parent: Option<NodeIndex>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub from: NodeIndex,
    pub to: NodeIndex,
    pub stroke: Stroke,
    pub is_labelled: bool,
}

#[derive(Default)]
pub struct Chart {
    pub line: usize,
    pub title: Option<String>,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    by_id: HashMap<String, NodeIndex>,
    open: Vec<NodeIndex>,
}

impl Chart {
    /// `None` unless `text`, which starts on line `line` of its file, is a flowchart.
    pub fn parse(text: &str, line: usize) -> Result<Option<Self>> {
        let front: Vec<_> = text.split_inclusive('\n').take(front_matter_lines(text)).collect();
        let mut cursor = Cursor { rest: &text[front.iter().map(|line| line.len()).sum()..] };
        skip_to_statement(&mut cursor);
        if !matches!(cursor.id(), Some("flowchart" | "flowchart-elk" | "graph")) {
            return Ok(None);
        }
        let direction = cursor.until(&['\n', ';', '%']).trim().to_uppercase();
        if !["", "TB", "TD", "BT", "LR", "RL"].contains(&direction.as_str()) {
            return Ok(None);
        }
        let title = front.iter().find_map(|line| line.strip_prefix("title:")).map(plain);
        let mut chart = Self { line, title, ..Self::default() };
        while skip_to_statement(&mut cursor) {
            let understood = chart.statement(&mut cursor)?.is_some();
            cursor.skip_spaces();
            if !understood || !cursor.at_end_of_statement() {
                let before = &text[..text.len() - cursor.rest.len()];
                let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
                let place = Place { line: line + before.matches('\n').count(), column };
                return Err(place.problem(
                    "this is not flowchart syntax; expected a node such as `a[\"Title\"]`, or a link such as `-->`",
                ));
            }
        }
        Ok(Some(chart))
    }

    /// The subgraphs around `node`, innermost first.
    pub fn around(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        std::iter::successors(self.nodes[node].parent, |&outer| self.nodes[outer].parent)
            .take(MAX_DEPTH)
    }

    fn statement(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<()>> {
        let mut ahead = Cursor { rest: cursor.rest };
        let word = ahead.id().unwrap_or_default().trim_end_matches(':');
        let is_alone = ahead.at_end_of_statement() || ahead.rest.starts_with([' ', '\t', ':']);
        ahead.skip_spaces();
        let is_node = !is_alone || ahead.rest.starts_with(['-', '=', '&']);
        match if is_node { "" } else { word } {
            "subgraph" => self.subgraph(&mut ahead),
            "end" => drop(self.open.pop()),
            "class" => {
                let words = ahead.until(&['\n', ';']).trim();
                let (ids, class) = words.rsplit_once(char::is_whitespace).unwrap_or_default();
                for &node in ids.split(',').filter_map(|id| self.by_id.get(id.trim())) {
                    self.nodes[node].has_finished_class |= is_finished(class);
                }
            }
            "accDescr" if ahead.eat("{") => drop((ahead.until(&['}']), ahead.eat("}"))),
            "classDef" | "style" | "linkStyle" | "direction" => drop(ahead.until(&['\n', ';'])),
            "click" | "accTitle" | "accDescr" => drop(ahead.until(&['\n'])),
            _ => return self.chain(cursor),
        }
        cursor.rest = ahead.rest;
        Ok(Some(()))
    }

    fn subgraph(&mut self, cursor: &mut Cursor<'_>) {
        let mut named = Cursor { rest: cursor.rest };
        let labelled = named.id().and_then(|id| Some((id.to_owned(), named.shape()?.label?)));
        let (id, label) = match labelled {
            Some(labelled) => {
                cursor.rest = named.rest;
                cursor.until(&['\n', ';']);
                labelled
            }
            None => {
                let ends: &[char] =
                    if cursor.rest.starts_with('"') { &['\n'] } else { &['\n', ';'] };
                let title = plain(cursor.until(ends).trim_end().trim_end_matches(';'));
                (title.clone(), title)
            }
        };
        let index = self.mention(&id);
        (self.nodes[index].label, self.nodes[index].is_subgraph) = (Some(label), true);
        // A link may have named it inside another subgraph before.
        self.nodes[index].parent = self.open.last().copied().filter(|&outer| outer != index);
        self.open.push(index);
    }

    /// `a & b --> c --> d`
    fn chain(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<()>> {
        let Some(mut sources) = self.side(cursor) else { return Ok(None) };
        loop {
            // A link may start the next line, and its target the one after.
            let mut ahead = Cursor { rest: cursor.rest.trim_start() };
            let Some((stroke, label)) = ahead.link() else { return Ok(Some(())) };
            cursor.rest = ahead.rest.trim_start();
            let Some(targets) = self.side(cursor) else { return Ok(None) };
            room_for(self.links.len() + sources.len() * targets.len())?;
            for &from in &sources {
                let link = |&to| Link { from, to, stroke, is_labelled: !label.is_empty() };
                self.links.extend(targets.iter().map(link));
            }
            sources = targets;
        }
    }

    fn side(&mut self, cursor: &mut Cursor<'_>) -> Option<Vec<NodeIndex>> {
        let mut nodes = Vec::new();
        while nodes.is_empty() || cursor.eat("&") {
            cursor.skip_spaces();
            let id = cursor.id()?;
            let animates_a_link = cursor.rest.starts_with("@{") && !self.by_id.contains_key(id);
            let shape = cursor.shape()?;
            if animates_a_link
                && shape.label.is_none()
                && !shape.is_decision
                && cursor.at_end_of_statement()
                && nodes.is_empty()
            {
                return Some(nodes);
            }
            let index = self.mention(id);
            let node = &mut self.nodes[index];
            node.is_decision |= shape.is_decision;
            node.label = shape.label.or(node.label.take());
            cursor.skip_spaces();
            if cursor.eat(":::") {
                node.has_finished_class |= is_finished(cursor.id()?);
                cursor.skip_spaces();
            }
            nodes.push(index);
        }
        Some(nodes)
    }

    fn mention(&mut self, id: &str) -> NodeIndex {
        let index = self.by_id.get(id).copied().unwrap_or_else(|| {
            self.by_id.insert(id.to_owned(), self.nodes.len());
            self.nodes.push(Node { id: id.to_owned(), ..Node::default() });
            self.nodes.len() - 1
        });
        let node = &mut self.nodes[index];
        if !node.is_subgraph {
            node.parent = node.parent.or(self.open.last().copied());
        }
        index
    }
}

fn is_finished(class: &str) -> bool {
    FINISHED_CLASSES.iter().any(|finished| class.eq_ignore_ascii_case(finished))
}

/// Passes blank lines, comments and directives. False at the end of the text.
fn skip_to_statement(cursor: &mut Cursor<'_>) -> bool {
    loop {
        cursor.rest = cursor.rest.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        if cursor.eat("%%{") {
            cursor.rest = cursor.rest.split_once("}%%").map_or("", |(_, rest)| rest);
        } else if cursor.eat("%%") {
            cursor.until(&['\n']);
        } else {
            return !cursor.rest.is_empty();
        }
    }
}

//! Puts a workflow's inputs into its tree. The YAML has been read by then, so a value cannot
//! change what the file says.

use std::{collections::BTreeMap, rc::Rc};

use model::limits;

use super::{
    shell,
    template::{self, Piece},
};
use crate::{
    diagnostic::{Place, likely},
    fields,
    reader::{Reader, items},
    yaml::{self, Node, Value},
};

const COMMANDS: [&str; 3] = ["run", "verify", "setup"];
const TEXTS: [&str; 11] = [
    "objective",
    "title",
    "spec",
    "gate",
    "question",
    "options",
    "label",
    "artifacts",
    "model",
    "timeout",
    "estimate",
];
const NEEDS_TICKET: &str = "this workflow needs a ticket: orca-dag work TICKET --workflow FILE, with --update for a Run that it has";
const BUILT_IN: [&str; 2] = ["ticket", "slug"];

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// With a ticket, a file is a workflow even if it declares no inputs.
    pub ticket: Option<String>,
    pub values: Vec<(String, String)>,
    /// Make up the values that are missing, to check the file.
    pub pretend: bool,
}

type Values = BTreeMap<String, String>;

impl Reader<'_> {
    /// `None` for a plan that is no workflow.
    pub(crate) fn fill(&mut self, root: &Rc<Node>, inputs: &Inputs) -> Option<Rc<Node>> {
        let declared =
            pairs(root).find(|(key, _)| text(key) == Some("inputs")).map(|(_, node)| node);
        if declared.is_none() && inputs.ticket.is_none() {
            return None;
        }
        let values = self.values(declared.filter(|node| !node.is_null()), inputs);
        Some(
            Filler { reader: self, values, room: limits::PLAN_BYTES, has_asked_for_ticket: false }
                .node(root, ""),
        )
    }

    fn values(&mut self, declared: Option<&Node>, inputs: &Inputs) -> Values {
        let declarations: Vec<_> = match declared {
            Some(node @ Node { value: Value::Map(_), .. }) => {
                pairs(node).map(|(name, about)| (name, Some(about))).collect()
            }
            listed => listed.map_or_default(items).into_iter().map(|name| (name, None)).collect(),
        };
        let mut values = Values::new();
        for (key, about) in declarations {
            let name = text(key).unwrap_or_default();
            let is_taken = |other: &str| shell::variable(other) == shell::variable(name);
            if !template::is_name(name) {
                self.report(
                    key.place,
                    "an input's name is a letter, then letters, digits, `-` and `_`",
                );
            } else if values.keys().any(|other| is_taken(other)) || is_taken("slug") {
                self.report(key.place, format!("there is already an input `{name}`"));
            }
            let (default, description) = about.map_or_default(|about| self.declaration(about));
            if name == "ticket" {
                continue;
            }
            let given = inputs
                .values
                .iter()
                .rfind(|(given, _)| given == name)
                .map(|(_, value)| value.clone());
            let value = given.or(default).unwrap_or_else(|| {
                if !inputs.pretend {
                    let description = description.map_or_default(|text| format!(" ({})", text.trim()));
                    self.report(key.place, format!("the input `{name}`{description} needs a value: orca-dag work TICKET --input {name}=..."));
                }
                // Also a time, as it may be used for one.
                "1m".to_owned()
            });
            values.insert(name.to_owned(), value);
        }
        for (name, _) in inputs.values.iter().filter(|(name, _)| !values.contains_key(name)) {
            let place = declared.map_or(Place::START, |node| node.place);
            self.report(
                place,
                format!("this workflow takes no input `{name}`{}", hint(name, &values)),
            );
        }
        if let Some(ticket) = inputs.ticket.as_deref().or(inputs.pretend.then_some("TICKET")) {
            values.extend(
                BUILT_IN.map(str::to_owned).into_iter().zip([ticket.to_owned(), slug(ticket)]),
            );
        }
        values
    }

    /// Its default, which may be empty, and its description.
    fn declaration(&mut self, about: &Node) -> (Option<String>, Option<String>) {
        let written = |node: &Node| text(node).filter(|_| !node.is_null()).map(str::to_owned);
        if text(about).is_some() {
            return (written(about), None);
        }
        let input = self.object(about, "an input", fields::INPUT).unwrap_or_default();
        let [default, description] =
            ["default", "description"].map(|key| written(input.get(key)?.node));
        let required = input.get("required").and_then(|entry| self.flag(entry));
        (default.or((required == Some(false)).then(String::new)), description)
    }
}

struct Filler<'r, 'a> {
    reader: &'r mut Reader<'a>,
    values: Values,
    /// How many more bytes the values may add.
    room: usize,
    has_asked_for_ticket: bool,
}

impl Filler<'_, '_> {
    /// `key` is the one that `node` stands under.
    fn node(&mut self, node: &Rc<Node>, key: &str) -> Rc<Node> {
        let value = match &node.value {
            _ if key == "inputs" => None,
            Value::List(items) => {
                Some(Value::List(items.iter().map(|item| self.node(item, key)).collect()))
            }
            Value::Map(children) => {
                let pair = |[key, value]: &[Rc<Node>; 2]| {
                    [key.clone(), self.node(value, text(key).unwrap_or_default())]
                };
                Some(Value::Map(children.as_chunks().0.iter().flat_map(pair).collect()))
            }
            Value::Scalar { text, .. }
                if text.contains("{{") || text.contains("ORCA_DAG_INPUT_") =>
            {
                self.reader.check_not_cut(node, key);
                let filled = self.text(text, key).map_err(|why| {
                    let is_repeat = why == NEEDS_TICKET
                        && std::mem::replace(&mut self.has_asked_for_ticket, true);
                    (!is_repeat).then(|| self.reader.report(node.place, why))
                });
                filled.ok().map(|text| Value::Scalar { text, unquoted_end: None })
            }
            Value::Scalar { .. } => None,
        };
        value.map_or_else(|| node.clone(), |value| Rc::new(node.with(value)))
    }

    fn text(&mut self, text: &str, key: &str) -> Result<String, String> {
        let pieces = template::pieces(text);
        let mut filled = String::new();
        for piece in &pieces {
            filled += match *piece {
                Piece::Text(text) => text,
                Piece::Input(_) if !COMMANDS.contains(&key) && !TEXTS.contains(&key) => {
                    return Err(format!("`{key}` takes no inputs"));
                }
                Piece::Input(name) => {
                    let value = self.values.get(name).ok_or_else(|| self.unknown(name))?;
                    self.room = self.room.checked_sub(value.len()).ok_or(yaml::TOO_LARGE)?;
                    value
                }
            };
        }
        if !COMMANDS.contains(&key) {
            return Ok(filled);
        }
        shell::command(&pieces, &self.values).map_err(|name| {
            let variable = shell::variable(name);
            format!("here the input `{name}` would be read as code; pass it as an argument, or let the script read ${variable}")
        })
    }

    fn unknown(&self, name: &str) -> String {
        if BUILT_IN.contains(&name) {
            return NEEDS_TICKET.to_owned();
        }
        format!(
            "`{name}` is not among the `inputs`{}; to keep the braces, write \\{{{{",
            hint(name, &self.values)
        )
    }
}

fn hint(name: &str, values: &Values) -> String {
    likely(name, values.keys().map(String::as_str))
        .map_or_default(|meant| format!(" (did you mean `{meant}`?)"))
}

/// The ticket as a file's name.
fn slug(ticket: &str) -> String {
    let words: Vec<_> =
        ticket.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "ticket".to_owned() } else { words.join("-").chars().take(60).collect() }
}

fn text(node: &Node) -> Option<&str> {
    match &node.value {
        Value::Scalar { text, .. } => Some(text),
        _ => None,
    }
}

fn pairs(node: &Node) -> impl Iterator<Item = (&Node, &Node)> {
    let children = if let Value::Map(children) = &node.value { &children[..] } else { &[] };
    children.as_chunks().0.iter().map(|[key, value]| (&**key, &**value))
}

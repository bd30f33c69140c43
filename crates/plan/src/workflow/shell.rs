//! Inputs in a command. A value is only ever assigned to a variable, in quotes, ahead of the
//! command; the command itself just names the variable. So a mistake in following its quotes could
//! split a value into words, but never run it.

use std::collections::BTreeMap;

use super::template::Piece;

/// Programs that would read a value in their script as code.
const EVALUATORS: [&str; 6] = ["eval", "ssh", "trap", "let", "su", "watch"];
const SCRIPT_FLAGS: [&str; 7] = ["-c", "-lc", "-ec", "-xc", "-euc", "-e", "--eval"];
const INTERPRETERS: [&str; 10] =
    ["sh", "bash", "dash", "zsh", "ksh", "fish", "python", "node", "perl", "ruby"];

#[derive(Clone, Copy, PartialEq)]
enum Within {
    SingleQuotes,
    DoubleQuotes,
    /// `$(...)`, or plain brackets inside one.
    Brackets,
    Backticks,
    Arithmetic,
    Comment,
}

pub fn variable(input: &str) -> String {
    format!("ORCA_DAG_INPUT_{}", input.to_uppercase().replace('-', "_"))
}

/// `Err` names an input that stands where it would be read as code.
pub fn command<'a>(
    pieces: &[Piece<'a>],
    values: &BTreeMap<String, String>,
) -> Result<String, &'a str> {
    let mut script = Script::default();
    for piece in pieces {
        match *piece {
            Piece::Text(text) => text.chars().for_each(|c| script.push(c)),
            Piece::Input(name) if script.is_in_code() => return Err(name),
            Piece::Input(name) => {
                let variable = variable(name);
                let reference = match script.within.last() {
                    Some(Within::DoubleQuotes) => format!("${{{variable}}}"),
                    Some(Within::SingleQuotes) => format!("'\"${{{variable}}}\"'"),
                    _ => format!("\"${{{variable}}}\""),
                };
                reference.chars().for_each(|c| script.push(c));
            }
        }
    }
    let used = values
        .iter()
        .map(|(name, value)| (variable(name), value))
        .filter(|(variable, _)| script.text.contains(variable));
    let exports: String = used
        .map(|(variable, value)| format!("export {variable}='{}'\n", value.replace('\'', r"'\''")))
        .collect();
    Ok(exports + &script.text)
}

/// A command, read as far as it is written.
#[derive(Default)]
struct Script {
    text: String,
    within: Vec<Within>,
    is_escaped: bool,
    /// The words of the simple command so far; the last is being written.
    words: Vec<String>,
    /// Those of the commands that this one is inside.
    outer_words: Vec<Vec<String>>,
    /// Quotes mean nothing in one, so there is no telling what follows.
    has_here_document: bool,
}

impl Script {
    fn push(&mut self, c: char) {
        let (inner, previous) = (self.within.last().copied(), self.text.chars().next_back());
        let is_bare =
            matches!(inner, None | Some(Within::Brackets | Within::Backticks | Within::Arithmetic));
        self.text.push(c);
        match (inner, c) {
            _ if std::mem::take(&mut self.is_escaped) => {}
            (Some(Within::SingleQuotes), '\'') | (Some(Within::DoubleQuotes), '"') => self.leave(),
            (Some(Within::Comment), '\n') => {
                self.leave();
                self.words.clear();
            }
            (Some(Within::SingleQuotes | Within::Comment), _) => {}
            (_, '\\') => self.is_escaped = true,
            (_, '(') if is_bare && previous == Some('(') => self.within.push(Within::Arithmetic),
            (_, '(') if is_bare || previous == Some('$') => self.enter(Within::Brackets),
            (Some(Within::Backticks), '`') | (Some(Within::Brackets), ')') => {
                self.leave();
                self.words = self.outer_words.pop().unwrap_or_default();
            }
            (_, '`') => self.enter(Within::Backticks),
            _ if !is_bare => {}
            (Some(Within::Arithmetic), ')') => self.leave(),
            (_, '\'' | '"') => {
                self.within.push(if c == '"' {
                    Within::DoubleQuotes
                } else {
                    Within::SingleQuotes
                });
                self.spell(c);
            }
            (_, '#') if previous.is_none_or(char::is_whitespace) => {
                self.within.push(Within::Comment)
            }
            (_, '<') => self.has_here_document |= previous == Some('<'),
            (_, '&') if previous == Some('>') => {}
            (_, ';' | '&' | '|' | '\n') => self.words.clear(),
            (_, ' ' | '\t') if previous.is_some_and(char::is_whitespace) => {}
            (_, ' ' | '\t') => self.words.push(String::new()),
            _ => self.spell(c),
        }
    }

    fn spell(&mut self, c: char) {
        match self.words.last_mut() {
            Some(word) => word.push(c),
            None => self.words.push(c.into()),
        }
    }

    fn enter(&mut self, within: Within) {
        self.within.push(within);
        self.outer_words.push(std::mem::take(&mut self.words));
    }

    fn leave(&mut self) {
        self.within.pop();
    }

    fn is_in_code(&self) -> bool {
        let before = &self.words[..self.words.len().saturating_sub(1)];
        let mut programs = before.iter().filter(|word| !word.is_empty()).map(|word| {
            word.rsplit('/')
                .next()
                .unwrap_or(word)
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        });
        let is_script = before.last().is_some_and(|flag| SCRIPT_FLAGS.contains(&flag.as_str()))
            && programs.clone().any(|program| INTERPRETERS.contains(&program));
        let first = programs.find(|word| {
            !word.contains('=') && !["then", "do", "else", "sudo", "exec", "{", "!"].contains(word)
        });
        let is_the_program =
            first.is_none() && !self.words.last().is_some_and(|word| word.contains(['=', '/']));
        let is_in_comment = self.within.last() == Some(&Within::Comment);
        !is_in_comment
            && (is_script
                || is_the_program
                || first.is_some_and(|program| EVALUATORS.contains(&program))
                || self.is_escaped
                || self.has_here_document
                || self.within.contains(&Within::Arithmetic))
    }
}

//! Orca's argument grammar, oddities included.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Flags that never take the next word as their value.
const SWITCHES: &str = "all dry-run enter focus force full help inject include-visual-layouts \
    interrupt json messages ready return-preamble run-hooks tab tasks unread wait";

pub struct Args {
    pub words: Vec<String>,
    /// The last value of each flag; empty when it had none.
    pub flags: BTreeMap<String, String>,
    /// Every `(flag, value)` in order, for the controls that repeat.
    given: Vec<(String, String)>,
}

impl Args {
    pub fn parse(argv: &[String]) -> Args {
        let (mut words, mut given) = (Vec::new(), Vec::new());
        let mut rest = argv.iter().peekable();
        while let Some(word) = rest.next() {
            let Some(flag) = word.strip_prefix("--") else {
                words.push(word.clone());
                continue;
            };
            let (name, value) = flag.split_once('=').unwrap_or_else(|| {
                let is_switch = SWITCHES.split(' ').any(|switch| switch == flag);
                let value = rest.next_if(|next| !is_switch && !next.starts_with("--"));
                (flag, value.map_or("", String::as_str))
            });
            given.push((name.to_owned(), value.to_owned()));
        }
        Args { words, flags: given.iter().cloned().collect(), given }
    }

    /// Presence alone counts, so `--ready=false` turns `--ready` on.
    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    /// An empty value counts as absent.
    pub fn get(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn owned(&self, flag: &str) -> Option<String> {
        self.get(flag).map(str::to_owned)
    }

    pub fn every<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |(name, _)| name == flag).map(|(_, value)| value.as_str())
    }

    pub fn required(&self, flag: &str) -> Result<&str> {
        self.get(flag).ok_or_else(|| Error::usage(format!("--{flag} needs a value")))
    }

    pub fn positive(&self, flag: &str) -> Result<Option<usize>> {
        let Some(text) = self.get(flag) else { return Ok(None) };
        let number = text.parse().ok().filter(|number| *number > 0);
        number.map(Some).ok_or_else(|| Error::usage(format!("--{flag} must be 1 or more")))
    }

    pub fn timeout_ms(&self, default: u64) -> Result<u64> {
        Ok(self.positive("timeout-ms")?.map_or(default, |ms| ms as u64))
    }

    /// The value as one variant of a serialisable enum.
    pub fn choice<T: DeserializeOwned>(&self, flag: &str) -> Result<Option<T>> {
        self.get(flag).map(|text| variant(flag, text)).transpose()
    }

    pub fn csv(&self, flag: &str) -> Vec<&str> {
        let items = self.get(flag).unwrap_or_default().split(',');
        items.map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    /// A JSON array of strings. Orca reports a bad one with its catch-all code.
    pub fn json_list(&self, flag: &str) -> Result<Vec<String>> {
        serde_json::from_str(self.get(flag).unwrap_or("[]"))
            .map_err(|_| Error::runtime(format!("--{flag} takes a JSON list of strings")))
    }
}

pub fn variant<T: DeserializeOwned>(flag: &str, text: &str) -> Result<T> {
    serde_json::from_value(text.into()).map_err(|why| Error::invalid(format!("--{flag}: {why}")))
}

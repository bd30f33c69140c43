//! The rates and sizes that Slack documents.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::list;

#[derive(Default)]
pub struct Rates {
    calls: HashMap<String, Vec<Instant>>,
    barred_until: HashMap<String, Instant>,
}

impl Rates {
    pub fn bar(&mut self, method: &str, seconds: u64) {
        self.barred_until.insert(method.to_owned(), Instant::now() + Duration::from_secs(seconds));
    }

    /// Counts the call if it may be made.
    pub fn admit(&mut self, method: &str, channel: &Value) -> bool {
        let (bucket, most, seconds) = match method {
            "chat.postMessage" => (format!("post to {channel}"), 1, 1),
            _ => (method.to_owned(), 50, 60),
        };
        let recent = self.calls.entry(bucket).or_default();
        recent.retain(|at| at.elapsed() < Duration::from_secs(seconds));
        let is_barred = self.barred_until.get(method).is_some_and(|&until| Instant::now() < until);
        let is_admitted = recent.len() < most && !is_barred;
        recent.extend(is_admitted.then(Instant::now));
        is_admitted
    }
}

type Checked = Result<(), String>;

fn string(value: &Value, most: usize) -> Checked {
    let length = value.as_str().unwrap_or_default().encode_utf16().count();
    (1..=most).contains(&length).ok_or(format!("not 1 to {most} characters: {value}"))
}

fn plain(object: &Value, most: usize) -> Checked {
    if object["type"] != "plain_text" {
        return Err(format!("not plain text: {object}"));
    }
    string(&object["text"], most)
}

fn each(items: &Value, most: usize, check: impl Fn(&Value) -> Checked) -> Checked {
    if !(1..=most).contains(&list(items).len()) {
        return Err(format!("not 1 to {most} items: {items}"));
    }
    list(items).iter().try_for_each(check)
}

fn distinct(items: &Value, id: &str) -> Checked {
    let mut seen = HashSet::new();
    let mut ids = list(items).iter().filter_map(|item| item.get(id));
    ids.try_for_each(|one| {
        string(one, 255).and(seen.insert(one).ok_or(format!("{id} {one} stands twice")))
    })
}

fn block(block: &Value) -> Checked {
    let elements = &block["elements"];
    match block["type"].as_str().unwrap_or_default() {
        "header" => plain(&block["text"], 150),
        "section" => string(&block["text"]["text"], 3000),
        "context" => each(elements, 10, |element| string(&element["text"], 3000)),
        "actions" => distinct(elements, "action_id").and(each(elements, 25, |button| {
            plain(&button["text"], 75).and(string(&button["value"], 2000))
        })),
        "input" => {
            let hint = block.get("hint").map_or(Ok(()), |hint| plain(hint, 2000));
            plain(&block["label"], 2000).and(hint)
        }
        other => Err(format!("no such block: {other}")),
    }
}

/// `before` is the message that an update replaces.
pub fn message(body: &Value, before: Option<&Value>) -> Checked {
    let blocks = &body["blocks"];
    let earlier = before.map_or(&[][..], |before| list(&before["blocks"]));
    if list(blocks).iter().any(|new| earlier.iter().any(|old| old["block_id"] == new["block_id"])) {
        return Err("a block_id is used again in an update".to_owned());
    }
    string(&body["text"], 4000).and(distinct(blocks, "block_id")).and(each(blocks, 50, block))
}

pub fn view(view: &Value) -> Checked {
    ["title", "submit", "close"].into_iter().try_for_each(|part| plain(&view[part], 24))?;
    string(&view["private_metadata"], 3000)?;
    distinct(&view["blocks"], "block_id").and(each(&view["blocks"], 100, block))
}

//! Slack's blocks, within its limits. Text that others wrote can only become `plain_text`: the one
//! way to formatting, links and mentions is [`Markup`], which takes no such text.

use serde_json::{Value, json};

use crate::settings::SlackId;

pub const SECTION_CHARS: usize = 3000;
pub const BUTTON_CHARS: usize = 75;
pub const BUTTONS_IN_A_ROW: usize = 25;
const HEADER_CHARS: usize = 150;
const CONTEXT_CHARS: usize = 1000;
const NOTICE_CHARS: usize = 250;
const ADDRESS_CHARS: usize = 1500;

fn escaped(text: &str) -> impl Iterator<Item = String> {
    text.trim().chars().map(|letter| match letter {
        '&' => "&amp;".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        // These could make a command read as another.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}'.to_string(),
        _ if letter.is_control() && !matches!(letter, '\n' | '\t') => '\u{fffd}'.to_string(),
        _ => letter.to_string(),
    })
}

/// In UTF-16 units, which is the larger of the ways to count.
fn size(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn fits(text: &str, limit: usize) -> bool {
    escaped(text).map(|piece| size(&piece)).sum::<usize>() <= limit
}

/// Escaped, never empty, and cut between entities.
fn fitted(text: &str, limit: usize) -> String {
    if fits(text, limit) && !text.trim().is_empty() {
        return escaped(text).collect();
    }
    let mut used = 1;
    let has_room = |piece: &String| {
        used += size(piece);
        used <= limit
    };
    escaped(text).take_while(has_room).chain(["…".to_owned()]).collect()
}

pub fn plain(text: &str, limit: usize) -> Value {
    json!({ "type": "plain_text", "text": fitted(text, limit), "emoji": false })
}

/// Formatted text, made only of our own words, numbers, ids and checked addresses.
#[derive(Default)]
pub struct Markup(String);

impl Markup {
    pub fn new(words: &'static str) -> Self {
        Self(words.to_owned())
    }

    pub fn words(mut self, words: &'static str) -> Self {
        self.0.push_str(words);
        self
    }

    pub fn bold(self, words: &'static str) -> Self {
        self.words("*").words(words).words("*")
    }

    pub fn number(self, number: usize) -> Self {
        Self(format!("{}{number}", self.0))
    }

    pub fn mention(self, person: &SlackId) -> Self {
        Self(format!("{}<@{person}>", self.0))
    }

    /// `address` starts with `http`, so that it cannot read as a mention.
    pub fn link(self, address: &str, label: &'static str) -> Self {
        let address: String = escaped(&address.replace('|', "%7C")).collect();
        if !address.starts_with("http") || address.len() > ADDRESS_CHARS {
            return self.words(label);
        }
        Self(format!("{}<{address}|{label}>", self.0))
    }

    fn into_value(self) -> Value {
        json!({ "type": "mrkdwn", "text": self.0, "verbatim": true })
    }
}

pub struct Button {
    pub label: String,
    pub action: String,
    pub value: String,
    /// `primary` or `danger`.
    pub style: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Message {
    /// What a notification shows.
    notice: String,
    blocks: Vec<Value>,
}

impl Message {
    pub fn new(title: &str) -> Self {
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        let header = json!({ "type": "header", "text": plain(&title, HEADER_CHARS) });
        Self { notice: fitted(&title, NOTICE_CHARS), blocks: vec![header] }
    }

    /// Left out if it is empty.
    pub fn text(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.blocks.push(json!({ "type": "section", "text": plain(text, SECTION_CHARS) }));
        }
    }

    pub fn markup(&mut self, markup: Markup) {
        self.blocks.push(json!({ "type": "section", "text": markup.into_value() }));
    }

    /// Small print: the `facts` that are not empty, then `markup`.
    pub fn footer(&mut self, facts: &[&str], markup: Markup) {
        let facts: Vec<_> = facts.iter().copied().filter(|fact| !fact.is_empty()).collect();
        let elements = [plain(&facts.join(" · "), CONTEXT_CHARS), markup.into_value()];
        self.blocks.push(json!({ "type": "context", "elements": elements }));
    }

    pub fn buttons(&mut self, buttons: &[Button]) {
        let element = |Button { label, action, value, style }: &Button| {
            let text = plain(label, BUTTON_CHARS);
            let mut button =
                json!({ "type": "button", "text": text, "action_id": action, "value": value });
            style.inspect(|style| button["style"] = json!(style));
            button
        };
        for row in buttons.chunks(BUTTONS_IN_A_ROW) {
            let elements: Vec<_> = row.iter().map(element).collect();
            self.blocks.push(json!({ "type": "actions", "elements": elements }));
        }
    }

    /// The same for messages that look the same.
    pub fn fingerprint(&self) -> u64 {
        model::stable_hash(&json!(self.blocks).to_string())
    }

    /// Each block's id starts with `mark` and, as Slack asks, is new each time.
    pub fn to_send(&self, mark: &str) -> Value {
        let (mut blocks, version) = (self.blocks.clone(), fastrand::u32(..));
        for (place, block) in blocks.iter_mut().enumerate() {
            block["block_id"] = json!(format!("{mark}.{version:x}.{place}"));
        }
        let text = &self.notice;
        json!({ "text": text, "blocks": blocks, "mrkdwn": false, "parse": "none", "link_names": false })
    }

    /// Whether a message that Slack has was sent with `mark`.
    pub fn is_marked(sent: &Value, mark: &str) -> bool {
        sent["blocks"][0]["block_id"].as_str().is_some_and(|id| id.starts_with(mark))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_and_cut_between_entities_and_characters() {
        let cases = [
            ("<!here> & co", 30, "&lt;!here&gt; &amp; co"),
            ("ab<c", 7, "ab&lt;c"),
            ("ab<cd", 6, "ab…"),
            ("😀😀😀", 4, "😀…"),
            (" ", 9, "…"),
            ("a\u{202e}b\x1b", 9, "a\u{fffd}b\u{fffd}"),
        ];
        for (text, limit, expected) in cases {
            assert_eq!(fitted(text, limit), expected);
        }
    }

    #[test]
    fn an_address_cannot_end_its_link() {
        let link = Markup::default().link("https://a.example/|x><!here", "it");
        assert_eq!(link.0, "<https://a.example/%7Cx&gt;&lt;!here|it>");
    }
}

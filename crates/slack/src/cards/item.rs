//! Something that waits for a person, and the dialog for typing an answer to it.

use model::{Channel, InboxItem, ItemKind, Request, RequestKind};
use runtime::fleet::{Origin, Waiting};
use serde_json::{Value, json};

use super::{Scene, before_any_diff, one_line};
use crate::{
    blocks::{BUTTON_CHARS, BUTTONS_IN_A_ROW, Button, Markup, Message, SECTION_CHARS, fits, plain},
    ledger::Card,
};

/// Followed by the option's place, as the ids in a block must differ.
pub const OPTION_ACTION: &str = "option-";
pub const TYPE_ACTION: &str = "type";
pub const ANSWER_FIELD: &str = "answer";
pub const NOTE_FIELD: &str = "note";
/// Any others can be typed.
const MOST_BUTTONS: usize = 4 * BUTTONS_IN_A_ROW - 1;
const MOST_MENTIONS: usize = 20;
const OPTION_CHARS: usize = 300;
const HINT_CHARS: usize = 2000;
const TOO_LONG: &str = "This is too long to show in full, so it can be allowed only in orca-dag.";

/// Nobody should allow what they cannot read.
pub fn may_be_allowed(item: &InboxItem) -> bool {
    item.kind != ItemKind::Request(RequestKind::Permission) || fits(&item.question, SECTION_CHARS)
}

fn question(item: &InboxItem) -> String {
    match item.kind {
        ItemKind::Request(RequestKind::Permission) => item.question.clone(),
        // It is the end of a screen, where agents show the change that they ask about.
        ItemKind::Request(RequestKind::Prompt) => {
            let is_change = |line: &str| {
                let past_number =
                    line.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' ');
                past_number.starts_with(['+', '-']) || line.starts_with("@@")
            };
            item.question.lines().filter(|line| !is_change(line)).collect::<Vec<_>>().join("\n")
        }
        _ => before_any_diff(&item.question).to_owned(),
    }
}

/// The option that says it is recommended, or else the first that the asker listed.
fn recommended(item: &InboxItem) -> Option<usize> {
    let mut labels = item.options.iter().map(|option| option.label.to_lowercase());
    let is_listed = matches!(item.kind, ItemKind::Gate | ItemKind::Request(RequestKind::Question));
    let first = item.options.first().filter(|first| first.label != model::APPROVED);
    labels
        .position(|label| label.contains("(recommended)"))
        .or(first.filter(|_| is_listed).map(|_| 0))
}

impl Scene<'_> {
    fn begin(item: &InboxItem) -> Message {
        let mut message = Message::new(&format!("{}: {}", item.kind.heading(), item.task_label));
        message.text(&question(item));
        message
    }

    pub(super) fn open_card(&self, waiting: &Waiting, card: &Card) -> Message {
        let item = &waiting.item;
        let mut message = Self::begin(item);
        let advice = recommended(item).map(|place| item.options[place].shown());
        let advice = advice.map(|label| format!("Recommended: {}", one_line(label, BUTTON_CHARS)));
        // One that is applied at once needs no card of its own.
        match card.pending().filter(|_| card.remark.is_some()) {
            Some(click) => {
                message.markup(Markup::new(":hourglass: Stored from ").mention(&click.owner));
                message.text(&click.answer.to_string());
            }
            None => offer(&mut message, item, &card.mark),
        }
        message.text(card.remark.as_deref().unwrap_or_default());
        let owners = self.owners.iter().take(MOST_MENTIONS);
        let owners = owners.fold(Markup::new("For"), |line, owner| line.words(" ").mention(owner));
        message.footer(&[&waiting.context(), &advice.unwrap_or_default()], owners);
        self.sign(&mut message, &[&waiting.origin.objective]);
        message
    }

    pub(super) fn closed_card(&self, item: &InboxItem, card: &Card) -> Message {
        let mut message = Self::begin(item);
        let is_paused = self.run.outages.iter().any(|outage| outage.id == item.id);
        match self.run.answer_to(&item.id) {
            Some(answer) => {
                let line = Markup::new(":ballot_box_with_check: ").bold("Answered").words(" ");
                message.markup(match card.click.as_ref().filter(|_| answer.by == Channel::Slack) {
                    Some(click) => line.words("by ").mention(&click.owner),
                    None => line.words(answer.by.as_str()),
                });
                message.text(&answer.to_string());
            }
            None if is_paused => message.markup(Markup::new("It is being tried again.")),
            None => message.markup(Markup::new("This no longer waits for an answer.")),
        }
        self.sign(&mut message, &[&Origin::of(self.run).objective]);
        message
    }
}

fn offer(message: &mut Message, item: &InboxItem, mark: &str) {
    let options = || item.options.iter().enumerate().take(MOST_BUTTONS);
    // Buttons that are cut short may all look alike.
    let is_numbered = options().any(|(_, option)| !fits(option.shown(), BUTTON_CHARS));
    let label = |place: usize| {
        let label = one_line(item.options[place].shown(), OPTION_CHARS);
        if is_numbered { format!("{}. {label}", place + 1) } else { label }
    };
    if is_numbered {
        message.text(&options().map(|(place, _)| label(place)).collect::<Vec<_>>().join("\n"));
    }
    let (advised, is_whole) = (recommended(item), may_be_allowed(item));
    let offered = options().filter(|(_, option)| is_whole || option.label == Request::DENY);
    let button = |(place, option): (usize, &model::GateOption)| Button {
        label: label(place),
        action: format!("{OPTION_ACTION}{place}"),
        value: format!("{mark}.{place}"),
        style: (advised == Some(place)).then_some("primary").or(option.refuses.then_some("danger")),
    };
    let typing = is_whole.then(|| Button {
        label: "Type an answer…".to_owned(),
        action: TYPE_ACTION.to_owned(),
        value: mark.to_owned(),
        style: None,
    });
    message.text(if is_whole { "" } else { TOO_LONG });
    message.buttons(&offered.map(button).chain(typing).collect::<Vec<_>>());
}

pub fn dialog(item: &InboxItem, mark: &str) -> Value {
    let input = |id: &str, label: &str| {
        let element = json!({ "type": "plain_text_input", "action_id": id, "multiline": true });
        json!({ "type": "input", "block_id": id, "label": plain(label, HINT_CHARS), "element": element })
    };
    let label = if item.kind == ItemKind::Review { "What should change" } else { "Your answer" };
    let mut answer = input(ANSWER_FIELD, label);
    if !item.kind.takes_text() {
        let labels: Vec<_> = item.options.iter().map(|option| option.label.as_str()).collect();
        answer["hint"] = plain(&format!("One of: {}", labels.join(", ")), HINT_CHARS);
    }
    let asked = json!({ "type": "section", "text": plain(&question(item), SECTION_CHARS) });
    let mut blocks = vec![asked, answer];
    if item.kind == ItemKind::Gate {
        blocks.push_mut(input(NOTE_FIELD, "A note for the task"))["optional"] = json!(true);
    }
    let [title, submit, close] = ["Answer", "Send", "Cancel"].map(|word| plain(word, word.len()));
    json!({
        "type": "modal", "callback_id": ANSWER_FIELD, "private_metadata": mark,
        "title": title, "submit": submit, "close": close, "blocks": blocks,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_left_out_of_what_is_asked() {
        let cases = [
            (
                RequestKind::Prompt,
                "Edit a.rs\n12 - old\n12 + new\nGo on?\n1. Yes",
                "Edit a.rs\nGo on?\n1. Yes",
            ),
            (RequestKind::Question, "Fine?\n- one\n```diff\n+new\n```", "Fine?\n- one\n"),
            (RequestKind::Permission, "Run: x\n@@ -1; rm y", "Run: x\n@@ -1; rm y"),
        ];
        for (kind, asked, shown) in cases {
            let item = InboxItem {
                id: "item".into(),
                run_id: "run".into(),
                task_id: "task".into(),
                task_label: String::new(),
                kind: ItemKind::Request(kind),
                question: asked.to_owned(),
                options: Vec::new(),
                asked_at: model::Timestamp(0),
            };
            assert_eq!(question(&item), shown);
        }
    }
}

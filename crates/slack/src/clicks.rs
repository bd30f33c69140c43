//! What people do in Slack. An answer is stored, then acknowledged, then applied, and a card takes
//! one at a time.

use std::{sync::Arc, time::Duration};

use model::{Answer, Channel, Command, InboxItem, ItemKind, REQUEST_CHANGES, Refusal, Request};
use runtime::{Error, clock::Backoff};
use serde_json::{Value, json};

use crate::{
    Bridge,
    api::Place,
    cards::{self, ANSWER_FIELD, NOTE_FIELD, OPTION_ACTION, TYPE_ACTION},
    ledger::{Click, Subject},
    settings::SlackId,
};

/// Of the three seconds that an acknowledgement may take.
const CHECK_PATIENCE: Duration = Duration::from_secs(1);
const TOO_LATE: &str = "This has been answered, or no longer waits.";

/// What to acknowledge an envelope with, and what to do after that.
#[derive(Default)]
pub struct Receipt {
    /// By the field of the dialog that they are about.
    pub errors: Option<Value>,
    then: Option<Sequel>,
}

enum Sequel {
    Apply(Subject),
    OpenDialog { trigger: String, view: Value },
}

impl Receipt {
    fn objecting(why: impl Into<String>) -> Self {
        Self { errors: Some(json!({ ANSWER_FIELD: why.into() })), then: None }
    }

    pub fn follow_up(self, bridge: &Arc<Bridge>) {
        let bridge = bridge.clone();
        match self.then {
            Some(Sequel::Apply(subject)) => drop(tokio::spawn(apply(bridge, subject))),
            Some(Sequel::OpenDialog { trigger, view }) => drop(tokio::spawn(async move {
                if let Err(error) = bridge.api.open_dialog(&trigger, view).await {
                    tracing::warn!(%error, "a dialog was not opened");
                }
            })),
            None => {}
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `None` if an answer could not be stored.
pub async fn receive(bridge: &Bridge, payload: &Value) -> Option<Receipt> {
    let event = &payload["event"];
    if event["subtype"] == "message_deleted" {
        let [channel, ts] = ["channel", "deleted_ts"].map(|field| text(&event[field]).to_owned());
        bridge.deletions.send(Place { channel, ts }).ok();
    }
    let Some(owner) = owner(bridge, payload) else { return Some(Receipt::default()) };
    match text(&payload["type"]) {
        "block_actions" => pressed(bridge, owner, payload),
        "view_submission" => typed(bridge, owner, &payload["view"]).await,
        _ => Some(Receipt::default()),
    }
}

fn owner<'b>(bridge: &'b Bridge, payload: &Value) -> Option<&'b SlackId> {
    let (settings, user) = (&bridge.settings, &payload["user"]);
    let is_of_team = payload["team"]["id"] == json!(settings.team);
    settings.owners.iter().find(|owner| is_of_team && user["id"] == json!(owner))
}

/// The item of the card with `mark`, if it can be answered now.
fn open_item(bridge: &Bridge, mark: &str) -> Option<InboxItem> {
    let mut ledger = bridge.ledger();
    let (_, card) =
        ledger.find(|card| card.mark == mark && card.is_open && card.click.is_none())?;
    card.item.clone()
}

fn pressed(bridge: &Bridge, owner: &SlackId, payload: &Value) -> Option<Receipt> {
    let action = &payload["actions"][0];
    let value = text(&action["value"]);
    let (mark, place) = value.split_once('.').unwrap_or((value, ""));
    let Some(item) = open_item(bridge, mark) else { return Some(Receipt::default()) };
    let is_whole = cards::may_be_allowed(&item);
    let option = place.parse().ok().and_then(|place: usize| item.options.get(place));
    let needs_words =
        item.kind == ItemKind::Review && option.is_some_and(|it| it.label == REQUEST_CHANGES);
    if (action["action_id"] == TYPE_ACTION || needs_words) && is_whole {
        let (trigger, view) = (text(&payload["trigger_id"]).to_owned(), cards::dialog(&item, mark));
        return Some(Receipt { errors: None, then: Some(Sequel::OpenDialog { trigger, view }) });
    }
    let option = option.filter(|_| text(&action["action_id"]).starts_with(OPTION_ACTION));
    let Some(option) = option.filter(|option| is_whole || option.label == Request::DENY) else {
        return Some(Receipt::default());
    };
    let answer = Answer { text: option.label.clone(), note: None, by: Channel::Slack };
    // Only a dialog can show errors.
    Some(Receipt { errors: None, ..store(bridge, mark, owner, answer)? })
}

async fn typed(bridge: &Bridge, owner: &SlackId, view: &Value) -> Option<Receipt> {
    let mark = text(&view["private_metadata"]);
    let Some(item) = open_item(bridge, mark) else { return Some(Receipt::objecting(TOO_LATE)) };
    let field = |id: &str| view["state"]["values"][id][id]["value"].as_str().map(str::to_owned);
    let text = field(ANSWER_FIELD).unwrap_or_default();
    let answer = Answer { text, note: field(NOTE_FIELD), by: Channel::Slack };
    // The dialog stays open with the reason, and with what was typed.
    let run = tokio::time::timeout(CHECK_PATIENCE, bridge.service.stored(&item.run_id)).await;
    if let Ok(Ok(run)) = run
        && let Err(refusal) = run.handle(&Command::Answer(item.id, answer.clone()))
    {
        return Some(Receipt::objecting(refusal.to_string().chars().take(500).collect::<String>()));
    }
    store(bridge, mark, owner, answer)
}

fn store(bridge: &Bridge, mark: &str, owner: &SlackId, answer: Answer) -> Option<Receipt> {
    let mut ledger = bridge.ledger();
    let Some((subject, card)) = ledger.find(|card| card.mark == mark && card.click.is_none())
    else {
        return Some(Receipt::objecting(TOO_LATE));
    };
    (card.click, card.remark) =
        (Some(Click { owner: owner.clone(), answer, applied_by: None }), None);
    if let Err(error) = ledger.store(&subject) {
        tracing::error!(%error, "an answer from Slack was not stored");
        ledger.cards.get_mut(&subject)?.click = None;
        return None;
    }
    Some(Receipt { errors: None, then: Some(Sequel::Apply(subject)) })
}

/// Applies the answers that an earlier server stored and did not finish with.
pub fn take_up(bridge: &Arc<Bridge>) {
    for (subject, _) in bridge.ledger().cards.iter().filter(|(_, card)| card.pending().is_some()) {
        tokio::spawn(apply(bridge.clone(), subject.clone()));
    }
}

async fn apply(bridge: Arc<Bridge>, subject: Subject) -> Option<()> {
    let (item, answer) = {
        let ledger = bridge.ledger();
        let card = ledger.cards.get(&subject)?;
        (card.item.clone()?, card.pending()?.answer.clone())
    };
    let (service, run) = (&bridge.service, &item.run_id);
    let mut backoff = Backoff::default();
    let applied = loop {
        match service.answer_from_afar(run, &item.id, answer.clone()).await {
            Err(error) if error.is_passing() => {
                bridge.ledger().cards.get_mut(&subject)?.remark =
                    Some(format!("It waits: {error}"));
                bridge.stale.add(run);
                backoff.wait().await;
            }
            applied => break applied,
        }
    };
    let seq = service.stored(run).await.map_or(0, |run| run.seq);
    let mut ledger = bridge.ledger();
    let card = ledger.cards.get_mut(&subject)?;
    match applied {
        Ok(()) | Err(Error::Refused(Refusal::AlreadyAnswered { .. } | Refusal::NoSuchItem(_))) => {
            (card.click.as_mut()?.applied_by, card.remark) = (Some(seq), None);
        }
        Err(error) => (card.click, card.remark) = (None, Some(format!("Not taken: {error}"))),
    }
    ledger.note(&subject);
    bridge.stale.add(run);
    Some(())
}

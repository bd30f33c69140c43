//! A stand-in for Slack, and an owner's ways to act in it.

use std::{fs, ops::Deref};

use fake_slack::{APP_TOKEN, BOT_TOKEN, FakeSlack, Message, TEAM};
use serde_json::{Value, json};

use crate::space::{Space, eventually};

pub const OWNER: &str = "U1";
pub const OTHER_OWNER: &str = "U2";

pub struct InSlack(FakeSlack);

impl Deref for InSlack {
    type Target = FakeSlack;

    fn deref(&self) -> &FakeSlack {
        &self.0
    }
}

pub fn write_settings(space: &Space, settings: &Value) {
    fs::create_dir_all(space.home()).unwrap();
    fs::write(space.home().join("slack.json"), settings.to_string()).unwrap();
}

impl InSlack {
    /// Decisions go to `C1`, Runs to `C2` and pull requests to `C3`.
    pub fn join(space: &mut Space) -> Self {
        let slack = FakeSlack::start();
        space.set("ORCA_DAG_SLACK_API_URL", slack.url());
        space.set("ORCA_DAG_SLACK_BOT_TOKEN", BOT_TOKEN);
        space.set("ORCA_DAG_SLACK_APP_TOKEN", APP_TOKEN);
        let settings = json!({
            "team": TEAM, "owners": [OWNER, OTHER_OWNER],
            "channel": "C1", "runsChannel": "C2", "pullRequestsChannel": "C3",
        });
        write_settings(space, &settings);
        Self(slack)
    }

    pub fn cards(&self, channel: &str) -> Vec<Message> {
        self.state().messages.iter().filter(|it| it.channel == channel).cloned().collect()
    }

    /// Waits for a card in `channel` that says `words`.
    #[track_caller]
    pub fn card(&self, channel: &str, words: &str) -> Message {
        eventually(|| {
            let cards = self.cards(channel);
            let found = cards.iter().find(|card| card.text().contains(words)).cloned();
            found.ok_or_else(|| (words, cards.iter().map(Message::text).collect::<Vec<_>>()))
        })
    }

    /// Waits for the acknowledgement of `payload`, and returns it.
    #[track_caller]
    pub fn send(&self, payload: &Value) -> Value {
        let id = eventually(|| self.deliver(payload.clone()).ok_or("no socket"));
        eventually(|| self.state().acknowledgements.get(&id).cloned().ok_or("no acknowledgement"))
    }

    #[track_caller]
    pub fn press(&self, card: &Message, label: &str) {
        self.send(&card.press(label, OWNER).unwrap_or_else(|| panic!("no {label}: {card:?}")));
    }

    /// Presses again if the machine was too slow for the trigger.
    #[track_caller]
    pub fn dialog(&self, card: &Message) -> Value {
        eventually(|| {
            let before = self.calls("views.open");
            self.press(card, "Type an answer…");
            eventually(|| (self.calls("views.open") > before).ok_or("no call"));
            self.state().views.pop().ok_or("no dialog")
        })
    }

    pub fn calls(&self, method: &str) -> usize {
        self.state().calls.iter().filter(|call| *call == method).count()
    }

    #[track_caller]
    pub fn until_sockets(&self, count: usize) {
        eventually(|| {
            Some(self.state().sockets()).filter(|&open| open != count).map_or(Ok(()), Err)
        });
    }
}

impl Drop for InSlack {
    fn drop(&mut self) {
        let invalid = self.state().invalid.clone();
        assert!(std::thread::panicking() || invalid.is_empty(), "{invalid:#?}");
    }
}

/// A gate with two options before a command that notes the answer, and a task after it.
pub const GATED: &str = r#"
objective: Ship the export
tasks:
  - id: ship
    gate: { question: Where to?, options: [staging, production] }
    run: echo "$ORCA_DAG_ANSWER$ORCA_DAG_NOTE" >> shipped
  - { id: tell, needs: [ship], run: "true" }
"#;

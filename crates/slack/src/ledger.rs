//! The cards that we have posted or owe, and the clicks on them, kept in `slack.db`.

use std::{collections::BTreeMap, path::Path};

use model::{Answer, InboxItem, ItemId, RunId, Timestamp};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::{api::Place, blocks::Message, settings::SlackId};

/// What a card is about. There is one card for each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Subject {
    Item(ItemId),
    Run(RunId),
    PullRequest(RunId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Post {
    Unsent,
    /// A post began at this time, and may have arrived.
    Unsure(Timestamp),
    At(Place),
}

/// An owner's answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Click {
    pub owner: SlackId,
    pub answer: Answer,
    /// The number of the Run's last event once the answer had been dealt with.
    pub applied_by: Option<u64>,
}

/// Which card goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It is yet to be asked, and holds up so many tasks.
    Decision(std::cmp::Reverse<usize>),
    Outcome,
    Progress,
}

/// What a card should show.
pub struct Wanted {
    pub message: Message,
    pub fingerprint: u64,
    pub urgency: Urgency,
    /// It changes no more, unless a person acts on the Run.
    pub is_final: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Card {
    /// Random, so that no button of another card or an earlier asking can name this one.
    pub mark: String,
    pub run: RunId,
    pub post: Post,
    /// People may have seen it, even if it has been deleted since.
    pub was_posted: bool,
    /// The fingerprint of what Slack has.
    pub shown: Option<u64>,
    /// What Slack has is final, so a new server need not look at its Run.
    pub is_at_rest: bool,
    /// As it was last seen in the inbox.
    pub item: Option<InboxItem>,
    pub is_open: bool,
    pub click: Option<Click>,
    /// What is amiss, such as why the last click was not taken.
    #[serde(skip)]
    pub remark: Option<String>,
    #[serde(skip)]
    pub wanted: Option<Wanted>,
    #[serde(skip)]
    pub tried_at: Option<Instant>,
    #[serde(skip)]
    pub trouble: Option<String>,
    /// Trying again will not help until a person has mended something.
    #[serde(skip)]
    pub is_refused: bool,
}

impl Card {
    pub fn new(run: &RunId) -> Self {
        Self {
            mark: format!("{:016x}", fastrand::u64(..)),
            run: run.clone(),
            post: Post::Unsent,
            was_posted: false,
            shown: None,
            is_at_rest: false,
            item: None,
            is_open: false,
            click: None,
            remark: None,
            wanted: None,
            tried_at: None,
            trouble: None,
            is_refused: false,
        }
    }

    /// What Slack has yet to be sent.
    pub fn due(&self) -> Option<&Wanted> {
        self.wanted.as_ref().filter(|wanted| self.shown != Some(wanted.fingerprint))
    }

    /// Its item no longer waits, and as far as we know nobody in Slack has heard of it.
    pub fn is_moot(&self) -> bool {
        self.item.is_some() && !self.is_open && !self.was_posted && self.click.is_none()
    }

    /// The click that is stored and not applied yet.
    pub fn pending(&self) -> Option<&Click> {
        self.click.as_ref().filter(|click| click.applied_by.is_none())
    }
}

pub struct Ledger {
    db: Connection,
    pub cards: BTreeMap<Subject, Card>,
}

#[derive(Debug, thiserror::Error)]
pub enum LedgerError {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Unreadable(#[from] serde_json::Error),
}

impl Ledger {
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        let db = Connection::open(path)?;
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
             CREATE TABLE IF NOT EXISTS cards (subject TEXT PRIMARY KEY, card TEXT NOT NULL) STRICT;",
        )?;
        let read = |row: &rusqlite::Row<'_>| -> Result<_, LedgerError> {
            let [subject, card]: [String; 2] = [row.get(0)?, row.get(1)?];
            Ok((serde_json::from_str(&subject)?, serde_json::from_str(&card)?))
        };
        let cards = {
            let mut select = db.prepare("SELECT subject, card FROM cards")?;
            select.query_and_then([], read)?.collect::<Result<_, _>>()?
        };
        Ok(Self { db, cards })
    }

    pub fn find(&mut self, is_it: impl Fn(&Card) -> bool) -> Option<(Subject, &mut Card)> {
        let (subject, card) = self.cards.iter_mut().find(|(_, card)| is_it(card))?;
        Some((subject.clone(), card))
    }

    pub fn subjects_of(&self, run: &RunId) -> Vec<Subject> {
        let cards = self.cards.iter().filter(|(_, card)| card.run == *run);
        cards.map(|(subject, _)| subject.clone()).collect()
    }

    /// Writes the card to disk as it is now, or that it is gone.
    pub fn store(&self, subject: &Subject) -> Result<(), LedgerError> {
        let key = serde_json::to_string(subject)?;
        match self.cards.get(subject).map(serde_json::to_string).transpose()? {
            Some(card) => self.db.execute("REPLACE INTO cards VALUES (?, ?)", [key, card])?,
            None => self.db.execute("DELETE FROM cards WHERE subject = ?", [key])?,
        };
        Ok(())
    }

    /// For a change whose loss would cost no more than a call made twice.
    pub fn note(&self, subject: &Subject) {
        if let Err(error) = self.store(subject) {
            tracing::warn!(%error, "a Slack card was not recorded");
        }
    }

    /// Lets go of a card that Slack has in its final form. That of an item is not needed again.
    pub fn retire_if_done(&mut self, subject: &Subject) {
        let Some(card) = self.cards.get_mut(subject) else { return };
        let is_final = card.wanted.as_ref().is_some_and(|wanted| wanted.is_final);
        let is_done = is_final && card.due().is_none() && card.pending().is_none();
        if is_done {
            card.wanted = None;
        }
        if std::mem::replace(&mut card.is_at_rest, is_done) != is_done {
            if is_done && matches!(subject, Subject::Item(_)) {
                self.cards.remove(subject);
            }
            self.note(subject);
        }
    }
}

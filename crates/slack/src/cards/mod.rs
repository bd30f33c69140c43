//! What the cards of a Run should show. Nothing here depends on the time, so a card changes only
//! when its Run does.

mod item;
mod pull_request;
mod run;

use std::cmp::Reverse;

use model::{Run, RunId, Timestamp};
use runtime::fleet::{self, Origin};

pub use self::item::{
    ANSWER_FIELD, NOTE_FIELD, OPTION_ACTION, TYPE_ACTION, dialog, may_be_allowed,
};
use crate::{
    blocks::{Markup, Message},
    ledger::{Card, Ledger, Post, Subject, Urgency, Wanted},
    settings::SlackId,
};

const LINE_CHARS: usize = 130;

pub struct Scene<'a> {
    pub run: &'a Run,
    pub owners: &'a [SlackId],
    /// The address of the server.
    pub page: &'a str,
    /// A Run that finished before this gets no card.
    pub since: Timestamp,
}

fn wanted(message: Message, urgency: Urgency, is_final: bool) -> Option<Wanted> {
    Some(Wanted { fingerprint: message.fingerprint(), message, urgency, is_final })
}

impl Scene<'_> {
    /// Brings what is wanted of the Run's cards up to date.
    pub fn draw(&self, ledger: &mut Ledger) {
        self.draw_items(ledger);
        let run = self.run;
        // An agent may be its coordinator.
        let is_alive =
            run.is_active() || run.live_attempts().next().is_some() || run.waiting_on_people() > 0;
        let is_news = is_alive || run.finished_at.is_some_and(|at| at >= self.since);
        let subject = Subject::Run(run.id().clone());
        if let Some(card) = self.card(ledger, &subject, is_news && run.lane.is_none()) {
            let urgency = if is_alive { Urgency::Progress } else { Urgency::Outcome };
            card.wanted = wanted(self.run_card(), urgency, !is_alive);
        }
        let is_live = run.code.pull_request.as_ref().is_some_and(|request| request.is_live());
        if let Some(card) = self.card(ledger, &Subject::PullRequest(run.id().clone()), is_live) {
            let message = self.pull_request_card(card.remark.as_deref());
            card.wanted = wanted(message, Urgency::Outcome, !is_live);
        }
        for subject in ledger.subjects_of(run.id()) {
            ledger.retire_if_done(&subject);
        }
    }

    fn card<'l>(&self, ledger: &'l mut Ledger, of: &Subject, make: bool) -> Option<&'l mut Card> {
        if make && !ledger.cards.contains_key(of) {
            ledger.cards.insert(of.clone(), Card::new(self.run.id()));
            ledger.note(of);
        }
        ledger.cards.get_mut(of)
    }

    fn draw_items(&self, ledger: &mut Ledger) {
        let run = self.run;
        let is_ours = |card: &Card| card.run == *run.id() && card.item.is_some();
        ledger
            .cards
            .values_mut()
            .filter(|card| is_ours(card))
            .for_each(|card| card.is_open = false);
        for waiting in fleet::waiting_in(run) {
            let subject = Subject::Item(waiting.item.id.clone());
            let card = ledger.cards.entry(subject).or_insert_with(|| Card::new(run.id()));
            // A paused harness can be asked about again, also by another Run.
            let has_moved = card.run != *run.id();
            card.click
                .take_if(|click| click.applied_by.is_some_and(|seq| has_moved || seq <= run.seq));
            (card.run, card.item, card.is_open) =
                (run.id().clone(), Some(waiting.item.clone()), true);
            let urgency = Urgency::Decision(Reverse(waiting.holds_up));
            card.wanted = wanted(self.open_card(&waiting, card), urgency, false);
        }
        for card in ledger.cards.values_mut().filter(|card| is_ours(card) && !card.is_open) {
            let Some(item) = &card.item else { continue };
            let may_return = run.outages.iter().any(|outage| outage.id == item.id);
            card.wanted = wanted(self.closed_card(item, card), Urgency::Outcome, !may_return);
        }
        let moot =
            ledger.cards.extract_if(.., |_, card| card.is_moot() && card.post == Post::Unsent);
        moot.collect::<Vec<_>>().iter().for_each(|(subject, _)| ledger.note(subject));
    }

    /// Ends a card with where it comes from, and the way to the page.
    fn sign(&self, message: &mut Message, facts: &[&str]) {
        let id = self.run.id().as_str();
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let address = format!("{}/runs/{}", self.page, if is_plain { id } else { "" });
        let origin = Origin::of(self.run);
        let facts = [facts, &[origin.project(), id]].concat();
        message.footer(&facts, Markup::default().link(&address, "Open in orca-dag"));
    }
}

/// For a Run that has been deleted. A card that was final stays as it is.
pub fn draw_deleted(run: &RunId, ledger: &mut Ledger) {
    for subject in ledger.subjects_of(run) {
        let Some(card) = ledger.cards.get_mut(&subject) else { continue };
        if matches!(card.post, Post::At(_)) && !card.is_at_rest {
            let message = Message::new(&format!("The Run {run} was deleted"));
            (card.is_open, card.wanted) = (false, wanted(message, Urgency::Outcome, true));
            ledger.retire_if_done(&subject);
        } else {
            ledger.cards.remove(&subject);
            ledger.note(&subject);
        }
    }
}

/// The first `shown` of `lines` under a heading, each cut to one short line. Empty without any.
fn listed(heading: &str, lines: impl Iterator<Item = String>, shown: usize) -> String {
    let mut lines = lines.map(|text| format!("\n• {}", one_line(&text, LINE_CHARS)));
    let list: String = lines.by_ref().take(shown).collect();
    match lines.count() {
        _ if list.is_empty() => list,
        0 => format!("{heading}{list}"),
        more => format!("{heading}{list}\nand {more} more"),
    }
}

fn one_line(text: &str, most: usize) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let cut = line.char_indices().nth(most);
    cut.map_or_else(|| line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

/// `text` up to where a diff begins. Code stays on the person's machine.
fn before_any_diff(text: &str) -> &str {
    let begins = |line: &&str| {
        ["```diff", "diff --git ", "--- a/", "@@ -"]
            .iter()
            .any(|sign| line.trim().starts_with(sign))
    };
    &text[..text.split_inclusive('\n').take_while(|line| !begins(line)).map(str::len).sum()]
}

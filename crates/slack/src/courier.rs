//! Makes Slack show what is wanted, one call at a time and at Slack's pace. Only the latest state
//! of a card is ever sent, so a busy Run costs no more calls than a slow one.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use model::{RunId, Timestamp};
use runtime::clock::{self, Backoff};
use serde_json::Value;
use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Bridge, Duty,
    api::{ApiError, Place},
    blocks::Message,
    cards::Scene,
    ledger::{Card, Post, Subject, Urgency},
    settings::SlackId,
};

/// Slack takes one post a second in a channel, and 50 edits a minute in all.
const POST_GAP: Duration = Duration::from_millis(1050);
const EDIT_GAP: Duration = Duration::from_millis(1250);
/// Leaves room among the edits for answers.
const PROGRESS_GAP: Duration = Duration::from_secs(3);
/// For a card that Slack has refused, which a person must mend.
const REFUSED_GAP: Duration = Duration::from_secs(10);
const DRAW_GAP: Duration = Duration::from_millis(150);
const CANNOT_BE_EDITED: [&str; 5] = [
    "message_not_found",
    "channel_not_found",
    "is_inactive",
    "cant_update_message",
    "edit_window_closed",
];

/// The calls that share one of Slack's limits.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Queue {
    Posts(SlackId),
    Edits,
}

#[derive(Default)]
struct Courier {
    free_at: HashMap<Queue, Instant>,
    /// Slack has asked for a pause, or is out of reach.
    paused_until: Option<Instant>,
    backoff: Backoff,
}

/// Returns once `closing`, when nothing is left that Slack would take.
pub async fn run(
    bridge: Arc<Bridge>,
    mut deletions: UnboundedReceiver<Place>,
    page: String,
    closing: CancellationToken,
) {
    let (since, mut courier) = (clock::now(), Courier::default());
    unsettled_runs(&bridge).await.iter().for_each(|id| bridge.stale.add(id));
    loop {
        let is_closing = closing.is_cancelled();
        for id in bridge.stale.take() {
            draw(&bridge, &id, &page, since).await;
        }
        let next = courier.next(&bridge);
        if let Some((subject, _)) = next.as_ref().filter(|(_, at)| *at <= Instant::now()) {
            courier.send(&bridge, subject).await;
            continue;
        }
        let trouble = {
            let ledger = bridge.ledger();
            let mut due = ledger.cards.values().filter(|card| card.due().is_some());
            due.find_map(|card| card.trouble.clone())
        };
        if is_closing && (next.is_none() || trouble.is_some()) {
            return;
        }
        bridge.report(Duty::Posting, trouble);
        let at = next.map(|(_, at)| at);
        tokio::select! {
            () = sleep_until(at.unwrap_or_else(Instant::now)), if at.is_some() => {}
            () = async { bridge.stale.wait().await; sleep(DRAW_GAP).await } => {}

            Some(place) = deletions.recv() => repost(&bridge, place),
            () = closing.cancelled(), if !is_closing => {}
        }
    }
}

/// Those whose cards may be owed from before this server.
async fn unsettled_runs(bridge: &Bridge) -> BTreeSet<RunId> {
    let runs = bridge.service.runs().await.unwrap_or_default().into_iter();
    let alive = runs.filter(|run| run.state.is_active() || run.waiting > 0).map(|run| run.id);
    let ledger = bridge.ledger();
    let owed = ledger.cards.values().filter(|card| !card.is_at_rest);
    alive.chain(owed.map(|card| card.run.clone())).collect()
}

async fn draw(bridge: &Bridge, id: &RunId, page: &str, since: Timestamp) {
    match bridge.service.stored(id).await {
        Ok(run) => {
            let scene = Scene { run: &run, owners: &bridge.settings.owners, page, since };
            scene.draw(&mut bridge.ledger());
            if run.code.pull_request.is_some() {
                bridge.pull_request_drawn.notify_one();
            }
        }
        Err(runtime::Error::NoSuchRun(_)) => crate::cards::draw_deleted(id, &mut bridge.ledger()),
        Err(error) => {
            tracing::warn!(run = %id, %error, "its Slack cards were not brought up to date")
        }
    }
}

/// The card of a Run that is over stays deleted until the Run changes.
fn repost(bridge: &Bridge, place: Place) {
    let (mut ledger, post) = (bridge.ledger(), Post::At(place));
    let Some((subject, card)) = ledger.find(|card| card.post == post) else { return };
    (card.post, card.shown) = (Post::Unsent, card.shown.filter(|_| card.is_at_rest));
    ledger.note(&subject);
}

fn channel_of<'b>(bridge: &'b Bridge, subject: &Subject) -> &'b SlackId {
    match subject {
        Subject::Item(_) => &bridge.settings.channel,
        Subject::Run(_) => bridge.settings.runs_channel(),
        Subject::PullRequest(_) => bridge.settings.pull_requests_channel(),
    }
}

fn queue_of(bridge: &Bridge, subject: &Subject, card: &Card) -> Queue {
    match card.post {
        Post::At(_) => Queue::Edits,
        _ => Queue::Posts(channel_of(bridge, subject).clone()),
    }
}

impl Courier {
    /// The card that can go soonest, and of those that can go now the most urgent.
    fn next(&self, bridge: &Bridge) -> Option<(Subject, Instant)> {
        let (ledger, now) = (bridge.ledger(), Instant::now());
        let due = ledger.cards.iter().filter_map(|(subject, card)| {
            let is_posted = matches!(card.post, Post::At(_));
            let urgency = match card.due()?.urgency {
                // How many tasks wait changes all the time.
                Urgency::Decision(_) if is_posted => Urgency::Progress,
                urgency => urgency,
            };
            let rest = match urgency {
                _ if card.is_refused => REFUSED_GAP,
                Urgency::Progress if is_posted => PROGRESS_GAP,
                _ => Duration::ZERO,
            };
            let free_at = self.free_at.get(&queue_of(bridge, subject, card)).copied();
            let limits = [free_at, self.paused_until, card.tried_at.map(|at| at + rest)];
            Some((
                limits.into_iter().flatten().fold(now, Instant::max),
                urgency,
                card.tried_at,
                subject,
            ))
        });
        due.min().map(|(at, .., subject)| (subject.clone(), at))
    }

    async fn send(&mut self, bridge: &Bridge, subject: &Subject) {
        let Some(parcel) = Parcel::pack(bridge, subject) else { return };
        let sent = parcel.deliver(bridge, subject).await;
        let now = Instant::now();
        let gap = if parcel.queue == Queue::Edits { EDIT_GAP } else { POST_GAP };
        self.free_at.insert(parcel.queue.clone(), now + gap);
        match &sent {
            Err(ApiError::Limited(wait)) => self.paused_until = Some(now + *wait),
            Err(ApiError::Unreachable(_)) => {
                self.paused_until = Some(now + self.backoff.next_wait())
            }
            _ => self.backoff = Backoff::default(),
        }

        let mut ledger = bridge.ledger();
        let Some(card) = ledger.cards.get_mut(subject) else { return };
        (card.tried_at, card.trouble, card.is_refused) = (Some(now), None, false);
        match sent {
            Ok(Delivery::Sent(place)) => {
                (card.post, card.was_posted) = (Post::At(place), true);
                card.shown = Some(parcel.fingerprint);
            }
            Ok(Delivery::Found(place)) => (card.post, card.was_posted) = (Post::At(place), true),
            Ok(Delivery::Needless) => drop(ledger.cards.remove(subject)),
            Err(error) if parcel.queue == Queue::Edits && error.is_one_of(&CANNOT_BE_EDITED) => {
                (card.post, card.shown) = (Post::Unsent, None);
            }
            Err(error @ ApiError::Unreachable(_)) => card.trouble = Some(error.to_string()),
            Err(error) => {
                // This call did nothing.
                card.post = parcel.post;
                card.is_refused = matches!(error, ApiError::Refused { .. });
                card.trouble = card.is_refused.then(|| error.to_string());
            }
        }
        ledger.note(subject);
        ledger.retire_if_done(subject);
    }
}

enum Delivery {
    Sent(Place),
    /// An earlier post did arrive.
    Found(Place),
    /// It did not, and there is no longer anything to ask.
    Needless,
}

/// One card as it is to be sent, so that the ledger is free during the call.
struct Parcel {
    queue: Queue,
    post: Post,
    mark: String,
    body: Value,
    fingerprint: u64,
    is_moot: bool,
}

impl Parcel {
    fn pack(bridge: &Bridge, subject: &Subject) -> Option<Self> {
        let mut ledger = bridge.ledger();
        let card = ledger.cards.get_mut(subject)?;
        let wanted = card.due()?;
        let parcel = Self {
            queue: queue_of(bridge, subject, card),
            post: card.post.clone(),
            mark: card.mark.clone(),
            body: wanted.message.to_send(&card.mark),
            fingerprint: wanted.fingerprint,
            is_moot: card.is_moot(),
        };
        // If we never hear how the call ended, neither belief may stand.
        card.shown = None;
        if card.post == Post::Unsent {
            card.post = Post::Unsure(clock::now());
        }
        ledger.note(subject);
        Some(parcel)
    }

    async fn deliver(&self, bridge: &Bridge, subject: &Subject) -> Result<Delivery, ApiError> {
        let (api, channel) = (&bridge.api, channel_of(bridge, subject));
        if let Post::At(place) = &self.post {
            api.update(place, self.body.clone()).await?;
            return Ok(Delivery::Sent(place.clone()));
        }
        if let Post::Unsure(since) = self.post {
            let history = match api.history(channel, since).await {
                // Without the right to look, a second card is better than none.
                Err(ApiError::Refused { .. }) => Vec::new(),
                history => history?,
            };
            let ours = history.iter().find(|sent| Message::is_marked(sent, &self.mark));
            if let Some(ts) = ours.and_then(|sent| sent["ts"].as_str()) {
                return Ok(Delivery::Found(Place {
                    channel: channel.to_string(),
                    ts: ts.to_owned(),
                }));
            } else if self.is_moot {
                return Ok(Delivery::Needless);
            }
        }
        api.post(channel, self.body.clone()).await.map(Delivery::Sent)
    }
}

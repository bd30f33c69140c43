//! Slack as one more channel of the inbox, over Socket Mode, so with no public address.
//!
//! [`cards`] says what each message should show, as a pure function of a Run. The [`ledger`] knows
//! what each does show, and the [`courier`] closes the gap at Slack's pace. Clicks come in on the
//! [`socket`] and are stored and applied by [`clicks`]. The Service never waits for any of this.

mod api;
mod blocks;
mod cards;
mod clicks;
mod courier;
mod ledger;
mod pull_requests;
mod settings;
mod setup;
mod socket;

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use model::Problem;
use runtime::{ChangedRuns, Service};
use tokio::{
    sync::{Notify, mpsc},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;

use self::{
    api::{Api, Place},
    ledger::Ledger,
    settings::Settings,
};
pub use self::{
    settings::{API_URL, is_configured},
    setup::{check, manifest},
};

/// How long a shutdown waits for the last cards.
const FAREWELL: Duration = Duration::from_secs(5);

/// What the parts of a running bridge share.
struct Bridge {
    service: Service,
    settings: Settings,
    api: Api,
    ledger: Mutex<Ledger>,
    /// The Runs whose cards are to be drawn again.
    stale: ChangedRuns,
    /// For the courier to deal with between calls, as one under way may be about the same card.
    deletions: mpsc::UnboundedSender<Place>,
    pull_request_drawn: Notify,
    troubles: Mutex<[Option<String>; 2]>,
}

/// The two things that can each be out of order.
#[derive(Clone, Copy)]
enum Duty {
    Listening,
    Posting,
}

pub struct Slack {
    closing: CancellationToken,
    courier: JoinHandle<()>,
}

impl Slack {
    /// `None` when Slack is not set up, or is set up wrongly, which the Service then shows. `page`
    /// is the address of the server.
    pub async fn start(service: &Service, home: &Path, page: String) -> Option<Self> {
        if !is_configured(home) {
            return None;
        }
        let started = Self::try_start(service, home, page).await;
        started
            .map_err(|problem| service.report_slack(Some(format!("Slack is off: {problem}"))))
            .ok()
    }

    async fn try_start(service: &Service, home: &Path, page: String) -> Result<Self, Problem> {
        let (settings, api) = (Settings::read(home)?, Api::from_environment()?);
        let path = home.join("slack.db");
        let ledger = Ledger::open(&path).map_err(|error| {
            Problem::new("store_error", format!("{} cannot be used: {error}", path.display()))
        })?;
        let stale = service.changed_runs().await;
        let stale = stale.map_err(|error| Problem::new(error.code(), error.to_string()))?;
        let (deletions, deleted) = mpsc::unbounded_channel();
        let bridge = Arc::new(Bridge {
            service: service.clone(),
            settings,
            api,
            ledger: Mutex::new(ledger),
            stale,
            deletions,
            pull_request_drawn: Notify::new(),
            troubles: Mutex::default(),
        });
        clicks::take_up(&bridge);
        tokio::spawn(socket::listen(bridge.clone()));
        tokio::spawn(service.clone().watch_agents_runs());
        tokio::spawn(pull_requests::watch(bridge.clone()));
        let closing = CancellationToken::new();
        let courier = tokio::spawn(courier::run(bridge, deleted, page, closing.clone()));
        Ok(Self { closing, courier })
    }

    /// Gives the cards a moment to show how things ended. The next server sends what is left.
    pub async fn finish(self) {
        self.closing.cancel();
        tokio::time::timeout(FAREWELL, self.courier).await.ok();
    }
}

impl Bridge {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows why `duty` cannot be done, or that it can again.
    fn report(&self, duty: Duty, trouble: Option<String>) {
        let mut troubles = self.troubles.lock().unwrap_or_else(PoisonError::into_inner);
        troubles[duty as usize] = trouble;
        let first = troubles.iter().flatten().next();
        let shown = first.map(|why| format!("{why}. Runs go on, and can be answered here"));
        self.service.report_slack(shown);
    }
}

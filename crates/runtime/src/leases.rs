//! A lease keeps a lane's agent process alive between turns, until it runs out.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use model::{Millis, RunId, Timestamp};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};
use tokio_util::task::TaskTracker;

use crate::{clock, local::agent::Resting};

/// In memory only, like the processes that they keep.
#[derive(Clone, Default)]
pub(crate) struct Leases(Arc<Mutex<HashMap<RunId, Lease>>>);

struct Lease {
    until: watch::Sender<Instant>,
    /// Closed once the lease has ended and its agent is gone.
    over: watch::Receiver<()>,
    resting: Option<Resting>,
    is_ending: bool,
}

impl Leases {
    fn all(&self) -> MutexGuard<'_, HashMap<RunId, Lease>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the lane's lease or renews it, to last for `span` from now.
    pub async fn hold(&self, lane: &RunId, span: Duration, tasks: &TaskTracker) {
        self.let_end(lane).await;
        let (until, mut all) = (Instant::now() + span, self.all());
        if let Some(lease) = all.get(lane) {
            lease.until.send_replace(until);
            return;
        }
        let ((until, renewals), (done, over)) = (watch::channel(until), watch::channel(()));
        all.insert(lane.clone(), Lease { until, over, resting: None, is_ending: false });
        let (leases, lane) = (self.clone(), lane.clone());
        tasks.spawn(async move {
            leases.see_out(&lane, renewals).await;
            drop(done);
        });
    }

    async fn see_out(&self, lane: &RunId, mut renewals: watch::Receiver<Instant>) {
        let resting = loop {
            let until = *renewals.borrow_and_update();
            tokio::select! {
                () = sleep_until(until) => {}
                _ = renewals.changed() => continue,
            }
            let mut all = self.all();
            if let Some(lease) = all.get_mut(lane).filter(|_| *renewals.borrow() == until) {
                lease.is_ending = true;
                break lease.resting.take();
            }
        };
        if let Some(resting) = resting {
            resting.end().await;
        }
        self.all().remove(lane);
    }

    /// Returns once the agent that it kept is gone.
    pub async fn release(&self, lane: &RunId) {
        self.all().get(lane).inspect(|lease| _ = lease.until.send_replace(Instant::now()));
        self.ended(lane).await;
    }

    pub fn release_all(&self) {
        self.all().values().for_each(|lease| _ = lease.until.send_replace(Instant::now()));
    }

    /// Waits until the lane has no lease.
    pub async fn ended(&self, lane: &RunId) {
        let over = self.all().get(lane).map(|lease| lease.over.clone());
        if let Some(mut over) = over {
            over.changed().await.ok();
        }
    }

    /// Ending an agent ends all of the lane's processes, so the next must not start meanwhile.
    async fn let_end(&self, lane: &RunId) {
        if self.all().get(lane).is_some_and(|lease| lease.is_ending) {
            self.ended(lane).await;
        }
    }

    pub fn expires_at(&self, lane: &RunId) -> Option<Timestamp> {
        let until = *self.all().get(lane).filter(|lease| !lease.is_ending)?.until.borrow();
        let left = until.saturating_duration_since(Instant::now());
        Some(clock::now() + Millis(left.as_millis() as u64))
    }

    /// Keeps the agent for the lane's next turn, or ends it if the lease has run out meanwhile.
    pub async fn keep(&self, lane: &RunId, resting: Resting) {
        let unwanted = match self.all().get_mut(lane).filter(|lease| !lease.is_ending) {
            Some(lease) => lease.resting.replace(resting),
            None => Some(resting),
        };
        if let Some(resting) = unwanted {
            resting.end().await;
        }
    }

    /// The agent that was kept, if it still lives.
    pub async fn wake(&self, lane: &RunId) -> Option<Resting> {
        let resting = self.all().get_mut(lane)?.resting.take();
        self.let_end(lane).await;
        let mut resting = resting?;
        if resting.is_alive() {
            return Some(resting);
        }
        resting.end().await;
        None
    }
}

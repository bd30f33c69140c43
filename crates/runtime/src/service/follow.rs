//! One tab's stream. Each follower reads the store at its own pace, so none can miss an event or
//! slow a Run.

use std::{future::pending, sync::Arc, time::Duration};

use model::{Run, RunId, RunSummary, Troubles, Update};
use tokio::{sync::watch, time::Instant};
use tokio_util::sync::DropGuard;

use super::Service;
use crate::{
    Error, Result,
    coordinator::{RunLink, Writes},
    orca::RunRow,
};

/// The least time between two messages of a kind. What happens meanwhile is sent together.
const EVENTS_GAP: Duration = Duration::from_millis(15);
const OUTPUT_GAP: Duration = Duration::from_millis(30);
const RUNS_GAP: Duration = Duration::from_millis(300);

pub struct Follower {
    service: Service,
    run: Option<(Events, Output)>,
    runs: Option<Runs>,
    troubles: watch::Receiver<Troubles>,
}

/// Keeps a Run in memory and in step with Orca.
pub(super) struct Following(pub RunLink);

impl Drop for Following {
    fn drop(&mut self) {
        let link = self.0.clone();
        self.0.coordinator().tell(move |coordinator| coordinator.unfollow(&link));
    }
}

struct Events {
    following: Following,
    latest: watch::Receiver<u64>,
    sent: u64,
    not_before: Instant,
}

struct Output {
    writes: watch::Receiver<Writes>,
    sent: u64,
    not_before: Instant,
}

struct Runs {
    ours: watch::Receiver<()>,
    orcas: watch::Receiver<Vec<RunRow>>,
    sent: Option<Vec<RunSummary>>,
    due: bool,
    not_before: Instant,
    _watching: Arc<DropGuard>,
}

impl Service {
    /// Follows a Run from after the event numbered `after`, or the list of Runs, or both.
    pub async fn follow(&self, run: Option<(RunId, u64)>, list: bool) -> Result<Follower> {
        let now = Instant::now();
        let mut troubles = self.world.troubles.subscribe();
        if *troubles.borrow() != Troubles::default() {
            troubles.mark_changed();
        }
        let mut follower = Follower { service: self.clone(), run: None, runs: None, troubles };
        if let Some((id, after)) = run {
            let following = self.following(&id).await?;
            let output = Output { writes: following.0.writes(), sent: 0, not_before: now };
            follower.run = Some((
                Events { latest: following.0.changes(), following, sent: after, not_before: now },
                output,
            ));
        }
        if list {
            let ours = self
                .world
                .coordinator
                .ask(|coordinator| Ok(coordinator.summaries.subscribe()))
                .await?;
            let orcas = self.orca_runs.rows.subscribe();
            follower.runs = Some(Runs {
                ours,
                orcas,
                sent: None,
                due: true,
                not_before: now,
                _watching: self.watch_orca_runs(),
            });
        }
        Ok(follower)
    }

    pub(super) async fn following(&self, id: &RunId) -> Result<Following> {
        let id = id.clone();
        self.world.coordinator.ask(move |coordinator| coordinator.follow(&id).map(Following)).await
    }

    /// Waits until `condition` holds of a Run, or `patience` runs out.
    pub(super) async fn wait_for(
        &self,
        id: &RunId,
        patience: Duration,
        condition: fn(&Run) -> Option<()>,
    ) -> Result<()> {
        if self.world.coordinator.read(id, condition).await?.is_some() {
            return Ok(());
        }
        let following = self.following(id).await?;
        tokio::time::timeout(patience, following.0.until(condition)).await.unwrap_or(Ok(()))
    }
}

impl Follower {
    /// Safe to cancel: nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Update> {
        let (events, output) = self.run.as_mut().map(|(events, output)| (events, output)).unzip();
        let service = &self.service;
        tokio::select! {
            biased;
            Ok(()) = self.troubles.changed() => Ok(Update::Troubles(self.troubles.borrow().clone())),
            update = async { match events { Some(events) => events.next().await, None => pending().await } } => update,
            update = async { match output { Some(output) => output.next().await, None => pending().await } } => update,
            update = async { match &mut self.runs { Some(runs) => runs.next(service).await, None => pending().await } } => update,
        }
    }
}

pub(super) async fn not_before(instant: Instant) {
    // Even a sleep that is due waits for the timer's next tick.
    if instant > Instant::now() {
        tokio::time::sleep_until(instant).await;
    }
}

impl Events {
    async fn next(&mut self) -> Result<Update> {
        not_before(self.not_before).await;
        let (id, after) = (self.following.0.id().clone(), self.sent);
        self.latest.wait_for(|&seq| seq > after).await.map_err(|_| Error::ShuttingDown)?;
        let events = self
            .following
            .0
            .coordinator()
            .ask(move |coordinator| coordinator.events_after(&id, after))
            .await?;
        self.sent = events.last().map_or(after, |last| last.seq);
        self.not_before = Instant::now() + EVENTS_GAP;
        Ok(Update::Events(events))
    }
}

impl Output {
    async fn next(&mut self) -> Result<Update> {
        not_before(self.not_before).await;
        let after = self.sent;
        let writes = self
            .writes
            .wait_for(|writes| writes.total > after)
            .await
            .map_err(|_| Error::ShuttingDown)?;
        (self.sent, self.not_before) = (writes.total, Instant::now() + OUTPUT_GAP);
        Ok(Update::Output(
            writes
                .latest
                .iter()
                .filter(|&(_, &at)| at > after)
                .map(|(task, _)| task.clone())
                .collect(),
        ))
    }
}

impl Runs {
    async fn next(&mut self, service: &Service) -> Result<Update> {
        loop {
            not_before(self.not_before).await;
            if !self.due {
                let changed = tokio::select! {
                    changed = self.ours.changed() => changed,
                    changed = self.orcas.changed() => changed,
                };
                changed.map_err(|_| Error::ShuttingDown)?;
                self.due = true;
            }
            let runs = service.runs().await?;
            (self.due, self.not_before) = (false, Instant::now() + RUNS_GAP);
            if self.sent.as_ref() != Some(&runs) {
                return Ok(Update::Runs(self.sent.insert(runs).clone()));
            }
        }
    }
}

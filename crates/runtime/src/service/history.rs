//! Looking back: timelines, reports and old answers, read through a connection of their own.

use model::{Event, ItemId, Refusal, Run, RunId, Timestamp};

use super::Service;
use crate::{
    Error, Result, clock,
    coordinator::Coordinator,
    fleet::{Kin, Medians, Report, Timeline},
    folders,
    store::Store,
};

impl Service {
    pub(super) async fn read_store<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let path = folders::database(&self.world.home);
        let reading = tokio::task::spawn_blocking(move || read(&Store::open(&path)?));
        reading.await.map_err(|_| Error::ShuttingDown)?
    }

    pub async fn timeline(&self, id: &RunId) -> Result<(Timeline, Medians)> {
        let (kin, id) = (self.world.coordinator.read(id, Kin::of).await?, id.clone());
        self.read_store(move |store| {
            let ((info, events), medians) = (store.history(&id)?, store.medians(&kin)?);
            Ok((Timeline::new(info, &events, &medians, clock::now()), medians))
        })
        .await
    }

    pub async fn report(&self, id: &RunId) -> Result<Report> {
        self.fresh_run(id).await?;
        let (timeline, medians) = self.timeline(id).await?;
        Ok(Report::new(&timeline, medians, timeline.to))
    }

    /// The Run as it was at a time, arranged as it is now.
    pub async fn run_at(&self, id: &RunId, time: Timestamp) -> Result<Run> {
        let id = id.clone();
        self.read_store(move |store| {
            let (info, events) = store.history(&id)?;
            let mut run = Run::new(info);
            for recorded in &events {
                let arranges = matches!(recorded.event, Event::Chosen(_) | Event::FallbackRead(_));
                if recorded.at <= time || arranges {
                    run.apply(recorded);
                }
            }
            Ok(run)
        })
        .await
    }

    /// The Run that has `item`, answered or not.
    pub async fn run_with_item(&self, item: &ItemId) -> Result<RunId> {
        let (loaded, stored) = (item.clone(), item.clone());
        let in_memory = move |coordinator: &mut Coordinator| {
            Ok(coordinator
                .loaded_runs()
                .find(|run| run.has_item(&loaded))
                .map(|it| it.id().clone()))
        };
        let found = match self.world.coordinator.ask(in_memory).await? {
            Some(id) => Some(id),
            None => self.read_store(move |store| store.run_that_asked(&stored)).await?,
        };
        Ok(found.ok_or_else(|| Refusal::NoSuchItem(item.clone()))?)
    }
}

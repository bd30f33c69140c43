//! For a channel that has every Run in view and nobody at a desk, such as Slack.

use std::{collections::BTreeSet, time::Duration};

use model::{Answer, Command, Engine, Event, ItemId, Refusal, RunId};
use tokio::sync::watch;

use super::{Caller, Service, follow::Following};
use crate::{Error, Result, coordinator::Coordinator, orca, store::Durability};

/// The most Runs of other coordinators that are kept in step with Orca.
const WATCHED_RUNS: usize = 8;
/// While a Run is at work Orca writes all the time, and new coordinators are rare.
const LOOK_GAP: Duration = Duration::from_secs(3);
const WHILE_DOWN: Duration = Duration::from_secs(30);

/// The Runs that have changed since their one reader last took them.
pub struct ChangedRuns {
    ids: watch::Sender<BTreeSet<RunId>>,
    /// Nothing is collected without it.
    _interest: watch::Receiver<BTreeSet<RunId>>,
}

impl ChangedRuns {
    pub fn take(&self) -> BTreeSet<RunId> {
        self.ids.send_replace(BTreeSet::new())
    }

    /// For a change that only the reader knows of.
    pub fn add(&self, id: &RunId) {
        self.ids.send_if_modified(|ids| ids.insert(id.clone()));
    }

    /// Returns when there are some.
    pub async fn wait(&self) {
        self.ids.subscribe().wait_for(|ids| !ids.is_empty()).await.ok();
    }
}

impl Service {
    pub async fn changed_runs(&self) -> Result<ChangedRuns> {
        let ids = self.world.coordinator.ask(|coordinator| Ok(coordinator.changed.clone())).await?;
        Ok(ChangedRuns { _interest: ids.subscribe(), ids })
    }

    /// Answers an item. Nobody is there to agree to taking a Run, so one that another terminal
    /// coordinates in Orca stays with it, and it is woken. Safe to repeat after a crash.
    pub async fn answer_from_afar(&self, id: &RunId, item: &ItemId, answer: Answer) -> Result<()> {
        let (run, by) = (self.stored(id).await?, answer.by);
        let command = Command::Answer(item.clone(), answer);
        let gated = run.tasks.iter().find(|task| task.gates.iter().any(|gate| gate.id == *item));
        let holder = match gated {
            Some(_) if run.would_take_seat() => self.orca().holder(id).await?,
            _ => None,
        };
        let holder = holder.filter(|holder| Some(holder) != run.terminal.as_ref());
        let Some((holder, task)) = holder.zip(gated) else {
            return self.execute(id, command, Caller::default()).await;
        };
        // It may have been answered in Orca a moment ago.
        orca::refresh(self.orca(), &self.world.coordinator, id).await?;
        let run = id.clone();
        let store = move |coordinator: &mut Coordinator| {
            let mut events = coordinator.run(&run)?.handle(&command)?;
            events.retain(|event| *event != Event::SeatWanted);
            coordinator.change(&run, Durability::PowerLoss, |draft| draft.emit_all(events))
        };
        match self.world.coordinator.ask(store).await {
            Err(Error::Refused(Refusal::AlreadyAnswered { answer })) if answer.by == by => {}
            stored => stored?,
        }
        let coordinator = &self.world.coordinator;
        orca::hand_back(self.orca(), coordinator, (id, &task.def.id, item), holder).await
    }

    /// Keeps in step with Orca the Runs that others coordinate, and those that wait for a person.
    pub async fn watch_agents_runs(self) {
        let watcher = self.orca().watcher();
        let mut followed = Vec::new();
        loop {
            let mark = self.orca().mark();
            match self.follow_agents_runs().await {
                Ok(now) => {
                    drop(std::mem::replace(&mut followed, now));
                    tokio::join!(watcher.due(mark), tokio::time::sleep(LOOK_GAP));
                }
                Err(_) => self.orca().written_within(WHILE_DOWN).await,
            }
        }
    }

    async fn follow_agents_runs(&self) -> Result<Vec<Following>> {
        let rows = self.read_orca_runs().await?;
        let terminals = self.orca().terminals().await?;
        let is_open = |handle| terminals.iter().any(|row| row.connected && row.handle == handle);
        let coordinated =
            rows.into_iter().filter(|row| row.coordinator_handle.clone().is_some_and(is_open));
        let asking = self.stored_runs().await?.into_iter();
        let asking = asking.filter(|run| run.engine == Engine::Orca && run.waiting > 0);
        let ids = coordinated.map(|row| row.id).take(WATCHED_RUNS);
        let ids: BTreeSet<_> = ids.chain(asking.map(|run| run.id).take(WATCHED_RUNS)).collect();
        let mut followed = Vec::new();
        for id in ids {
            if self.run(&id).await.is_ok() {
                followed.extend(self.following(&id).await);
            }
        }
        Ok(followed)
    }
}

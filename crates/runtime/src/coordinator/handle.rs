//! How the service and the engines reach the actor.

use std::{collections::HashMap, sync::Arc};

use model::{Run, RunId, TaskId};
use tokio::sync::{mpsc, oneshot, watch};

use super::{Coordinator, Draft, Message};
use crate::{Error, Result, clock::Backoff, store::Durability};

/// The mailbox needs no bound: each sender waits for its reply, or sends once per attempt.
#[derive(Clone)]
pub(crate) struct Handle(mpsc::UnboundedSender<Message>);

impl Handle {
    pub(super) fn new(sender: mpsc::UnboundedSender<Message>) -> Self {
        Self(sender)
    }

    pub fn tell(&self, message: impl FnOnce(&mut Coordinator) + Send + 'static) {
        // The actor is gone only when the process is about to be.
        self.0.send(Box::new(message)).ok();
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Coordinator) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(|coordinator| drop(reply.send(question(coordinator))));
        answer.await.map_err(|_| Error::ShuttingDown)?
    }

    pub async fn read<T: Send + 'static>(
        &self,
        id: &RunId,
        read: impl FnOnce(&Run) -> T + Send + 'static,
    ) -> Result<T> {
        let id = id.clone();
        self.ask(move |coordinator| coordinator.run(&id).map(read)).await
    }

    pub async fn change<T: Send + 'static>(
        &self,
        id: &RunId,
        write: impl FnOnce(&mut Draft<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        let id = id.clone();
        self.ask(move |coordinator| coordinator.change(&id, Durability::Crash, write)).await
    }
}

/// For each task with output, the count of all the Run's writes at its latest one.
#[derive(Default)]
pub(crate) struct Writes {
    pub total: u64,
    pub latest: HashMap<TaskId, u64>,
}

/// One Run in memory: a way to read it, change it and hear of its changes.
#[derive(Clone)]
pub(crate) struct RunLink(Arc<Link>);

struct Link {
    id: RunId,
    coordinator: Handle,
    seq: watch::Sender<u64>,
    writes: watch::Sender<Writes>,
}

impl RunLink {
    pub(super) fn new(coordinator: Handle, run: &Run) -> Self {
        let (seq, writes) = (watch::Sender::new(run.seq), watch::Sender::default());
        Self(Arc::new(Link { id: run.id().clone(), coordinator, seq, writes }))
    }

    pub fn id(&self) -> &RunId {
        &self.0.id
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn coordinator(&self) -> &Handle {
        &self.0.coordinator
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Run) -> T + Send + 'static,
    ) -> Result<T> {
        self.0.coordinator.read(self.id(), read).await
    }

    /// Stores something that has happened, trying until the store takes it.
    pub async fn record(&self, write: impl FnOnce(&mut Draft<'_>) + Clone + Send + 'static) {
        let mut backoff = Backoff::default();
        while let Err(Error::Store(_)) = self.0.coordinator.change(self.id(), write.clone()).await {
            backoff.wait().await;
        }
    }

    /// Waits until `pick` finds something in the Run.
    pub async fn until<T: Send + 'static>(
        &self,
        pick: impl Fn(&Run) -> Option<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let mut changes = self.changes();
        loop {
            if let Some(found) = self.read(pick.clone()).await? {
                return Ok(found);
            }
            changes.changed().await.map_err(|_| Error::ShuttingDown)?;
        }
    }

    /// The number of the Run's last stored event.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.0.seq.subscribe()
    }

    pub(super) fn announce(&self, seq: u64) {
        self.0.seq.send_replace(seq);
    }

    pub fn writes(&self) -> watch::Receiver<Writes> {
        self.0.writes.subscribe()
    }

    pub fn output_grew(&self, task: &TaskId) {
        self.0.writes.send_modify(|writes| {
            writes.total += 1;
            writes.latest.insert(task.clone(), writes.total);
        });
    }
}

//! An agent's process, which a lease can make outlive its attempt.

use agents::{Agent, Happening, Session, Wanted, tools::Tools};
use futures_util::FutureExt;
use model::{Timestamp, Worker};

use crate::{clock, coordinator::Job, local::tree::Tree};

pub(super) struct Process {
    pub agent: Agent,
    /// Once it is open.
    pub session: Option<Session>,
    started_at: Timestamp,
    tree: Tree,
}

/// A lane's agent between two turns, with all that it was started with.
pub(crate) struct Resting {
    pub(super) process: Process,
    pub(super) tools: Tools,
    pub(super) wanted: Wanted,
}

impl Process {
    pub fn new(agent: Agent, job: &Job) -> Self {
        let started_at = clock::now();
        let tree = Tree::of_run(job.run.id()).with_task(job.def.name());
        Self { tree: tree.with_group(agent.pid(), started_at), agent, session: None, started_at }
    }

    pub fn worker(&self) -> Worker {
        Worker::Process { pid: self.agent.pid(), at: self.started_at }
    }

    /// Returns once it and all that it started are gone, with the end of its errors.
    pub async fn end(mut self) -> String {
        self.agent.hang_up().await;
        self.tree.end().await;
        self.agent.stderr()
    }
}

impl Resting {
    /// Drops what it has said since its turn ended.
    pub fn is_alive(&mut self) -> bool {
        let mut unheard = std::iter::from_fn(|| self.process.agent.next().now_or_never());
        !unheard.any(|happening| matches!(happening, Happening::Gone(_)))
    }

    pub async fn end(self) {
        self.process.end().await;
    }
}

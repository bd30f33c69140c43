//! Whether the server may leave, and leaving.

use std::{path::Path, time::Duration};

use model::{Command, Event, Run, RunId, TerminalId};

use super::Service;
use crate::{
    Result,
    coordinator::Coordinator,
    folders,
    store::{Durability, Store},
};

/// Longer than a process gets to end, shorter than a person waits after Ctrl-C.
const PATIENCE: Duration = Duration::from_secs(15);

impl Service {
    /// The Runs that we coordinate, or still clean up after.
    pub async fn active_runs(&self) -> Result<Vec<Run>> {
        self.world
            .coordinator
            .ask(|coordinator| {
                Ok(coordinator.loaded_runs().filter(|run| run.needs_attention()).cloned().collect())
            })
            .await
    }

    /// Stops the Runs that have something running. One that is paused with nothing running, or
    /// waits for a person, stays as it is for the next server. No process or terminal of ours is left.
    pub async fn shut_down(&self) -> Result<()> {
        let stopping = self.world.coordinator.ask(|coordinator| Ok(wind_down(coordinator))).await?;
        let stopped = stopping
            .iter()
            .map(|id| self.wait_for(id, PATIENCE, |run| (!run.needs_attention()).then_some(())));
        futures_util::future::try_join_all(stopped).await?;

        self.world.coordinator.tell(Coordinator::let_go);
        let closing = self.active_runs().await?.into_iter().map(async |run| {
            if let Some(terminal) = &run.terminal
                && self.orca().close_terminal(terminal, None).await.is_ok()
            {
                self.world
                    .coordinator
                    .change(run.id(), |draft| draft.emit(Event::Terminal(None)))
                    .await
                    .ok();
            }
        });
        self.world.leases.release_all();
        self.world.tasks.close();
        let done = async {
            tokio::join!(futures_util::future::join_all(closing), self.world.tasks.wait())
        };
        tokio::time::timeout(PATIENCE, done).await.ok();
        self.world.coordinator.ask(|coordinator| coordinator.store.checkpoint()).await
    }
}

/// Returns the Runs to wait for.
fn wind_down(coordinator: &mut Coordinator) -> Vec<RunId> {
    coordinator.closing = true;
    let ids: Vec<_> = coordinator
        .loaded_runs()
        .filter(|run| run.needs_attention())
        .map(|run| run.id().clone())
        .collect();
    let mut stopping = Vec::new();
    for id in ids {
        // Without its environment a Run starts nothing more.
        coordinator.set_environment(&id, None);
        let stops = coordinator.change(&id, Durability::PowerLoss, |draft| {
            if draft.live_attempts().any(|(_, attempt)| !attempt.foreign && !attempt.is_in_hand()) {
                draft.emit_all(draft.handle(&Command::Stop).unwrap_or_default());
            }
            !matches!(draft.mode, model::Mode::Running | model::Mode::Paused)
                && draft.trouble.is_none()
        });
        match stops {
            Ok(stops) => stopping.extend(stops.then_some(id)),
            Err(_) => coordinator.halt_unrecorded(&id),
        }
    }
    stopping
}

/// The Orca terminals that the store under `home` has as ours and open. Needs no server.
pub fn open_terminals(home: &Path) -> Result<Vec<TerminalId>> {
    let (path, mut terminals) = (folders::database(home), Vec::new());
    terminals.extend(crate::orca::signatures(home).map(|signed| signed.terminal));
    if !path.exists() {
        return Ok(terminals);
    }
    let store = Store::open(&path)?;
    for id in store.needing_attention()? {
        let Some((_, run)) = store.load(&id)? else { continue };
        let attempts =
            run.live_attempts().chain(run.unreleased()).filter(|(_, attempt)| !attempt.foreign);
        terminals.extend(
            attempts
                .filter_map(|(_, attempt)| attempt.orca_worker()?.terminal.clone())
                .chain(run.terminal.clone()),
        );
    }
    Ok(terminals)
}

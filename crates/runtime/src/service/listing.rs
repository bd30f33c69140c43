//! The list of Runs: those that we have stored, and those that only Orca has.

use std::{
    collections::HashSet,
    path::Path,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Duration,
};

use model::{Counts, Engine, RunId, RunState, RunSummary, Surface};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Service, workspaces::canonical};
use crate::{
    Result, config,
    orca::{OrcaError, RunRow},
};

/// Many people have Orca installed and not running.
const WHILE_DOWN: Duration = Duration::from_secs(15);

/// Orca's list as last read.
#[derive(Default)]
pub(super) struct OrcaRuns {
    pub rows: watch::Sender<Vec<RunRow>>,
    watching: Mutex<Weak<DropGuard>>,
}

impl Service {
    /// Newest first. Never waits for Orca.
    pub async fn runs(&self) -> Result<Vec<RunSummary>> {
        let mut runs = self.stored_runs().await?;
        runs.retain(|run| run.surface != Some(Surface::Lane) || run.state.is_active());
        let stored: HashSet<_> = runs.iter().map(|run| run.id.clone()).collect();
        runs.extend(
            self.orca_runs.rows.borrow().iter().filter(|row| !stored.contains(&row.id)).map(
                |row| RunSummary {
                    id: row.id.clone(),
                    objective: row.objective.clone(),
                    ticket: None,
                    engine: Engine::Orca,
                    workspace: None,
                    state: RunState::Idle,
                    counts: Counts::default(),
                    waiting: 0,
                    surface: None,
                    created_at: row.created_at,
                },
            ),
        );
        runs.sort_by_key(|run| std::cmp::Reverse(run.created_at));
        Ok(runs)
    }

    /// The Runs of `workspace` or else of the first, with those that belong to no project.
    pub async fn runs_of(&self, workspace: Option<&str>) -> Result<Vec<RunSummary>> {
        let workspace =
            workspace.map_or(Ok(self.first_workspace()), |path| canonical(Path::new(path)))?;
        let belongs = |own: &Path| own == workspace || self.workspaces.is_scratch(own);
        let mut runs = self.runs().await?;
        runs.retain(|run| run.workspace.as_ref().is_none_or(|own| belongs(Path::new(own))));
        Ok(runs)
    }

    /// The Runs that are named `ticket`, newest first.
    pub async fn runs_named(&self, ticket: &str) -> Result<Vec<RunSummary>> {
        let mut runs = self.stored_runs().await?;
        runs.retain(|run| run.ticket.as_deref() == Some(ticket));
        Ok(runs)
    }

    /// Reads Orca's list now.
    pub async fn read_orca_runs(&self) -> Result<Vec<RunRow>, OrcaError> {
        let rows = self.orca().runs().await?;
        self.orca_runs
            .rows
            .send_if_modified(|known| std::mem::replace(known, rows.clone()) != rows);
        Ok(rows)
    }

    /// The Run to show when none is named: an active one, else the newest, of the first workspace if it has any.
    pub async fn last_run(&self) -> Option<RunId> {
        let workspace = self.first_workspace();
        let mut runs = self.runs().await.ok()?;
        if runs.is_empty() {
            self.read_orca_runs().await.ok()?;
            runs = self.runs().await.ok()?;
        }
        let configured = config::load(&workspace).ok().and_then(|config| config.run_id);
        let rank = |run: &&RunSummary| {
            let elsewhere =
                run.workspace.as_deref().is_some_and(|own| Some(own) != workspace.to_str());
            (!run.state.is_active(), elsewhere, configured.as_deref() != Some(run.id.as_str()))
        };
        runs.iter().min_by_key(rank).map(|run| run.id.clone())
    }

    pub(super) async fn stored_runs(&self) -> Result<Vec<RunSummary>> {
        self.read_store(crate::store::Store::summaries).await
    }

    /// Keeps Orca's list current, once for all tabs, while any of these guards is held.
    pub(super) fn watch_orca_runs(&self) -> Arc<DropGuard> {
        let mut watching = self.orca_runs.watching.lock().unwrap_or_else(PoisonError::into_inner);
        watching.upgrade().unwrap_or_else(|| {
            let (service, over) = (self.clone(), CancellationToken::new());
            tokio::spawn(over.clone().run_until_cancelled_owned(async move {
                let watcher = service.orca().watcher();
                loop {
                    let mark = service.orca().mark();
                    match service.read_orca_runs().await {
                        Ok(_) => watcher.due(mark).await,
                        Err(_) => service.orca().written_within(WHILE_DOWN).await,
                    }
                }
            }));
            let guard = Arc::new(over.drop_guard());
            *watching = Arc::downgrade(&guard);
            guard
        })
    }
}

//! The one way in, for the page, the REST API and the command line.

mod afar;
mod apply;
mod archive;
mod by_hand;
mod delivery;
mod diffs;
mod dispatch;
mod edit;
mod execute;
mod fleet;
mod follow;
mod history;
mod isolation;
mod lanes;
mod lifecycle;
mod listing;
mod notify;
mod output;
mod preview;
mod reset;
mod steering;
mod workspaces;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use model::{Harness, Problem, Run, RunId, Troubles};

pub(crate) use self::apply::rehearsal;
pub use self::{
    afar::ChangedRuns,
    apply::{Applied, choose_engine, obstacles},
    archive::Archived,
    by_hand::Handout,
    delivery::Landed,
    dispatch::{LANE_TASK, NewLane},
    edit::{EditOrder, OneOff},
    execute::Caller,
    fleet::FleetFeed,
    follow::Follower,
    lanes::LeaseSpan,
    lifecycle::open_terminals,
};
use self::{listing::OrcaRuns, workspaces::Workspaces};
use crate::{
    Environment, Error, Result,
    coordinator::{Coordinator, World},
    harness,
    orca::{self, Orca, OrcaError},
};

#[derive(Clone)]
pub struct Service {
    world: World,
    workspaces: Arc<Workspaces>,
    orca_runs: Arc<OrcaRuns>,
    fleet: Arc<fleet::Publisher>,
    publishing: edit::Publishing,
}

impl Service {
    /// Opens the store under `home` and takes up what an earlier server left. `workspace` is the
    /// first, which requests mean unless they name another.
    pub fn start(home: &Path, workspace: &Path) -> Result<Self> {
        let environment = Environment::of_this_process();
        let orca = Orca::new(&environment);
        let workspaces = Arc::new(Workspaces::new(workspace, environment, home)?);
        Ok(Self {
            world: Coordinator::start(home.to_owned(), orca)?,
            workspaces,
            orca_runs: Arc::default(),
            fleet: Arc::default(),
            publishing: edit::Publishing::default(),
        })
    }

    pub fn orca(&self) -> &Orca {
        &self.world.orca
    }

    pub fn troubles(&self) -> Troubles {
        self.world.troubles.borrow().clone()
    }

    /// Shows why Slack cannot be used, or that it can again.
    pub fn report_slack(&self, trouble: Option<String>) {
        self.world.report(|troubles| &mut troubles.slack, trouble);
    }

    /// The Run as we have it. Only one that is new to us is read from Orca first.
    pub async fn run(&self, id: &RunId) -> Result<Run> {
        let run = match self.stored(id).await {
            Err(Error::NoSuchRun(_)) => self.first_sight(id).await?,
            stored => stored?,
        };
        match self.workspace_of(&run, None) {
            // A config that cannot be read is reported when it matters: at Run.
            Ok(workspace) if !run.is_active() => {
                Ok(self.with_config(run.clone(), &workspace).await.unwrap_or(run))
            }
            _ => Ok(run),
        }
    }

    /// The Run with every change that Orca has now. If Orca is down, as we last knew it.
    pub async fn fresh_run(&self, id: &RunId) -> Result<Run> {
        if self.world.coordinator.read(id, Run::on_orca).await.unwrap_or(false) {
            let trouble = match orca::refresh(self.orca(), &self.world.coordinator, id).await {
                Ok(()) => None,
                Err(Error::Orca(error)) if error.is_passing() => Some(error.to_string()),
                Err(Error::NoSuchRun(_)) => Some("Orca no longer has this Run".to_owned()),
                Err(error) => return Err(error),
            };
            // A Run that needs attention has a session, which keeps this up to date.
            let note = move |draft: &mut crate::coordinator::Draft<'_>| {
                if !draft.needs_attention() && draft.trouble != trouble {
                    draft.emit(model::Event::Trouble(trouble));
                }
            };
            self.world.coordinator.change(id, note).await?;
        }
        self.run(id).await
    }

    /// The Run as it is stored. Neither Orca nor the workspace is read.
    pub async fn stored(&self, id: &RunId) -> Result<Run> {
        self.world.coordinator.read(id, Run::clone).await
    }

    async fn first_sight(&self, id: &RunId) -> Result<Run> {
        match orca::refresh(self.orca(), &self.world.coordinator, id).await {
            Ok(()) => self.stored(id).await,
            Err(error) if error.code() == "orca_missing" => Err(Error::NoSuchRun(id.clone())),
            Err(error) => Err(error),
        }
    }

    /// What keeps the first workspace from using Orca.
    pub async fn orca_problems(&self) -> Vec<Problem> {
        self.orca()
            .check(&self.first_workspace())
            .await
            .err()
            .iter()
            .map(OrcaError::problem)
            .collect()
    }

    pub async fn models(&self, harness: &Harness) -> Vec<String> {
        let environment = self.workspaces.environment(&self.first_workspace());
        harness::models(harness, &environment.unwrap_or_else(Environment::of_this_process)).await
    }

    /// The other Orca servers that a task can be placed on.
    pub async fn environments(&self) -> Result<Vec<String>> {
        Ok(self.orca().environments().await?)
    }

    pub fn first_workspace(&self) -> PathBuf {
        self.workspaces.first()
    }

    /// The open workspace at `path`, or else the first.
    pub fn workspace(&self, path: Option<&str>) -> Result<PathBuf> {
        path.map_or(Ok(self.first_workspace()), |path| self.workspaces.find(path))
    }
}

//! Lanes as outside tools and the fleet use them: prompting, leases and earlier conversations.

use std::{path::PathBuf, time::Duration};

use agents::Earlier;
use model::{Command, Harness, Problem, Refusal, Run, RunId, RunSummary, Steer, Timestamp};

use super::{Caller, LANE_TASK, Service, workspaces::canonical};
use crate::{Environment, Error, Result, harness};

const ENDING_PATIENCE: Duration = Duration::from_secs(20);
const USUAL_LEASE: Duration = Duration::from_secs(30 * 60);
const LONGEST_LEASE: Duration = Duration::from_secs(24 * 3600);

/// How long a lease lasts, within the limit.
#[derive(Clone, Copy)]
pub struct LeaseSpan(Duration);

impl LeaseSpan {
    pub fn new(seconds: Option<u64>) -> Result<Self> {
        let span = seconds.map_or(USUAL_LEASE, Duration::from_secs);
        if span > LONGEST_LEASE {
            let why = format!("a lease lasts at most {} seconds", LONGEST_LEASE.as_secs());
            return Err(Refusal::BadChoice(why).into());
        }
        Ok(Self(span))
    }
}

impl Service {
    pub async fn lane(&self, id: &RunId) -> Result<Run> {
        let run = self.stored(id).await?;
        if run.lane.is_some() { Ok(run) } else { Err(Error::NoSuchRun(id.clone())) }
    }

    /// Every lane, newest first.
    pub async fn lanes(&self) -> Result<Vec<Run>> {
        let mut summaries = self.stored_runs().await?;
        summaries.sort_by_key(|summary| std::cmp::Reverse(summary.created_at));
        let mut lanes = Vec::new();
        for summary in summaries.iter().filter(|summary| summary.surface.is_some()) {
            lanes.push(self.stored(&summary.id).await?);
        }
        Ok(lanes)
    }

    /// A caller that has no environment of its own, at work in `folder` or else the first workspace.
    /// A folder that is not open gets the server's environment.
    pub fn caller_in(&self, folder: Option<&str>) -> Result<Caller> {
        let workspace =
            folder.map_or(Ok(self.first_workspace()), |path| canonical(path.as_ref()))?;
        let environment = self.workspaces.environment(&workspace);
        Ok(Caller {
            workspace: Some(workspace.to_string_lossy().into_owned()),
            environment: Some(environment.unwrap_or_else(Environment::of_this_process)),
            ..Caller::default()
        })
    }

    /// A follow-up to a lane at work, and another turn for one that has ended.
    pub async fn prompt(&self, id: &RunId, text: String) -> Result<()> {
        if text.trim().is_empty() {
            return Err(Refusal::BadChoice("a turn needs a prompt".to_owned()).into());
        }
        let run = self.lane(id).await?;
        let caller = self.caller_in(run.workspace.as_deref())?;
        let follow_up = Steer::FollowUp { text: text.clone(), images: Vec::new() };
        if self.steer(id, &LANE_TASK.into(), follow_up, &caller).await.is_ok() {
            return Ok(());
        }
        // Its turn may be over while its work is still being committed.
        self.wait_for(id, ENDING_PATIENCE, |run| (!run.is_active()).then_some(())).await?;
        self.execute(id, Command::Resume { prompt: text, timeout: None }, caller).await
    }

    /// Takes a lane's lease, or renews it.
    pub async fn lease(&self, id: &RunId, LeaseSpan(span): LeaseSpan) {
        self.world.leases.hold(id, span, &self.world.tasks).await;
    }

    pub async fn end_lease(&self, id: &RunId) {
        self.world.leases.release(id).await;
    }

    pub fn lease_expires_at(&self, id: &RunId) -> Option<Timestamp> {
        self.world.leases.expires_at(id)
    }

    /// The open workspaces that are still there, each with the named agents that can work in it.
    pub fn agents_by_workspace(&self) -> Vec<(PathBuf, Vec<Harness>)> {
        let with_agents = |path: PathBuf| {
            let agents = harness::available(&path, &self.workspaces.environment(&path)?);
            Some((path, agents))
        };
        self.workspaces.paths().into_iter().filter_map(with_agents).collect()
    }

    /// The workspace's lanes that have ended, newest first.
    pub async fn ended_lanes(&self, workspace: &str) -> Result<Vec<RunSummary>> {
        let mut lanes = self.stored_runs().await?;
        lanes.retain(|run| {
            run.surface.is_some()
                && !run.state.is_active()
                && run.workspace.as_deref() == Some(workspace)
        });
        Ok(lanes)
    }

    /// What a named agent remembers of a workspace. `None` if it cannot list its conversations.
    pub async fn conversations(
        &self,
        harness: &Harness,
        workspace: Option<&str>,
    ) -> Result<Option<Vec<Earlier>>> {
        // This counts as a read, so it must not run a command of the caller's.
        if harness.is_command() {
            return Err(Refusal::BadChoice(format!("`{harness}` is not a named agent")).into());
        }
        let workspace = self.workspace(workspace)?;
        let environment = self.environment_for(&Caller::default(), &workspace)?;
        let launch = harness::launch(harness, &workspace, &environment);
        harness::speaker(&launch)?;
        let listed = agents::conversations(launch).await;
        Ok(listed.map_err(|failure| Problem::new("agent_failed", failure.message))?)
    }
}

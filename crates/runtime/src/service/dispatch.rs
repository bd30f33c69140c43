//! Starting a lane.

use std::sync::Arc;

use model::{
    Agent, CodeEvent, CodePlan, Command, Engine, Event, Harness, Isolation, Lane, Millis,
    Permissions, Plan, Refusal, RunId, RunInfo, TaskDef, Work,
};
use serde::{Deserialize, Serialize};

use super::{Caller, Service, apply::info_of, isolation, obstacles};
use crate::{Error, Result, store::Durability};

/// The id of a lane's one task.
pub const LANE_TASK: &str = "lane";
const OBJECTIVE_CHARS: usize = 80;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewLane {
    pub harness: Harness,
    pub prompt: String,
    pub lane: Lane,
    pub model: Option<String>,
    pub permissions: Option<Permissions>,
    pub timeout: Option<Millis>,
    /// It works in a worktree of its own, if its folder is in a git repository.
    #[serde(default)]
    pub worktree: bool,
    /// Its workspace is the lane's folder.
    #[serde(default)]
    pub caller: Caller,
}

pub(super) fn bad(message: impl Into<String>) -> Error {
    Refusal::BadChoice(message.into()).into()
}

impl Service {
    /// Makes a lane and starts it. One that cannot start is not stored.
    pub async fn dispatch(&self, new: NewLane, lease: Option<super::LeaseSpan>) -> Result<RunId> {
        let NewLane { harness, prompt, lane, model, permissions, timeout, worktree, caller } = new;
        if !harness.speaks_acp() {
            return Err(bad(format!("`{harness}` is neither a named agent nor `acp:<command>`")));
        }
        let Some(first_line) = prompt.trim().lines().next() else {
            return Err(bad("a lane needs a prompt"));
        };
        let title = lane.label.clone();
        let title = title.unwrap_or_else(|| first_line.chars().take(OBJECTIVE_CHARS).collect());
        let def = TaskDef {
            title: Some(title.clone()),
            agent: Agent { harness: Some(harness), model, ..Agent::default() },
            permissions,
            timeout,
            ..TaskDef::new(LANE_TASK.into(), Work::Spec(prompt))
        };
        let plan =
            Plan { engine: Some(Engine::Local), tasks: vec![def.clone()], ..Plan::default() };
        self.admit(&caller)?;
        let workspace = self.workspace(caller.workspace.as_deref())?;
        let environment = self.environment_for(&caller, &workspace)?;
        let problems = obstacles(&plan, &caller, &workspace, &environment).await?;
        if !problems.is_empty() {
            return Err(Error::Blocked(problems));
        }
        let code =
            CodePlan { isolation: (!worktree).then_some(Isolation::Shared), ..CodePlan::default() };
        let code = isolation::settle(&code, &workspace, &environment).await;
        let id = RunId::from(format!("lane_{:012x}", fastrand::u64(..1 << 48)));
        let info = RunInfo { id: id.clone(), ..info_of(&plan, &title) };
        let events = vec![
            Event::Pinned(workspace.to_string_lossy().into_owned()),
            Event::Lane(lane),
            Event::Code(CodeEvent::Planned(code)),
            Event::TasksAdded(vec![Arc::new(def)]),
        ];
        let create = self.world.coordinator.ask(|coordinator| {
            coordinator.create(info, Durability::Crash, |draft| draft.emit_all(events))
        });
        create.await?;
        if let Some(span) = lease {
            self.lease(&id, span).await;
        }
        self.execute(&id, Command::Start, caller).await?;
        Ok(id)
    }
}

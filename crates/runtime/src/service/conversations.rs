//! Reading and steering agents' conversations, and starting lanes.

use std::sync::Arc;

use model::{
    Agent, CodeEvent, CodePlan, Command, Engine, Event, Harness, Isolation, Lane, Millis,
    Permissions, Plan, Refusal, Run, RunId, RunInfo, Steer, TaskDef, TaskId, TranscriptPage, Work,
};
use serde::{Deserialize, Serialize};

use super::{Caller, Service, apply::info_of, isolation, obstacles};
use crate::{Error, Result, folders::RunFolder, logs::Log, store::Durability, transcript};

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

fn bad(message: impl Into<String>) -> Error {
    Refusal::BadChoice(message.into()).into()
}

impl Service {
    /// A page of an attempt's transcript: the one at `from`, or else the last.
    pub async fn transcript(
        &self,
        id: &RunId,
        task: &TaskId,
        attempt: u32,
        from: Option<u64>,
    ) -> Result<TranscriptPage> {
        let name = task.clone();
        let find = move |run: &Run| Some(run.task(run.find(name.as_str())?).def.clone());
        let def = self.world.coordinator.read(id, find).await?;
        let def = def.ok_or_else(|| Refusal::NoSuchTask(task.clone()))?;
        let folder = RunFolder::new(&self.world.home, id).logs(&def);
        transcript::read(Log::new(folder.clone(), attempt), from).map_err(Error::file(&folder))
    }

    /// Returns once the conversation has been handed `steer`; its transcript shows what came of it.
    pub async fn steer(
        &self,
        id: &RunId,
        task: &TaskId,
        steer: Steer,
        caller: &Caller,
    ) -> Result<()> {
        self.refuse_tasks(caller).await?;
        match &steer {
            Steer::FollowUp { text, images } if text.trim().is_empty() && images.is_empty() => {
                return Err(bad("a follow-up needs text or an image"));
            }
            Steer::Connect(server) if server.name.is_empty() || server.command.is_empty() => {
                return Err(bad("an MCP server needs a name and a command"));
            }
            Steer::Connect(server) if server.name == agents::tools::NAME => {
                return Err(bad(format!("`{}` is the name of the task's own tools", server.name)));
            }
            _ => {}
        }
        let (id, name) = (id.clone(), task.clone());
        let steering =
            self.world.coordinator.ask(move |coordinator| coordinator.steering(&id, name.as_str()));
        let refused = |why| Refusal::WrongState(format!("`{task}` {why}"));
        let steering = steering.await?.ok_or_else(|| refused("has no live conversation"))?;
        Ok(steering.try_send(steer).map_err(|_| refused("takes no more messages now"))?)
    }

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
}

//! A task beside the plan, which sees the Run and holds nothing up.

use model::{Agent, Command, Patch, Plan, Refusal, RunId, TaskForm, TaskId};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Proposal, form};
use crate::{Caller, Error, Result, Service, obstacles};

const TITLE_CHARS: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneOff {
    pub instruction: String,
    pub harness: Option<String>,
    pub model: Option<String>,
    pub worker: Option<String>,
}

impl Service {
    /// Adds the task and starts it, and no other. Returns its name.
    pub async fn add_one_off(&self, id: &RunId, asked: OneOff, caller: Caller) -> Result<TaskId> {
        self.refuse_tasks(&caller).await?;
        self.admit(&caller)?;
        let run = self.fresh_run(id).await?;
        let OneOff { instruction, harness, model, worker } = asked;
        let Some(first_line) = instruction.trim().lines().next() else {
            return Err(Refusal::BadEdit("the instruction is empty".into()).into());
        };
        let typed = TaskForm {
            title: first_line.chars().take(TITLE_CHARS).collect(),
            text: instruction.clone(),
            ..TaskForm::default()
        };
        let keys = [("harness", harness), ("model", model), ("worker", worker)];
        let keys =
            keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), json!(value?))));
        let def = run.drafted().one_off(form::read(&run, &typed, &plan::yaml(&keys.collect()))?);

        let workspace = self.workspace_of(&run, caller.workspace.as_deref())?;
        let alone = Plan {
            engine: Some(run.info.engine),
            defaults: Agent { harness: Some(run.default_harness()), ..Agent::default() },
            tasks: vec![def.clone()],
            ..Plan::default()
        };
        let environment = self.environment_for(&caller, &workspace)?;
        let problems = obstacles(&alone, &Caller::default(), &workspace, &environment).await?;
        if !problems.is_empty() {
            return Err(Error::Blocked(problems));
        }

        let name = def.id.clone();
        let proposal = Proposal {
            patch: Patch::putting(def),
            base: run.editing.revision,
            from_file: false,
            dry_run: false,
        };
        self.propose(&run, proposal, &caller).await?;
        self.execute(id, Command::Attend, caller).await?;
        Ok(name)
    }
}

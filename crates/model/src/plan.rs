use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Agent, CodePlan, GateDef, Millis, Permissions, Review, TaskId, is_default};

/// Where attempts run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Local,
    Orca,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Local => "local",
            Self::Orca => "orca",
        })
    }
}

/// A checked plan: ids are unique, every need exists and there is no cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub objective: Option<String>,
    pub ticket: Option<String>,
    pub engine: Option<Engine>,
    pub max_parallel: Option<u32>,
    pub reuse_workers: bool,
    pub defaults: Agent,
    pub terms: Terms,
    pub code: CodePlan,
    pub tasks: Vec<TaskDef>,
}

/// The rest of a plan's `defaults`. Its tasks have them already; they are for those added later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub permissions: Option<Permissions>,
    pub retries: Option<u32>,
    pub timeout: Option<Millis>,
}

/// A task as planned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskDef {
    pub id: TaskId,
    /// The plan's id, where Orca gave the task another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alias: Option<TaskId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: Option<String>,
    pub work: Work,
    /// A one-off task beside the plan: it takes no slot, and the Run does not fail with it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aside: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gate: Option<GateDef>,
    /// It was finished before the Run, and begins as accepted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub done: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Agent,
    #[serde(default, skip_serializing_if = "is_default")]
    pub permissions: Option<Permissions>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retries: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout: Option<Millis>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimate: Option<Millis>,
    /// Paths from the workspace that the task must leave.
    #[serde(default, skip_serializing_if = "is_default")]
    pub artifacts: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verify: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: Option<Review>,
    /// We added it to hold a conflict between the last tasks. Orca does not know it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub joins: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    /// Instructions for an agent.
    Spec(String),
    /// A shell command, which runs here on either engine.
    Run(String),
    /// Nothing but the gate.
    Decision,
}

impl TaskDef {
    pub fn new(id: TaskId, work: Work) -> Self {
        Self {
            id,
            alias: None,
            title: None,
            work,
            aside: false,
            needs: Vec::new(),
            gate: None,
            done: false,
            agent: Agent::default(),
            permissions: None,
            retries: 0,
            timeout: None,
            estimate: None,
            artifacts: Vec::new(),
            verify: None,
            review: None,
            joins: false,
        }
    }

    /// The id that the plan's author knows.
    pub fn name(&self) -> &str {
        self.alias.as_ref().unwrap_or(&self.id).as_str()
    }

    pub fn label(&self) -> &str {
        self.title.as_deref().unwrap_or(self.name())
    }

    /// The spec, the command, or the question of a task that is only a gate.
    pub fn text(&self) -> &str {
        match &self.work {
            Work::Spec(text) | Work::Run(text) => text,
            Work::Decision => self.gate.as_ref().map_or("", |gate| &gate.question),
        }
    }

    /// Its author wrote it: it is neither a one-off task nor one that we added.
    pub fn is_planned(&self) -> bool {
        !self.aside && !self.joins
    }

    /// All of it that is given to a shell, each after the words for what it does there.
    pub fn commands(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let reviewer = match &self.review {
            Some(Review::Agent { agent, .. }) => agent.command(),
            _ => None,
        };
        let all = [
            ("runs", matches!(self.work, Work::Run(_)).then(|| self.text())),
            ("verifies with", self.verify.as_deref()),
            ("is done by", self.agent.command()),
            ("is reviewed by", reviewer),
        ];
        all.into_iter().filter_map(|(words, command)| Some((words, command?)))
    }

    pub fn is_agent(&self) -> bool {
        matches!(self.work, Work::Spec(_))
    }
}

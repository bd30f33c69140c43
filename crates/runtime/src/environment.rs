use std::{
    ffi::{OsStr, OsString},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

/// The variables that a Run's tasks start with. Held in memory only, and never printed.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<(OsString, OsString)>")]
pub struct Environment(Arc<[(OsString, OsString)]>);

impl Environment {
    pub const RUN: &str = "ORCA_DAG_RUN";
    pub const TASK: &str = "ORCA_DAG_TASK";
    pub const CONTEXT: &str = "ORCA_DAG_CONTEXT";
    pub const PROMPT_FILE: &str = "ORCA_DAG_PROMPT_FILE";
    pub const ANSWER: &str = "ORCA_DAG_ANSWER";
    pub const NOTE: &str = "ORCA_DAG_NOTE";
    /// Set for each task, so never passed on from the task that a command was started in.
    pub const PER_TASK: [&str; 6] =
        [Self::RUN, Self::TASK, Self::CONTEXT, Self::PROMPT_FILE, Self::ANSWER, Self::NOTE];
    pub const SLACK_BOT_TOKEN: &str = "ORCA_DAG_SLACK_BOT_TOKEN";
    pub const SLACK_APP_TOKEN: &str = "ORCA_DAG_SLACK_APP_TOKEN";
    pub const SECRETS: [&str; 3] = ["ORCA_DAG_TOKEN", Self::SLACK_BOT_TOKEN, Self::SLACK_APP_TOKEN];

    pub fn of_this_process() -> Self {
        Self::from(std::env::vars_os().collect::<Vec<_>>())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.vars().find(|(key, _)| *key == name)?.1.to_str().filter(|value| !value.is_empty())
    }

    /// The program of this name on its `PATH`.
    pub(crate) fn find(&self, program: &str) -> Option<std::path::PathBuf> {
        let folders =
            std::env::split_paths(self.get("PATH")?).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(program)).find(|path| path.is_file())
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(key, value)| (key.as_os_str(), value.as_os_str()))
    }
}

impl From<Vec<(OsString, OsString)>> for Environment {
    fn from(vars: Vec<(OsString, OsString)>) -> Self {
        let ours =
            |key: &OsString| Self::SECRETS.iter().chain(&Self::PER_TASK).any(|name| key == name);
        Self(vars.into_iter().filter(|(key, _)| !ours(key)).collect())
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.0.len())
    }
}

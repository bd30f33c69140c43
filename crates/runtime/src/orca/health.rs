//! What is wrong with Orca, and the command that mends it.

use std::{collections::BTreeSet, io, path::Path};

use model::{Phase, Problem, Run};

use super::{
    Orca, OrcaError,
    cli::{Call, Reply},
    program::quote,
    wire::StatusReply,
};

/// The first with every command and flag that we use.
pub(super) const OLDEST_VERSION: &str = "1.4.176";

impl Orca {
    /// The version of the running Orca. `status` succeeds when Orca is down, so its state is read.
    pub async fn version(&self) -> Reply<String> {
        let runtime = self
            .call_as_is::<StatusReply>(&Call::new("status"), "of unknown version")
            .await?
            .runtime;
        match (runtime.state.as_str(), runtime.app_version) {
            ("ready", Some(version)) if numbers(&version) >= numbers(OLDEST_VERSION) => Ok(version),
            ("ready", version) => {
                let version = version.unwrap_or_else(|| "of unknown version".to_owned());
                let message = format!(
                    "Orca {version} is too old; update it to {OLDEST_VERSION} or later with Check for Updates in its menu"
                );
                Err(OrcaError::Unusable(Problem::new("orca_too_old", message)))
            }
            ("starting" | "graph_not_ready", _) => Err(OrcaError::Unusable(Problem {
                message: "Orca is starting, or does not answer".into(),
                ..self.not_running()
            })),
            _ => Err(OrcaError::Unusable(self.not_running())),
        }
    }

    /// Orca is usable, and can open terminals in `workspace`.
    pub async fn check(&self, workspace: &Path) -> Reply<()> {
        let show = Call::new("worktree show").with("worktree", &self.worktree).inside(workspace);
        self.order(show).await.map_err(|error| self.explain_selector(error, workspace))
    }

    /// The servers that `run` places tasks on and Orca has not saved.
    pub(crate) async fn unknown_servers(&self, run: &Run) -> Vec<Problem> {
        let to_do =
            |&task: &usize| run.task(task).def.is_agent() && run.phase(task) != Phase::Completed;
        let named: BTreeSet<_> =
            (0..run.tasks.len()).filter(to_do).filter_map(|task| run.agent(task).on).collect();
        let saved = if named.is_empty() { None } else { self.environments().await.ok() };
        let Some(saved) = saved else { return Vec::new() };
        let unknown = |name: String| {
            let problem = Problem::new(
                "unknown_server",
                format!("Orca has no server named `{name}`; it has: [{}]", saved.join(", ")),
            );
            problem.fixed_by(format!(
                "{} environment add --name {} --pairing-code CODE",
                self.program.command_line(),
                quote(&name)
            ))
        };
        named.into_iter().filter(|name| !saved.contains(name)).map(unknown).collect()
    }

    pub(super) fn explain_selector(&self, error: OrcaError, workspace: &Path) -> OrcaError {
        if error.code() != "selector_not_found" {
            return error;
        }
        let path = workspace.to_string_lossy();
        let problem = Problem::new(
            "workspace_not_registered",
            format!("Orca does not know the workspace {path}"),
        );
        OrcaError::Unusable(problem.fixed_by(format!(
            "{} repo add --path {}",
            self.program.command_line(),
            quote(&path)
        )))
    }

    pub(super) fn not_running(&self) -> Problem {
        Problem::new("orca_not_running", "Orca is not running")
            .fixed_by(format!("{} open", self.program.command_line()))
    }

    pub(super) fn cannot_run(&self, error: &io::Error) -> Problem {
        let path = &self.program.path;
        let message = match error.kind() {
            io::ErrorKind::NotFound => {
                format!("Orca is not installed: there is no program `{path}`")
            }
            _ => format!("Orca's program `{path}` cannot be run: {error}"),
        };
        Problem::new("orca_missing", message).fixed_by("export ORCA_CLI_COMMAND=/path/to/orca")
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version
        .trim_start_matches('v')
        .split(['.', '-', '+'])
        .map_while(|part| part.parse().ok())
        .collect()
}

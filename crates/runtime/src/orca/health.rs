//! What is wrong with Orca, and the command that mends it.

use std::{io, path::Path};

use model::Problem;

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

//! The `gh` program, with the person's own login.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use model::{CiState, MergeState, Problem, PullRequest, ReviewState, Standing};
use serde::Deserialize;
use tokio::process::Command;

use crate::{Environment, plain_text};

const PATIENCE: Duration = Duration::from_secs(60);
const TITLE_CHARS: usize = 200;

pub(crate) struct Gh {
    program: PathBuf,
    folder: PathBuf,
    environment: Environment,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct View {
    state: String,
    is_draft: bool,
    mergeable: String,
    review_decision: Option<String>,
    status_check_rollup: Option<Vec<Check>>,
}

/// A check run has a `conclusion`, empty until it ends; a commit status has a `state`.
#[derive(Deserialize)]
struct Check {
    conclusion: Option<String>,
    state: Option<String>,
}

fn failed(message: String) -> Problem {
    Problem::new("gh_failed", message)
}

impl Gh {
    pub fn new(folder: &Path, environment: &Environment) -> Result<Self, Problem> {
        let missing =
            "pull requests need GitHub's program `gh`, which is not installed; install it";
        let program = environment
            .find("gh")
            .ok_or_else(|| Problem::new("gh_missing", missing).fixed_by("gh auth login"))?;
        Ok(Self { program, folder: folder.to_owned(), environment: environment.clone() })
    }

    async fn run(&self, args: &[&str]) -> Result<String, Problem> {
        let mut gh = Command::new(&self.program);
        gh.args(args).current_dir(&self.folder).env_clear().envs(self.environment.vars());
        gh.env("GH_PROMPT_DISABLED", "1").stdin(Stdio::null()).kill_on_drop(true);
        let failed = |why: &str| failed(format!("`gh {} {}` failed: {why}", args[0], args[1]));
        let output = tokio::time::timeout(PATIENCE, gh.output())
            .await
            .map_err(|_| failed("it did not end"))?;
        let output = output.map_err(|error| failed(&error.to_string()))?;
        if !output.status.success() {
            return Err(failed(plain_text(&output.stderr).trim()));
        }
        Ok(plain_text(&output.stdout))
    }

    /// Without `onto`, onto the repository's default branch.
    pub async fn create(
        &self,
        branch: &str,
        onto: Option<&str>,
        title: &str,
        body: &str,
    ) -> Result<PullRequest, Problem> {
        let title: String =
            title.lines().next().unwrap_or(branch).chars().take(TITLE_CHARS).collect();
        let mut args = vec!["pr", "create", "--head", branch, "--title", &title, "--body", body];
        args.extend(onto.into_iter().flat_map(|onto| ["--base", onto]));
        let link = |text: &str| text.lines().rev().find_map(PullRequest::at);
        match self.run(&args).await {
            Ok(printed) => {
                link(&printed).ok_or_else(|| failed(format!("`gh` printed no link: {printed}")))
            }
            // An earlier try made it, and we did not hear of that.
            Err(problem) if problem.message.contains("already exists") => {
                link(&problem.message).ok_or(problem)
            }
            Err(problem) => Err(problem),
        }
    }

    pub async fn standing(&self, url: &str) -> Result<Standing, Problem> {
        let fields = "state,isDraft,mergeable,reviewDecision,statusCheckRollup";
        let printed = self.run(&["pr", "view", url, "--json", fields]).await?;
        let view: View = serde_json::from_str(&printed)
            .map_err(|error| failed(format!("`gh`'s answer cannot be read: {error}")))?;
        let checks: Vec<_> = view.status_check_rollup.iter().flatten().map(Check::ci).collect();
        let worst = [CiState::Failing, CiState::Running, CiState::Passing]
            .into_iter()
            .find(|state| checks.contains(state));
        Ok(Standing {
            merge: match (view.state.as_str(), view.mergeable.as_str()) {
                ("MERGED", _) => MergeState::Merged,
                ("CLOSED", _) => MergeState::Closed,
                (_, "CONFLICTING") => MergeState::Conflicting,
                _ if view.is_draft => MergeState::Draft,
                _ => MergeState::Open,
            },
            review: match view.review_decision.as_deref() {
                Some("APPROVED") => ReviewState::Approved,
                Some("CHANGES_REQUESTED") => ReviewState::ChangesRequested,
                Some("REVIEW_REQUIRED") => ReviewState::Required,
                _ => ReviewState::Unreviewed,
            },
            ci: worst.unwrap_or(CiState::Absent),
        })
    }
}

impl Check {
    fn ci(&self) -> CiState {
        match self.conclusion.as_deref().or(self.state.as_deref()).unwrap_or_default() {
            "SUCCESS" | "NEUTRAL" | "SKIPPED" => CiState::Passing,
            "" | "PENDING" | "EXPECTED" => CiState::Running,
            _ => CiState::Failing,
        }
    }
}

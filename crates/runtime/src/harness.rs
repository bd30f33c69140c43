//! Whether a harness can be started, and which models it has.

use std::{collections::BTreeSet, path::Path, process::Stdio, time::Duration};

use agents::{Facts, Launch};
use model::{AGENTS, Engine, Harness, Permissions, Phase, Problem, ResolvedAgent, Run};
use tokio::process::Command;

use crate::{Environment, local::shell, plain_text};

/// An agent's first start can be slow.
const START_PATIENCE: Duration = Duration::from_secs(90);
const MODELS_TIMEOUT: Duration = Duration::from_secs(20);

/// What stands in the way of the agents that `run` has yet to use.
pub async fn problems(run: &Run, workspace: &Path, environment: &Environment) -> Vec<Problem> {
    let to_do = |&task: &usize| !matches!(run.phase(task), Phase::Completed | Phase::Failed);
    let workers = |task| {
        let author = run.task(task).def.is_agent().then(|| run.agent(task));
        let author = author.map(|agent| (agent.harness, agent.on, run.on_orca()));
        author.into_iter().chain(run.reviewer(task).map(|agent| (agent.harness, None, false)))
    };
    let agents: BTreeSet<_> = (0..run.tasks.len()).filter(to_do).flat_map(workers).collect();
    let mut problems = Vec::new();
    for (harness, on, on_orca) in agents {
        let engine = if on_orca { Engine::Orca } else { Engine::Local };
        let agent = ResolvedAgent { harness, on, model: None, effort: None };
        problems.extend(check(&agent, engine, workspace, environment).await.err());
    }
    problems
}

pub(crate) async fn check(
    agent: &ResolvedAgent,
    engine: Engine,
    workspace: &Path,
    environment: &Environment,
) -> Result<(), Problem> {
    let harness = &agent.harness;
    let unusable = |message: String| Err(Problem::new("harness_missing", message));
    match (engine, &agent.on) {
        (Engine::Orca, _) if harness.acp_command().is_some() => {
            unusable(format!("the harness `{harness}` needs the local engine"))
        }
        (Engine::Local, _) if !harness.is_command() => {
            speaker(&launch(harness, workspace, environment))
        }
        (_, Some(server)) if harness.is_command() || harness.as_str() == "opencode" => unusable(
            format!("Orca cannot start the harness `{harness}` on another server ({server})"),
        ),
        // Only that server knows what it has installed.
        (_, Some(_)) => Ok(()),
        (_, None) => installed(harness, workspace, environment).await,
    }
}

/// How the local engine starts `harness`, before a task adds its own settings.
pub fn launch(harness: &Harness, folder: &Path, environment: &Environment) -> Launch {
    Launch {
        harness: harness.clone(),
        folder: folder.to_owned(),
        variables: environment.vars().map(|(key, value)| (key.into(), value.into())).collect(),
        permissions: Permissions::Default,
        patience: START_PATIENCE,
    }
}

/// Whether a named agent's ACP program is there.
pub fn speaker(launch: &Launch) -> Result<(), Problem> {
    let harness = &launch.harness;
    match Facts::of(harness).map(Facts::acp_program) {
        Some((program, install)) if launch.find(program).is_none() => {
            let message = format!(
                "the harness `{harness}` is not installed for the local engine: there is no program `{program}`"
            );
            Err(Problem::new("harness_missing", message).fixed_by(install))
        }
        _ => Ok(()),
    }
}

/// The named agents that the local engine can start.
pub(crate) fn available(folder: &Path, environment: &Environment) -> Vec<Harness> {
    let named = AGENTS.into_iter().map(Harness::from);
    named.filter(|harness| speaker(&launch(harness, folder, environment)).is_ok()).collect()
}

/// Asks the shell, which also knows its builtins and relative paths.
pub async fn installed(
    harness: &Harness,
    workspace: &Path,
    environment: &Environment,
) -> Result<(), Problem> {
    let known = Facts::of(harness);
    let command = harness.acp_command().unwrap_or(harness.as_str());
    let Some(program) = known.map(|facts| facts.program.to_owned()).or_else(|| program_of(command))
    else {
        return Ok(());
    };
    let mut ask = shell(
        r#"found=$(command -v -- "$0") && case $found in */*) test -x "$found";; esac"#,
        workspace,
        environment,
    );
    let status = ask
        .arg(&program)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .await;
    if status.is_ok_and(|status| status.success()) {
        return Ok(());
    }
    let problem = Problem::new(
        "harness_missing",
        format!("the harness `{harness}` is not installed: there is no program `{program}`"),
    );
    Err(Problem { fix: known.map(|facts| facts.install.to_owned()), ..problem })
}

/// The first word of a command, unless only running it would tell what that is.
fn program_of(command: &str) -> Option<String> {
    let word = shlex::Shlex::new(command).next()?;
    (!word.contains(['$', '`', '~', '(', '{', '<', '>', ';', '|', '&', '*', '='])).then_some(word)
}

/// Only opencode can list its models.
pub(crate) async fn models(harness: &Harness, environment: &Environment) -> Vec<String> {
    if harness.as_str() != "opencode" {
        return Vec::new();
    }
    let mut list = Command::new("opencode");
    list.arg("models").env_clear().envs(environment.vars()).stdin(Stdio::null()).kill_on_drop(true);
    let Ok(Ok(output)) = tokio::time::timeout(MODELS_TIMEOUT, list.output()).await else {
        return Vec::new();
    };
    let is_model = |line: &&str| line.contains('/') && !line.contains(char::is_whitespace);
    plain_text(&output.stdout).lines().map(str::trim).filter(is_model).map(str::to_owned).collect()
}

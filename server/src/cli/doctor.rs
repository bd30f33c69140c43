//! `doctor`.

use std::{collections::BTreeSet, process::ExitCode};

use agents::Login;
use model::{AGENTS, Harness, Problem};
use plan::workflow::{FOLDER, Pack};
use runtime::{
    Environment, config, harness,
    orca::{Orca, Program},
};
use serde::Serialize;
use serde_json::json;

use super::{Context, block_on, lanes, output::table, packs};

const MODELS_SHOWN: usize = 8;

#[derive(Serialize)]
pub struct Check {
    name: String,
    ok: bool,
    code: Option<String>,
    message: String,
    fix: Option<String>,
}

impl Check {
    pub fn new(name: &str, result: Result<String, Problem>) -> Self {
        let name = name.to_owned();
        match result {
            Ok(message) => Self { name, ok: true, code: None, message, fix: None },
            Err(Problem { code, message, fix }) => {
                Self { name, ok: false, code: Some(code), message, fix }
            }
        }
    }
}

pub fn doctor(context: &Context) -> ExitCode {
    let mut checks = block_on(checks(context));
    let advice = "\n\nThe local engine runs commands and agents without Orca.";
    let lacks_orca = |check: &Check| {
        check.code.is_some() && ["orca", "workspace"].contains(&check.name.as_str())
    };
    let advice = if checks.iter().any(lacks_orca) { advice } else { "" };
    checks.extend(block_on(super::slack::checks(context)));
    print(context, &checks, advice)
}

pub fn print(context: &Context, checks: &[Check], advice: &str) -> ExitCode {
    let ok = checks.iter().all(|check| check.ok);
    context.out.result(&json!({ "ok": ok, "checks": checks }), || {
        let rows = checks.iter().flat_map(|check| {
            let found = [
                match (check.ok, &check.code) {
                    (true, None) => "ok",
                    (true, Some(_)) => "note",
                    (false, _) => "PROBLEM",
                }
                .to_owned(),
                check.name.clone(),
                check.message.clone(),
            ];
            [found].into_iter().chain(
                check
                    .fix
                    .as_ref()
                    .map(|fix| [String::new(), String::new(), format!("to mend it: {fix}")]),
            )
        });
        table(&rows.collect::<Vec<_>>()) + advice
    });
    if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn checks(context: &Context) -> Vec<Check> {
    let (environment, workspace) = (Environment::of_this_process(), &context.workspace);
    let server = context
        .home
        .running_server()
        .map_or("not running; commands start it".to_owned(), |server| {
            format!("{} at {}, pid {}", server.version, server.url(), server.pid)
        });
    let mut checks = vec![Check::new(
        "server",
        Ok(format!("{server} (data in {})", context.home.path().display())),
    )];

    checks.extend(
        unwritable_home(context)
            .map(|why| Check::new("home", Err(Problem::new("store_error", why)))),
    );

    let notify = crate::notify::command(&context.home);
    let notify = notify.map_err(|why| Problem::new("bad_config", format!("{why:#}")));
    checks.extend(notify.transpose().map(|command| Check::new("notify", command)));

    let orca = Orca::new(&environment);
    let version = orca.version().await.map(|version| {
        format!("{version} is running, through {}", Program::choose(&environment).command_line())
    });
    let is_usable = version.is_ok();
    let check = Check::new("orca", version.map_err(|error| error.problem()));
    // Whoever has no Orca, and names none, uses the local engine.
    let is_unwanted = check.code.as_deref() == Some("orca_missing")
        && environment.get("ORCA_CLI_COMMAND").is_none();
    checks.push(Check { ok: check.ok || is_unwanted, ..check });
    if is_usable {
        let known =
            orca.check(workspace).await.map(|()| format!("Orca knows {}", workspace.display()));
        checks.push(Check::new("workspace", known.map_err(|error| error.problem())));
    }

    let config = config::load(workspace).unwrap_or_else(|error| {
        checks.push(Check::new("config", Err(Problem::new(error.code(), error.to_string()))));
        config::Config::default()
    });
    for file in packs::entries(&Pack::of_workspace(workspace), FOLDER) {
        let name = file.kind.folder().trim_end_matches('s');
        checks.extend(
            file.problems
                .is_empty()
                .then(|| Check::new(name, Ok(format!("{} is sound", file.path)))),
        );
        checks.extend(
            file.problems
                .into_iter()
                .map(|problem| Check::new(name, Err(Problem::new("bad_file", problem)))),
        );
    }
    let default = config.default_harness.as_deref().map_or_default(Harness::from);
    let chosen =
        config.harness_by_task.iter().flatten().map(|(_, harness)| Harness::from(harness.as_str()));
    let wanted: BTreeSet<_> = chosen.chain([default]).collect();
    for harness in wanted.iter().cloned().chain(AGENTS.map(Harness::from)).collect::<BTreeSet<_>>()
    {
        let found = harness::installed(&harness, workspace, &environment).await;
        // Without Orca it is the adapter that counts, and that brings its own copy of the agent.
        if found.is_err() && !is_usable && !harness.is_command() {
            continue;
        }
        // An agent that nothing asks for need not be there.
        if found.is_ok() || wanted.contains(&harness) {
            checks.push(Check::new("harness", found.map(|()| format!("{harness} is installed"))));
        }
    }
    for manifest in lanes::manifests(context).await {
        let harness = Harness::from(manifest.agent.as_str());
        // With Orca running, it is Orca that starts the agents.
        let is_needed = !is_usable && wanted.contains(&harness);
        // Whoever has the agent but not its adapter is told how to get it.
        let has_it = harness::installed(&harness, workspace, &environment).await.is_ok();
        if is_needed || has_it || manifest.installed {
            checks.push(local_agent(manifest, is_needed));
        }
    }
    checks
}

fn unwritable_home(context: &Context) -> Option<String> {
    let written = context.home.create().and_then(|()| context.home.write_private("probe", "x"));
    written.and_then(|probe| Ok(std::fs::remove_file(probe)?)).err().map(|why| format!("{why:#}"))
}

/// A problem counts only for an agent that `is_needed` on the local engine.
fn local_agent(manifest: lanes::Manifest, is_needed: bool) -> Check {
    let lanes::Manifest { agent, installed, logged_in, models, problem } = manifest;
    if let Some(problem) = problem {
        let (code, message) = match (installed, logged_in) {
            (false, _) => ("harness_missing", problem.message),
            (true, Login::No) => ("not_logged_in", format!("{agent} is not logged in")),
            (true, _) => ("harness_broken", format!("{agent} does not start: {}", problem.message)),
        };
        let problem = Problem { fix: problem.remediation, ..Problem::new(code, message) };
        return Check { ok: !is_needed, ..Check::new("agent", Err(problem)) };
    }
    let login = if logged_in == Login::Yes {
        "is logged in"
    } else {
        "starts (only a prompt shows its login)"
    };
    let more = if models.len() > MODELS_SHOWN { " and more" } else { "" };
    let shown = models[..models.len().min(MODELS_SHOWN)].join(", ");
    Check::new("agent", Ok(format!("{agent} {login}; models: {shown}{more}")))
}

//! `doctor`.

use std::{collections::BTreeSet, process::ExitCode};

use model::{AGENTS, Harness, Problem};
use runtime::{
    Environment, config, harness,
    orca::{Orca, Program},
};
use serde::Serialize;
use serde_json::json;

use super::{Context, block_on, output::table};

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    code: Option<String>,
    message: String,
    fix: Option<String>,
}

impl Check {
    fn new(name: &str, result: Result<String, Problem>) -> Self {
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
    let checks = block_on(checks(context));
    let ok = checks.iter().all(|check| check.ok);
    context.out.result(&json!({ "ok": ok, "checks": checks }), || {
        let rows = checks.iter().flat_map(|check| {
            let found = [
                if check.ok { "ok" } else { "PROBLEM" }.to_owned(),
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
        let advice = if ok {
            ""
        } else {
            "\n\nThe local engine runs shell commands and custom harnesses without Orca."
        };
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

    let orca = Orca::new(&environment);
    let version = orca.version().await.map(|version| {
        format!("{version} is running, through {}", Program::choose(&environment).command_line())
    });
    let is_usable = version.is_ok();
    checks.push(Check::new("orca", version.map_err(|error| error.problem())));
    if is_usable {
        let known =
            orca.check(workspace).await.map(|()| format!("Orca knows {}", workspace.display()));
        checks.push(Check::new("workspace", known.map_err(|error| error.problem())));
    }

    let config = config::load(workspace).unwrap_or_else(|error| {
        checks.push(Check::new("config", Err(Problem::new(error.code(), error.to_string()))));
        config::Config::default()
    });
    let default = config.default_harness.as_deref().map(Harness::from).unwrap_or_default();
    let chosen =
        config.harness_by_task.iter().flatten().map(|(_, harness)| Harness::from(harness.as_str()));
    let wanted: BTreeSet<_> = chosen.chain([default]).collect();
    for harness in wanted.iter().cloned().chain(AGENTS.map(Harness::from)).collect::<BTreeSet<_>>()
    {
        let found = harness::installed(&harness, workspace, &environment).await;
        // An agent that nothing asks for need not be there.
        if found.is_ok() || wanted.contains(&harness) {
            checks.push(Check::new("harness", found.map(|()| format!("{harness} is installed"))));
        }
    }
    checks
}

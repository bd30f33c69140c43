//! `uninstall`.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use runtime::{
    Environment, config,
    orca::{COORDINATOR_TITLE, Orca, quote},
};
use serde_json::json;

use super::{Context, block_on, control::end_server};
use crate::{
    client::Client,
    http::wire::Shutdown,
    skill::{self, Action, Step},
};

#[derive(Args)]
pub struct Options {
    /// List what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also delete this workspace's .orca-dag.config.json
    #[arg(long)]
    purge: bool,
}

pub fn uninstall(context: &Context, options: &Options) -> Result<()> {
    if let Some(client) =
        Client::to_running(&context.home, &context.workspace)?.filter(|_| !options.dry_run)
    {
        end_server(context, &client, &Shutdown { only_if_idle: true })?;
    }
    let mut files = skill::removal();
    let config = context.workspace.join(config::FILE_NAME);
    let purged = (options.purge && config.symlink_metadata().is_ok()).then_some(config);

    let orca = Orca::new(&Environment::of_this_process());
    let recorded = runtime::open_terminals(context.home.path())?;
    let open = block_on(orca.terminals()).unwrap_or_default().into_iter();
    let ours = open.filter(|row| {
        recorded.contains(&row.handle)
            || row.title.as_deref().is_some_and(|title| title.contains(COORDINATOR_TITLE))
    });
    let terminals: Vec<_> = ours.map(|row| row.handle).collect();

    if !options.dry_run {
        files.iter().try_for_each(Step::take_out)?;
        purged.iter().try_for_each(std::fs::remove_file)?;
        if terminals.iter().any(|terminal| recorded.contains(terminal)) {
            // A server stops the workers properly, so that Orca's tasks can be run again.
            end_server(context, &context.client()?, &Shutdown { only_if_idle: false })?;
        }
        terminals.iter().try_for_each(|terminal| block_on(orca.close_terminal(terminal, None)))?;
    }
    files.extend(purged.map(|path| Step { action: Action::Remove, path }));

    context.out.result(
        &json!({ "dryRun": options.dry_run, "files": files, "terminals": terminals }),
        || {
            let [remove, keep, close] = if options.dry_run {
                ["Would remove", "Would keep", "Would close"]
            } else {
                ["Removed", "Kept", "Closed"]
            };
            let files = files.iter().map(|step| match step.action {
                Action::BackUp => format!("{keep} your edited skill as {}", step.path.display()),
                _ => format!("{remove} {}", step.path.display()),
            });
            let terminals =
                terminals.iter().map(|terminal| format!("{close} the Orca terminal {terminal}"));
            let program = std::env::current_exe().unwrap_or_default();
            let rest = format!(
                "Left for you to delete: your Runs in {}, and the program: {}",
                context.home.path().display(),
                how_to_remove(&program)
            );
            files.chain(terminals).chain([rest]).collect::<Vec<_>>().join("\n")
        },
    );
    Ok(())
}

fn how_to_remove(program: &Path) -> String {
    let is_under = |folder: &str| program.iter().any(|part| part == folder);
    match () {
        () if is_under("_npx") => "it is only in npm's cache".to_owned(),
        () if is_under("node_modules") => "npm uninstall -g orca-dag".to_owned(),
        () if is_under(".cargo") => "cargo uninstall orca-dag".to_owned(),
        () => format!("rm {}", quote(&program.to_string_lossy())),
    }
}

//! Supervising from a terminal: `watch`, `attach`, `focus`, `report` and `completions`.

mod attach;
mod report;
mod watch;
mod worker;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use model::RunId;

use super::{Cli, Context};

#[derive(Subcommand)]
pub enum Verb {
    /// Watch and answer the fleet and the inbox of all workspaces
    Watch {
        /// Show only what has all of these words
        filter: Vec<String>,
    },
    /// Follow one task and talk to its worker; on Orca, show its terminal
    Attach { run: RunId, task: String },
    /// Attach to the task that needs you most
    Focus,
    /// Time, attempts, tokens and cost for each task, with medians across Runs of its workflow
    Report {
        /// Default: the workspace's newest Run
        run: Option<RunId>,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main(context: &Context, verb: Verb) -> Result<()> {
    match verb {
        Verb::Watch { filter } => watch::watch(context, filter.join(" ")),
        Verb::Attach { run, task } => attach::attach(context, &run, &task),
        Verb::Focus => attach::focus(context),
        Verb::Report { run } => report::report(context, run),
        Verb::Completions { shell } => completions(context, shell),
    }
}

fn completions(context: &Context, shell: clap_complete::Shell) -> Result<()> {
    // The generators would offer the hidden commands too.
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|verb| !verb.is_hide_set()).cloned();
    let mut command = clap::Command::new("orca-dag")
        .version(crate::VERSION)
        .args(whole.get_arguments().cloned())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "orca-dag", &mut script);
    // For bash, clap_complete spells a name with a hyphen in two ways, and then completes no flags.
    let script = String::from_utf8(script)?.replace("orca__subcmd__dag", "orca__dag");
    context.out.result(&script, || script.trim_end().to_owned());
    Ok(())
}

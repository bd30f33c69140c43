//! A ticket's name in place of a Run's id.

use anyhow::Result;
use clap::{Arg, CommandFactory, FromArgMatches, builder::ValueParser};
use model::{RunId, RunSummary};

use super::{Cli, Context, bad_usage, lanes};
use crate::client::Client;

/// What every command calls the argument that names a Run.
const ARGUMENT: &str = "run";

pub fn is_id(word: &str) -> bool {
    ["run_", lanes::PREFIX].iter().any(|prefix| word.starts_with(prefix))
}

/// The command line, read again with its Run's id if it names a ticket. Done here once, that holds
/// for every command.
pub fn resolved(context: &Context, cli: Cli) -> Result<Cli> {
    let matches = Cli::command().try_get_matches()?;
    let Some((verb, arguments)) = matches.subcommand() else { return Ok(cli) };
    let named = arguments.try_get_one::<RunId>(ARGUMENT).ok().flatten();
    let Some(ticket) = named.filter(|word| !is_id(word.as_str())) else { return Ok(cli) };
    let Some(id) = find(&context.client()?, ticket.as_str())? else { return Ok(cli) };
    let as_id = ValueParser::new(move |_: &str| Ok::<_, !>(id.clone()));
    let resolve = |argument: Arg| match argument.get_id() == ARGUMENT {
        true => argument.value_parser(as_id.clone()),
        false => argument,
    };
    let grammar = Cli::command().mut_subcommand(verb, |verb| verb.mut_args(resolve));
    Ok(Cli::from_arg_matches(&grammar.try_get_matches()?)?)
}

fn runs(client: &Client, ticket: &str) -> Result<Vec<RunSummary>> {
    client.get("/api/tickets", &[("name", ticket)])
}

fn is_here(client: &Client, run: &RunSummary) -> bool {
    run.workspace.as_ref().is_some_and(|workspace| client.workspace.starts_with(workspace))
}

/// The ticket's newest Run in this workspace.
pub fn own_run(client: &Client, ticket: &str) -> Result<Option<RunSummary>> {
    Ok(runs(client, ticket)?.into_iter().find(|run| is_here(client, run)))
}

/// The ticket's newest Run in this workspace, or else in the one other workspace that has it.
pub fn find(client: &Client, ticket: &str) -> Result<Option<RunId>> {
    let runs = runs(client, ticket)?;
    if let Some(own) = runs.iter().find(|run| is_here(client, run)) {
        return Ok(Some(own.id.clone()));
    }
    if runs.iter().any(|run| run.workspace != runs[0].workspace) {
        let places = runs
            .iter()
            .map(|run| format!("\n{}  {}", run.id, run.workspace.as_deref().unwrap_or_default()));
        return Err(bad_usage(format!(
            "{ticket} has Runs in several workspaces; name one by its id{}",
            places.collect::<String>()
        )));
    }
    Ok(runs.into_iter().next().map(|run| run.id))
}

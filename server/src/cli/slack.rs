//! `slack`.

use std::process::ExitCode;

use clap::Subcommand;
use model::Problem;

use super::{Context, block_on, doctor};
use crate::client::Client;

#[derive(Subcommand)]
pub enum Verb {
    /// Print the manifest from which Slack makes the app
    Manifest,
    /// Test the settings, the tokens and the channels; posts nothing
    Check,
}

pub fn main(context: &Context, verb: &Verb) -> ExitCode {
    match verb {
        Verb::Manifest => {
            context.out.print_json(&slack::manifest());
            ExitCode::SUCCESS
        }
        Verb::Check => {
            // So that there is a private folder to write the settings to.
            context.home.create().ok();
            let mut found = block_on(slack::check(context.home.path()));
            if found.iter().all(Result::is_ok) {
                found.extend(of_server(context));
            }
            doctor::print(context, &found.into_iter().map(as_check).collect::<Vec<_>>(), "")
        }
    }
}

/// For `doctor`. A running server knows best, as the tokens that count are its own.
pub async fn checks(context: &Context) -> Vec<doctor::Check> {
    let home = context.home.path();
    let found = match slack::is_configured(home).then(|| of_server(context)) {
        None => Vec::new(),
        Some(Some(found)) => vec![found],
        Some(None) => slack::check(home).await,
    };
    found.into_iter().map(as_check).collect()
}

fn as_check(found: Result<String, Problem>) -> doctor::Check {
    doctor::Check::new("slack", found)
}

fn of_server(context: &Context) -> Option<Result<String, Problem>> {
    let client = Client::to_running(&context.home, &context.workspace).ok()??;
    let state = client.state().ok()?;
    Some(match (state.uses_slack, state.slack) {
        (true, None) => Ok("the server uses Slack".to_owned()),
        (true, Some(why)) => Err(Problem::new("slack_down", why)),
        (false, trouble) => {
            let why = trouble
                .map_or("the server started before Slack was set up".to_owned(), |why| {
                    format!("in the running server, {why}")
                });
            let restart = "orca-dag shutdown && orca-dag";
            Err(Problem::new("slack_off", why).fixed_by(restart))
        }
    })
}

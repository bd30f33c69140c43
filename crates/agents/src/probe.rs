//! What an installed agent says of itself, found without sending a prompt.

use std::time::Duration;

use model::Fault;
use serde::Serialize;

use crate::{Agent, Failure, Launch, Wanted};

/// Shorter than a task's, as a person is waiting. Agents take up to four seconds.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Login {
    Yes,
    No,
    /// Only a prompt would tell.
    Unknown,
}

#[derive(Debug)]
pub struct Probe {
    pub login: Login,
    pub models: Vec<String>,
    /// Why it opened no conversation.
    pub failure: Option<String>,
}

pub async fn probe(launch: Launch) -> Probe {
    let checks_login_late = launch.facts().is_none_or(|facts| facts.checks_login_late);
    let opened = async {
        let mut agent = Agent::start(Launch { patience: PATIENCE, ..launch }).await?;
        let session = agent.open(&Wanted::default()).await;
        agent.hang_up().await;
        // What an agent that cannot even start has to say is on its standard error.
        let stderr = agent.stderr();
        let complaint = stderr.lines().rfind(|line| line.to_lowercase().contains("error"));
        session.map_err(|failure| match complaint.filter(|_| failure.fault == Fault::Protocol) {
            Some(line) => Failure::new(failure.fault, format!("{failure}: {}", line.trim())),
            None => failure,
        })
    };
    match opened.await {
        Ok(session) => {
            let login = if checks_login_late { Login::Unknown } else { Login::Yes };
            Probe { login, models: session.models, failure: None }
        }
        Err(failure) => {
            let login = if failure.fault == Fault::Login { Login::No } else { Login::Unknown };
            Probe { login, models: Vec::new(), failure: Some(failure.message) }
        }
    }
}

//! Making the Slack app, and testing it.

use std::{collections::HashSet, path::Path};

use model::Problem;
use serde_json::{Value, json};

use crate::{
    api::{Api, ApiError},
    settings::Settings,
};

pub fn manifest() -> Value {
    json!({
        "display_information": {
            "name": "orca-dag",
            "description": "Shows your Runs, and takes your decisions",
        },
        "features": { "bot_user": { "display_name": "orca-dag", "always_online": false } },
        "oauth_config": { "scopes": { "bot": ["chat:write", "channels:history", "groups:history"] } },
        "settings": {
            "socket_mode_enabled": true,
            "interactivity": { "is_enabled": true },
            "event_subscriptions": { "bot_events": ["message.channels", "message.groups"] },
            "org_deploy_enabled": false,
            "token_rotation_enabled": false,
        },
    })
}

fn problem(what: &str, error: &ApiError) -> Problem {
    let is_refusal = matches!(error, ApiError::Refused { .. });
    Problem::new(
        if is_refusal { "slack_refused" } else { "slack_down" },
        format!("{what}: {error}"),
    )
}

/// What is right and what is wrong. It posts nothing and opens no socket, which would take clicks
/// from the server.
pub async fn check(home: &Path) -> Vec<Result<String, Problem>> {
    let (settings, api) = match (Settings::read(home), Api::from_environment()) {
        (Ok(settings), Ok(api)) => (settings, api),
        (settings, api) => {
            return [settings.err(), api.err()].into_iter().flatten().map(Err).collect();
        }
    };
    let owners: Vec<_> = settings.owners.iter().map(ToString::to_string).collect();
    let mut found = vec![Ok(format!("answers count from {}", owners.join(", ")))];
    let bot = match api.identity().await {
        Ok(bot) if bot.team_id == settings.team => {
            Ok(format!("the bot token is of the team {} {}", bot.team_id, bot.team))
        }
        Ok(bot) => {
            let why =
                format!("the bot token is of the team {}, not {}", bot.team_id, settings.team);
            Err(Problem::new("slack_team", why))
        }
        Err(error) => Err(problem("the bot token", &error)),
    };
    let has_bot = found.push_mut(bot).is_ok();
    let socket = api.socket_address().await.map_err(|error| problem("the app token", &error));
    found.push(socket.map(|_| "the app token opens Socket Mode".to_owned()));

    let mut seen = HashSet::new();
    for channel in [&settings.channel, settings.runs_channel(), settings.pull_requests_channel()] {
        if has_bot && seen.insert(channel) {
            found.push(match api.history(channel, runtime::clock::now()).await {
                Ok(_) => Ok(format!("the app is in the channel {channel}")),
                Err(error)
                    if error.is_one_of(&["missing_scope", "unknown_method", "status_404"]) =>
                {
                    Ok(format!("the channel {channel} is not tested, as the app may not read it"))
                }
                Err(error) => Err(problem(&format!("the channel {channel}"), &error)),
            });
        }
    }
    found
}

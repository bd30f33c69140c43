//! The few methods of Slack's Web API that we call. No error here carries a token.

use std::{net::IpAddr, sync::Arc, time::Duration};

use model::{Problem, Timestamp};
use runtime::Environment;
use serde::{Deserialize, Serialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json};
use ureq::http::Uri;

use crate::settings::{API_URL, SlackId};

const SLACK: &str = "https://slack.com/api";
const PATIENCE: Duration = Duration::from_secs(15);
const UNSTATED_WAIT: u64 = 30;
const LONGEST_WAIT: u64 = 3600;
/// Slack's clock is not ours.
const CLOCK_SLACK_SECONDS: u64 = 300;
const SLACKS_OWN_FAULTS: [&str; 4] =
    ["internal_error", "fatal_error", "service_unavailable", "request_timeout"];

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ApiError {
    /// The call may or may not have taken effect.
    #[error("Slack cannot be reached ({0})")]
    Unreachable(String),
    #[error("Slack asks for a pause of {} s", .0.as_secs())]
    Limited(Duration),
    #[error("Slack refused {method} with `{code}`{}", advice(code))]
    Refused { method: &'static str, code: String },
}

fn advice(code: &str) -> &'static str {
    match code {
        "not_in_channel" | "channel_not_found" => {
            "; check the channel's id and invite the app to it"
        }
        "invalid_auth" | "token_revoked" | "account_inactive" => "; check the token",
        "missing_scope" => "; install the app again from `orca-dag slack manifest`",
        _ => "",
    }
}

impl ApiError {
    pub fn is_one_of(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code, .. } if codes.contains(&code.as_str()))
    }
}

/// Where a message is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub channel: String,
    pub ts: String,
}

#[derive(Deserialize)]
pub struct Identity {
    pub team_id: SlackId,
    #[serde(default)]
    pub team: String,
}

#[derive(Clone)]
pub struct Api(Arc<Inner>);

struct Inner {
    agent: ureq::Agent,
    base: String,
    bot_token: String,
    app_token: String,
}

enum Arguments {
    Json(Value),
    /// Methods that read take no JSON.
    Form(Vec<(&'static str, String)>),
}

fn token(name: &str, other_kind: &str) -> Result<String, Problem> {
    let token = std::env::var(name).unwrap_or_default().trim().to_owned();
    let flaw = if token.is_empty() {
        "is not set"
    } else if token.starts_with(other_kind) {
        "holds the other kind of token"
    } else if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        "holds characters that no token has"
    } else {
        return Ok(token);
    };
    Err(Problem::new("slack_token", format!("{name} {flaw}")))
}

fn is_loopback(address: &Uri) -> bool {
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Nothing secret leaves this machine unencrypted.
fn is_private(address: &str) -> bool {
    address.parse::<Uri>().is_ok_and(|address| match address.scheme_str() {
        Some("https" | "wss") => true,
        Some("http" | "ws") => is_loopback(&address),
        _ => false,
    })
}

impl Api {
    pub fn from_environment() -> Result<Self, Problem> {
        let bot_token = token(Environment::SLACK_BOT_TOKEN, "xapp-")?;
        let app_token = token(Environment::SLACK_APP_TOKEN, "xoxb-")?;
        let base = std::env::var(API_URL).ok().filter(|base| !base.is_empty());
        let base = base.as_deref().unwrap_or(SLACK).trim().trim_end_matches('/').to_owned();
        if !is_private(&base) {
            let message = format!("{API_URL} must start with https://, or be on this machine");
            return Err(Problem::new("bad_setting", message));
        }
        // It fails only if it was done before.
        #[expect(
            deprecated,
            reason = "the other provider adds megabytes, and minutes of C to a build"
        )]
        rustls::crypto::ring::default_provider().install_default().ok();
        let is_local = base.parse().is_ok_and(|base| is_loopback(&base));
        let config = ureq::Agent::config_builder()
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(PATIENCE));
        Ok(Self(Arc::new(Inner { agent: config.build().into(), base, bot_token, app_token })))
    }

    async fn call<T: DeserializeOwned + Send + 'static>(
        &self,
        method: &'static str,
        arguments: Arguments,
    ) -> Result<T, ApiError> {
        let inner = self.0.clone();
        let reply = tokio::task::spawn_blocking(move || inner.call(method, arguments)).await;
        let reply = reply.map_err(|_| ApiError::Unreachable("the server is leaving".to_owned()))?;
        serde_json::from_value(reply?).map_err(|_| unreadable())
    }

    pub async fn identity(&self) -> Result<Identity, ApiError> {
        self.call("auth.test", Arguments::Form(Vec::new())).await
    }

    /// The address is a secret, and good for one connection.
    pub async fn socket_address(&self) -> Result<String, ApiError> {
        let opened: Value = self.call(OPEN_SOCKET, Arguments::Form(Vec::new())).await?;
        let address = opened["url"].as_str().filter(|address| is_private(address));
        address.map(str::to_owned).ok_or_else(unreadable)
    }

    pub async fn post(&self, channel: &SlackId, mut message: Value) -> Result<Place, ApiError> {
        message["channel"] = json!(channel);
        (message["unfurl_links"], message["unfurl_media"]) = (json!(false), json!(false));
        self.call("chat.postMessage", Arguments::Json(message)).await
    }

    pub async fn update(&self, place: &Place, mut message: Value) -> Result<(), ApiError> {
        (message["channel"], message["ts"]) = (json!(place.channel), json!(place.ts));
        self.call::<IgnoredAny>("chat.update", Arguments::Json(message)).await.map(drop)
    }

    pub async fn open_dialog(&self, trigger: &str, view: Value) -> Result<(), ApiError> {
        let arguments = Arguments::Json(json!({ "trigger_id": trigger, "view": view }));
        self.call::<IgnoredAny>("views.open", arguments).await.map(drop)
    }

    /// The channel's messages from about `since` on.
    pub async fn history(
        &self,
        channel: &SlackId,
        since: Timestamp,
    ) -> Result<Vec<Value>, ApiError> {
        let oldest = (since.0 / 1000).saturating_sub(CLOCK_SLACK_SECONDS).to_string();
        let form =
            vec![("channel", channel.to_string()), ("oldest", oldest), ("limit", "500".into())];
        let mut page: Value = self.call("conversations.history", Arguments::Form(form)).await?;
        serde_json::from_value(page["messages"].take()).map_err(|_| unreadable())
    }
}

const OPEN_SOCKET: &str = "apps.connections.open";

fn unreadable() -> ApiError {
    ApiError::Unreachable("its answer cannot be read".to_owned())
}

impl Inner {
    fn call(&self, method: &'static str, arguments: Arguments) -> Result<Value, ApiError> {
        let token = if method == OPEN_SOCKET { &self.app_token } else { &self.bot_token };
        let request = self.agent.post(format!("{}/{method}", self.base));
        let request = request.header("Authorization", format!("Bearer {token}"));
        let sent = match arguments {
            Arguments::Json(body) => request.send_json(body),
            Arguments::Form(fields) => request.send_form(fields),
        };
        let mut response = sent.map_err(|error| ApiError::Unreachable(error.to_string()))?;
        let refused = |code: &str| {
            let is_code = code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let code = if is_code { code.chars().take(60).collect() } else { "an error".into() };
            Err(ApiError::Refused { method, code })
        };
        match response.status().as_u16() {
            200 => {}
            429 => {
                let wait = response.headers().get("Retry-After");
                let wait = wait.and_then(|wait| wait.to_str().ok()?.trim().parse().ok());
                let wait = wait.unwrap_or(UNSTATED_WAIT).clamp(1, LONGEST_WAIT);
                return Err(ApiError::Limited(Duration::from_secs(wait)));
            }
            status @ 500.. => return Err(ApiError::Unreachable(format!("status {status}"))),
            status => return refused(&format!("status_{status}")),
        }
        let reply: Value = response.body_mut().read_json().map_err(|_| unreadable())?;
        match (reply["ok"] == true, reply["error"].as_str()) {
            (true, _) if reply.is_object() => Ok(reply),
            (_, Some(code)) if SLACKS_OWN_FAULTS.contains(&code) => {
                Err(ApiError::Unreachable(code.to_owned()))
            }
            (_, Some(code)) => refused(code),
            (_, None) => Err(unreadable()),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_loopback_may_be_unencrypted() {
        let fine = ["https://a.example/api", "http://127.0.0.1:1/api", "ws://[::1]:1/?t=1"];
        let unsafe_ =
            ["http://a.example", "ws://localhost.example", "http://127.0.0.1@a.example", "x"];
        assert!(fine.into_iter().all(super::is_private));
        assert!(!unsafe_.into_iter().any(super::is_private));
    }
}

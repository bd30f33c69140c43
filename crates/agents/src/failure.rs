//! Why an agent cannot go on.

use model::Fault;

use crate::shortened;

const MESSAGE_BYTES: usize = 1000;
const LOGIN_SIGNS: [&str; 5] =
    ["401", "unauthorized", "authentication", "invalid api key", "not logged in"];
const LIMIT_SIGNS: [&str; 7] = [
    "429",
    "rate limit",
    "usage limit",
    "too many requests",
    "quota",
    "resource exhausted",
    "billing error",
];

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub fault: Fault,
    pub message: String,
}

impl Failure {
    pub fn new(fault: Fault, message: impl AsRef<str>) -> Self {
        Self { fault, message: shortened(message.as_ref().trim(), MESSAGE_BYTES) }
    }

    /// For what an agent has marked as an error. ACP has no code for a usage limit, and each agent
    /// has its own way to say it, so `detail` and `message` are searched for the usual signs.
    pub(crate) fn reported(message: &str, detail: &str) -> Self {
        let text = format!("{message} {detail}").to_lowercase();
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let words = format!(" {} ", words.join(" "));
        let shows = |signs: &[&str]| signs.iter().any(|sign| words.contains(&format!(" {sign} ")));
        let fault = if shows(&LOGIN_SIGNS) {
            Fault::Login
        } else if shows(&LIMIT_SIGNS) {
            Fault::Limit
        } else {
            Fault::Agent
        };
        Self::new(fault, message)
    }
}

impl From<agent_client_protocol::Error> for Failure {
    fn from(error: agent_client_protocol::Error) -> Self {
        if error.code == agent_client_protocol::ErrorCode::AUTH_REQUIRED {
            return Self::new(Fault::Login, error.message);
        }
        let data = error.data.unwrap_or_default();
        // Some say only "Internal error", and keep the cause in the data.
        let cause = data["details"].as_str().or(data["message"].as_str()).or(data.as_str());
        let message = match cause.filter(|cause| !error.message.contains(cause)) {
            Some(cause) => format!("{}: {cause}", error.message),
            None => error.message,
        };
        Self::reported(&message, &format!("{} {data}", i32::from(error.code)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_agents_way_of_failing_is_understood() {
        let cases = [
            (-32603, "Internal error", json!({ "errorKind": "rate_limit" }), Fault::Limit),
            (-32603, "slow down", json!({ "code": "provider.rate_limit" }), Fault::Limit),
            (429, "slow down", json!(null), Fault::Limit),
            (-32000, "log in", json!(null), Fault::Login),
            (401, "who?", json!(null), Fault::Login),
            (-32603, "Internal error: Unauthorized", json!(null), Fault::Login),
            (-32603, "request 14290 took 4010 ms", json!(null), Fault::Agent),
        ];
        for (code, message, data, fault) in cases {
            let error = json!({ "code": code, "message": message, "data": data });
            let error: agent_client_protocol::Error = serde_json::from_value(error).unwrap();
            assert_eq!(Failure::from(error).fault, fault, "{message}");
        }
    }
}

//! `slack.json` in the person's own home. A workspace has no say in who may answer.

use std::{fmt, fs, path::Path};

use model::Problem;
use serde::{Deserialize, Serialize};

const FILE_NAME: &str = "slack.json";
pub const API_URL: &str = "ORCA_DAG_SLACK_API_URL";

/// Slack's id of a team, a channel or a person. Names can be changed and imitated, so none is used.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SlackId(String);

impl TryFrom<String> for SlackId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let id = text.trim();
        let fits = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
        // What stands there is not repeated, as it may be a token.
        (!id.is_empty() && id.bytes().all(fits))
            .then(|| Self(id.to_owned()))
            .ok_or("expected an id such as T012AB3CD, C012AB3CD or U012AB3CD, not a name")
    }
}

impl fmt::Display for SlackId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    pub team: SlackId,
    #[serde(default)]
    pub owners: Vec<SlackId>,
    /// For what waits for a person, and for all else that has no channel of its own.
    pub channel: SlackId,
    runs_channel: Option<SlackId>,
    pull_requests_channel: Option<SlackId>,
}

pub fn is_configured(home: &Path) -> bool {
    home.join(FILE_NAME).exists()
}

impl Settings {
    pub fn read(home: &Path) -> Result<Self, Problem> {
        let path = home.join(FILE_NAME);
        if !is_configured(home) {
            let example = r#"{"team": "T…", "channel": "C…", "owners": ["U…"]}"#;
            let message = format!("Slack is not set up; write {example} to {}", path.display());
            return Err(Problem::new("slack_not_set_up", message));
        }
        let text = fs::read_to_string(&path).map_err(|error| error.to_string());
        let settings = text.and_then(|text| Self::parse(&text));
        settings.map_err(|why| Problem::new("bad_setting", format!("{}: {why}", path.display())))
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.contains("xoxb-") || text.contains("xapp-") {
            return Err("it holds a token, and those belong in the environment only".to_owned());
        }
        let settings: Self =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
                if error.is_data() {
                    error.to_string()
                } else {
                    format!("it is not plain JSON: {error}")
                }
            })?;
        if settings.owners.is_empty() {
            return Err("`owners` lists nobody, so nobody could answer".to_owned());
        }
        Ok(settings)
    }

    pub fn runs_channel(&self) -> &SlackId {
        self.runs_channel.as_ref().unwrap_or(&self.channel)
    }

    pub fn pull_requests_channel(&self) -> &SlackId {
        self.pull_requests_channel.as_ref().unwrap_or(self.runs_channel())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_saved_is_read_and_a_wrong_one_is_explained() {
        let clean = r#"{"team": "T1", "channel": "C1", "owners": ["U1"]}"#;
        let saved = format!("\u{feff}{}\r\n", clean.replace(", ", ",\r\n\t").replace("U1", "U1 "));
        assert_eq!(Settings::parse(&saved).unwrap(), Settings::parse(clean).unwrap());
        let cases = [
            (r#"["U1"]"#, "[]", "lists nobody"),
            ("C1", "#general", "not a name"),
            ("owners", "owner", "unknown field `owner`"),
            ("T1", "xoxb-secret", "holds a token"),
        ];
        for (right, wrong, cause) in cases {
            let error = Settings::parse(&clean.replace(right, wrong)).unwrap_err();
            assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        }
    }
}

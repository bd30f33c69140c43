use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ItemId, Timestamp, is_default};

pub const APPROVED: &str = "approved";
pub const REJECTED: &str = "rejected";
const REFUSING_WORDS: [&str; 6] = [REJECTED, "reject", "no", "deny", "cancel", "abort"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateDef {
    pub question: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Vec<GateOption>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateOption {
    pub label: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub refuses: bool,
}

impl GateOption {
    pub fn new(label: &str) -> Self {
        let refuses = REFUSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(label.trim()));
        Self { label: label.to_owned(), refuses }
    }

    /// What its button says.
    pub fn shown(&self) -> &str {
        match self.label.as_str() {
            APPROVED => "Approve",
            REJECTED => "Reject",
            label => label,
        }
    }
}

/// What an answer to a gate means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    Open,
    Refuse,
    /// Neither, so the task is held and the question asked again.
    Unclear,
}

impl GateDef {
    /// What to offer a person: there is always a way through, and always an explicit Reject.
    pub fn offered(&self) -> Vec<GateOption> {
        let mut offered = self.options.clone();
        if offered.iter().all(|option| option.refuses) {
            offered.insert(0, GateOption::new(APPROVED));
        }
        if !offered
            .iter()
            .any(|option| matches!(option.label.to_lowercase().as_str(), REJECTED | "reject"))
        {
            offered.push(GateOption::new(REJECTED));
        }
        offered
    }

    /// The meaning of `text`, and its spelling among the options.
    pub fn judge(&self, text: &str) -> (Decision, String) {
        let text = text.trim();
        let offered = self.offered();
        let exact = offered.iter().find(|option| option.label.trim() == text);
        let listed = exact.or_else(|| {
            offered.iter().find(|option| option.label.trim().to_lowercase() == text.to_lowercase())
        });
        match listed {
            Some(option) if option.refuses => (Decision::Refuse, option.label.clone()),
            Some(option) => (Decision::Open, option.label.clone()),
            None if GateOption::new(text).refuses => (Decision::Refuse, text.to_owned()),
            None if text.eq_ignore_ascii_case(APPROVED) => (Decision::Open, APPROVED.to_owned()),
            None => (Decision::Unclear, text.to_owned()),
        }
    }
}

/// Where a person acted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Channel {
    Page,
    Terminal,
    Api,
    Orca,
    Slack,
}

impl Channel {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Page => "in the page",
            Self::Terminal => "at the command line",
            Self::Api => "through the API",
            Self::Orca => "in Orca",
            Self::Slack => "in Slack",
        }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    pub by: Channel,
}

/// The text, then the note.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.note {
            Some(note) => write!(f, "{} ({note})", self.text),
            None => f.write_str(&self.text),
        }
    }
}

/// One asking of a gate's question. Asking again makes another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    pub id: ItemId,
    pub def: GateDef,
    pub asked_at: Timestamp,
    pub answer: Option<(Decision, Answer)>,
    /// A refusal that a retry or a skip has since set aside.
    pub overruled: bool,
}

impl Gate {
    pub fn is_pending(&self) -> bool {
        self.answer.is_none()
    }

    /// The answer, if it refuses and still stands.
    pub fn refusal(&self) -> Option<&Answer> {
        self.answered(Decision::Refuse).filter(|_| !self.overruled)
    }

    pub fn approval(&self) -> Option<&Answer> {
        self.answered(Decision::Open)
    }

    fn answered(&self, wanted: Decision) -> Option<&Answer> {
        self.answer.as_ref().filter(|(decision, _)| *decision == wanted).map(|(_, answer)| answer)
    }
}

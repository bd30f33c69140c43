//! What the lane commands print. Programs parse it, so a change that breaks them needs a new `v`.

use std::process::ExitCode;

use model::{Delivery, Entry, NativeStatus, Surface};
use schemars::JsonSchema;
use serde::Serialize;

pub const VERSION: u32 = 1;

/// One line of standard output.
#[derive(Serialize, JsonSchema)]
pub struct Line<T> {
    pub v: u32,
    #[serde(flatten)]
    pub body: T,
}

/// The first line of `dispatch`, and the last line of every command.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Envelope {
    Handle {
        lane_id: String,
        agent: String,
    },
    Lane(Box<LaneEnvelope>),
    List {
        ok: bool,
        lanes: Vec<Listed>,
    },
    Agents {
        ok: bool,
        agents: Vec<Manifest>,
    },
    Contract {
        ok: bool,
        contract: serde_json::Value,
    },
    /// The command failed before it had a lane to show.
    Error {
        ok: bool,
        code: Code,
        error: Trouble,
    },
}

/// An entry of the lane's transcript.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Event {
    Event {
        lane_id: String,
        #[serde(flatten)]
        entry: Entry,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LaneEnvelope {
    /// The command did what it was asked. It says nothing about the agent's work.
    pub ok: bool,
    pub status: Status,
    pub delivery: Delivery,
    pub native_status: NativeStatus,
    pub semantic_outcome: SemanticOutcome,
    pub lane: Record,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Said>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<Blocked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Trouble>,
    pub warnings: Vec<String>,
    /// Commands that make sense now.
    pub next: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Blocked,
    Completed,
    Failed,
    Killed,
    /// The server went down during its turn.
    Lost,
}

/// Whether a validator has proved the result. Lanes have none, so the caller must check.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SemanticOutcome {
    Unknown,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: String,
    pub agent: String,
    pub surface: Surface,
    pub label: Option<String>,
    pub model: Option<String>,
    pub cwd: String,
    pub created_at: String,
    pub updated_at: String,
    /// The number of its last event.
    pub seq: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    pub status: Status,
    #[serde(flatten)]
    pub lane: Record,
}

#[derive(Serialize, JsonSchema)]
pub struct Said {
    /// The agent's last message.
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Blocked {
    pub questions: Vec<Question>,
}

#[derive(Serialize, JsonSchema)]
pub struct Question {
    pub id: String,
    /// `question`, `permission` or `silent`. Only a question takes an answer that is no option.
    pub kind: String,
    pub question: String,
    pub options: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Trouble {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remediation: Option<String>,
}

/// One agent, as this machine has it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub agent: String,
    pub installed: bool,
    pub logged_in: agents::Login,
    pub models: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Trouble>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    UsageError,
    AgentUnavailable,
    AdapterError,
    AgentFailed,
    InvalidState,
    LaneNotFound,
    ContinuityUnverified,
    Timeout,
}

impl Code {
    pub const ALL: [Self; 8] = [
        Self::UsageError,
        Self::AgentUnavailable,
        Self::AdapterError,
        Self::AgentFailed,
        Self::InvalidState,
        Self::LaneNotFound,
        Self::ContinuityUnverified,
        Self::Timeout,
    ];

    pub fn exit(self) -> u8 {
        match self {
            Self::UsageError => 2,
            Self::AgentUnavailable | Self::AdapterError | Self::AgentFailed => 3,
            Self::InvalidState | Self::LaneNotFound | Self::ContinuityUnverified => 4,
            Self::Timeout => 5,
        }
    }
}

impl Status {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Blocked)
    }
}

impl Envelope {
    pub fn error(code: Code, message: impl Into<String>, remediation: Option<String>) -> Self {
        Self::Error { ok: false, code, error: Trouble { message: message.into(), remediation } }
    }

    /// Prints it as the last line.
    pub fn finish(self) -> ExitCode {
        let code = match &self {
            Self::Lane(lane) => lane.code,
            Self::Error { code, .. } => Some(*code),
            _ => None,
        };
        print(self);
        ExitCode::from(code.map_or(0, Code::exit))
    }
}

impl LaneEnvelope {
    pub fn failing(self, code: Code, message: impl Into<String>) -> Self {
        let error = Some(Trouble { message: message.into(), remediation: None });
        Self { ok: false, code: Some(code), error, ..self }
    }
}

pub fn print(body: impl Serialize) {
    use std::io::Write;
    let line = serde_json::to_string(&Line { v: VERSION, body }).expect("our own types serialize");
    // A reader that has seen enough, such as `head`, is no error.
    writeln!(std::io::stdout(), "{line}").ok();
}

//! Refusals. The codes are Orca's; the sentences are not.

use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Error>;
pub type Reply = Result<Value>;

#[derive(Debug)]
pub struct Error {
    pub code: &'static str,
    pub message: String,
    pub data: Option<Value>,
    /// Raised by the CLI rather than the app, which shows in the envelope.
    pub is_local: bool,
}

impl Error {
    pub fn new(code: &'static str, message: impl Into<String>) -> Error {
        Error { code, message: message.into(), data: None, is_local: false }
    }

    /// An error whose message is only its code.
    pub fn bare(code: &'static str) -> Error {
        Error::new(code, code)
    }

    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new("invalid_argument", message)
    }

    pub fn usage(message: impl Into<String>) -> Error {
        Error::invalid(message).local()
    }

    pub fn runtime(message: impl Into<String>) -> Error {
        Error::new("runtime_error", message)
    }

    pub fn unavailable() -> Error {
        Error::new("runtime_unavailable", "Orca is not answering.").local()
    }

    /// The call may or may not have had its effect.
    pub fn connection_lost(request_id: &str) -> Error {
        let data = Some(json!({ "orchestrationRequestId": request_id }));
        Error { data, message: "The connection to Orca dropped.".into(), ..Error::unavailable() }
    }

    pub fn local(self) -> Error {
        Error { is_local: true, ..self }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::runtime(error.to_string())
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(error: rustix::io::Errno) -> Error {
        Error::runtime(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Error {
        Error::runtime(error.to_string())
    }
}

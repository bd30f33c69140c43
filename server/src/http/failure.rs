//! The one shape of an error, and extractors that fail in it.

use std::fmt;

use axum::{
    Json,
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use runtime::Error;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

pub type Answered<T> = Result<Json<T>, Failure>;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    #[serde(skip)]
    pub status: StatusCode,
    pub error: String,
    pub code: String,
    /// The command that mends it, if there is one.
    pub recovery_command: Option<String>,
    /// For a bad plan: each problem with its `line`, `column` and `message`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    pub problems: Vec<plan::Diagnostic>,
}

impl Failure {
    pub fn new(status: StatusCode, code: &str, error: impl Into<String>) -> Self {
        Self {
            status,
            error: error.into(),
            code: code.to_owned(),
            recovery_command: None,
            problems: Vec::new(),
        }
    }

    pub fn bad_request(code: &str, error: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match (error.code(), &error) {
            ("run_not_found" | "task_not_found" | "item_not_found", _) => StatusCode::NOT_FOUND,
            (
                "bad_plan"
                | "bad_edit"
                | "bad_setting"
                | "unclear_answer"
                | "workspace_required"
                | "workspace_not_found",
                _,
            ) => StatusCode::BAD_REQUEST,
            ("inside_task", _) => StatusCode::FORBIDDEN,
            (
                "orca_missing"
                | "orca_not_running"
                | "orca_too_old"
                | "runtime_unavailable"
                | "shutting_down",
                _,
            ) => StatusCode::SERVICE_UNAVAILABLE,
            ("workspace_not_registered", _) | (_, Error::Refused(_) | Error::Blocked(_)) => {
                StatusCode::CONFLICT
            }
            (_, Error::Orca(_)) => StatusCode::BAD_GATEWAY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let failure = Self::new(status, error.code(), error.to_string());
        match error {
            Error::BadPlan(problems) => Self { problems: problems.0, ..failure },
            Error::Blocked(problems) => Self {
                recovery_command: problems.into_iter().find_map(|problem| problem.fix),
                ..failure
            },
            Error::Orca(error) => Self { recovery_command: error.problem().fix, ..failure },
            _ => failure,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error)
    }
}

impl std::error::Error for Failure {}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}

/// A JSON body, whatever its content type says. No body reads as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        let bytes =
            Bytes::from_request(request, state).await.map_err(|rejection| {
                match rejection.status() {
                    StatusCode::PAYLOAD_TOO_LARGE => Failure::new(
                        rejection.status(),
                        "too_large",
                        "this request is over the limit of 16 MB a plan",
                    ),
                    status => Failure::new(status, "bad_request", rejection.body_text()),
                }
            })?;
        let json = if bytes.is_empty() { &b"{}"[..] } else { &bytes };
        serde_json::from_slice(json)
            .map(Self)
            .map_err(|error| Failure::bad_request("bad_request", format!("bad JSON body: {error}")))
    }
}

/// The query string.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let parsed = serde_urlencoded::from_str(parts.uri.query().unwrap_or_default());
        parsed
            .map(Self)
            .map_err(|error| Failure::bad_request("bad_request", format!("bad query: {error}")))
    }
}

use std::{io, path::Path, sync::Arc};

use model::{Problem, Refusal, RunId};

use crate::orca::OrcaError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no Run `{0}`")]
    NoSuchRun(RunId),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    BadPlan(#[from] plan::Diagnostics),
    /// The request is sound, but something must be mended first. Never empty.
    #[error("{}", .0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
    Blocked(Vec<Problem>),
    #[error(transparent)]
    Orca(#[from] OrcaError),
    #[error("{}", explain(.0))]
    Store(#[from] rusqlite::Error),
    #[error("the database holds something that this version cannot read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error(
        "the database has format {found}, from a newer orca-dag; this one reads up to {known}. \
         Upgrade, or set ORCA_DAG_HOME to another folder"
    )]
    NewerStore { found: u32, known: u32 },
    #[error("{path}: {source}")]
    File { path: String, source: Arc<io::Error> },
    #[error("the server is shutting down")]
    ShuttingDown,
}

impl Error {
    pub(crate) const NOT_YET: &str = "not_yet";

    pub fn code(&self) -> &str {
        match self {
            Self::NoSuchRun(_) => "run_not_found",
            Self::Refused(refusal) => refusal.code(),
            Self::BadPlan(_) => "bad_plan",
            Self::Blocked(problems) => &problems[0].code,
            Self::Orca(error) => error.code(),
            Self::Store(_) | Self::Unreadable(_) | Self::NewerStore { .. } => "store_error",
            Self::File { .. } => "file_error",
            Self::ShuttingDown => "shutting_down",
        }
    }

    /// The same request may well succeed in a while.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::Orca(error) => error.is_passing() || error.is_fenced(),
            Self::Store(_) | Self::ShuttingDown => true,
            other => other.code() == Self::NOT_YET,
        }
    }

    pub(crate) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::File { path: path.display().to_string(), source: Arc::new(source) }
    }
}

fn explain(error: &rusqlite::Error) -> String {
    use rusqlite::ErrorCode::{DatabaseCorrupt, DiskFull, NotADatabase, SystemIoFailure};
    let database = "orca-dag.db in ORCA_DAG_HOME";
    match error.sqlite_error_code() {
        Some(DiskFull) => format!("the disk is full, so {database} cannot be written"),
        // SQLite says no more than this when it has no room for its index.
        Some(SystemIoFailure) => {
            format!("the disk is full or failing, so {database} cannot be used")
        }
        Some(DatabaseCorrupt | NotADatabase) => format!(
            "{database} is damaged ({error}), and is left as it is; restore it, or move it away to start afresh"
        ),
        _ => format!("{database} cannot be used: {error}"),
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Blocked(vec![problem])
    }
}

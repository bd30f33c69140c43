//! Runs Orca's command line and reads its envelope.

use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use model::Problem;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::{process::Command, sync::Semaphore};

use super::{
    health::OLDEST_VERSION,
    hint::Hint,
    program::{self, Program},
    watch::Terminals,
};
use crate::{Environment, local::tree::GroupGuard, plain_text};

/// Orca takes 32 connections, and its workers and our waits for mail need theirs.
const CALLS_AT_ONCE: usize = 12;
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, thiserror::Error)]
pub enum OrcaError {
    #[error(transparent)]
    Unusable(Problem),
    /// The connection broke, so the call may or may not have taken effect.
    #[error("the connection to Orca broke during `{0}`")]
    Cut(String),
    #[error("Orca refused `{call}`: {message}")]
    Refused { call: String, code: String, message: String },
    #[error("Orca {version} answered `{call}` in a form that this orca-dag cannot read ({detail})")]
    Unreadable { call: String, version: String, detail: String },
}

impl OrcaError {
    pub fn code(&self) -> &str {
        match self {
            Self::Unusable(problem) => &problem.code,
            Self::Cut(_) => "runtime_unavailable",
            Self::Refused { code, .. } => code,
            Self::Unreadable { .. } => "orca_unreadable",
        }
    }

    pub fn problem(&self) -> Problem {
        match self {
            Self::Unusable(problem) => problem.clone(),
            other => Problem::new(other.code(), other.to_string()),
        }
    }

    /// Orca was not reached, or could not attend to it. The same call may work later.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Unusable(_) | Self::Cut(_))
            || matches!(
                self.code(),
                "runtime_busy" | "runtime_timeout" | "remote_runtime_unavailable"
            )
    }

    /// Our terminal is not, or no longer, the Run's coordinator.
    pub(crate) fn is_fenced(&self) -> bool {
        matches!(
            self.code(),
            "consumer_fenced"
                | "run_required"
                | "stable_pane_required"
                | "no_active_sender_terminal"
        )
    }
}

pub(super) type Reply<T> = Result<T, OrcaError>;

/// One invocation. Values are always written `--flag=value`, as Orca reads a separate value that
/// starts with `--` as a flag.
#[derive(Clone, Debug)]
pub(super) struct Call {
    name: &'static str,
    flags: Vec<String>,
    folder: Option<PathBuf>,
    marks: Vec<(&'static str, String)>,
    /// Set for a call that waits by design.
    wait: Option<Duration>,
}

impl Call {
    pub fn new(name: &'static str) -> Self {
        Self { name, flags: Vec::new(), folder: None, marks: Vec::new(), wait: None }
    }

    pub fn with(mut self, flag: &str, value: impl Display) -> Self {
        self.flags.push(format!("--{flag}={value}").replace('\0', ""));
        self
    }

    pub fn maybe(self, flag: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |call, value| call.with(flag, value))
    }

    pub fn switch(mut self, flag: &str) -> Self {
        self.flags.push(format!("--{flag}"));
        self
    }

    pub fn inside(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    /// Sets a variable by which the process can be found if it outlives us.
    pub fn marked(mut self, name: &'static str, value: impl Display) -> Self {
        self.marks.push((name, value.to_string()));
        self
    }

    pub fn waiting(self, wait: Duration) -> Self {
        Self { wait: Some(wait), ..self.with("timeout-ms", wait.as_millis()) }
    }
}

/// How the running Orca must be spoken to.
#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub version: String,
    /// It prints reduced records unless given `--full`, which older ones refuse.
    pub wants_full: bool,
}

/// The one Orca that this process talks to.
#[derive(Clone)]
pub struct Orca(Arc<Shared>);

pub struct Shared {
    pub(super) program: Program,
    pub(super) hint: Hint,
    pub(super) terminals: Terminals,
    /// How long a worker may show no sign of life before a person is told.
    pub(super) silence: Duration,
    pub(super) worktree: String,
    dialect: Mutex<Option<Dialect>>,
    probing: tokio::sync::Mutex<()>,
    connections: Semaphore,
}

impl std::ops::Deref for Orca {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Orca {
    pub fn new(environment: &Environment) -> Self {
        Self(Arc::new(Shared {
            program: Program::choose(environment),
            hint: Hint::new(program::data_folder(environment)),
            terminals: Terminals::default(),
            silence: environment.silence(),
            worktree: environment.get("ORCA_WORKTREE").unwrap_or("active").to_owned(),
            dialect: Mutex::new(None),
            probing: tokio::sync::Mutex::new(()),
            connections: Semaphore::new(CALLS_AT_ONCE),
        }))
    }

    /// The selector of the worktree that our terminals open in.
    pub fn worktree(&self) -> &str {
        &self.worktree
    }

    pub(super) async fn call<T: DeserializeOwned>(&self, mut call: Call) -> Reply<T> {
        let dialect = self.dialect().await?;
        if dialect.wants_full && call.name.starts_with("orchestration") {
            call = call.switch("full");
        }
        let reply = self.call_as_is(&call, &dialect.version).await;
        // Orca may come back as another version.
        if matches!(
            reply,
            Err(OrcaError::Unusable(_) | OrcaError::Cut(_) | OrcaError::Unreadable { .. })
        ) {
            *self.known_dialect() = None;
        }
        reply
    }

    /// For a call whose result says nothing that we need.
    pub(super) async fn order(&self, call: Call) -> Reply<()> {
        self.call::<IgnoredAny>(call).await.map(drop)
    }

    fn known_dialect(&self) -> std::sync::MutexGuard<'_, Option<Dialect>> {
        self.dialect.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub(super) async fn dialect(&self) -> Reply<Dialect> {
        let _one_probe = self.probing.lock().await;
        if let Some(known) = self.known_dialect().clone() {
            return Ok(known);
        }
        let version = self.version().await?;
        let probe = Call::new("orchestration run-list").with("limit", 1).switch("full");
        let wants_full = match self.call_as_is::<IgnoredAny>(&probe, &version).await {
            Err(error) if error.code() == "invalid_argument" => false,
            reply => reply.map(|_| true)?,
        };
        Ok(self.known_dialect().insert(Dialect { version, wants_full }).clone())
    }

    /// The exit code says nothing: a failed start is `ok` with exit 1.
    pub(super) async fn call_as_is<T: DeserializeOwned>(
        &self,
        call: &Call,
        version: &str,
    ) -> Reply<T> {
        let name = call.name.trim_start_matches("orchestration ").to_owned();
        let unreadable = |detail: String| OrcaError::Unreadable {
            call: name.clone(),
            version: version.to_owned(),
            detail,
        };
        let output = self.spawn(call).await.map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => OrcaError::Cut(name.clone()),
            io::ErrorKind::ArgumentListTooLong => OrcaError::Refused {
                call: name.clone(),
                code: "request_too_large".into(),
                message: error.to_string(),
            },
            _ => OrcaError::Unusable(self.cannot_run(&error)),
        })?;
        let Ok(Value::Object(mut envelope)) = serde_json::from_slice(&output.stdout) else {
            if output.status.code().is_none() {
                return Err(OrcaError::Cut(name));
            }
            let said: String = plain_text(&[output.stdout, output.stderr].concat())
                .trim()
                .chars()
                .take(200)
                .collect();
            return Err(unreadable(format!(
                "not JSON: {said}; Orca {OLDEST_VERSION} or later is needed"
            )));
        };
        if let Some(error) = envelope.get("error").filter(|error| !error.is_null()) {
            let text = |key: &str| error[key].as_str().unwrap_or_default().to_owned();
            return Err(match text("code").as_str() {
                "runtime_unavailable" if error["data"]["orchestrationRequestId"].is_string() => {
                    OrcaError::Cut(name)
                }
                "runtime_unavailable" => OrcaError::Unusable(self.not_running()),
                _ => {
                    OrcaError::Refused { call: name, code: text("code"), message: text("message") }
                }
            });
        }
        let result =
            envelope.remove("result").ok_or_else(|| unreadable("missing field `result`".into()))?;
        serde_json::from_value(result).map_err(|error| unreadable(error.to_string()))
    }

    async fn spawn(&self, call: &Call) -> io::Result<std::process::Output> {
        let _connection =
            if call.wait.is_none() { self.connections.acquire().await.ok() } else { None };
        let mut command = Command::new(&self.program.path);
        command
            .args(&self.program.arguments)
            .args(call.name.split(' '))
            .args(&call.flags)
            .arg("--json");
        for name in Environment::SECRETS {
            command.env_remove(name);
        }
        // Our own folder may be deleted while we run, and Orca's program then fails to start.
        let folder = call.folder.as_deref().unwrap_or(Path::new("/"));
        command.current_dir(folder).env("PWD", folder);
        command
            .envs(call.marks.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.process_group(0).spawn()?;
        // Orca's command is a wrapper script, so a call that is given up is ended by its group.
        let abandoned = GroupGuard::of(&child);
        let output = tokio::time::timeout(
            PATIENCE + call.wait.unwrap_or_default(),
            child.wait_with_output(),
        )
        .await?;
        abandoned.disarm();
        output
    }
}

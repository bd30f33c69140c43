//! The `git` program. Nothing here knows of Runs.
//!
//! Commits are made with plumbing and hooks are off, so that nobody's hook, signing prompt or
//! editor can hold up a Run. Only a push runs the person's hooks.

mod landing;
mod repository;
mod status;
mod trees;
mod worktrees;

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Output, Stdio},
    time::Duration,
};

use model::{Files, GitId, Problem};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
};

pub(crate) use self::{repository::Repository, status::Status, trees::Merge};
use crate::{Environment, Error, Result, plain_text};

/// A git hook that starts us has these set for its own repository.
const REDIRECTS: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "submodule.recurse=false",
    "gc.auto=0",
];
/// Nobody can answer a prompt for a passphrase.
const NETWORK_PATIENCE: Duration = Duration::from_secs(5 * 60);

/// Git in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    program: PathBuf,
    pub folder: PathBuf,
    environment: Environment,
    variables: Vec<(&'static str, OsString)>,
}

pub(crate) fn failure(message: impl Into<String>) -> Error {
    Problem::new("git_failed", message).into()
}

pub(crate) fn names<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Files {
    paths.into_iter().map(|path| lossy(path)).collect()
}

pub(crate) fn lossy(path: &Path) -> String {
    plain_text(path.as_os_str().as_bytes())
}

/// As `-z --stdin` reads them.
fn path_list<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| [path.as_os_str().as_bytes(), b"\0"])
        .flatten()
        .copied()
        .collect()
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

impl Git {
    pub fn new(folder: impl Into<PathBuf>, environment: &Environment) -> Self {
        Self {
            // With a whole path the standard library spawns without copying this process.
            program: environment.find("git").unwrap_or_else(|| "git".into()),
            folder: folder.into(),
            environment: environment.clone(),
            variables: Vec::new(),
        }
    }

    /// For the working tree whose top is `folder`. Should that lose its `.git`, no repository
    /// around it is touched instead.
    pub fn at(&self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        let ceiling = folder.parent().unwrap_or(&folder).to_owned();
        Self { folder, ..self.clone() }.with("GIT_CEILING_DIRECTORIES", ceiling)
    }

    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    fn command(&self, settings: &[&str], args: &[impl AsRef<OsStr>]) -> Command {
        let kept = |(name, _): &(&OsStr, &OsStr)| REDIRECTS.iter().all(|other| name != other);
        let mut command = Command::new(&self.program);
        command
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .current_dir(&self.folder)
            .env_clear()
            .envs(self.environment.vars().filter(kept))
            .env("GIT_TERMINAL_PROMPT", "0")
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        command
    }

    fn cannot_start(&self, error: &std::io::Error) -> Error {
        failure(format!("git cannot be run in {}: {error}", self.folder.display()))
    }

    /// Whatever its exit status.
    async fn output(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let mut command = self.command(&SETTINGS, args);
        if !input.is_empty() {
            command.stdin(Stdio::piped());
        }
        let mut child = command.spawn().map_err(|error| self.cannot_start(&error))?;
        let stdin = child.stdin.take();
        // If git stops reading, its own error says why.
        let feed = async { stdin?.write_all(input).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1.map_err(|error| self.cannot_start(&error))
    }

    async fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        checked(args, self.output(args, input).await?)
    }

    /// What it prints, less the last line feed.
    pub async fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        let printed = self.feed(args, b"").await?;
        Ok(String::from_utf8_lossy(printed.trim_suffix(b"\n")).into_owned())
    }

    /// At most `limit` bytes of what a reading command prints and, if that is all, how it ended.
    pub async fn beginning_of(
        &self,
        args: &[&str],
        limit: u64,
    ) -> Result<(Vec<u8>, Option<Output>)> {
        // The person's index is not ours to refresh.
        let settings =
            [&SETTINGS[..], &["core.quotePath=false", "diff.autoRefreshIndex=false"]].concat();
        let mut command = self.command(&settings, args);
        let cannot = |error| self.cannot_start(&error);
        let mut child = command
            .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_LITERAL_PATHSPECS", "1")])
            .kill_on_drop(true)
            .spawn()
            .map_err(cannot)?;
        let mut printed = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(limit).read_to_end(&mut printed).await.map_err(cannot)?;
        }
        if printed.len() as u64 == limit {
            return Ok((printed, None));
        }
        Ok((printed, Some(child.wait_with_output().await.map_err(cannot)?)))
    }

    /// For a command that answers no with status 1.
    pub async fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.output(args, b"").await?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&checked(args, output)?).trim_end().to_owned()))
    }

    /// For a command that is given `-z`.
    pub async fn paths(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.feed(args, b"").await?).map(path_of).collect())
    }

    /// Those of `paths` that git ignores.
    pub async fn ignored(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let found = self.output(&["check-ignore", "-z", "--stdin"], &path_list(paths)).await?;
        Ok(fields(&found.stdout).map(path_of).collect())
    }

    pub async fn resolve(&self, name: &str) -> Result<Option<GitId>> {
        Ok(self.ask(&["rev-parse", "--verify", "--quiet", name]).await?.map(GitId::from))
    }

    pub async fn is_ancestor(&self, earlier: &GitId, later: &GitId) -> Result<bool> {
        let question = ["merge-base", "--is-ancestor", earlier.as_str(), later.as_str()];
        Ok(earlier == later || self.ask(&question).await?.is_some())
    }

    /// Points each ref at `target`, all or none.
    pub async fn set_refs(&self, names: &[String], target: &GitId) -> Result<()> {
        let updates: String =
            names.iter().map(|name| format!("update {name} {target}\n")).collect();
        self.feed(&["update-ref", "--stdin"], updates.as_bytes()).await.map(drop)
    }

    pub async fn delete_refs_under(&self, prefix: &str) -> Result<()> {
        let deletions = self.run(&["for-each-ref", "--format=delete %(refname)", prefix]).await?;
        let deletions: String = deletions.lines().flat_map(|line| [line, "\n"]).collect();
        self.feed(&["update-ref", "--stdin"], deletions.as_bytes()).await.map(drop)
    }

    /// Renames the refs under one prefix to the same under another, all or none.
    pub async fn move_refs(&self, from: &str, to: &str) -> Result<()> {
        let listed = self.run(&["for-each-ref", "--format=%(refname) %(objectname)", from]).await?;
        let moved = |line: &str| format!("update {}\ndelete {line}\n", line.replacen(from, to, 1));
        let moves: String = listed.lines().map(moved).collect();
        self.feed(&["update-ref", "--stdin"], moves.as_bytes()).await.map(drop)
    }

    /// A push or a fetch, with the person's own settings and hooks.
    pub async fn over_network(&self, args: &[&str]) -> Result<Vec<u8>> {
        let mut command = self.command(&[], args);
        let output = tokio::time::timeout(NETWORK_PATIENCE, command.kill_on_drop(true).output());
        let output = output.await.map_err(|_| failure(format!("`git {}` did not end", args[0])))?;
        checked(args, output.map_err(|error| self.cannot_start(&error))?)
    }
}

fn checked(args: &[impl AsRef<OsStr>], output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = plain_text(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
    Err(failure(format!("`git {}` failed: {}", args[0].as_ref().display(), said.trim())))
}

//! Where a Run's files are under `ORCA_DAG_HOME`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use model::{RunId, TaskDef};

use crate::{Error, Result};

const READABLE_CHARS: usize = 40;
/// No task's file has this name.
const RESULT: &str = "run.result";

#[derive(Clone, Debug)]
pub(crate) struct RunFolder(PathBuf);

impl RunFolder {
    pub fn new(home: &Path, run: &RunId) -> Self {
        Self(home.join("runs").join(file_name(run.as_str())))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn home(&self) -> &Path {
        self.0.ancestors().nth(2).expect("it is two levels below the home")
    }

    /// The Run's id, fit for a file or a ref.
    pub fn name(&self) -> &str {
        self.0.file_name().and_then(|name| name.to_str()).expect("`file_name` gives ASCII")
    }

    /// Apart from the rest, as one with uncommitted work outlives the Run's record.
    pub fn worktrees(&self) -> PathBuf {
        worktrees(self.home()).join(self.name())
    }

    /// Where the Run's own `verify` runs.
    pub fn result_worktree(&self) -> PathBuf {
        self.worktrees().join(RESULT)
    }

    pub fn result_logs(&self) -> PathBuf {
        self.0.join("logs").join(RESULT)
    }

    pub fn artifacts(&self, task: &TaskDef) -> PathBuf {
        self.task_file(task, "artifacts")
    }

    /// The task's artifacts that git ignores, laid out as in a checkout.
    pub fn carried(&self, task: &TaskDef) -> PathBuf {
        self.0.join("carried").join(file_name(task.name()))
    }

    /// What tasks see as `ORCA_DAG_CONTEXT`.
    pub fn context(&self) -> PathBuf {
        self.0.join("context")
    }

    /// The folders that a successor gets a copy of.
    pub fn records(&self) -> [PathBuf; 3] {
        [self.context(), self.0.join("logs"), self.0.join("carried")]
    }

    pub fn briefing(&self, task: &TaskDef) -> PathBuf {
        self.task_file(task, "briefing.md")
    }

    pub fn task_file(&self, task: &TaskDef, name: &str) -> PathBuf {
        self.context().join(file_name(task.name())).join(name)
    }

    pub fn logs(&self, task: &TaskDef) -> PathBuf {
        self.0.join("logs").join(file_name(task.name()))
    }
}

pub(crate) fn write_file(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::ShuttingDown)?
}

/// With all that it holds, if it is there.
pub(crate) async fn remove_folder(path: &Path) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let path = path.to_owned();
    off_thread(move || fs::remove_dir_all(&path).map_err(Error::file(&path))).await
}

/// The id itself where it is safe and stays distinct on a file system that ignores case; otherwise
/// its safe characters and a hash of the whole.
pub(crate) fn file_name(id: &str) -> String {
    let is_safe = |character: char| matches!(character, 'a'..='z' | '0'..='9' | '_' | '-');
    let readable: String = id
        .to_lowercase()
        .chars()
        .filter(|&character| is_safe(character))
        .take(READABLE_CHARS)
        .collect();
    if readable == id { readable } else { format!("{readable}.{:016x}", model::stable_hash(id)) }
}

/// Holds workspaces that are nobody's project, such as the demo's.
pub fn scratch_folder(home: &Path) -> PathBuf {
    home.join("scratch")
}

pub(crate) fn worktrees(home: &Path) -> PathBuf {
    home.join("worktrees")
}

pub(crate) fn database(home: &Path) -> PathBuf {
    home.join("orca-dag.db")
}

/// A file, or a folder with all that it holds. A link is copied as a link, and none is written through.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if to.symlink_metadata().is_ok_and(|there| !there.is_dir()) {
        fs::remove_file(to)?;
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if kind.is_symlink() {
        std::os::unix::fs::symlink(fs::read_link(from)?, to)
    } else if kind.is_dir() {
        fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        })
    } else if kind.is_file() {
        fs::copy(from, to).map(drop)
    } else {
        Ok(())
    }
}

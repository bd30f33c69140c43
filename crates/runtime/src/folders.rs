//! Where a Run's files are under `ORCA_DAG_HOME`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use model::{RunId, TaskDef};

const READABLE_CHARS: usize = 40;

#[derive(Clone, Debug)]
pub(crate) struct RunFolder(PathBuf);

impl RunFolder {
    pub fn new(home: &Path, run: &RunId) -> Self {
        Self(home.join("runs").join(file_name(run.as_str())))
    }

    /// What tasks see as `ORCA_DAG_CONTEXT`.
    pub fn context(&self) -> PathBuf {
        self.0.join("context")
    }

    /// The folders that a successor gets a copy of.
    pub fn records(&self) -> [PathBuf; 2] {
        [self.context(), self.0.join("logs")]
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

/// The id itself where it is safe and stays distinct on a file system that ignores case; otherwise
/// its safe characters and a hash of the whole.
fn file_name(id: &str) -> String {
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

pub(crate) fn database(home: &Path) -> PathBuf {
    home.join("orca-dag.db")
}

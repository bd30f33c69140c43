//! The files that an attempt has changed. They are asked of git, as some agents give no diffs.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use model::ChangedFile;
use tokio::time::timeout;

use crate::{Environment, git::Git, plain_text};

const FILES: usize = 200;
const DIFFS: usize = 20;
const DIFF_BYTES: u64 = 6 * 1024;
const LIST_BYTES: u64 = 1024 * 1024;
const PATIENCE: Duration = Duration::from_secs(10);
/// A file's time comes from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(20);
const DIFF: [&str; 4] = ["diff", "--no-color", "--no-ext-diff", "--no-textconv"];

pub struct Changes {
    git: Git,
    began: SystemTime,
    /// `None` outside a repository with a commit.
    base: Option<String>,
    shown: Vec<ChangedFile>,
}

impl Changes {
    pub fn new(folder: &Path, environment: &Environment) -> Self {
        Self {
            git: Git::new(folder, environment),
            began: SystemTime::now() - CLOCK_SLACK,
            base: None,
            shown: Vec::new(),
        }
    }

    pub async fn mark_start(&mut self) {
        if self.base.is_none() {
            let head = self.git(&["rev-parse", "--verify", "--quiet", "HEAD"], LIST_BYTES).await;
            self.base = Some(head.trim().to_owned()).filter(|head| !head.is_empty());
        }
    }

    /// `None` when they are the same as last time.
    pub async fn since_start(&mut self) -> Option<Vec<ChangedFile>> {
        let base = self.base.as_deref()?;
        let tracked = ["diff-index", "--name-only", "--relative", "-z", base, "--"];
        let tracked = self.git(&tracked, LIST_BYTES).await;
        let new = self.git(&["ls-files", "--others", "--exclude-standard", "-z"], LIST_BYTES).await;
        let tracked = tracked.split_terminator('\0').map(|path| (path, vec![base, "--"]));
        let new =
            new.split_terminator('\0').map(|path| (path, vec!["--no-index", "--", "/dev/null"]));
        let mut files = Vec::new();
        for (path, sides) in tracked.chain(new).filter(|(path, _)| self.is_recent(path)).take(FILES)
        {
            let mut diff = String::new();
            if files.len() < DIFFS {
                let whole = self.git(&[&DIFF[..], &sides, &[path]].concat(), DIFF_BYTES).await;
                let hunks = whole.find("\n@@").map_or("", |start| &whole[start + 1..]);
                diff = plain_text(hunks.as_bytes());
            }
            files.push(ChangedFile { path: path.to_owned(), diff });
        }
        (std::mem::replace(&mut self.shown, files.clone()) != files).then_some(files)
    }

    /// What was changed before the attempt began is not its work.
    fn is_recent(&self, path: &str) -> bool {
        let changed =
            self.git.folder.join(path).symlink_metadata().and_then(|file| file.modified());
        changed.map_or(true, |changed| changed >= self.began)
    }

    /// The start of what git prints; nothing if it cannot be run.
    async fn git(&self, arguments: &[&str], bytes: u64) -> String {
        let read = timeout(PATIENCE, self.git.beginning_of(arguments, bytes)).await;
        let (output, _) = read.ok().and_then(Result::ok).unwrap_or_default();
        String::from_utf8_lossy_owned(output)
    }
}

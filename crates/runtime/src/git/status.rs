//! What is uncommitted in a working tree, and making a tree of it.

use std::{os::unix::ffi::OsStrExt, path::PathBuf};

use model::GitId;

use super::{Git, fields, path_list, path_of};
use crate::Result;

#[derive(Debug, Default)]
pub(crate) struct Status {
    /// `None` before the first commit.
    pub head: Option<GitId>,
    /// `None` on a detached head.
    pub branch: Option<String>,
    /// Changed, staged, deleted and untracked, each once.
    pub changed: Vec<PathBuf>,
    /// Of those, the ones that git was told to stop tracking, whether or not they are still there.
    pub forgotten: Vec<PathBuf>,
    pub unmerged: Vec<PathBuf>,
    /// Submodules that are at another commit, or have uncommitted files of their own.
    pub submodules: Vec<PathBuf>,
    /// Untracked folders that are repositories, whose files git will not add.
    pub repositories: Vec<PathBuf>,
}

impl Status {
    pub fn is_clean(&self) -> bool {
        self.changed.is_empty() && self.repositories.is_empty()
    }

    fn read(&mut self, record: &[u8]) {
        let count = match record[0] {
            b'#' => 3,
            b'1' => 9,
            b'u' => 11,
            _ => 2,
        };
        let words: Vec<_> = record.splitn(count, |&byte| byte == b' ').collect();
        let last = words[words.len() - 1];
        let text = || Some(String::from_utf8_lossy(last).into_owned());
        match words[..] {
            [b"#", b"branch.oid", oid] if oid != b"(initial)" => {
                self.head = text().map(GitId::from)
            }
            [b"#", b"branch.head", name] if name != b"(detached)" => self.branch = text(),
            [b"#", ..] => {}
            [b"?", _] if last.ends_with(b"/") => self.repositories.push(path_of(last)),
            // Untracked files come last, so this is one that was forgotten but is not ignored.
            [b"?", _] if self.forgotten.iter().any(|path| path.as_os_str().as_bytes() == last) => {
                self.forgotten.retain(|path| path.as_os_str().as_bytes() != last);
            }
            _ => {
                self.changed.push(path_of(last));
                match words[..] {
                    [b"u", ..] => self.unmerged.push(path_of(last)),
                    [b"1", b"D.", ..] => self.forgotten.push(path_of(last)),
                    [b"1", _, [b'S', ..], ..] => self.submodules.push(path_of(last)),
                    _ => {}
                }
            }
        }
    }
}

impl Git {
    /// It writes nothing, not even git's own cache in the index.
    pub async fn status(&self) -> Result<Status> {
        let args = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=none",
        ];
        let printed = self.clone().with("GIT_OPTIONAL_LOCKS", "0").feed(&args, b"").await?;
        let mut status = Status::default();
        fields(&printed).for_each(|record| status.read(record));
        Ok(status)
    }

    /// Makes the index say of these paths what the working tree does.
    pub async fn stage(&self, paths: impl IntoIterator<Item = &PathBuf>) -> Result<()> {
        let args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        self.feed(&args, &path_list(paths)).await.map(drop)
    }

    /// Stages all that `status` found, and returns the tree.
    pub async fn stage_all(&self, status: &Status) -> Result<GitId> {
        // Deletions first, as a folder may have taken a file's place.
        let (mut present, mut gone) = (Vec::new(), Vec::new());
        for path in &status.changed {
            let is_there = self.folder.join(path).symlink_metadata().is_ok_and(|found| {
                !found.is_dir()
                    || status.submodules.contains(path)
                    || status.unmerged.contains(path)
            });
            let stays = is_there && !status.forgotten.contains(path);
            if stays { &mut present } else { &mut gone }.push(path);
        }
        if !gone.is_empty() {
            self.feed(&["update-index", "--force-remove", "-z", "--stdin"], &path_list(gone))
                .await?;
        }
        if !present.is_empty() {
            self.stage(present).await?;
        }
        self.write_tree().await
    }

    /// The tree that committing all that `status` found would give. The index is not touched.
    pub async fn snapshot(&self, status: &Status) -> Result<GitId> {
        let (scratch, _folder) = self.with_index_of(status.head.as_ref()).await?;
        scratch.stage_all(status).await
    }
}

//! Adding and removing worktrees, and those of their submodules.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
};

use model::GitId;
use tokio::sync::Mutex;

use super::{Git, fields, path_of};
use crate::{Error, Result, folders::remove_folder};

/// Git fails when it lists worktrees while another is half registered. Files are written and
/// deleted outside this lock, so it is held for milliseconds.
static REGISTER: Mutex<()> = Mutex::const_new(());

impl Git {
    /// Checks out `commit` at `path`, in place of whatever a crash has left there.
    pub async fn add_worktree(
        &self,
        path: &Path,
        branch: Option<&str>,
        commit: &GitId,
    ) -> Result<Self> {
        let head = branch.map_or(vec!["--detach"], |branch| vec!["--no-track", "-B", branch]);
        let options = ["worktree", "add", "--quiet", "--no-checkout"].into_iter().chain(head);
        let mut args: Vec<_> = options.map(OsStr::new).collect();
        args.extend([path.as_os_str(), commit.as_str().as_ref()]);
        let register = async || {
            let _alone = REGISTER.lock().await;
            self.run(&args).await
        };
        if register().await.is_err() {
            self.remove_worktree(path).await?;
            register().await?;
        }
        let worktree = self.at(path);
        worktree.reset_to(commit).await?;
        Ok(worktree)
    }

    /// Moves the branch, the index and the tracked files. An unfinished merge is dropped.
    pub async fn reset_to(&self, commit: &GitId) -> Result<()> {
        let args = ["reset", "--hard", "--quiet", "--no-recurse-submodules", commit.as_str()];
        self.run(&args).await.map(drop)
    }

    /// Begins a merge that is known to conflict, and leaves it for somebody to finish.
    pub async fn begin_merge(&self, theirs: &GitId) -> Result<()> {
        let settings = ["-c", "rerere.enabled=false", "-c", "merge.verifySignatures=false"];
        let merge = ["merge", "--no-commit", "--no-ff", "--no-autostash", theirs.as_str()];
        self.as_nobody().ask(&[&settings[..], &merge].concat()).await.map(drop)
    }

    /// Each submodule's path, and the commit that it should be at.
    async fn submodules(&self) -> Result<Vec<(PathBuf, GitId)>> {
        if !self.folder.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let listed = self.feed(&["ls-files", "--stage", "-z"], b"").await?;
        let link = |entry: &[u8]| {
            let mut parts = entry.strip_prefix(b"160000 ")?.splitn(2, |&byte| byte == b'\t');
            let id = std::str::from_utf8(parts.next()?).ok()?.strip_suffix(" 0")?;
            Some((path_of(parts.next()?), id.into()))
        };
        Ok(fields(&listed).filter_map(link).collect())
    }

    /// The person's checkout of the submodule at `path`, if they have one.
    pub fn submodule(&self, path: &Path) -> Option<Self> {
        let folder = self.folder.join(path);
        folder.join(".git").exists().then(|| self.at(folder))
    }

    /// Checks out in `worktree` the submodules that are checked out here. They are worktrees too,
    /// so nothing is downloaded, and commits made in them outlive them.
    pub async fn fill_submodules(&self, worktree: &Self) -> Result<()> {
        for (path, commit) in worktree.submodules().await? {
            let Some(source) = self.submodule(&path) else { continue };
            if source.resolve(&format!("{commit}^{{commit}}")).await?.is_some() {
                let filled =
                    source.add_worktree(&worktree.folder.join(&path), None, &commit).await?;
                Box::pin(source.fill_submodules(&filled)).await?;
            }
        }
        Ok(())
    }

    /// Removes what [`Git::fill_submodules`] made in the worktree at `path`.
    pub async fn empty_submodules(&self, path: &Path) -> Result<()> {
        for (inner, _) in self.at(path).submodules().await.unwrap_or_default() {
            if let Some(source) = self.submodule(&inner) {
                let inner = path.join(inner);
                Box::pin(source.remove_worktree(&inner)).await?;
                // Without its folder a submodule would count as deleted.
                std::fs::create_dir_all(&inner).map_err(Error::file(&inner))?;
            }
        }
        Ok(())
    }

    /// Removes it whatever it holds, also if it is partly gone or was never finished.
    pub async fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.empty_submodules(path).await?;
        // Half a worktree would look like uncommitted deletions, and be kept for them.
        let trash = path.with_added_extension("removed");
        remove_folder(&trash).await?;
        match std::fs::rename(path, &trash) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::file(path)(error));
            }
            _ => {}
        }
        let forget = async {
            let args = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
            let _alone = REGISTER.lock().await;
            // It fails if git does not know the path, which is as good.
            self.run(&[&args[..], &[path.as_os_str()]].concat()).await.ok();
        };
        tokio::join!(forget, remove_folder(&trash)).1
    }

    async fn list_worktrees(&self) -> Result<Vec<u8>> {
        let _alone = REGISTER.lock().await;
        self.feed(&["worktree", "list", "--porcelain", "-z"], b"").await
    }

    /// The worktree whose folder has this name.
    pub async fn worktree_named(&self, name: &str) -> Result<Option<PathBuf>> {
        let listed = self.list_worktrees().await?;
        let mut paths =
            fields(&listed).filter_map(|line| line.strip_prefix(b"worktree ")).map(path_of);
        Ok(paths.find(|path| path.ends_with(name)))
    }

    pub async fn is_checked_out(&self, branch: &str) -> Result<bool> {
        let line = format!("branch refs/heads/{branch}");
        Ok(fields(&self.list_worktrees().await?).any(|field| field == line.as_bytes()))
    }

    /// Git refuses while a worktree has the branch checked out.
    pub async fn branch(&self, args: &[&str]) -> Result<()> {
        let _alone = REGISTER.lock().await;
        self.run(&[&["branch"], args].concat()).await.map(drop)
    }
}

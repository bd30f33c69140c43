//! The person's own checkout, which is only read here.

use std::path::{Path, PathBuf};

use model::{Base, GitId, Problem};

use super::{Git, Status, names};
use crate::{Environment, Result, config};

/// The first that merges without a working tree.
const OLDEST_GIT: [u32; 2] = [2, 38];

/// The repository that a workspace lies in.
pub(crate) struct Repository {
    /// At the top of the checkout.
    pub git: Git,
    /// The workspace, from the top.
    pub prefix: String,
}

impl Repository {
    /// `None` also for a folder that the repository around it ignores.
    pub async fn find(workspace: &Path, environment: &Environment) -> Option<Self> {
        workspace.ancestors().find(|folder| folder.join(".git").exists())?;
        let here = Git::new(workspace, environment);
        let printed = here.run(&["rev-parse", "--show-toplevel", "--show-prefix"]).await.ok()?;
        let (root, prefix) = printed.split_once('\n')?;
        let (git, prefix) = (here.at(root), prefix.trim_end_matches('/').to_owned());
        let is_ignored =
            !prefix.is_empty() && !git.ignored(&[PathBuf::from(&prefix)]).await.ok()?.is_empty();
        (!is_ignored).then_some(Self { git, prefix })
    }

    pub async fn check_version(&self) -> Result<(), Problem> {
        let said = self.git.run(&["version"]).await.unwrap_or_default();
        let version = said.split(' ').nth(2).unwrap_or_default();
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        if numbers[..] >= OLDEST_GIT[..] {
            return Ok(());
        }
        let message = format!(
            "worktrees need git 2.38 or later, and this is {version}; update it, or use `isolation: shared`"
        );
        Err(Problem::new("git_too_old", message))
    }

    /// What the person has uncommitted, less our own files and what lies inside submodules.
    pub async fn status(&self, home: Option<&Path>) -> Result<Status> {
        let mut status = self.git.status().await?;
        let home = home.and_then(|home| home.canonicalize().ok());
        let mut unmoved = Vec::new();
        for path in &status.submodules {
            let recorded = self.git.resolve(&format!("HEAD:{}", path.display())).await?;
            let actual =
                self.git.at(self.git.folder.join(path)).resolve("HEAD").await.ok().flatten();
            unmoved.extend((recorded == actual).then(|| path.clone()));
        }
        status.changed.retain(|path| {
            !path.ends_with(config::FILE_NAME)
                && !home.as_ref().is_some_and(|home| self.git.folder.join(path).starts_with(home))
                && !unmoved.contains(path)
        });
        Ok(status)
    }

    /// A commit of what the person sees. Their index, stash and branches stay as they are.
    pub async fn base(&self, home: &Path) -> Result<Base> {
        let status = self.status(Some(home)).await?;
        let commit: GitId = match &status.head {
            Some(head) if status.changed.is_empty() => head.clone(),
            head => {
                let tree = self.git.snapshot(&status).await?;
                let message = "Add what was uncommitted when the Run started";
                self.git.commit(&tree, &Vec::from_iter(head), message).await?
            }
        };
        Ok(Base {
            root: self.git.folder.to_string_lossy().into_owned(),
            prefix: self.prefix.clone(),
            uncommitted: names(&status.changed),
            branch: status.branch,
            head: status.head,
            commit,
        })
    }
}

//! Brings a commit into the person's checkout, or changes nothing and says why.

use std::{collections::HashSet, path::PathBuf};

use model::{Base, GitId, Problem};

use super::{Git, Status, names};
use crate::{Error, Result};

const OPERATIONS: [(&str, &str); 5] = [
    ("MERGE_HEAD", "a merge"),
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
];

pub(crate) struct Landing {
    /// What the checkout is at afterwards.
    pub commit: GitId,
    pub branch: Option<String>,
    /// Empty if it was there already.
    pub changed: Vec<PathBuf>,
}

fn refusal(why: String) -> Error {
    Problem::new("cannot_land", format!("nothing was changed: {why}")).into()
}

impl Git {
    /// `result`, the tip of the branch `name`, has grown from `base`.
    pub async fn land(&self, base: &Base, result: &GitId, name: &str) -> Result<Landing> {
        let own_folder = PathBuf::from(self.run(&["rev-parse", "--absolute-git-dir"]).await?);
        if let Some((_, what)) = OPERATIONS.iter().find(|(file, _)| own_folder.join(file).exists())
        {
            return Err(refusal(format!("{what} is under way in your checkout; finish it first")));
        }
        let status = self.status().await?;
        if !status.unmerged.is_empty() {
            return Err(refusal(format!(
                "your checkout has conflicts in {}",
                names(&status.unmerged)
            )));
        }
        let (head, commit) = match &status.head {
            Some(head) if self.is_ancestor(result, head).await? => {
                return Ok(Landing {
                    commit: head.clone(),
                    branch: status.branch,
                    changed: Vec::new(),
                });
            }
            Some(head) => (head.clone(), self.join(head, &status, base, result, name).await?),
            None => (self.snapshot(&Status::default()).await?, result.clone()),
        };
        let changed = self.changed(&head, &commit).await?;
        let taken_over =
            self.uncommitted_in_the_way(&status, base, (&head, &commit), &changed).await?;

        // Their files are checked and replaced as if they had committed them.
        let present = self.snapshot(&status).await?;
        let from = self.overlay(&head, &present, |path| taken_over.contains(path)).await?;
        let folder = tempfile::tempdir().map_err(Error::file(&std::env::temp_dir()))?;
        let (index, copy) = (own_folder.join("index"), folder.path().join("index"));
        if index.exists() {
            std::fs::copy(&index, &copy).map_err(Error::file(&index))?;
        }
        let rehearsal = self.clone().with("GIT_INDEX_FILE", copy);
        for (git, dry_run) in [(&rehearsal, Some("--dry-run")), (self, None)] {
            git.stage(&taken_over).await?;
            git.ask(&["update-index", "-q", "--refresh"]).await?;
            let switch = ["read-tree", "-m", "-u"].into_iter().chain(dry_run);
            let switch: Vec<_> = switch.chain([from.as_str(), commit.as_str()]).collect();
            git.run(&switch).await.map_err(|error| match dry_run {
                Some(_) => refusal(error.to_string()),
                None => error,
            })?;
        }
        let before = status.head.as_ref().map_or("", GitId::as_str);
        self.run(&[
            "update-ref",
            "-m",
            &format!("orca-dag: land {name}"),
            "HEAD",
            commit.as_str(),
            before,
        ])
        .await?;
        Ok(Landing { commit, branch: status.branch, changed })
    }

    /// The commit that holds both `head` and `result`.
    async fn join(
        &self,
        head: &GitId,
        status: &Status,
        base: &Base,
        result: &GitId,
        name: &str,
    ) -> Result<GitId> {
        let has_grown = match &base.head {
            Some(then) => self.is_ancestor(then, head).await?,
            None => true,
        };
        if !has_grown && status.branch != base.branch {
            let (then, now) = (base.branch.as_deref(), status.branch.as_deref());
            let [then, now] = [then, now].map(|branch| branch.unwrap_or("a detached head"));
            return Err(refusal(format!(
                "the Run started from {then}, and you are on {now}; switch back, or run `git merge {name}`"
            )));
        } else if self.is_ancestor(head, result).await? {
            return Ok(result.clone());
        }
        let mut ours = head.clone();
        if !self.is_ancestor(&base.commit, head).await? {
            // They may since have committed what was uncommitted, or rebased. Either way, what they
            // have changed is measured from what the Run saw.
            let then = match &base.head {
                Some(then) => then.clone(),
                None => self.snapshot(&Status::default()).await?,
            };
            let committed: HashSet<_> = self.changed(&then, head).await?.into_iter().collect();
            let tree = self.overlay(head, &base.commit, |path| !committed.contains(path)).await?;
            ours = self.commit(&tree, &[&base.commit], "As if grown from the Run's base").await?;
        }
        match self.merge_trees(&ours, result).await? {
            Ok(tree) => {
                self.commit(&tree, &[head, result], &format!("Merge branch '{name}'")).await
            }
            Err(files) => Err(refusal(format!(
                "your commits since the Run started conflict with it in {}; to resolve that, run `git merge {name}`",
                names(&files)
            ))),
        }
    }

    /// The uncommitted files that landing replaces. None of them holds anything that would be lost.
    async fn uncommitted_in_the_way(
        &self,
        status: &Status,
        base: &Base,
        (head, target): (&GitId, &GitId),
        changed: &[PathBuf],
    ) -> Result<HashSet<PathBuf>> {
        let present = self.snapshot(status).await?;
        let differing =
            async |other| self.changed(&present, other).await.map(HashSet::<_>::from_iter);
        let (dirty, since_start, from_target) =
            (differing(head).await?, differing(&base.commit).await?, differing(target).await?);
        let is_new_work = |path: &&PathBuf| {
            [&dirty, &since_start, &from_target].iter().all(|set| set.contains(*path))
        };
        let on_disk: Vec<_> =
            changed.iter().filter(|path| self.folder.join(path).is_file()).cloned().collect();
        let ignored = if on_disk.is_empty() { on_disk } else { self.ignored(&on_disk).await? };
        let lost = names(changed.iter().filter(is_new_work).chain(&ignored));
        if !lost.is_empty() {
            return Err(refusal(format!(
                "it would overwrite your uncommitted changes to {lost}; commit them or move them aside"
            )));
        }
        let uncommitted: HashSet<_> = status.changed.iter().collect();
        let is_taken =
            |path: &&PathBuf| uncommitted.contains(path) && !status.submodules.contains(path);
        Ok(changed.iter().filter(is_taken).cloned().collect())
    }
}

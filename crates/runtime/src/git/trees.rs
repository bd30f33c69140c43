//! Commits, merges and diffs, all made without a working tree.

use std::path::{Path, PathBuf};

use model::GitId;
use tempfile::TempDir;

use super::{Git, checked, fields, path_of};
use crate::{Error, Result, plain_text};

const FALLBACK_NAME: &str = "orca-dag";
const FALLBACK_EMAIL: &str = "orca-dag@localhost";

pub(crate) enum Merge {
    Clean(GitId),
    /// `ours` is the merge of the commits before `theirs`.
    Conflict {
        ours: GitId,
        theirs: GitId,
        files: Vec<PathBuf>,
    },
}

impl Git {
    pub(super) async fn write_tree(&self) -> Result<GitId> {
        Ok(self.run(&["write-tree"]).await?.into())
    }

    /// Git with an index of its own that holds `tree`, for as long as the folder is kept.
    pub(super) async fn with_index_of(&self, tree: Option<&GitId>) -> Result<(Self, TempDir)> {
        let folder = tempfile::tempdir().map_err(Error::file(&std::env::temp_dir()))?;
        let scratch = self.clone().with("GIT_INDEX_FILE", folder.path().join("index"));
        if let Some(tree) = tree {
            scratch.run(&["read-tree", tree.as_str()]).await?;
        }
        Ok((scratch, folder))
    }

    pub async fn tree_of(&self, commit: &GitId) -> Result<GitId> {
        Ok(self.run(&["rev-parse", &format!("{commit}^{{tree}}")]).await?.into())
    }

    pub(super) fn as_nobody(&self) -> Self {
        self.clone()
            .with("GIT_AUTHOR_NAME", FALLBACK_NAME)
            .with("GIT_AUTHOR_EMAIL", FALLBACK_EMAIL)
            .with("GIT_COMMITTER_NAME", FALLBACK_NAME)
            .with("GIT_COMMITTER_EMAIL", FALLBACK_EMAIL)
    }

    /// In the person's name if git knows it, and otherwise in ours.
    pub async fn commit(&self, tree: &GitId, parents: &[&GitId], message: &str) -> Result<GitId> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", tree.as_str()];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        let message = format!("{}\n", plain_text(message.as_bytes()).trim());
        let as_configured = [&["-c", "user.useConfigOnly=true"], &args[..]].concat();
        let printed = match self.feed(&as_configured, message.as_bytes()).await {
            Ok(printed) => printed,
            Err(_) => self.as_nobody().feed(&args, message.as_bytes()).await?,
        };
        Ok(String::from_utf8_lossy(&printed).trim().into())
    }

    /// The merged tree, or the files in conflict.
    pub async fn merge_trees(
        &self,
        ours: &GitId,
        theirs: &GitId,
    ) -> Result<std::result::Result<GitId, Vec<PathBuf>>> {
        let args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let args = [&args[..], &[ours.as_str(), theirs.as_str()]].concat();
        let output = self.output(&args, b"").await?;
        if output.status.code() == Some(1) && !output.stdout.is_empty() {
            return Ok(Err(fields(&output.stdout).skip(1).map(path_of).collect()));
        }
        let printed = checked(&args, output)?;
        Ok(Ok(String::from_utf8_lossy(fields(&printed).next().unwrap_or_default()).as_ref().into()))
    }

    /// One commit with the work of all `commits`, of which there is at least one.
    pub async fn merge(&self, commits: &[GitId], message: &str) -> Result<Merge> {
        let tips = self.independent(commits).await?;
        let mut ours = tips[0].clone();
        for theirs in &tips[1..] {
            ours = match self.merge_trees(&ours, theirs).await? {
                Ok(tree) => self.commit(&tree, &[&ours, theirs], message).await?,
                Err(files) => return Ok(Merge::Conflict { ours, theirs: theirs.clone(), files }),
            };
        }
        Ok(Merge::Clean(ours))
    }

    /// In their order, less those that another one contains.
    async fn independent(&self, commits: &[GitId]) -> Result<Vec<GitId>> {
        let mut seen = std::collections::HashSet::new();
        let mut tips: Vec<_> =
            commits.iter().filter(|&commit| seen.insert(commit)).cloned().collect();
        if tips.len() > 1 {
            let args =
                ["merge-base", "--independent"].into_iter().chain(tips.iter().map(GitId::as_str));
            let listed = self.run(&args.collect::<Vec<_>>()).await?;
            let listed: std::collections::HashSet<_> = listed.lines().collect();
            tips.retain(|tip| listed.contains(tip.as_str()));
        }
        Ok(tips)
    }

    pub async fn changed(&self, from: &GitId, to: &GitId) -> Result<Vec<PathBuf>> {
        let args = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none"];
        self.paths(&[&args[..], &[from.as_str(), to.as_str()]].concat()).await
    }

    /// The tree of `onto`, but with the chosen paths as `source` has or lacks them.
    pub async fn overlay(
        &self,
        onto: &GitId,
        source: &GitId,
        is_chosen: impl Fn(&Path) -> bool,
    ) -> Result<GitId> {
        let listed =
            self.feed(&["diff-tree", "-r", "-z", onto.as_str(), source.as_str()], b"").await?;
        let mut entries = Vec::new();
        for &[change, path] in fields(&listed).collect::<Vec<_>>().as_chunks().0 {
            let words: Vec<_> = change.split(|&byte| byte == b' ').collect();
            if let ([_, mode, _, id, _], true) = (&words[..], is_chosen(&path_of(path))) {
                entries.extend([*mode, b" ", *id, b"\t", path, b"\0"].concat());
            }
        }
        if entries.is_empty() {
            return self.tree_of(onto).await;
        }
        let (scratch, _folder) = self.with_index_of(Some(onto)).await?;
        scratch.feed(&["update-index", "--replace", "-z", "--index-info"], &entries).await?;
        scratch.write_tree().await
    }

    /// A patch of at most `limit` bytes, and whether that is all of it.
    pub async fn diff(
        &self,
        from: &GitId,
        to: &GitId,
        only: &[String],
        limit: u64,
    ) -> Result<(String, bool)> {
        let mut args =
            vec!["diff-tree", "-p", "-M", "--submodule=short", from.as_str(), to.as_str(), "--"];
        args.extend(only.iter().map(String::as_str));
        let (patch, ending) = self.beginning_of(&args, limit).await?;
        let is_whole = ending.map(|ending| checked(&args, ending)).transpose()?.is_some();
        Ok((plain_text(&patch), is_whole))
    }
}

//! Files that travel outside git: those of `.worktreeinclude`, and artifacts.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use model::{Run, TaskDef, TaskIndex};

use super::Site;
use crate::{
    Error, Result,
    folders::{self, off_thread, remove_folder},
    git::Git,
};

const INCLUDE_FILE: &str = ".worktreeinclude";

/// Of `from` and the tasks before them, those that hand on artifacts, each after its own needs.
pub(super) fn givers(run: &Run, from: &[TaskIndex]) -> Vec<Arc<TaskDef>> {
    let gives = |&task: &TaskIndex| {
        !run.task(task).def.artifacts.is_empty() && run.task(task).contribution().is_some()
    };
    let mut givers: Vec<_> = run.with_ancestors(from).into_iter().filter(gives).collect();
    givers.sort_by_key(|&task| (std::cmp::Reverse(run.remaining_path(task)), task));
    givers.into_iter().map(|task| run.task(task).def.clone()).collect()
}

/// The person's ignored files that `.worktreeinclude` names, from the top of their checkout.
pub(super) async fn included(site: &Site) -> Result<Vec<PathBuf>> {
    let mut named = Vec::new();
    let mut places = vec!["", &site.prefix];
    places.dedup();
    for place in
        places.into_iter().filter(|place| site.git.folder.join(place).join(INCLUDE_FILE).exists())
    {
        let per_folder = format!("--exclude-per-directory={INCLUDE_FILE}");
        let within = format!(":(literal)./{place}");
        let args = ["ls-files", "-z", "--others", "--ignored", &per_folder, "--", &within];
        named.extend(site.git.paths(&args).await?);
    }
    if named.is_empty() { Ok(named) } else { site.git.ignored(&named).await }
}

/// Copies into a new worktree what git does not bring.
pub(super) async fn furnish(
    site: &Site,
    top: impl AsRef<Path>,
    givers: &[Arc<TaskDef>],
) -> Result<()> {
    let top = top.as_ref();
    let own = |path: PathBuf| (site.git.folder.join(&path), top.join(path));
    let handed = givers.iter().map(|giver| (site.folder.carried(giver), top.to_owned()));
    let copies = included(site).await?.into_iter().map(own);
    copy_all(copies.chain(handed.filter(|(from, _)| from.exists())).collect()).await
}

/// Why the artifact `name` does not count, if it does not.
pub(super) fn fault(workspace: &Path, top: &Path, name: &str) -> Option<String> {
    let fault = match (workspace.join(name).canonicalize(), top.canonicalize()) {
        (Ok(path), Ok(top)) if !path.starts_with(&top) => "lies outside the checkout",
        (Ok(path), Ok(_)) if has_content(&path) => return None,
        (Ok(_), Ok(_)) => "is empty",
        _ => "is missing",
    };
    Some(format!("the artifact {name} {fault}"))
}

fn has_content(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| has_content(&entry.path())),
        found => found.is_ok_and(|found| found.is_file() && found.len() > 0),
    }
}

/// Copies artifacts to `kept`, in place of those of an earlier attempt.
pub(super) async fn keep_artifacts(kept: &Path, workspace: &Path, names: &[&String]) -> Result<()> {
    remove_folder(kept).await?;
    let copy = |name: &&String| Some((workspace.join(name).canonicalize().ok()?, kept.join(name)));
    copy_all(names.iter().filter_map(copy).collect()).await
}

/// Sets aside for its dependents those of the task's artifacts that git ignores.
pub(super) async fn hand_on(site: &Site, worktree: &Git, task: &TaskDef) -> Result<()> {
    let carried = site.folder.carried(task);
    remove_folder(&carried).await?;
    let listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
    let literal = |name| format!(":(literal){}", Path::new(&site.prefix).join(name).display());
    let args: Vec<_> =
        listing.map(str::to_owned).into_iter().chain(task.artifacts.iter().map(literal)).collect();
    let copy = |path: PathBuf| (worktree.folder.join(&path), carried.join(path));
    copy_all(worktree.paths(&args).await?.into_iter().map(copy).collect()).await
}

async fn copy_all(copies: Vec<(PathBuf, PathBuf)>) -> Result<()> {
    if copies.is_empty() {
        return Ok(());
    }
    off_thread(move || {
        copies.iter().try_for_each(|(from, to)| folders::copy(from, to).map_err(Error::file(from)))
    })
    .await
}

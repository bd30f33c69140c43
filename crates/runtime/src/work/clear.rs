//! Removes a worktree that nothing needs, unless that would lose something.

use std::path::Path;

use model::{Checkout, CodePlan, Event, Fate, Files, Run, Start, TaskEvent, TaskId, Timestamp};

use super::{Site, gather::Worktree, twin};
use crate::{
    Error, Result,
    clock::Backoff,
    coordinator::RunLink,
    git::names,
    local::tree::{self, Tree},
    orca::Orca,
};

/// While Orca is down, for about 45 seconds in all. After that the worktree is left to `archive`.
const RETRIES: usize = 8;

pub(crate) struct Spent {
    pub run: RunLink,
    pub task: TaskId,
    pub site: Site,
    pub plan: CodePlan,
    pub checkout: Checkout,
    /// The process groups of the task's attempts, each with its start.
    pub groups: Vec<(u32, Timestamp)>,
}

pub(crate) async fn clear(orca: Orca, spent: Spent) {
    let Spent { run, task, site, plan, checkout, mut groups } = spent;
    // A server that the task left in the background serves later tasks from this folder.
    groups.retain(|&(leader, _)| tree::group_exists(leader));
    if !groups.is_empty() {
        run.until(|run: &Run| run.has_no_more_to_run().then_some(())).await.ok();
        let lingering =
            groups.iter().fold(Tree::of_run(run.id()), |tree, &(pid, at)| tree.with_group(pid, at));
        lingering.end().await;
    }
    let mut backoff = Backoff::default();
    let mut removal = try_to_remove(&orca, &site, &plan, &checkout).await;
    for _ in 0..RETRIES {
        if removal.as_ref().is_err_and(Error::is_passing) {
            backoff.wait().await;
            removal = try_to_remove(&orca, &site, &plan, &checkout).await;
        }
    }
    let fate = removal.unwrap_or_else(kept_for);
    let cleared = TaskEvent::Cleared { path: checkout.path, fate };
    run.record(move |draft| draft.emit(Event::Task(task, cleared))).await;
}

pub(crate) async fn remove(orca: &Orca, site: &Site, plan: &CodePlan, checkout: &Checkout) -> Fate {
    try_to_remove(orca, site, plan, checkout).await.unwrap_or_else(kept_for)
}

fn kept_for(error: Error) -> Fate {
    Fate::Kept { why: error.to_string() }
}

async fn try_to_remove(
    orca: &Orca,
    site: &Site,
    plan: &CodePlan,
    checkout: &Checkout,
) -> Result<Fate> {
    let path = Path::new(&checkout.path);
    if path.exists()
        && let Some(why) = loss(site, plan, checkout).await?
    {
        return Ok(Fate::Kept { why });
    }
    if let Some(twin) = &checkout.twin {
        twin::remove(orca, site, checkout, twin, plan.remote.as_deref()).await?;
    }
    match &checkout.in_orca {
        Some(id) if path.exists() => {
            site.git.empty_submodules(path).await?;
            orca.remove_worktree(id, None).await?;
        }
        _ => site.git.remove_worktree(path).await?,
    }
    Ok(Fate::Removed)
}

/// What would be lost with the worktree.
async fn loss(site: &Site, plan: &CodePlan, checkout: &Checkout) -> Result<Option<String>> {
    let git = site.git.at(&checkout.path);
    let work = checkout.work.as_ref();
    let (known, worktree) = match &checkout.start {
        Start::At(start) => (start, Worktree::of(site, checkout, plan.setup.is_some())),
        Start::Conflicted { tree, .. } => (tree, None),
    };
    let uncommitted: Files = match worktree {
        Some(worktree) => worktree.differences(work.map_or(known, |work| &work.commit)).await?,
        None => {
            let now = git.snapshot(&git.status().await?).await?;
            names(&git.changed(known, &now).await?)
        }
    };
    if !uncommitted.is_empty() {
        return Ok(Some(format!("it has work that no task passed on: {uncommitted}")));
    } else if let Some(twin) = checkout.twin.as_ref().filter(|_| work.is_none()) {
        return Ok(Some(format!("its twin on the server `{}` may have work", twin.server)));
    }
    for name in work.iter().flat_map(|work| &work.files.names) {
        let Some(inner) = git.submodule(Path::new(name)) else { continue };
        let commit = format!("{}^{{commit}}", inner.run(&["rev-parse", "HEAD"]).await?);
        let is_shared = match site.git.submodule(Path::new(name)) {
            Some(theirs) => theirs.resolve(&commit).await?.is_some(),
            None => false,
        };
        if !is_shared
            && !inner.run(&["rev-list", "-1", "HEAD", "--not", "--remotes"]).await?.is_empty()
        {
            return Ok(Some(format!("the submodule {name} has commits that exist nowhere else")));
        }
    }
    Ok(None)
}

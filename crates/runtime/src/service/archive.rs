//! Clearing away a Run's worktrees and branches, and its record. No work is deleted.

use model::{Checkout, CodeEvent, Fate, GitId, Problem, Run, RunId, TaskEvent};
use serde::{Deserialize, Serialize};

use super::{Caller, Service};
use crate::{
    Result,
    folders::{RunFolder, remove_folder},
    work::{self, Site},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Archived {
    pub worktrees_removed: usize,
    pub branches_removed: usize,
    pub kept: Vec<Kept>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    /// A worktree's path or a branch's name.
    pub what: String,
    pub why: String,
}

impl std::fmt::Display for Archived {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Worktrees removed: {}. Branches removed: {}.",
            self.worktrees_removed, self.branches_removed
        )?;
        self.kept.iter().try_for_each(|Kept { what, why }| write!(f, "\nKept {what}: {why}"))
    }
}

impl Service {
    /// Removes the Run's worktrees and task branches, but for those with work that is nowhere else.
    pub async fn archive(&self, id: &RunId, caller: &Caller) -> Result<Archived> {
        self.refuse_tasks(caller).await?;
        let run = self.stored(id).await?;
        if run.needs_attention() {
            return Err(is_active(id).into());
        }
        self.end_lease(id).await;
        let mut archived = Archived::default();
        if run.code.base.is_some() {
            let site = self.site(&run, caller).await?;
            if site.git.folder.exists() {
                self.clear_away(&run, &site, &mut archived).await?;
            } else {
                let left = run
                    .tasks
                    .iter()
                    .chain(&run.editing.removed)
                    .flat_map(|task| &task.checkouts)
                    .filter(|one| one.fate != Fate::Removed);
                let why = format!("its repository {} is gone", site.git.folder.display());
                archived
                    .kept
                    .extend(left.map(|one| Kept { what: one.path.clone(), why: why.clone() }));
            }
        }
        self.note_code(id, CodeEvent::Archived).await?;
        Ok(archived)
    }

    async fn clear_away(&self, run: &Run, site: &Site, archived: &mut Archived) -> Result<()> {
        let mut safe = Vec::from_iter(site.git.resolve("HEAD").await?);
        if let Some(result) = &run.code.result
            && let Some(tip) = site.git.resolve(&format!("refs/heads/{}", result.name)).await?
        {
            let is_landed = safe.is_empty() || site.git.is_ancestor(&tip, &safe[0]).await?;
            let why =
                if is_landed { "it is the result" } else { "it is the result, and has not landed" };
            archived.kept.push(Kept { what: result.name.clone(), why: why.to_owned() });
            safe.push(tip);
        }
        for task in run.tasks.iter().chain(&run.editing.removed) {
            for checkout in task.checkouts.iter().filter(|checkout| checkout.branch.is_some()) {
                if checkout.fate != Fate::Removed {
                    let fate = work::remove(self.orca(), site, &run.code.plan, checkout).await;
                    let cleared =
                        TaskEvent::Cleared { path: checkout.path.clone(), fate: fate.clone() };
                    let cleared = model::Event::Task(task.def.id.clone(), cleared);
                    self.world.coordinator.change(run.id(), |draft| draft.emit(cleared)).await?;
                    if let Fate::Kept { why } = fate {
                        archived.kept.push(Kept { what: checkout.path.clone(), why });
                        continue;
                    }
                    archived.worktrees_removed += 1;
                }
                clear_branch(site, checkout, &safe, archived).await?;
            }
            // One that a crash left before it was recorded has had no work.
            let name = Site::checkout_name(&task.def, task.checkouts.len());
            if site.folder.worktrees().join(&name).exists() {
                site.git.remove_worktree(&site.folder.worktrees().join(&name)).await?;
                site.git.branch(&["--delete", "--force", &site.branch(&name)]).await.ok();
            }
        }
        site.git.remove_worktree(&site.folder.result_worktree()).await?;
        // It stays if anything was kept in it.
        std::fs::remove_dir(site.folder.worktrees()).ok();
        Ok(())
    }

    /// Archives the Run, and then removes its record, logs and context folder.
    pub async fn delete(&self, id: &RunId, caller: &Caller) -> Result<Archived> {
        let archived = self.archive(id, caller).await?;
        let (run, doomed) = (self.stored(id).await?, id.clone());
        self.world
            .coordinator
            .ask(move |coordinator| match coordinator.run(&doomed)?.needs_attention() {
                true => Err(is_active(&doomed).into()),
                false => coordinator.delete(&doomed),
            })
            .await?;
        if let Some(site) =
            self.site(&run, caller).await.ok().filter(|site| site.git.folder.exists())
        {
            site.git.delete_refs_under(&site.hidden_refs()).await?;
        }
        remove_folder(RunFolder::new(&self.world.home, id).path()).await?;
        Ok(archived)
    }
}

pub(super) fn is_active(id: &RunId) -> Problem {
    Problem::new("run_active", format!("the Run {id} is active"))
        .fixed_by(format!("orca-dag stop {id}"))
}

/// Deletes the branch if one of the `safe` commits has all its work.
async fn clear_branch(
    site: &Site,
    checkout: &Checkout,
    safe: &[GitId],
    archived: &mut Archived,
) -> Result<()> {
    let Some(branch) = &checkout.branch else { return Ok(()) };
    let tip = site.git.resolve(&format!("refs/heads/{branch}")).await?;
    // Orca deletes a branch with its worktree; the work must not go with the Run's record.
    let by_orca =
        checkout.work.as_ref().filter(|_| checkout.in_orca.is_some()).map(|work| &work.commit);
    let Some(commit) = tip.as_ref().or(by_orca) else { return Ok(()) };
    let mut is_merged = checkout.start_commit() == Some(commit) || checkout.inputs.contains(commit);
    for other in safe {
        is_merged = is_merged || site.git.is_ancestor(commit, other).await?;
    }
    let why = match (is_merged, &tip) {
        (true, None) => return Ok(()),
        (true, Some(_)) => match site.git.branch(&["--delete", "--force", branch]).await {
            Ok(()) => {
                archived.branches_removed += 1;
                return Ok(());
            }
            Err(error) => error.to_string(),
        },
        (false, tip) => {
            if tip.is_none() {
                site.git.branch(&[branch, commit.as_str()]).await?;
            }
            match checkout.superseded {
                true => {
                    "a rerun replaced its work, which is merged nowhere; `git branch -D` deletes it"
                }
                false => "it has commits that are merged nowhere",
            }
            .to_owned()
        }
    };
    archived.kept.push(Kept { what: branch.clone(), why });
    Ok(())
}

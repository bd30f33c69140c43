//! What follows an engine's part: artifacts, `verify` and the commit, or tidying after a review.

use std::path::PathBuf;

use model::{Checkout, Contribution, Outcome, Role, Stage, TaskEvent};

use super::{Site, Step, carry, gather::Worktree, prepare::prepare, start_over, twin};
use crate::{
    Result,
    coordinator::Job,
    git::{Repository, names},
};

/// Ends an attempt whose engine's part is over.
pub(crate) async fn check(job: Job) {
    let Some(worked) = job.attempt.worked.as_ref().map(|worked| worked.outcome.clone()) else {
        return;
    };
    if job.environment.is_none() {
        return start_over(&job).await;
    }
    let (outcome, checkout) = match judge(&job, worked.text()).await {
        Ok(checkout) => (worked, checkout),
        Err(outcome) => (outcome, None),
    };
    job.record(move |draft, task| {
        if let Some(checkout) = checkout {
            draft.emit_for(task, TaskEvent::CheckedOut(Box::new(checkout)));
        }
        draft.emit_all(draft.end_attempt(task, outcome));
    })
    .await;
}

/// Returns the checkout as it now is.
async fn judge(job: &Job, report: &str) -> Step<Option<Checkout>> {
    let place = if job.needs_checkout { prepare(job).await? } else { None };
    let Some((site, mut checkout)) = place else {
        pass(job, job.workspace.clone(), job.workspace.clone()).await?;
        return Ok(None);
    };
    let (remote, has_setup) =
        job.run.read(|run| (run.code.plan.remote.clone(), run.code.plan.setup.is_some())).await?;
    let (workspace, top) = (site.workspace_in(&checkout.path)?, PathBuf::from(&checkout.path));
    let Some(worktree) = Worktree::of(&site, &checkout, has_setup) else {
        pass(job, workspace, top).await?;
        checkout.work = work_in_shared_folder(site, &checkout).await?;
        return Ok(Some(checkout));
    };
    if job.attempt.role == Role::Review {
        checkout.is_set_up &= !undo_changes(&worktree, &checkout).await? || !has_setup;
        return Ok(Some(checkout));
    }

    if let (Some(twin), Some(remote)) = (&checkout.twin, remote) {
        twin::bring(job, &site, &checkout, twin, &remote).await?;
    }
    let message = format!("{}\n\n{report}", job.def.label());
    // What is checked must be what is passed on.
    if job.def.verify.is_some() && !worktree.is_on_course(&worktree.git.status().await?).await? {
        worktree.commit(&message).await?;
    }
    pass(job, workspace, top).await?;
    let work = worktree.commit(&message).await?;
    if !job.def.artifacts.is_empty() {
        carry::hand_on(&site, &worktree.git, &job.def).await?;
    }
    Ok(Some(Checkout { work: Some(work), ..checkout }))
}

/// The artifacts and `verify`, unless a person has waived them.
async fn pass(job: &Job, workspace: PathBuf, top: PathBuf) -> Step<()> {
    let faults = || {
        let faults =
            job.def.artifacts.iter().map(|name| (name, carry::fault(&workspace, &top, name)));
        faults.collect::<Vec<_>>()
    };
    if job.attempt.waived.is_none() {
        let found: Vec<_> = faults().into_iter().filter_map(|(_, fault)| fault).collect();
        if !found.is_empty() {
            return Err(Outcome::failed(found.join("; ")));
        }
        if let Some(command) = &job.def.verify {
            job.step(Stage::Verify, command, &workspace).run().await?;
        }
    }
    let sound: Vec<_> =
        faults().into_iter().filter(|(_, fault)| fault.is_none()).map(|(name, _)| name).collect();
    if !job.def.artifacts.is_empty() {
        carry::keep_artifacts(&job.folder.artifacts(&job.def), &workspace, &sound).await?;
    }
    Ok(())
}

/// All that has changed there since the task began, whoever did it.
async fn work_in_shared_folder(site: Site, checkout: &Checkout) -> Result<Option<Contribution>> {
    let Some(start) = checkout.start_commit() else { return Ok(None) };
    let repository = Repository { git: site.git, prefix: site.prefix };
    let commit = repository.base(site.folder.home()).await?.commit;
    let changed = repository.git.changed(start, &commit).await?;
    Ok(Some(Contribution { commit, files: names(&changed) }))
}

/// A reviewer only reads. Returns whether this one had changed anything.
async fn undo_changes(worktree: &Worktree<'_>, checkout: &Checkout) -> Result<bool> {
    let Some(Contribution { commit, .. }) = &checkout.work else { return Ok(false) };
    if worktree.differences(commit).await?.is_empty() {
        return Ok(false);
    }
    worktree.return_to(commit).await?;
    worktree.git.run(&["clean", "--force", "-d", "--quiet"]).await?;
    Ok(true)
}

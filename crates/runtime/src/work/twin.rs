//! A task on another Orca server. Its checkout is here as for any task, and its agent works in a
//! twin of it there; a branch on the plan's git remote carries the code both ways.

use model::{Checkout, Outcome, TaskEvent, Twin};

use super::{Site, Step, prepare::Wanted};
use crate::{
    Result,
    coordinator::Job,
    orca::{Orca, quote},
};

const QUIET_GIT: &str = "git -c core.hooksPath=/dev/null -c commit.gpgSign=false -c user.name=orca-dag -c user.email=orca-dag@localhost";

fn remote_ref(checkout: &Checkout) -> String {
    format!("refs/heads/{}", checkout.branch.as_deref().unwrap_or_default())
}

async fn run_there(job: &Job, twin: &Twin, what: &str, script: &str) -> Step<()> {
    match job.orca.run_in_worktree(twin, script, &job.halt).await.map_err(crate::Error::from)? {
        Some((0, _)) => Ok(()),
        Some((status, output)) => Err(Outcome::Failed {
            why: format!(
                "{what} failed on the server `{}`: exited with status {status}",
                twin.server
            ),
            output,
        }),
        None => Err(Outcome::stopped()),
    }
}

/// Makes the twin, with what the task starts from.
pub(super) async fn send(
    job: &Job,
    site: &Site,
    wanted: &Wanted,
    checkout: &mut Checkout,
) -> Step<()> {
    let (Some(server), Some(remote), Some(start)) =
        (&wanted.server, &wanted.plan.remote, checkout.start_commit())
    else {
        return Ok(());
    };
    let has_uncommitted = wanted.base.as_ref().is_some_and(|base| !base.uncommitted.is_empty());
    if has_uncommitted && !job.run.read(|run| run.code.may_push).await? {
        return Err(Outcome::failed(format!(
            "its code would be pushed with files that were uncommitted at the start; `orca-dag run {}` lists them and asks",
            job.run.id()
        )));
    }
    let branch = remote_ref(checkout);
    site.git.over_network(&["push", "--quiet", remote, &format!("+{start}:{branch}")]).await?;
    let twin = match checkout.twin.clone() {
        Some(twin) => twin,
        None => {
            let name = site.name_in_orca(branch.rsplit('/').next().unwrap_or_default());
            let made = job.orca.make_twin(server, &job.workspace, &name).await;
            checkout.twin.insert(made.map_err(crate::Error::from)?).clone()
        }
    };
    job.report(TaskEvent::CheckedOut(Box::new(checkout.clone()))).await;
    let fetch = format!(
        "git fetch -q {} {branch} && {QUIET_GIT} reset -q --hard FETCH_HEAD",
        quote(remote)
    );
    run_there(job, &twin, "fetching its code", &fetch).await?;
    if let Some(setup) = &wanted.plan.setup {
        let script = format!("cd {} || exit\n{setup}", quote(&format!("./{}", site.prefix)));
        run_there(job, &twin, "setup", &script).await?;
    }
    Ok(())
}

/// Makes the files here what they are there.
pub(super) async fn bring(
    job: &Job,
    site: &Site,
    checkout: &Checkout,
    twin: &Twin,
    remote: &str,
) -> Step<()> {
    let branch = remote_ref(checkout);
    let artifact = |name: &String| {
        let path = std::path::Path::new(&site.prefix).join(name);
        format!("git --literal-pathspecs add -f -- {}; ", quote(&path.to_string_lossy()))
    };
    let artifacts: String = job.def.artifacts.iter().map(artifact).collect();
    let push = format!(
        "{artifacts}git add -A && {QUIET_GIT} commit -q --allow-empty -m work && git push -q {} +HEAD:{branch}",
        quote(remote)
    );
    run_there(job, twin, "pushing its work", &push).await?;
    let (git, fetched) = (site.git.at(&checkout.path), site.hidden_ref("twin", checkout));
    git.over_network(&["fetch", "--quiet", "--no-tags", remote, &format!("+{branch}:{fetched}")])
        .await?;
    // The index is put back, so that what git ignores here is not committed.
    for step in
        [&["add", "--all"][..], &["read-tree", "--reset", "-u", &fetched], &["reset", "--quiet"]]
    {
        git.run(step).await?;
    }
    Ok(())
}

pub(super) async fn remove(
    orca: &Orca,
    site: &Site,
    checkout: &Checkout,
    twin: &Twin,
    remote: Option<&str>,
) -> Result<()> {
    orca.remove_worktree(&twin.worktree, Some(&twin.server)).await?;
    if let Some(remote) = remote {
        site.git
            .over_network(&["push", "--quiet", remote, &format!(":{}", remote_ref(checkout))])
            .await?;
    }
    Ok(())
}

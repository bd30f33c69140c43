//! A finished Run's branch on its way out: into the person's checkout, or into a pull request.

use model::{Base, CodeEvent, Event, Files, GitId, Problem, PullRequest, Run, RunId, RunState};
use serde::{Deserialize, Serialize};

use super::{Caller, Service, isolation::consent_to_push};
use crate::{Result, git::lossy, github::Gh, work::Site};

/// GitHub takes 65,536 characters.
const BODY_BYTES: usize = 60_000;
const RESULT_BYTES: usize = 2_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Landed {
    pub commit: GitId,
    /// The person's branch; `None` on a detached head.
    pub branch: Option<String>,
    /// Empty if it had landed already.
    pub changed: Files,
    /// What was uncommitted when the Run started, and is committed now.
    pub now_committed: Files,
}

impl std::fmt::Display for Landed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let branch = self.branch.as_deref().unwrap_or("your detached head");
        if self.changed.is_empty() {
            return write!(f, "There is nothing in it that {branch} does not have.");
        }
        write!(f, "Landed on {branch}: {}.", self.changed)?;
        if !self.now_committed.is_empty() {
            write!(
                f,
                "\nThese were uncommitted when the Run started, and are now committed with it: {}.",
                self.now_committed
            )?;
        }
        Ok(())
    }
}

/// The result branch and its tip.
async fn result_of<'r>(run: &'r Run, site: &Site) -> Result<(&'r Base, &'r str, GitId)> {
    let id = run.id();
    let not_ready = |why: String| Problem::new("no_branch", format!("{id} {why}"));
    if let Some(failure) = run.failure_of_result() {
        return Err(not_ready(format!(
            "has failed: {failure}; `orca-dag accept {id}` accepts it anyway"
        ))
        .into());
    }
    let Some((base, name)) = run.code.base.as_ref().zip(run.branch()) else {
        return Err(match run.state() {
            _ if run.outdated().len() > 0 => not_ready("has tasks that are out of date".to_owned())
                .fixed_by(format!("orca-dag rerun {id}")),
            RunState::Running => not_ready("is still running".to_owned()),
            state => not_ready(format!(
                "is {state}, and has a branch only once every task is completed or skipped"
            )),
        }
        .into());
    };
    let tip = site.git.resolve(&format!("refs/heads/{name}")).await?;
    let restore = format!("git branch {name} {}result", site.hidden_refs());
    Ok((
        base,
        name,
        tip.ok_or_else(|| not_ready(format!("has lost its branch {name}")).fixed_by(restore))?,
    ))
}

impl Service {
    pub(super) async fn note_code(&self, id: &RunId, event: CodeEvent) -> Result<()> {
        self.world.coordinator.change(id, |draft| draft.emit(Event::Code(event))).await
    }

    /// Brings the result into the person's checkout.
    pub async fn land(&self, id: &RunId, caller: &Caller) -> Result<Landed> {
        self.refuse_tasks(caller).await?;
        let run = self.stored(id).await?;
        let site = self.site(&run, caller).await?;
        let (base, name, tip) = result_of(&run, &site).await?;
        let (git, base, name, result) =
            (site.git.clone(), base.clone(), name.to_owned(), tip.clone());
        let uncommitted = base.uncommitted.clone();
        // A caller that hangs up must not leave their checkout half changed.
        let landing = self.world.tasks.spawn(async move { git.land(&base, &result, &name).await });
        let landing = landing.await.map_err(|_| crate::Error::ShuttingDown)??;
        let made = run.code.result.as_ref().map_or(tip, |result| result.commit.clone());
        self.note_code(id, CodeEvent::Landed(made)).await?;
        let changed: Vec<_> = landing.changed.iter().map(|path| lossy(path)).collect();
        Ok(Landed {
            commit: landing.commit,
            branch: landing.branch,
            now_committed: uncommitted
                .names
                .into_iter()
                .filter(|name| changed.contains(name))
                .collect(),
            changed: changed.into_iter().collect(),
        })
    }

    /// Pushes the result, and opens a pull request unless the Run has one. `agrees` says that the
    /// push may carry the files that were uncommitted at the start.
    pub async fn open_pull_request(
        &self,
        id: &RunId,
        agrees: bool,
        caller: &Caller,
    ) -> Result<PullRequest> {
        self.refuse_tasks(caller).await?;
        let run = self.stored(id).await?;
        let site = self.site(&run, caller).await?;
        let (base, name, tip) = result_of(&run, &site).await?;
        let gh = Gh::new(&site.git.folder, &self.environment_for_git(&run, caller).await?)?;
        let remote = remote_for(&run, base, &site).await?;
        let pushed = run.code.pushed.as_ref();
        if !base.uncommitted.is_empty() && !agrees && pushed.is_none() {
            return Err(consent_to_push(&base.uncommitted, &remote).into());
        }
        if pushed != Some(&tip) {
            let branch = format!("refs/heads/{name}");
            // A rerun rewrites the branch. What somebody else has pushed to it is not overwritten.
            let there = site.git.over_network(&["ls-remote", &remote, &branch]).await?;
            let ours = pushed.filter(|pushed| there.starts_with(pushed.as_str().as_bytes()));
            let lease = ours.map(|pushed| format!("--force-with-lease={branch}:{pushed}"));
            let refspec = format!("{tip}:{branch}");
            let push = ["push", "--quiet"]
                .into_iter()
                .chain(lease.as_deref())
                .chain([remote.as_str(), &refspec]);
            site.git.over_network(&push.collect::<Vec<_>>()).await?;
            self.note_code(id, CodeEvent::Pushed(tip)).await?;
        }
        let request = match run.code.pull_request.clone() {
            Some(request) => request,
            None => {
                let onto = match &base.branch {
                    Some(branch) => site
                        .git
                        .resolve(&format!("refs/remotes/{remote}/{branch}"))
                        .await?
                        .map(|_| branch.as_str()),
                    None => None,
                };
                gh.create(name, onto, &run.info.objective, &body(&run)).await?
            }
        };
        let request = PullRequest { standing: gh.standing(&request.url).await.ok(), ..request };
        self.note_code(id, CodeEvent::PullRequest(Some(request.clone()))).await?;
        Ok(request)
    }

    /// Asks `gh` how the Run's pull request stands, and stores any change.
    pub async fn refresh_pull_request(
        &self,
        id: &RunId,
        caller: &Caller,
    ) -> Result<Option<PullRequest>> {
        let run = self.stored(id).await?;
        let Some(known) = run.code.pull_request.clone() else { return Ok(None) };
        let gh = Gh::new(&self.world.home, &self.environment_for_git(&run, caller).await?)?;
        let fresh = PullRequest { standing: Some(gh.standing(&known.url).await?), ..known.clone() };
        let news = fresh.clone();
        self.world
            .coordinator
            .change(id, move |draft| {
                // The link may have been edited meanwhile.
                if news != known && draft.code.pull_request == Some(known) {
                    draft.emit(Event::Code(CodeEvent::PullRequest(Some(news))));
                }
            })
            .await?;
        Ok(Some(fresh))
    }
}

/// The plan's, the starting branch's, `origin`, or the only one.
async fn remote_for(run: &Run, base: &Base, site: &Site) -> Result<String> {
    let listed = site.git.run(&["remote"]).await?;
    let all: Vec<_> = listed.lines().collect();
    let setting = format!("branch.{}.remote", base.branch.as_deref().unwrap_or("HEAD"));
    let tracked = site.git.ask(&["config", "--get", &setting]).await?;
    let usual =
        [tracked.as_deref(), Some("origin"), all.first().copied().filter(|_| all.len() == 1)];
    let usual = usual.into_iter().flatten().find(|name| all.contains(name)).map(str::to_owned);
    let none = || {
        Problem::new("unknown_remote", "this repository has no remote to push to")
            .fixed_by("git remote add origin URL")
    };
    Ok(run.code.plan.remote.clone().or(usual).ok_or_else(none)?)
}

fn body(run: &Run) -> String {
    let mut body = String::new();
    if let Some(command) = &run.code.plan.verify {
        let waived = run.code.finale.as_ref().is_some_and(|finale| finale.waived.is_some());
        let verdict = if waived { "failed this, and was accepted anyway" } else { "passed" };
        body += &format!("The merged result {verdict}:\n\n```sh\n{}\n```\n\n", command.trim_end());
    }
    let tasks: Vec<_> =
        run.tasks.iter().enumerate().filter(|(_, task)| task.def.is_planned()).collect();
    for (shown, &(index, task)) in tasks.iter().enumerate() {
        if body.len() > BODY_BYTES - 2 * RESULT_BYTES {
            body += &format!("And {} more tasks.\n", tasks.len() - shown);
            break;
        }
        let result = task.result().unwrap_or_default().trim();
        let result = &result[..result.floor_char_boundary(RESULT_BYTES)];
        let said = match (result, task.def.is_agent()) {
            ("", _) => None,
            (_, true) => Some(result.to_owned()),
            (_, false) => Some(
                result.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n"),
            ),
        };
        let work = task.contribution().filter(|work| !work.files.is_empty());
        let parts = [
            Some(format!("### {}", task.def.label())),
            run.reason(index).map(|reason| format!("*{reason}*")),
            said,
            work.map(|work| format!("Changed: {}", work.files)),
        ];
        parts.into_iter().flatten().for_each(|part| body += &format!("{part}\n\n"));
    }
    body.truncate(body.floor_char_boundary(BODY_BYTES));
    body
}

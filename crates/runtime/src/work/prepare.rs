//! Makes a task's checkout from the work of its needs, and sets it up.

use std::path::{Path, PathBuf};

use model::{
    Base, Checkout, CodeEvent, CodePlan, Event, Fate, GitId, Matter, Outcome, Resolution, Role,
    Run, Stage, Start, TaskDef, TaskEvent, TaskIndex,
};

use super::{Site, Step, carry, twin};
use crate::{
    Result,
    coordinator::Job,
    git::{self, Git, Merge, Repository, lossy},
};

const MERGE_MESSAGE: &str = "Merge the work that comes before";

/// What the Run says of the task's checkout.
pub(super) struct Wanted {
    /// `None` when the task works in the shared folder.
    pub base: Option<Base>,
    pub plan: CodePlan,
    pub current: Option<Checkout>,
    pub server: Option<String>,
    name: String,
    inputs: Vec<GitId>,
    resolutions: Vec<GitId>,
    /// The tasks before it that hand on artifacts, farthest first.
    givers: Vec<std::sync::Arc<TaskDef>>,
    by_orca: bool,
}

impl Wanted {
    fn read(run: &Run, index: TaskIndex) -> Self {
        let (task, server) = (run.task(index), run.server_of(index));
        let (inputs, resolutions) = super::finale::inputs_of(run, &run.sources(index));
        Self {
            base: run.code.base.clone().filter(|_| run.is_isolated(index)),
            plan: run.code.plan.clone(),
            current: task.checkout().cloned(),
            name: Site::checkout_name(&task.def, task.checkouts.len()),
            givers: carry::givers(run, run.needs(index)),
            by_orca: run.on_orca() && task.def.is_agent() && server.is_none(),
            server,
            inputs,
            resolutions,
        }
    }
}

/// `None` when there is no git repository. In the shared folder it only notes how things stand.
pub(super) async fn prepare(job: &Job) -> Step<Option<(Site, Checkout)>> {
    let locate = job.locator();
    let wanted = job.run.read(move |run| Some(Wanted::read(run, locate(run)?))).await?;
    let (Some(wanted), Some(environment)) = (wanted, &job.environment) else {
        return Err(Outcome::stopped());
    };
    let Some(base) = &wanted.base else { return Ok(in_shared_folder(job, wanted.current).await?) };
    let mut site = Site::new(base, job.folder.clone(), environment);
    // The next server ends what this one leaves running, and finds it by these.
    site.git = job.variables().fold(site.git, |git, (name, value)| git.with(name, value));

    // A one-off task holds up no rerun, so it finishes on what it began with.
    let keeps_its_inputs = job.def.aside && job.attempt.worked.is_some();
    let is_usable = |checkout: &Checkout| {
        (keeps_its_inputs || checkout.inputs == wanted.inputs)
            && checkout.fate != Fate::Removed
            && Path::new(&checkout.path).exists()
    };
    let preparing = Preparing { job, site: &site, wanted: &wanted };
    let mut checkout = match wanted.current.clone().filter(is_usable) {
        Some(checkout) if job.attempt.role != Role::Work => return Ok(Some((site, checkout))),
        Some(checkout) => preparing.finish_merge(checkout).await?,
        None if job.attempt.role == Role::Review || job.attempt.worked.is_some() => {
            let why = "its worktree is gone, or its needs have changed; a retry starts it over";
            return Err(Outcome::failed(why));
        }
        None => preparing.create().await?,
    };
    if !checkout.is_set_up && job.attempt.worked.is_none() {
        preparing.set_up(&mut checkout).await?;
    }
    Ok(Some((site, checkout)))
}

async fn in_shared_folder(
    job: &Job,
    current: Option<Checkout>,
) -> Result<Option<(Site, Checkout)>> {
    let Some(environment) = &job.environment else { return Ok(None) };
    let Some(repository) = Repository::find(&job.workspace, environment).await else {
        return Ok(None);
    };
    let checkout = match current {
        Some(checkout) => checkout,
        None => {
            let base = repository.base(job.folder.home()).await?;
            let checkout = new_checkout(base.root, None, Vec::new(), base.commit);
            job.report(TaskEvent::CheckedOut(Box::new(checkout.clone()))).await;
            checkout
        }
    };
    let Repository { git, prefix } = repository;
    Ok(Some((Site { git, prefix, folder: job.folder.clone() }, checkout)))
}

fn new_checkout(path: String, branch: Option<String>, inputs: Vec<GitId>, at: GitId) -> Checkout {
    Checkout {
        path,
        branch,
        in_orca: None,
        twin: None,
        inputs,
        start: Start::At(at),
        is_set_up: false,
        work: None,
        superseded: false,
        fate: Fate::InUse,
    }
}

struct Preparing<'a> {
    job: &'a Job,
    site: &'a Site,
    wanted: &'a Wanted,
}

impl Preparing<'_> {
    async fn record(&self, checkout: &Checkout) {
        self.job.report(TaskEvent::CheckedOut(Box::new(checkout.clone()))).await;
    }

    fn merge_message(&self) -> String {
        format!("{MERGE_MESSAGE} {}", self.job.def.name())
    }

    async fn create(&self) -> Step<Checkout> {
        let Self { job, site, wanted } = *self;
        let commits = [&wanted.resolutions[..], &wanted.inputs].concat();
        let merge = site.git.merge(&commits, &self.merge_message()).await?;
        let (Merge::Clean(at) | Merge::Conflict { ours: at, .. }) = &merge;
        let (path, branch, in_orca) = if wanted.by_orca {
            let name = site.name_in_orca(&wanted.name);
            let made = job.orca.make_worktree(&site.git, &name, at).await?;
            (made.path.clone(), made.short_branch(), Some(made.id))
        } else {
            let (path, branch) =
                (site.folder.worktrees().join(&wanted.name), site.branch(&wanted.name));
            site.git.add_worktree(&path, Some(&branch), at).await?;
            (path.to_string_lossy().into_owned(), branch, None)
        };
        let checkout = new_checkout(path, Some(branch), wanted.inputs.clone(), at.clone());
        self.take(merge, Checkout { in_orca, ..checkout }).await
    }

    /// Goes on from a merge whose result, or whose side `ours`, is checked out.
    async fn take(&self, merge: Merge, mut checkout: Checkout) -> Step<Checkout> {
        let git = self.site.git.at(&checkout.path);
        match merge {
            Merge::Clean(commit) => {
                self.site.git.fill_submodules(&git).await?;
                carry::furnish(self.site, &checkout.path, &self.wanted.givers).await?;
                checkout.start = Start::At(commit);
                checkout.is_set_up =
                    self.wanted.plan.setup.is_none() && self.wanted.server.is_none();
                self.record(&checkout).await;
                Ok(checkout)
            }
            Merge::Conflict { theirs, files, .. } => {
                git.begin_merge(&theirs).await?;
                let tree = git.snapshot(&git.status().await?).await?;
                let files: Vec<_> = files.iter().map(|path| lossy(path)).collect();
                checkout.start = Start::Conflicted { tree, files: files.clone() };
                self.record(&checkout).await;
                Err(self.refer(&checkout, Some(theirs), files).await)
            }
        }
    }

    /// Ends the attempt and asks a person. Without `theirs`, it is the conflict asked about before.
    async fn refer(
        &self,
        checkout: &Checkout,
        theirs: Option<GitId>,
        files: Vec<String>,
    ) -> Outcome {
        let put_off = Outcome::Deferred { why: "the work of its needs is in conflict".to_owned() };
        let (outcome, folder) = (put_off.clone(), checkout.path.clone());
        self.job
            .record(move |draft, task| {
                let sources = draft.sources(task);
                let is_theirs = |&source: &TaskIndex| {
                    draft.task(source).contribution().map(|work| &work.commit) == theirs.as_ref()
                };
                let at = sources.iter().position(is_theirs).unwrap_or(sources.len().saturating_sub(1));
                let (earlier, files) = (draft.task(task).last_conflict(), files.into_iter().collect());
                let conflict = match earlier.filter(|_| theirs.is_none()) {
                    Some(earlier) => {
                        let note = Some("It is not resolved yet: these files are unchanged, or still have conflict markers.".to_owned());
                        model::Conflict { files, note, ..earlier.clone() }
                    }
                    None => {
                        let theirs = sources.get(at).copied().unwrap_or(task);
                        let ours: Vec<_> = sources.into_iter().filter(|&one| one != theirs).collect();
                        draft.conflict((&ours, theirs), files, folder)
                    }
                };
                draft.conclude(task, outcome);
                draft.emit_for(task, draft.refer(task, Matter::Conflict(conflict)));
            })
            .await;
        put_off
    }

    /// Commits a conflict that somebody has resolved, and merges whatever is still missing.
    async fn finish_merge(&self, checkout: Checkout) -> Step<Checkout> {
        let Start::Conflicted { tree: left, files } = &checkout.start else { return Ok(checkout) };
        let git = self.site.git.at(&checkout.path);
        let status = git.status().await?;
        let tree = git.snapshot(&status).await?;
        let edited = git.changed(left, &tree).await?;
        let is_open = |name: &&String| {
            let path = PathBuf::from(name);
            has_markers(&git, &path) || status.unmerged.contains(&path) && !edited.contains(&path)
        };
        let open: Vec<_> = files.iter().filter(is_open).cloned().collect();
        if !open.is_empty() {
            return Err(self.refer(&checkout, None, open).await);
        }
        let head = status.head.clone().ok_or_else(|| git::failure("its worktree has no commit"))?;
        let theirs = git.resolve("MERGE_HEAD").await?;
        let resolved = if theirs.is_none() && status.is_clean() {
            head
        } else {
            let parents: Vec<_> = std::iter::once(&head).chain(&theirs).collect();
            let message = format!("Resolve the conflict before {}", self.job.def.name());
            git.commit(&tree, &parents, &message).await?
        };
        let commits = [std::slice::from_ref(&resolved), &checkout.inputs].concat();
        let merge = git.merge(&commits, &self.merge_message()).await?;
        let (Merge::Clean(at) | Merge::Conflict { ours: at, .. }) = &merge;
        git.set_refs(&[self.site.hidden_ref("start", &checkout)], at).await?;
        git.reset_to(at).await?;
        if let Merge::Clean(commit) = &merge {
            self.share(Resolution { inputs: checkout.inputs.clone(), commit: commit.clone() })
                .await;
        }
        self.take(merge, checkout).await
    }

    async fn share(&self, resolution: Resolution) {
        self.job
            .record(move |draft, task| {
                draft.emit(Event::Code(CodeEvent::Resolved(resolution.clone())));
                draft.emit_all(draft.share_resolution(task, &resolution));
            })
            .await;
    }

    async fn set_up(&self, checkout: &mut Checkout) -> Step<()> {
        let Self { job, site, wanted } = *self;
        if let Some(command) = &wanted.plan.setup {
            job.step(Stage::Setup, command, &site.workspace_in(&checkout.path)?).run().await?;
            let git = site.git.at(&checkout.path);
            let status = git.status().await?;
            if !status.changed.is_empty() {
                let left = git.snapshot(&status).await?;
                git.set_refs(&[site.hidden_ref("setup", checkout)], &left).await?;
            }
        }
        if wanted.server.is_some() {
            twin::send(job, site, wanted, checkout).await?;
        }
        checkout.is_set_up = true;
        self.record(checkout).await;
        Ok(())
    }
}

fn has_markers(git: &Git, path: &Path) -> bool {
    let bytes = std::fs::read(git.folder.join(path)).unwrap_or_default();
    let mut lines = bytes.split(|&byte| byte == b'\n');
    lines.any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
}

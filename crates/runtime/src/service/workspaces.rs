use std::{
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use model::{Event, Problem, Run};

use super::Service;
use crate::{Environment, Error, Result, config, folders, scratch_folder};

pub(super) struct Workspaces {
    /// The project folders, first first, each with the environment of the command that opened it.
    open: Mutex<Vec<(PathBuf, Environment)>>,
    home: PathBuf,
}

impl Workspaces {
    pub fn new(first: &Path, environment: Environment, home: &Path) -> Result<Self> {
        Ok(Self {
            open: Mutex::new(vec![(canonical(first)?, environment)]),
            home: canonical(home)?,
        })
    }

    fn all(&self) -> MutexGuard<'_, Vec<(PathBuf, Environment)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The demo's folder or a task's worktree, which is nobody's project.
    pub fn is_scratch(&self, path: &Path) -> bool {
        [scratch_folder, folders::worktrees].iter().any(|own| path.starts_with(own(&self.home)))
    }

    pub fn first(&self) -> PathBuf {
        self.all()[0].0.clone()
    }

    /// Where a Run that is not pinned could go.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.all()
            .iter()
            .map(|(path, _)| path.clone())
            .filter(|path| !self.is_scratch(path) && path.is_dir())
            .collect()
    }

    pub fn environment(&self, workspace: &Path) -> Option<Environment> {
        self.all()
            .iter()
            .find(|(path, _)| path == workspace)
            .map(|(_, environment)| environment.clone())
    }

    pub fn find(&self, path: &str) -> Result<PathBuf> {
        let path = canonical(Path::new(path))?;
        self.environment(&path).map(|_| path.clone()).ok_or_else(|| not_open(&path).into())
    }

    /// Opens `path` unless it is open.
    pub fn add(&self, path: &Path, environment: &Environment) -> Result<PathBuf> {
        let (path, mut all) = (canonical(path)?, self.all());
        if all.iter().all(|(open, _)| *open != path) {
            all.push((path.clone(), environment.clone()));
        }
        Ok(path)
    }

    fn set_environment(&self, workspace: &Path, environment: &Environment) {
        self.all()
            .iter_mut()
            .filter(|(path, _)| path == workspace)
            .for_each(|(_, own)| own.clone_from(environment));
    }
}

pub(super) fn canonical(path: &Path) -> Result<PathBuf> {
    let folder = path.canonicalize().ok().filter(|path| path.is_dir() && path.to_str().is_some());
    folder.ok_or_else(|| {
        let why = if path.is_dir() { "has a name that is not UTF-8" } else { "is not a folder" };
        Problem::new("workspace_not_found", format!("{} {why}", path.display())).into()
    })
}

pub(super) fn not_open(workspace: &Path) -> Problem {
    let path = workspace.to_string_lossy();
    let problem = Problem::new(
        "workspace_not_open",
        format!("the workspace {path} is not open, so its environment is not known"),
    );
    problem.fixed_by(format!("cd {} && orca-dag", crate::orca::quote(&path)))
}

impl Service {
    /// Opens a workspace. Its Runs that lost their environment in a restart get this one and go on.
    pub async fn open_workspace(&self, path: &Path, environment: Environment) -> Result<PathBuf> {
        let workspace = self.workspaces.add(path, &environment)?;
        self.workspaces.set_environment(&workspace, &environment);
        let name = workspace.to_str().map(str::to_owned);
        let supply = move |coordinator: &mut crate::coordinator::Coordinator| {
            let held = coordinator
                .loaded_runs()
                .filter(|run| run.environment_lost && run.workspace == name);
            for id in held.map(|run| run.id().clone()).collect::<Vec<_>>() {
                coordinator.set_environment(&id, Some(environment.clone()));
                coordinator.change(&id, crate::store::Durability::Crash, |_| ())?;
            }
            Ok(())
        };
        self.world.coordinator.ask(supply).await?;
        Ok(workspace)
    }

    /// Where `run` is pinned, or else where it would be. Orca's Runs name no workspace.
    pub(super) fn workspace_of(&self, run: &Run, named: Option<&str>) -> Result<PathBuf> {
        match (&run.workspace, named, &self.workspaces.paths()[..]) {
            (Some(pinned), ..) => Ok(pinned.into()),
            (None, Some(named), _) => self.workspaces.find(named),
            (None, None, [only]) => Ok(only.clone()),
            (None, None, _) => {
                let message = "this Run is not pinned to a workspace and several are open; name the one to run it in";
                Err(Error::from(Problem::new("workspace_required", message)))
            }
        }
    }

    /// Brings the Run up to date with the workspace's config file.
    pub(super) async fn with_config(&self, run: Run, workspace: &Path) -> Result<Run> {
        let choices = config::load(workspace)?.choices(&run);
        if choices == run.fallback {
            return Ok(run);
        }
        self.world
            .coordinator
            .change(run.id(), |draft| draft.emit(Event::FallbackRead(choices)))
            .await?;
        self.stored(run.id()).await
    }
}

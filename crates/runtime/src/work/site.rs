//! A Run's repository, and the names that it uses there.

use std::{
    fs,
    path::{Path, PathBuf},
};

use model::{Base, Checkout, Run, TaskDef};

use crate::{
    Environment, Error, Result,
    folders::{RunFolder, file_name},
    git::Git,
};

const SLUG_CHARS: usize = 40;
const SHORT_ID_CHARS: usize = 6;

#[derive(Clone)]
pub(crate) struct Site {
    /// At the top of the person's checkout.
    pub git: Git,
    /// The workspace, from the top of any checkout.
    pub prefix: String,
    pub folder: RunFolder,
}

impl Site {
    pub fn new(base: &Base, folder: RunFolder, environment: &Environment) -> Self {
        let git = Git::new(&base.root, environment).at(&base.root);
        Self { git, prefix: base.prefix.clone(), folder }
    }

    /// Where commands run in the checkout at `top`. Git has no empty folders, so it is made.
    pub fn workspace_in(&self, top: impl AsRef<Path>) -> Result<PathBuf> {
        if self.prefix.is_empty() {
            return Ok(top.as_ref().to_owned());
        }
        let folder = top.as_ref().join(&self.prefix);
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        Ok(folder)
    }

    /// For a task's first checkout or, with `earlier` ones, its next.
    pub fn checkout_name(task: &TaskDef, earlier: usize) -> String {
        let name = file_name(task.name());
        // No part of a ref may start with a dot.
        let name = if name.starts_with('.') { format!("task{name}") } else { name };
        if earlier == 0 { name } else { format!("{name}.{}", earlier + 1) }
    }

    pub fn branch(&self, name: &str) -> String {
        format!("orca-dag/{}/{name}", self.folder.name())
    }

    fn short_id(&self) -> &str {
        let id = self.folder.name();
        &id[id.len().saturating_sub(SHORT_ID_CHARS)..]
    }

    /// Orca keeps all worktrees of a repository side by side, and names their branches itself.
    pub fn name_in_orca(&self, name: &str) -> String {
        format!("dag-{}-{name}", self.short_id())
    }

    pub fn result_branch(&self, run: &Run) -> String {
        let objective = run.info.objective.to_lowercase();
        let words = objective.split(|character: char| !character.is_ascii_alphanumeric());
        let mut slug = String::new();
        for word in words.filter(|word| !word.is_empty()) {
            if slug.len() + word.len() > SLUG_CHARS {
                break;
            }
            slug = format!("{slug}{word}-");
        }
        format!("orca-dag/{slug}{}", self.short_id())
    }

    /// Refs that are no branches, and keep commits for as long as the Run is on record.
    pub fn hidden_refs(&self) -> String {
        format!("refs/orca-dag/{}/", self.folder.name())
    }

    /// `kind` is `start`, `setup` (the tree that `setup` left), `twin` or `work`.
    pub fn hidden_ref(&self, kind: &str, checkout: &Checkout) -> String {
        let name = Path::new(&checkout.path).file_name().unwrap_or_default();
        format!("{}{kind}/{}", self.hidden_refs(), name.display())
    }
}

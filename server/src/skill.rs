//! Puts the skill in front of each coding agent that the person has, and takes it away again.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::Serialize;
use sha2::{Digest, Sha256};

/// It names this program, which is on no agent's `PATH` after `npx` or `./x run`.
static SKILL: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe().unwrap_or_default();
    format!(
        "{}\n## The program\n\nIf `orca-dag` is not on your `PATH`, run this in its place: `{}`\n",
        include_str!("../../skill/SKILL.md"),
        runtime::orca::quote(&program.to_string_lossy())
    )
});
const FILE: &str = "SKILL.md";
/// Holds the hash of what we wrote, which tells an older release's copy from one that was edited.
const RECEIPT: &str = ".installed";
/// Each agent's own folder under the home folder. The agent is present if that is.
const AGENT_FOLDERS: [&str; 12] = [
    ".claude",
    ".codex",
    ".agents",
    ".config/opencode",
    ".gemini",
    ".kimi-code",
    ".cursor",
    ".grok",
    ".factory",
    ".copilot",
    ".qwen",
    ".config/goose",
];

/// What was done, or would be, to one path.
#[derive(Debug, Serialize)]
pub struct Step {
    pub action: Action,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Install,
    /// The person's own edit is moved to this path.
    BackUp,
    Remove,
}

struct SkillFolder {
    home: PathBuf,
    folder: PathBuf,
}

fn copies() -> impl Iterator<Item = SkillFolder> {
    let homes = dirs::home_dir().into_iter();
    homes.flat_map(|home| {
        let present: Vec<_> = AGENT_FOLDERS
            .iter()
            .map(|agent| home.join(agent))
            .filter(|agent| agent.is_dir())
            .collect();
        present.into_iter().map(move |agent| SkillFolder {
            home: home.clone(),
            folder: agent.join("skills/orca-dag"),
        })
    })
}

/// A folder that cannot be written costs the person that one copy, not the start.
pub fn install() -> Vec<io::Result<Step>> {
    let each = copies().map(|copy| copy.install().map_err(|error| at(&copy.folder, &error)));
    each.flat_map(|steps| {
        steps.map_or_else(|error| vec![Err(error)], |steps| steps.into_iter().map(Ok).collect())
    })
    .collect()
}

/// What uninstalling takes; [`Step::take_out`] does each.
pub fn removal() -> Vec<Step> {
    copies().flat_map(|copy| copy.removal()).collect()
}

impl SkillFolder {
    fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    /// A link leads into somebody's own checkout or dotfiles.
    fn is_behind_link(&self, path: &Path) -> bool {
        path.ancestors().take_while(|part| *part != self.home).any(Path::is_symlink)
    }

    fn backup_if_edited(&self) -> Option<Step> {
        let present = fs::read(self.file()).ok()?;
        let is_ours = present == SKILL.as_bytes()
            || fs::read_to_string(self.folder.join(RECEIPT))
                .is_ok_and(|receipt| receipt == hash(&present));
        let mut names = (1..).map(|number| self.folder.join(format!("{FILE}.backup-{number}")));
        (!is_ours)
            .then(|| names.find(|path| path.symlink_metadata().is_err()))?
            .map(|path| Step { action: Action::BackUp, path })
    }

    fn install(&self) -> io::Result<Vec<Step>> {
        let (file, receipt) = (self.file(), self.folder.join(RECEIPT));
        if self.is_behind_link(&file)
            || receipt.is_symlink()
            || fs::read(&file).is_ok_and(|present| present == SKILL.as_bytes())
        {
            return Ok(Vec::new());
        }
        let backup = self.backup_if_edited();
        backup.iter().try_for_each(Step::take_out)?;
        fs::create_dir_all(&self.folder)?;
        fs::write(&file, &*SKILL)?;
        fs::write(receipt, hash(SKILL.as_bytes()))?;
        Ok(backup.into_iter().chain([Step { action: Action::Install, path: file }]).collect())
    }

    fn removal(&self) -> Option<Step> {
        let remove = |path| Some(Step { action: Action::Remove, path });
        match self.folder.parent() {
            Some(skills) if self.is_behind_link(skills) => None,
            _ if self.folder.is_symlink() => remove(self.folder.clone()),
            _ if self.file().is_symlink() => remove(self.file()),
            _ => self
                .backup_if_edited()
                .or_else(|| remove(self.file()).filter(|step| step.path.exists())),
        }
    }
}

impl Step {
    /// Takes the skill's file out of its folder, and the folder away if that leaves it empty.
    pub fn take_out(&self) -> io::Result<()> {
        let beside = |name| self.path.with_file_name(name);
        let done = if self.action == Action::BackUp {
            fs::rename(beside(FILE), &self.path)
        } else {
            fs::remove_file(&self.path)
        };
        done.map_err(|error| at(&self.path, &error))?;
        if let Some(folder) = self.path.parent().filter(|folder| folder.ends_with("orca-dag")) {
            fs::remove_file(beside(RECEIPT)).ok();
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

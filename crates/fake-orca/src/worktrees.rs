//! Registered repositories and their worktrees, read from git on each call.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    stamp,
    state::{Host, State},
    terminal,
};

#[derive(Serialize, Deserialize)]
pub struct Repo {
    id: String,
    host: Host,
    path: PathBuf,
    added_at: u64,
    /// Worktrees that Orca made, and so knows of at once.
    made: Vec<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Worktree {
    pub repo_id: String,
    pub host: Host,
    pub path: PathBuf,
    pub branch: String,
    head: String,
    is_main: bool,
}

impl Repo {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn view(&self) -> Value {
        json!({
            "id": self.id, "path": self.path, "displayName": self.name(),
            "addedAt": self.added_at,
            "kind": if self.path.join(".git").exists() { "git" } else { "folder" },
        })
    }

    fn worktrees(&self, scan_ms: u64) -> Vec<Worktree> {
        let listing = git(&self.path, &["worktree", "list", "--porcelain"])
            .unwrap_or_else(|_| format!("worktree {}", self.path.display()));
        let parse = |block: &str| {
            let field = |key| block.lines().find_map(|line| line.strip_prefix(key));
            let path = PathBuf::from(field("worktree ")?);
            Some(Worktree {
                repo_id: self.id.clone(),
                host: self.host.clone(),
                branch: field("branch ").unwrap_or_default().into(),
                head: field("HEAD ").unwrap_or_default().into(),
                is_main: path == self.path,
                path,
            })
        };
        let is_noticed = |worktree: &Worktree| {
            let made_at = worktree.path.join(".git").metadata().and_then(|file| file.modified());
            worktree.is_main
                || self.made.contains(&worktree.path)
                || made_at.is_ok_and(|time| stamp::epoch_ms(time) + scan_ms <= stamp::now_ms())
        };
        listing.split("\n\n").filter_map(parse).filter(is_noticed).collect()
    }
}

impl Worktree {
    pub fn id(&self) -> String {
        format!("{}::{}", self.repo_id, self.path.display())
    }

    fn short_branch(&self) -> &str {
        self.branch.trim_start_matches("refs/heads/")
    }

    fn view(&self) -> Value {
        let git = json!({
            "path": self.path, "head": self.head, "branch": self.branch,
            "isBare": false, "isMainWorktree": self.is_main,
        });
        let own = json!({
            "id": self.id(), "repoId": self.repo_id, "displayName": self.short_branch(),
            "hostId": "local", "isArchived": false, "comment": "", "git": git,
        });
        merged(git, own)
    }
}

fn git(dir: &Path, args: &[&str]) -> Result<String> {
    let output = Command::new("git").arg("-C").arg(dir).args(args).output()?;
    if !output.status.success() {
        return Err(Error::runtime(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy_owned(output.stdout))
}

fn all(state: &State, host: &Host) -> Vec<Worktree> {
    let repos = state.repos.iter().filter(|repo| repo.host == *host);
    repos.flat_map(|repo| repo.worktrees(state.settings.worktree_scan_ms)).collect()
}

pub fn select(state: &State, host: &Host, selector: &str) -> Result<Worktree> {
    let mut worktrees = all(state, host).into_iter();
    if matches!(selector, "active" | "current") {
        let here = std::env::current_dir()?;
        let around = worktrees.filter(|worktree| here.starts_with(&worktree.path));
        return around.max_by_key(|worktree| worktree.path.as_os_str().len()).ok_or_else(|| {
            let message = format!("{} is in no registered worktree", here.display());
            Error::new("selector_not_found", message).local()
        });
    }
    let found = worktrees.find(|worktree| match selector.split_once(':') {
        Some(("id", id)) => worktree.id() == id,
        Some(("path", path)) => worktree.path == Path::new(path),
        Some(("name" | "branch", name)) => worktree.short_branch() == name,
        _ => worktree.id() == selector || worktree.path == Path::new(selector),
    });
    found.ok_or_else(|| Error::bare("selector_not_found"))
}

fn select_repo(state: &State, host: &Host, selector: &str) -> Result<usize> {
    let key = selector.split_once(':').map_or(selector, |(_, key)| key);
    let is_named =
        |repo: &Repo| repo.id == key || repo.path == Path::new(key) || repo.name() == key;
    let found = state.repos.iter().position(|repo| repo.host == *host && is_named(repo));
    found.ok_or_else(|| Error::bare("repo_not_found"))
}

pub fn register(state: &mut State, host: &Host, folder: &str) -> Reply {
    let path = std::fs::canonicalize(folder)?;
    if let Some(known) = state.repos.iter().find(|repo| repo.host == *host && repo.path == path) {
        return Ok(known.view());
    }
    let (id, added_at) = (stamp::uuid(), stamp::now_ms());
    let repo = Repo { id, host: host.clone(), path, added_at, made: Vec::new() };
    let view = repo.view();
    state.repos.push(repo);
    Ok(view)
}

/// Makes the branch and worktree that `--name` and `--base-branch` ask for.
pub fn make(call: &Call, state: &mut State, host: &Host, repo: &str) -> Result<Worktree> {
    let index = select_repo(state, host, repo)?;
    let repo = &mut state.repos[index];
    let unsafe_in_names = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
    let wanted = call.args.required("name")?.replace(unsafe_in_names, "-");
    let parent = call.store.dir.canonicalize()?.join("workspaces").join(repo.name());
    let is_taken = |name: &str| {
        let branch = format!("refs/heads/{name}");
        parent.join(name).exists() || git(&repo.path, &["show-ref", "--verify", &branch]).is_ok()
    };
    let (mut name, mut suffix) = (wanted.clone(), 1);
    while is_taken(&name) {
        suffix += 1;
        name = format!("{wanted}-{suffix}");
    }
    let (path, base) = (parent.join(&name), call.args.get("base-branch").unwrap_or("HEAD"));
    git(&repo.path, &["worktree", "add", "-b", &name, "--", &path.to_string_lossy(), base])?;
    repo.made.push(path.clone());
    select(state, host, &format!("path:{}", path.display()))
}

pub fn add_repo(call: &Call, state: &mut State) -> Reply {
    let folder = call.args.required("path")?;
    git(Path::new(folder), &["rev-parse", "--git-dir"])?;
    Ok(json!({ "repo": register(state, &call.host, folder)? }))
}

pub fn list_repos(call: &Call, state: &mut State) -> Reply {
    let repos = state.repos.iter().filter(|repo| repo.host == call.host);
    Ok(json!({ "repos": repos.map(Repo::view).collect::<Vec<_>>() }))
}

pub fn list(call: &Call, state: &mut State) -> Reply {
    let mut worktrees = all(state, &call.host);
    if let Some(selector) = call.args.get("repo") {
        let repo = &state.repos[select_repo(state, &call.host, selector)?];
        worktrees.retain(|worktree| worktree.repo_id == repo.id);
    }
    let (total, limit) = (worktrees.len(), call.args.positive("limit")?.unwrap_or(200));
    let views: Vec<_> = worktrees.iter().take(limit).map(Worktree::view).collect();
    Ok(json!({ "worktrees": views, "totalCount": total, "truncated": total > limit }))
}

pub fn show(call: &Call, state: &mut State) -> Reply {
    Ok(json!({ "worktree": select(state, &call.host, call.args.required("worktree")?)?.view() }))
}

pub fn current(call: &Call, state: &mut State) -> Reply {
    Ok(json!({ "worktree": select(state, &call.host, "active")?.view() }))
}

pub fn create(call: &Call, state: &mut State) -> Reply {
    let repo = match call.args.owned("repo") {
        Some(repo) => repo,
        None => select(state, &call.host, "active")?.repo_id,
    };
    let worktree = make(call, state, &call.host, &repo)?;
    terminal::open(call.store, state, &worktree, terminal::Launch::Shell)?;
    Ok(json!({
        "worktree": worktree.view(), "lineage": null, "workspaceLineage": null, "warnings": [],
    }))
}

/// Deletes the branch too, unless it holds unmerged changes.
pub fn remove(call: &Call, state: &mut State) -> Reply {
    let worktree = select(state, &call.host, call.args.required("worktree")?)?;
    let repo = state.repos[select_repo(state, &call.host, &worktree.repo_id)?].path.clone();
    let path = worktree.path.to_string_lossy();
    let mut args = vec!["worktree", "remove", &path];
    args.extend(call.args.has("force").then_some("--force"));
    git(&repo, &args)?;
    for terminal in state.terminals.iter().filter(|open| open.worktree.id() == worktree.id()) {
        terminal.pty.kill()?;
    }
    let unchanged = git(&repo, &["diff", "--quiet", &format!("HEAD...{}", worktree.branch)]);
    Ok(match unchanged.and_then(|_| git(&repo, &["branch", "-D", worktree.short_branch()])) {
        Ok(_) => json!({ "removed": true }),
        Err(_) => json!({
            "removed": true,
            "preservedBranch": { "branchName": worktree.short_branch(), "head": worktree.head },
        }),
    })
}

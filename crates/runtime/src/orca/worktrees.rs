//! Worktrees that Orca makes. It takes half a minute to notice one that plain git made.

use std::{path::Path, time::Duration};

use futures_util::future::join_all;
use model::{GitId, Twin};
use tokio_util::sync::CancellationToken;

use super::{
    Orca, OrcaError,
    cli::{Call, Reply},
    program::quote,
    wire::{ScreenReply, TerminalList, TerminalReply, WorktreeList, WorktreeReply, WorktreeRow},
};
use crate::{Result, git::Git, plain_text};

const EXIT_MARK: &str = "orca-dag-exit:";
const POLL: Duration = Duration::from_millis(300);
const OUTPUT_LINES: usize = 60;

impl WorktreeRow {
    pub(crate) fn short_branch(&self) -> String {
        self.branch.trim_start_matches("refs/heads/").to_owned()
    }
}

impl Orca {
    /// A worktree at `commit`, in place of one by that name that a crash left unrecorded.
    pub(crate) async fn make_worktree(
        &self,
        git: &Git,
        name: &str,
        commit: &GitId,
    ) -> Result<WorktreeRow> {
        if let Some(left) = git.worktree_named(name).await? {
            let show =
                Call::new("worktree show").with("worktree", format!("path:{}", left.display()));
            let left = self.call::<WorktreeReply>(show).await?.worktree;
            self.remove_worktree(&left.id, None).await?;
            git.branch(&["--delete", "--force", &left.short_branch()]).await.ok();
        }
        let create = Call::new("worktree create").with("base-branch", commit).inside(&git.folder);
        let made = self.create(create, name, None).await?;
        // Orca may bring a base up to date first, and the task must start from this very commit.
        if made.head != commit.as_str() {
            git.at(&made.path).reset_to(commit).await?;
        }
        Ok(made)
    }

    pub(crate) async fn make_twin(
        &self,
        server: &str,
        workspace: &Path,
        name: &str,
    ) -> Reply<Twin> {
        let namesake = self.remote_worktree(server, workspace).await?;
        let repository = namesake.split("::").next().unwrap_or_default();
        let create = Call::new("worktree create").with("repo", format!("id:{repository}"));
        let made = self.create(create.switch("no-parent"), name, Some(server)).await?;
        Ok(Twin { server: server.to_owned(), worktree: made.id })
    }

    async fn create(&self, call: Call, name: &str, server: Option<&str>) -> Reply<WorktreeRow> {
        let create = call.with("name", name).with("setup", "skip").maybe("environment", server);
        let made = self.call::<WorktreeReply>(create).await?.worktree;
        // It comes with a shell, which would stay open for as long as the worktree.
        let list = Call::new("terminal list").with("worktree", format!("id:{}", made.id));
        let shells = self.call::<TerminalList>(list.maybe("environment", server)).await?.terminals;
        join_all(shells.iter().map(|shell| self.close_terminal(&shell.handle, server))).await;
        Ok(made)
    }

    /// Orca deletes its branch too, unless that has commits of its own.
    pub(crate) async fn remove_worktree(&self, id: &str, server: Option<&str>) -> Reply<()> {
        let remove = Call::new("worktree rm").with("worktree", format!("id:{id}")).switch("force");
        match self.order(remove.maybe("environment", server)).await {
            Err(error) if error.code() == "selector_not_found" => Ok(()),
            removed => removed,
        }
    }

    /// Runs a script on another server. Returns its status and last output, unless it is halted.
    pub(crate) async fn run_in_worktree(
        &self,
        twin: &Twin,
        script: &str,
        halt: &CancellationToken,
    ) -> Reply<Option<(u32, String)>> {
        let there = |name| Call::new(name).with("environment", &twin.server);
        let marked = format!("(\n{script}\n) </dev/null; printf '\\n{EXIT_MARK}%s\\n' $?");
        let create = there("terminal create")
            .with("worktree", format!("id:{}", twin.worktree))
            .with("command", format!("sh -c {}", quote(&marked)));
        let terminal = self.call::<TerminalReply>(create).await?.terminal.handle;
        let read = there("terminal read").with("terminal", &terminal).with("limit", OUTPUT_LINES);
        let watch = async {
            loop {
                let lines = self.call::<ScreenReply>(read.clone()).await?.terminal.tail;
                let status = |line: &String| line.trim().strip_prefix(EXIT_MARK)?.parse().ok();
                if let Some((at, status)) =
                    lines.iter().enumerate().find_map(|(at, line)| Some((at, status(line)?)))
                {
                    return Ok((status, plain_text(lines[..at].join("\n").as_bytes())));
                }
                tokio::time::sleep(POLL).await;
            }
        };
        let ended = halt.run_until_cancelled(watch).await.transpose();
        self.close_terminal(&terminal, Some(&twin.server)).await?;
        ended
    }

    /// The server's checkout with the workspace's folder name, or else its only repository.
    pub(super) async fn remote_worktree(&self, server: &str, workspace: &Path) -> Reply<String> {
        let all = self
            .call::<WorktreeList>(Call::new("worktree list").with("environment", server))
            .await?
            .worktrees;
        let namesakes: Vec<_> = all
            .iter()
            .filter(|row| Path::new(&row.path).file_name() == workspace.file_name())
            .collect();
        let repositories: Vec<_> = all.iter().filter(|row| row.is_main_worktree).collect();
        match (&namesakes[..], &repositories[..]) {
            ([only], _) | ([], [only]) => Ok(only.id.clone()),
            _ => {
                let name = workspace.file_name().unwrap_or_default().display();
                let message = format!(
                    "the server `{server}` must have exactly one checkout in a folder named `{name}`"
                );
                Err(OrcaError::Refused {
                    call: "worktree list".to_owned(),
                    code: "selector_not_found".to_owned(),
                    message,
                })
            }
        }
    }
}

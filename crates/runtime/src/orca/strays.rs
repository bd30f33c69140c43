//! Finds the terminals that a server opened and died before it could record.
//!
//! Orca tells a terminal's handle only in its reply, and a title does not last. So the first thing
//! that each terminal of ours does is to sign a file: `terminals/SERVER_PID.HANDLE` in the home.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use model::{Run, TerminalId};

use super::{Orca, program::quote};
use crate::{Error, Result, coordinator::Handle};

fn folder(home: &Path) -> PathBuf {
    home.join("terminals")
}

/// Opens a terminal that signs, and then runs `command`.
pub(super) async fn open(
    orca: &Orca,
    home: &Path,
    (workspace, worktree): (&Path, Option<&str>),
    title: &str,
    command: Option<&str>,
) -> Result<TerminalId> {
    let folder = folder(home);
    fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
    let stem = quote(&folder.join(format!("{}.", std::process::id())).to_string_lossy());
    let then = command.map_or_default(|command| format!("; {command}"));
    let line = format!("touch {stem}\"$ORCA_TERMINAL_HANDLE\"{then}");
    Ok(orca.open_terminal_in(worktree, workspace, title, Some(&line)).await?)
}

pub(crate) struct Signature {
    path: PathBuf,
    by_this_server: bool,
    pub terminal: TerminalId,
}

pub(crate) fn signatures(home: &Path) -> impl Iterator<Item = Signature> + use<> {
    fs::read_dir(folder(home)).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (pid, terminal) = name.split_once('.')?;
        Some(Signature {
            path: entry.path(),
            by_this_server: pid.parse() == Ok(std::process::id()),
            terminal: terminal.into(),
        })
    })
}

/// Closes the terminals of earlier servers that no Run knows.
pub(super) async fn sweep(orca: &Orca, home: &Path, coordinator: &Handle) -> Result<()> {
    let signed: Vec<_> = signatures(home).collect();
    let recorded = coordinator
        .ask(|coordinator| {
            Ok(coordinator.loaded_runs().flat_map(terminals_of).cloned().collect::<HashSet<_>>())
        })
        .await?;
    for Signature { path, by_this_server, terminal } in signed {
        match (recorded.contains(&terminal), by_this_server) {
            (true, _) => {}
            // It may be about to be recorded.
            (false, true) => continue,
            (false, false) => orca.close_terminal(&terminal, None).await?,
        }
        fs::remove_file(path).ok();
    }
    Ok(())
}

fn terminals_of(run: &Run) -> impl Iterator<Item = &TerminalId> {
    let workers =
        run.tasks.iter().flat_map(|task| &task.attempts).filter_map(model::Attempt::orca_worker);
    workers.filter_map(|worker| worker.terminal.as_ref()).chain(&run.terminal)
}

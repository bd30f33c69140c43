//! Starts a server in the background for a client that finds none.

use std::{
    fs::{self, File},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use runtime::{
    Environment,
    orca::{IDENTITY_VARIABLES, Orca, Program, quote},
};

use crate::{
    cli::block_on,
    home::{Address, Home},
    http::Failure,
    setting,
};

const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(2);
/// What a server reads from its environment.
const SETTINGS: &[&str] = &[
    slack::API_URL,
    "PORT",
    "ORCA_DAG_TOKEN",
    "ORCA_DAG_SILENCE",
    "ORCA_WORKTREE",
    "ORCA_USER_DATA_PATH",
    "XDG_CONFIG_HOME",
    "PATH",
];

/// Orca lets no process that descends from one of its agents coordinate through another terminal.
pub fn is_under_orca_agent() -> bool {
    setting("ORCA_AGENT_LAUNCH_TOKEN").is_some()
}

pub fn start(home: &Home, workspace: &Path) -> Result<Address> {
    home.create()?;
    let through_orca =
        is_under_orca_agent().then(|| in_plain_terminal(home, workspace)).transpose()?;
    through_orca.flatten().map_or_else(|| detached(home, workspace), Ok)
}

pub fn detached(home: &Home, workspace: &Path) -> Result<Address> {
    let path = home.log_file();
    let log = File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(&path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["serve-in-background", "--json"])
        .arg(workspace)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log);
    for name in Environment::PER_TASK {
        command.env_remove(name);
    }
    // It outlives the plain Orca terminal that it is started from, so it is not in that terminal.
    if setting(IDENTITY_VARIABLES[0]).is_some() && !is_under_orca_agent() {
        command.env("ORCA_CLI_COMMAND", orca_command());
        for name in IDENTITY_VARIABLES {
            command.env_remove(name);
        }
    }
    let mut server = command.spawn().context("cannot start the server")?;
    wait_for_server(home, Some(&mut server)).map_err(|error| match last_words(server) {
        Some(why) => anyhow::anyhow!("{error}: {why}"),
        None => error.context(format!("see {}", path.display())),
    })
}

/// Why a server that has left did. It says so on a pipe, as its log may be on the disk that is full.
fn last_words(mut server: Child) -> Option<String> {
    server.try_wait().ok()??;
    let failure: Failure = serde_json::from_reader(server.stdout?).ok()?;
    Some(failure.to_string())
}

fn orca_command() -> String {
    Program::choose(&Environment::of_this_process()).command_line()
}

/// `None` when Orca opens no terminal here, which leaves the local engine.
fn in_plain_terminal(home: &Home, workspace: &Path) -> Result<Option<Address>> {
    let ours = [
        ("ORCA_DAG_HOME", home.path().to_string_lossy().into_owned()),
        ("ORCA_CLI_COMMAND", orca_command()),
    ];
    let settings =
        SETTINGS.iter().copied().filter_map(|name| Some((name, setting(name)?))).chain(ours);
    let exports: String =
        settings.map(|(name, value)| format!("export {name}={}\n", quote(&value))).collect();
    let [program, folder] =
        [&std::env::current_exe()?, workspace].map(|path| quote(&path.to_string_lossy()));
    // A file keeps the token off the terminal's screen and out of its history.
    let script = home.write_private(
        &format!("launch-{}.sh", std::process::id()),
        &format!("{exports}exec {program} launch-server {folder}\n"),
    )?;

    let orca = Orca::new(&Environment::of_this_process());
    let command = format!("sh {}", quote(&script.to_string_lossy()));
    let started = block_on(async {
        let terminal =
            orca.open_terminal(workspace, "orca-dag server", Some(&command)).await.ok()?;
        let address = wait_for_server(home, None);
        orca.close_terminal(&terminal, None).await.ok();
        Some(address)
    });
    fs::remove_file(script)?;
    started.transpose()
}

pub fn wait_for_server(home: &Home, mut child: Option<&mut Child>) -> Result<Address> {
    let began = Instant::now();
    loop {
        if let Some(address) = home.running_server() {
            return Ok(address);
        }
        // It also leaves when another client's server won the lock.
        let has_left = child.as_mut().is_some_and(|child| !matches!(child.try_wait(), Ok(None)));
        if has_left && !home.is_locked() || began.elapsed() > PATIENCE {
            bail!("the server did not start");
        }
        thread::sleep(POLL);
    }
}

pub fn wait_until_gone(home: &Home, server: &Address) -> Result<()> {
    let began = Instant::now();
    while home.is_locked() && home.last_address().is_none_or(|last| last == *server) {
        if began.elapsed() > 2 * PATIENCE {
            bail!("the server (pid {}) has not stopped", server.pid);
        }
        thread::sleep(POLL);
    }
    Ok(())
}

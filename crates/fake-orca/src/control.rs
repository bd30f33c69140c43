//! `orca fake ...`: what a test can do to this Orca and not to a real one.

use std::{fs, os::unix::fs::symlink, process::ExitCode};

use serde_json::{Value, json};

use crate::{
    app::Environment,
    args::Args,
    error::{Error, Result},
    orchestration::{release, start},
    stamp,
    state::{Phase, State},
    store::Store,
    terminal::pty::{self, Pty},
    worktrees,
};

const INIT_FLAGS: [&str; 4] = ["folder", "agents", "path", "env"];

pub fn run(store: &Store, args: &Args) -> ExitCode {
    let words: Vec<_> = args.words[1..].iter().map(String::as_str).collect();
    let outcome = match words[..] {
        ["init"] => init(store, args),
        ["teardown"] if store.read().is_err() => Ok(()),
        // The last three are this program's own background processes.
        ["finish-start", dispatch] => start::finish(store, dispatch),
        ["terminal-host", dir] => Pty::at(dir.into()).host(),
        ["terminal-shell"] => pty::exec_shell(),
        _ => store.update(|state| change(store, state, &words, args)),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("fake-orca: {}", error.message);
            ExitCode::from(2)
        }
    }
}

fn change(store: &Store, state: &mut State, words: &[&str], args: &Args) -> Result<()> {
    match *words {
        ["set"] => {
            configure(state, args, &[])?;
            state.wrote_database = args.has("wal");
            if !state.settings.wal {
                let _ = fs::remove_file(store.dir.join("orchestration.db-wal"));
            }
        }
        ["stop"] => state.phase = Phase::NotRunning,
        ["kill"] => state.phase = Phase::StaleBootstrap,
        ["suspend"] => state.phase = Phase::Starting,
        ["restart"] => restart(state)?,
        ["kill-terminal", handle] => {
            state.terminal(handle).ok_or_else(|| Error::bare("terminal_handle_stale"))?.close()?;
            if args.has("desktop") {
                release::notice_lost_terminal(state, handle)?;
            }
        }
        ["remote", name] => remote(state, name, args)?,
        ["teardown"] => {
            state.phase = Phase::NotRunning;
            state.terminals.iter().try_for_each(|terminal| terminal.pty.kill())?;
        }
        _ => return Err(Error::usage(format!("no control is called `{}`", words.join(" ")))),
    }
    Ok(())
}

fn init(store: &Store, args: &Args) -> Result<()> {
    let mut state = State::default();
    configure(&mut state, args, &INIT_FLAGS)?;
    for folder in args.every("folder") {
        worktrees::register(&mut state, &None, folder)?;
    }
    let bin = store.dir.join("bin");
    // Not the caller's PATH: a real agent on it would be started without approvals.
    let path = format!("{}:{}", bin.display(), args.get("path").unwrap_or("/usr/bin:/bin"));
    let home = std::env::var("HOME").unwrap_or_default();
    let defaults = [("PATH", path.as_str()), ("HOME", &home), ("LANG", "C.UTF-8")];
    let extra = args.every("env").filter_map(|pair| pair.split_once('='));
    let pairs = defaults.into_iter().chain(extra);
    state.terminal_env = pairs.map(|(name, value)| (name.into(), value.into())).collect();
    store.create(&state)?;

    fs::create_dir_all(&bin)?;
    let program = std::env::current_exe()?.canonicalize()?;
    for name in ["orca", "orca-ide"] {
        symlink(&program, bin.join(name))?;
    }
    let agents =
        if args.has("agents") { args.csv("agents") } else { vec!["claude", "codex", "opencode"] };
    for name in agents {
        symlink(program.with_file_name("fake-agent"), bin.join(name))?;
    }
    store.update(restart)
}

fn configure(state: &mut State, args: &Args, other_flags: &[&str]) -> Result<()> {
    let mut settings = json!(state.settings);
    for (flag, text) in args.flags.iter().filter(|(flag, _)| !other_flags.contains(&flag.as_str()))
    {
        settings[flag] = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str()));
    }
    state.settings = serde_json::from_value(settings)?;
    Ok(())
}

/// Live terminals, bindings and workers survive; titles and replay records do not.
fn restart(state: &mut State) -> Result<()> {
    state.phase = Phase::Ready;
    state.runtime_id = stamp::uuid();
    state.wrote_database = true;
    state.requests.clear();
    for mut terminal in std::mem::take(&mut state.terminals) {
        if terminal.host.is_some() {
            state.terminals.push(terminal);
        } else if terminal.pty.is_running() {
            terminal.forget_title();
            state.terminals.push(terminal);
        } else {
            release::notice_lost_terminal(state, &terminal.handle)?;
        }
    }
    Ok(())
}

fn remote(state: &mut State, name: &str, args: &Args) -> Result<()> {
    let environment = match state.environments.iter().position(|saved| saved.name == name) {
        Some(index) => &mut state.environments[index],
        None => state.environments.push_mut(Environment::new(name)),
    };
    environment.is_up = !args.has("down");
    for folder in args.every("folder") {
        worktrees::register(state, &Some(name.to_owned()), folder)?;
    }
    Ok(())
}

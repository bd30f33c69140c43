//! Which commands and flags each release knows.

use crate::{
    app,
    args::Args,
    call::Call,
    error::{Error, Reply, Result},
    orchestration::{
        dispatch, gates, mailbox, questions, release, runs, send, start, tasks, workers,
    },
    settings::Release,
    state::State,
    terminal::commands as terminal,
    worktrees,
};

pub enum Handler {
    /// Answers even when the app is down.
    Offline(fn(&Call, &mut State) -> Reply),
    /// One transaction that leaves Orca's database alone.
    Plain(fn(&Call, &mut State) -> Reply),
    /// One transaction that `--retry-request` can replay.
    Mutation(fn(&Call, &mut State) -> Reply),
    /// Makes its own transactions, as it may wait.
    Steps(fn(&Call) -> Reply),
}
use Handler::{Mutation, Offline, Plain, Steps};

/// A name, its flags, and its handler. `name@N` exists from release 1.4.N.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str, Handler)] = &[
    ("status", "", Offline(app::status)),
    ("environment add", "name", Offline(app::add_environment)),
    ("environment list", "", Offline(app::list_environments)),
    ("tab create", "url worktree profile", Plain(app::create_tab)),
    ("tab list", "worktree", Plain(app::list_tabs)),
    ("tab switch", "index page worktree focus", Plain(app::switch_tab)),
    ("repo add", "path", Plain(worktrees::add_repo)),
    ("repo list", "", Plain(worktrees::list_repos)),
    ("worktree list", "repo limit", Plain(worktrees::list)),
    ("worktree show", "worktree", Plain(worktrees::show)),
    ("worktree current", "", Plain(worktrees::current)),
    ("worktree create", "repo name base-branch comment setup parent-worktree no-parent", Plain(worktrees::create)),
    ("worktree rm", "worktree force run-hooks", Plain(worktrees::remove)),
    ("terminal create", "worktree command title focus", Plain(terminal::create)),
    ("terminal list", "worktree limit", Plain(terminal::list)),
    ("terminal show", "terminal", Plain(terminal::show)),
    ("terminal read", "terminal cursor limit", Plain(terminal::read)),
    ("terminal send", "terminal text enter interrupt", Steps(terminal::send)),
    ("terminal wait", "terminal for timeout-ms", Steps(terminal::wait)),
    ("terminal switch", "terminal", Plain(terminal::switch)),
    ("terminal close", "terminal tab", Plain(terminal::close)),
    ("orchestration run", "spec from poll-interval-ms max-concurrent worktree", Offline(runs::retired)),
    ("orchestration run-create@162", "objective from retry-request", Mutation(runs::create)),
    ("orchestration run-use@162", "id from retry-request", Mutation(runs::take)),
    ("orchestration run-current@162", "from", Plain(runs::current)),
    ("orchestration run-show@162", "id", Plain(runs::show)),
    ("orchestration run-list@162", "limit@163 cursor@163", Plain(runs::list)),
    ("orchestration reset", "all tasks messages retry-request", Mutation(runs::reset)),
    ("orchestration task-create", "spec task-title display-name deps parent run@162 from retry-request", Mutation(tasks::create)),
    ("orchestration task-list", "status ready brief run@162 from@162", Plain(tasks::list)),
    ("orchestration task-update", "id status result run@162 from retry-request", Mutation(tasks::update)),
    ("orchestration gate-create", "task question options from@163 retry-request", Mutation(gates::create)),
    ("orchestration gate-resolve", "id resolution from@163 retry-request", Mutation(gates::resolve)),
    ("orchestration gate-list", "task status run@163 from@163", Plain(gates::list)),
    ("orchestration dispatch", "task to from run@162 inject dry-run return-preamble retry-request", Steps(dispatch::assign)),
    ("orchestration dispatch-show", "task preamble from", Plain(dispatch::show)),
    ("orchestration worker-start@162", "task on worktree name repo base-branch display-name comment setup agent model@176 effort@176 terminal retry-of timeout-ms run from retry-request", Steps(start::start)),
    ("orchestration worker-show@162", "dispatch", Plain(workers::show)),
    ("orchestration worker-read@162", "dispatch source cursor limit", Plain(workers::read)),
    ("orchestration worker-list@169", "run terminal-state limit@246 cursor@246", Plain(workers::list)),
    ("orchestration worker-stop@162", "dispatch retry-request", Mutation(release::stop)),
    ("orchestration worker-abandon@162", "dispatch retry-request", Mutation(release::abandon)),
    ("orchestration worker-release@169", "dispatch retry-request", Mutation(release::release)),
    ("orchestration worker-retain@169", "dispatch retry-request", Mutation(release::retain)),
    ("orchestration worker-keep-open@246", "dispatch retry-request", Mutation(release::retain)),
    ("orchestration check", "terminal run@162 ack@162 unread peek all types wait timeout-ms retry-request", Steps(mailbox::check)),
    ("orchestration inbox", "limit terminal full", Plain(mailbox::inbox)),
    ("orchestration send", "to run@162 from subject body type priority thread-id payload task-id dispatch-id dispatch-capability outcome files-modified report-path phase retry-request", Mutation(send::send)),
    ("orchestration ask", "to run@162 question resume dispatch-capability options timeout-ms from retry-request", Steps(questions::ask)),
    ("orchestration reply", "id body run@162 from retry-request", Mutation(questions::reply)),
];

fn known_in(release: Release, entry: &str) -> Option<&str> {
    match entry.split_once('@') {
        Some((name, since)) => (release.0 >= since.parse().ok()?).then_some(name),
        None => Some(entry),
    }
}

pub fn find(args: &Args, release: Release) -> Result<&'static Handler> {
    let name = args.words.join(" ");
    let (_, flags, handler) = COMMANDS
        .iter()
        .find(|(entry, ..)| known_in(release, entry) == Some(&name))
        .ok_or_else(|| Error::usage(format!("Unknown command: {name}")))?;
    let mut valid = vec!["json", "help", "environment", "pairing-code"];
    valid.extend(flags.split_whitespace().filter_map(|flag| known_in(release, flag)));
    if release.is_current() && name.starts_with("orchestration ") {
        valid.push("full");
    }
    match args.flags.keys().find(|flag| !valid.contains(&flag.as_str())) {
        None => Ok(handler),
        Some(flag) => Err(Error {
            data: Some(serde_json::json!({ "validFlags": valid })),
            ..Error::usage(format!("Unknown flag --{flag} for command: {name}"))
        }),
    }
}

pub fn help(release: Release) -> String {
    let names = COMMANDS.iter().filter_map(|(entry, ..)| known_in(release, entry));
    format!("orca\n\nCommands:\n  {}", names.collect::<Vec<_>>().join("\n  "))
}

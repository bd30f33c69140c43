//! The `orca-dag` binary: a server, and the commands that are its clients.

mod browser;
mod cli;
mod client;
mod home;
mod http;
mod launch;
mod notify;
mod serve;
mod skill;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> std::process::ExitCode {
    cli::main()
}

/// A variable that is set and not empty.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A variable that is set to anything but empty, `0` or `false`.
fn switched_on(name: &str) -> bool {
    setting(name).is_some_and(|value| !matches!(value.as_str(), "0" | "false"))
}

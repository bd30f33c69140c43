//! A stand-in for Orca's command line, for tests. `README.md` lists its controls.

mod app;
mod args;
mod call;
mod commands;
mod concise;
mod control;
mod error;
mod orchestration;
mod output;
mod settings;
mod stamp;
mod state;
mod store;
mod terminal;
mod worktrees;

use std::process::ExitCode;

use serde_json::json;

use crate::{args::Args, store::Store};

fn main() -> ExitCode {
    let argv: Vec<String> = std::env::args().skip(1).collect();
    // Never fall back to Orca's default folder: a real Orca may live there.
    let Some(store) = Store::from_env() else {
        eprintln!("fake-orca: set ORCA_USER_DATA_PATH to a scratch folder");
        return ExitCode::from(2);
    };
    let args = Args::parse(&argv);
    if args.words.first().is_some_and(|word| word == "fake") {
        return control::run(&store, &args);
    }
    let start = stamp::now_ms();
    let printed = output::answer(&store, &args);
    store.log_call(&json!({
        "argv": argv,
        "start": start,
        "end": stamp::now_ms(),
        "exit": printed.exit,
        "terminal": std::env::var("ORCA_TERMINAL_HANDLE").ok(),
    }));
    printed.print()
}

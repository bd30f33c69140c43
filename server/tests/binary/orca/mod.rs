//! The Orca engine, against the fake Orca. With `ORCA_CLI_COMMAND` and `WORKSPACE_DIR` set they run
//! against that Orca instead, but for those that need the fake's controls.

mod code;
mod coordinating;
mod editing;
mod fixture;
mod recordings;
mod recovery;
mod setup;
mod traps;

pub use fixture::{InOrca, plan};

/// Ends the test at once when the suite is pointed at a real Orca.
macro_rules! fake_only {
    ($($setting:expr),*) => {
        match crate::orca::InOrca::fake(&[$($setting),*]) {
            Some(orca) => orca,
            None => return eprintln!("skipped: needs the fake Orca"),
        }
    };
}
use fake_only;

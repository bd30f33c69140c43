//! The Orca engine. It speaks to Orca only through Orca's command line, and Orca's JSON stays here.
//!
//! - [`cli`], [`wire`] and [`calls`] are the client; [`health`] says what is wrong with Orca.
//! - A [`Session`] looks after one Run: [`seat`] holds it, [`mailbox`] hears its workers, [`mirror`]
//!   turns what Orca says into events, and [`write_back`] tells Orca our verdicts.
//! - [`worker`] carries one attempt through [`start`], [`watch`] and [`release`].

mod additions;
mod apply;
mod calls;
mod cli;
mod hand_back;
mod health;
mod hint;
mod mailbox;
mod mirror;
mod program;
mod release;
mod screen;
mod seat;
mod session;
mod start;
mod strays;
mod watch;
pub mod wire;
mod worker;
mod worktrees;
mod write_back;

pub(crate) use apply::apply;
pub use cli::{Orca, OrcaError};

pub(crate) use hand_back::hand_back;
pub use program::{IDENTITY_VARIABLES, Program, quote};
pub(crate) use release::{release, save_output};
pub use seat::COORDINATOR_TITLE;
pub(crate) use session::{Session, refresh};
pub(crate) use strays::signatures;
pub use wire::{RunRow, TerminalRow};
pub(crate) use worker::attempt;

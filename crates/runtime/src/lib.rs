//! Everything that touches the world on behalf of a Run.
//!
//! Interfaces talk to the [`Service`]. It hands each change to the coordinator actor, which stores
//! the events first and then sets the engines to work; the engines report back the same way.

mod briefing;
pub mod clock;
pub mod config;
mod context;
mod coordinator;
mod environment;
mod error;
pub mod fleet;
mod folders;
mod git;
mod github;
pub mod harness;
mod leases;
mod local;
mod logs;
pub mod orca;
mod outline;
mod service;
mod settings;
mod store;
mod transcript;
mod work;

pub use agents::Earlier;
pub use environment::Environment;
pub use error::{Error, Result};
pub use folders::scratch_folder;
pub use logs::plain_text;
pub use outline::{outline, outline_of_plan};
pub use service::{
    Applied, Archived, Caller, ChangedRuns, EditOrder, FleetFeed, Follower, Handout, LANE_TASK,
    Landed, LeaseSpan, NewLane, OneOff, Service, choose_engine, obstacles, open_terminals,
};

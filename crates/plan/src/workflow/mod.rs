//! Workflows, which are plans with inputs; workers; and the packs that hold both.

mod inputs;
mod pack;
mod shell;
mod template;
mod worker;

pub(crate) use self::worker::Crew;
pub use self::{
    inputs::Inputs,
    pack::{FOLDER, File, Kind, Pack},
    worker::{Casting, Worker},
};

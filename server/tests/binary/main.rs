//! Drives the real binary as people and scripts do.

mod agents;
mod by_hand;
mod chaos;
mod code;
mod commands;
mod crashes;
mod disks;
mod docs;
mod editing;
mod examples;
mod gates;
mod http;
mod importing;
mod install;
mod limits;
mod orca;
mod outline;
mod processes;
mod skill;
mod slack;
mod space;
mod stored;
mod supervising;
mod workflows;

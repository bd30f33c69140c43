//! Drives the real binary as people and scripts do.

mod agents;
mod by_hand;
mod code;
mod commands;
mod crashes;
mod editing;
mod examples;
mod gates;
mod http;
mod importing;
mod orca;
mod outline;
mod processes;
mod skill;
mod slack;
mod space;
mod supervising;
mod workflows;

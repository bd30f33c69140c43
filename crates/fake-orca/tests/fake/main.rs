//! The fake, driven through its command line.

mod agent;
mod compare;
mod conformance;
mod controls;
mod fixture;
mod traps;

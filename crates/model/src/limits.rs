//! Sizes that are refused at once and by name.

pub const TASKS: usize = 10_000;
pub const EDGES: usize = 100_000;
pub const PLAN_BYTES: usize = 16 * 1024 * 1024;
pub const WORKERS: u32 = 64;
/// Orca allows 16 long waits, and its workers' questions may take half of them.
pub const ACTIVE_ORCA_RUNS: usize = 8;

//! Ids and times in the forms Orca prints.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub fn hex(digits: usize) -> String {
    (0..digits).map(|_| fastrand::digit(16)).collect()
}

pub fn id(prefix: &str) -> String {
    format!("{prefix}_{}", hex(12))
}

pub fn uuid() -> String {
    format!("{}-{}-4{}-a{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12))
}

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub fn now_ms() -> u64 {
    epoch_ms(SystemTime::now())
}

/// `2027-01-02T13:30:14Z`
pub fn iso() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

/// `2027-01-02T13:30:14.607Z`
pub fn iso_millis() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

/// `2027-01-02 13:30:14`: UTC, though it does not say so.
pub fn zoneless() -> String {
    iso().replace('T', " ").replace('Z', "")
}

pub fn sleep_ms(ms: u64) {
    std::thread::sleep(Duration::from_millis(ms));
}

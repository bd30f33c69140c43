//! What a test can tune with `fake init` and `fake set`. Each field is a flag.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Settings {
    pub version: Release,
    pub delay_ms: u64,
    pub start_delay_ms: u64,
    pub connection_ms: u64,
    pub quiet_ms: u64,
    pub worktree_scan_ms: u64,
    pub auto_release_ms: u64,
    pub page_size: usize,
    pub fail_starts: u32,
    pub tab_not_found: u32,
    pub wal: bool,
    pub browser: bool,
    pub drop_field: String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            version: Release::RECORDED,
            delay_ms: 0,
            start_delay_ms: 0,
            connection_ms: 30_000,
            quiet_ms: 3_000,
            worktree_scan_ms: 30_000,
            auto_release_ms: 120_000,
            page_size: 100,
            fail_starts: 0,
            tab_not_found: 0,
            wal: true,
            browser: true,
            drop_field: String::new(),
        }
    }
}

/// Uses up one of a counted fault, if any is left.
pub fn take_one(count: &mut u32) -> bool {
    count.checked_sub(1).map(|left| *count = left).is_some()
}

/// The N of version 1.4.N.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Release(pub u32);

impl Release {
    pub const RECORDED: Release = Release(184);
    const CONCISE: Release = Release(246);
    const CURRENT: Release = Release(281);

    /// Every later change is played from the release that made `--json` concise.
    pub fn is_current(self) -> bool {
        self >= Release::CONCISE
    }
}

impl TryFrom<String> for Release {
    type Error = String;

    fn try_from(text: String) -> Result<Release, String> {
        if text == "current" {
            return Ok(Release::CURRENT);
        }
        let patch = text.strip_prefix("1.4.").and_then(|patch| patch.parse().ok());
        patch.map(Release).ok_or_else(|| format!("{text} is neither 1.4.N nor `current`"))
    }
}

impl From<Release> for String {
    fn from(release: Release) -> String {
        format!("1.4.{}", release.0)
    }
}

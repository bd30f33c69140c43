//! `orca orchestration ...`

mod authority;
pub mod dispatch;
pub mod gates;
mod launch;
pub mod mailbox;
mod placement;
pub mod questions;
pub mod release;
pub mod rows;
pub mod runs;
pub mod send;
pub mod start;
pub mod tasks;
pub mod workers;

use crate::error::{Error, Result};

/// One page of `rows`, and the cursor of the next if there is more.
fn page<'a, T>(
    rows: &'a [T],
    id: impl Fn(&T) -> &str,
    call: &crate::call::Call,
) -> Result<(&'a [T], Option<String>)> {
    let limit = call.args.positive("limit")?.unwrap_or(100);
    if limit > 100 {
        return Err(Error::invalid("--limit is at most 100"));
    }
    let cursor_after = |row: &T| id(row).chars().rev().collect::<String>();
    let from = match call.args.get("cursor") {
        None => 0,
        Some(cursor) => {
            let last = rows.iter().position(|row| cursor_after(row) == cursor);
            last.ok_or_else(|| Error::new("cursor_invalid", "No page follows that cursor."))? + 1
        }
    };
    let to = rows.len().min(from + limit.min(call.settings.page_size.max(1)));
    Ok((&rows[from..to], (to < rows.len()).then(|| cursor_after(&rows[to - 1]))))
}

//! What a running task did last, from the end of its output.

use std::{path::Path, time::UNIX_EPOCH};

use model::{Entry, Item, Run, TaskIndex, Timestamp};

use super::{FleetRow, first_line};
use crate::{folders::RunFolder, logs::Log, plain_text};

const TAIL_BYTES: u64 = 8 * 1024;

pub(crate) enum Output {
    Plain(Log),
    Transcript(Log),
}

impl Output {
    /// That of a task which is running and waits for nothing.
    pub fn of(run: &Run, index: TaskIndex, home: &Path) -> Option<Self> {
        let task = run.task(index);
        let live = task.live_attempt().filter(|_| run.reason(index).is_none())?;
        let log = Log::new(RunFolder::new(home, run.id()).logs(&task.def), live.number);
        Some(if run.converses(live) {
            Self::Transcript(log.of_entries())
        } else {
            Self::Plain(log)
        })
    }

    pub fn describe(&self, row: &mut FleetRow) {
        let (Self::Plain(log) | Self::Transcript(log)) = self;
        let Some((bytes, written)) = log.tail(TAIL_BYTES) else { return };
        let written = written.duration_since(UNIX_EPOCH).unwrap_or_default();
        row.active_at = row.active_at.max(Timestamp(written.as_millis() as u64));
        let text = match self {
            Self::Plain(_) => plain_text(&bytes),
            Self::Transcript(_) => last_said(&bytes),
        };
        if let Some(line) = text.lines().rev().find_map(first_line) {
            row.activity = line;
        }
    }
}

fn last_said(transcript: &[u8]) -> String {
    let lines = transcript.split(|&byte| byte == b'\n');
    let items = lines.filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    let (mut said, mut is_speaking) = (String::new(), false);
    for Entry { item, .. } in items {
        (said, is_speaking) = match item {
            Item::Message { text } if is_speaking => (said + &text, true),
            Item::Message { text } => (text, true),
            Item::Tool(call) => (first_line(&call.title).unwrap_or_default(), false),
            Item::Thought { .. } => ("Thinking…".to_owned(), false),
            Item::Event { text } => (text, false),
            _ => (said, is_speaking),
        };
    }
    said
}

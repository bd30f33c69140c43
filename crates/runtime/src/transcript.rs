//! An attempt's transcript: a log with one [`Entry`] of JSON to a line.

use std::io;

use model::{Entry, Item, LogPage, TaskId, TranscriptPage};

use crate::{
    clock,
    coordinator::{Job, RunLink},
    logs::{Log, LogWriter, PAGE, Stretch, plain_text},
};

pub(crate) struct Writer {
    /// `None` once the disk has refused it; the task goes on without a transcript.
    log: Option<LogWriter>,
    seq: u64,
    run: RunLink,
    task: TaskId,
}

impl Writer {
    pub fn new(job: &Job) -> Self {
        let last_of = |attempt| {
            let page = read(Log::new(job.folder.logs(&job.def), attempt), None).ok()?;
            page.entries.last().map(|entry| entry.seq)
        };
        Self {
            log: Some(job.log().of_entries().writer()),
            seq: (1..job.attempt.number).rev().find_map(last_of).unwrap_or(0),
            run: job.run.clone(),
            task: job.def.id.clone(),
        }
    }

    pub fn write(&mut self, item: Item) {
        let Some(log) = &mut self.log else { return };
        self.seq += 1;
        let mut entry = Entry { seq: self.seq, at: clock::now(), item };
        let encode = |entry: &Entry| serde_json::to_vec(entry).expect("our own types serialize");
        let mut line = encode(&entry);
        if line.len() as u64 >= PAGE {
            entry.item = Item::event(format!("An entry of {} bytes is not kept.", line.len()));
            line = encode(&entry);
        }
        line.push(b'\n');
        if let Err(error) = log.write_whole(&line) {
            tracing::error!(task = %self.task, %error, "the rest of this transcript is not kept");
            self.log = None;
        }
        self.run.output_grew(&self.task);
    }

    pub fn event(&mut self, text: impl Into<String>) {
        self.write(Item::event(text));
    }
}

/// The whole entries in the page at `from`, or in the last page.
pub(crate) fn read(log: Log, from: Option<u64>) -> io::Result<TranscriptPage> {
    let log = log.of_entries();
    let Stretch { bytes, start, end, .. } = log.stretch(from)?;
    let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
    // A page that starts inside a line has the rest of it first, which is no entry.
    let lines = bytes[..whole].split(|&byte| byte == b'\n');
    let entries: Vec<_> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
    if entries.is_empty() && from.is_none() && start > 0 {
        return read(log, Some(end.saturating_sub(PAGE)));
    }
    Ok(TranscriptPage { entries, start, next: start + whole as u64, end })
}

pub(crate) fn read_as_log(log: Log, from: Option<u64>) -> io::Result<LogPage> {
    let TranscriptPage { entries, start, next, end } = read(log, from)?;
    let text: String = entries.iter().map(|entry| entry.item.to_string()).collect();
    Ok(LogPage { text: plain_text(text.as_bytes()), start, next, end, replaces: false })
}

//! An attempt's output, kept as its first segment and its last three.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
    time::Duration,
};

use model::LogPage;

/// Four of these stay within the limit of 100 MB.
const SEGMENT: u64 = 24_000_000;
const TAIL_SEGMENTS: u64 = 3;
pub(crate) const PAGE: u64 = 256 * 1024;
const FIRST_PAGE: u64 = 64 * 1024;

/// The files of one attempt's output. There are none until there is output.
#[derive(Clone, Debug)]
pub(crate) struct Log {
    folder: PathBuf,
    attempt: u32,
    extension: &'static str,
}

#[derive(Default)]
pub(crate) struct Stretch {
    pub bytes: Vec<u8>,
    pub start: u64,
    pub end: u64,
    pub ends_segment: bool,
}

pub(crate) struct LogWriter {
    log: Log,
    file: Option<File>,
    written: u64,
}

impl Log {
    pub fn new(folder: PathBuf, attempt: u32) -> Self {
        Self { folder, attempt, extension: "log" }
    }

    /// The same attempt's transcript.
    pub fn of_entries(self) -> Self {
        Self { extension: "jsonl", ..self }
    }

    pub fn of_stage(self, stage: model::Stage) -> Self {
        Self { folder: self.folder.join(stage.as_str()), ..self }
    }

    pub fn writer(self) -> LogWriter {
        LogWriter { log: self, file: None, written: 0 }
    }

    fn segment(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{}.{number}.{}", self.attempt, self.extension))
    }

    fn screen(&self) -> PathBuf {
        self.folder.join(format!("{}.screen.log", self.attempt))
    }

    /// Stores what a worker's terminal shows, in place of what it showed before.
    pub fn save_screen(&self, text: &str) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(self.screen())?;
        Ok(())
    }

    pub fn screen_age(&self) -> Option<Duration> {
        fs::metadata(self.screen()).ok()?.modified().ok()?.elapsed().ok()
    }

    /// The page at `from`, or the end of the output.
    pub fn read(&self, from: Option<u64>) -> io::Result<LogPage> {
        if let Some(text) = found(fs::read_to_string(self.screen()))? {
            let end = text.len() as u64;
            return Ok(LogPage { text, start: 0, next: end, end, replaces: true });
        }
        let Stretch { bytes, start, end, ends_segment } = self.stretch(from)?;
        let whole = if ends_segment { bytes.len() } else { without_cut_character(&bytes) };
        let next = start + whole as u64;
        Ok(LogPage { text: plain_text(&bytes[..whole]), start, next, end, replaces: false })
    }

    /// At most the last `count` bytes, and when they were written.
    pub fn tail(&self, count: u64) -> Option<(Vec<u8>, std::time::SystemTime)> {
        let path = self.last_segment().ok()?.map_or(self.screen(), |last| self.segment(last));
        let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
        let about = file.metadata().ok()?;
        file.seek(SeekFrom::Start(about.len().saturating_sub(count))).ok()?;
        file.take(count).read_to_end(&mut bytes).ok()?;
        Some((bytes, about.modified().ok()?))
    }

    /// A page's worth of bytes at `from`, or at the end.
    pub fn stretch(&self, from: Option<u64>) -> io::Result<Stretch> {
        let Some(last) = self.last_segment()? else { return Ok(Stretch::default()) };
        let end = last * SEGMENT + fs::metadata(self.segment(last))?.len();
        let mut start = from.unwrap_or(end.saturating_sub(FIRST_PAGE)).min(end);
        if start >= SEGMENT {
            start = start.max((last + 1).saturating_sub(TAIL_SEGMENTS) * SEGMENT);
        }
        let mut bytes = Vec::new();
        if let Some(mut file) = found(File::open(self.segment(start / SEGMENT)))? {
            file.seek(SeekFrom::Start(start % SEGMENT))?;
            file.take(PAGE).read_to_end(&mut bytes)?;
        }
        let next = start + bytes.len() as u64;
        let ends_segment = !bytes.is_empty() && next.is_multiple_of(SEGMENT);
        Ok(Stretch { bytes, start, end: end.max(next), ends_segment })
    }

    fn last_segment(&self) -> io::Result<Option<u64>> {
        let prefix = format!("{}.", self.attempt);
        let names = found(fs::read_dir(&self.folder))?
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        Ok(names
            .filter_map(|name| {
                name.to_str()?
                    .strip_prefix(&prefix)?
                    .strip_suffix(self.extension)?
                    .strip_suffix('.')?
                    .parse()
                    .ok()
            })
            .max())
    }
}

impl LogWriter {
    /// Writes `line` so that it lies within one segment, and is never read in part.
    pub fn write_whole(&mut self, line: &[u8]) -> io::Result<()> {
        let room = (SEGMENT - self.written % SEGMENT) as usize;
        if line.len() > room {
            self.write(&vec![b'\n'; room])?;
        }
        self.write(line)
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (number, used) = (self.written / SEGMENT, self.written % SEGMENT);
            let file = match &mut self.file {
                Some(file) if used > 0 => file,
                slot => {
                    fs::create_dir_all(&self.log.folder)?;
                    if number > TAIL_SEGMENTS {
                        found(fs::remove_file(self.log.segment(number - TAIL_SEGMENTS)))?;
                    }
                    slot.insert(File::create(self.log.segment(number))?)
                }
            };
            let count = file.write(&bytes[..bytes.len().min((SEGMENT - used) as usize)])?;
            self.written += count as u64;
            bytes = &bytes[count..];
        }
        Ok(())
    }
}

fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The length up to a character that is only partly there, which the next page will have whole.
fn without_cut_character(bytes: &[u8]) -> usize {
    let is_cut = |start: &usize| {
        std::str::from_utf8(&bytes[*start..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (bytes.len().saturating_sub(3)..bytes.len()).find(is_cut).unwrap_or(bytes.len())
}

/// Text that is safe in a terminal or a page: no escape sequences, and no control characters but
/// line feeds and tabs.
pub fn plain_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let printable = anstream::adapter::strip_str(&text).flat_map(str::chars);
    printable
        .filter(|&character| !character.is_control() || matches!(character, '\n' | '\t'))
        .collect()
}

//! Tells when Orca may have changed, without calling it.
//!
//! Orca's write-ahead log gets a new time on every write and keeps it through reads. That is
//! internal to Orca, so it only brings reads forward: they also come round by themselves.

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};

use model::RunId;

use super::Orca;

const GLANCE: Duration = Duration::from_millis(150);
const WITHOUT_HINT: Duration = Duration::from_secs(2);
/// For each watcher there is, so that the calls of an idle server do not grow with its tabs.
const DESPITE_HINT: Duration = Duration::from_secs(30);

pub(super) struct Hint {
    file: Option<PathBuf>,
    watchers: AtomicU32,
    /// When each Run was last read.
    reads: Mutex<HashMap<RunId, Mark>>,
}

/// The hint as it stood just before a read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    modified: Option<SystemTime>,
    taken_at: Instant,
}

/// Counts as one watcher until it is dropped.
pub(crate) struct Watcher(Orca);

impl Hint {
    pub fn new(data_folder: Option<PathBuf>) -> Self {
        Self {
            file: data_folder.map(|folder| folder.join("orchestration.db-wal")),
            watchers: AtomicU32::new(0),
            reads: Mutex::default(),
        }
    }

    /// Notes that `run` was mirrored from a read that began at `mark`.
    pub fn note_read(&self, run: &RunId, mark: Mark) {
        self.recent_reads().insert(run.clone(), mark);
    }

    /// `run` was read a moment ago, and Orca has written nothing since.
    pub fn is_current(&self, run: &RunId) -> bool {
        let mark = self.recent_reads().get(run).copied();
        mark.is_some_and(|mark| mark.modified.is_some() && mark.modified == self.modified())
    }

    fn recent_reads(&self) -> MutexGuard<'_, HashMap<RunId, Mark>> {
        let mut reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        reads.retain(|_, mark| mark.taken_at.elapsed() < WITHOUT_HINT);
        reads
    }

    fn modified(&self) -> Option<SystemTime> {
        fs::metadata(self.file.as_ref()?).ok()?.modified().ok()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.hint.watchers.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Watcher {
    /// Returns when a read that began at `mark` is due to be repeated.
    pub async fn due(&self, mark: Mark) {
        let patience = || match mark.modified {
            Some(_) => DESPITE_HINT * self.0.hint.watchers.load(Ordering::Relaxed),
            None => WITHOUT_HINT,
        };
        self.0.written_or(mark, || mark.taken_at.elapsed() >= patience()).await;
    }
}

impl Orca {
    pub(crate) fn mark(&self) -> Mark {
        Mark { modified: self.hint.modified(), taken_at: Instant::now() }
    }

    pub(crate) fn watcher(&self) -> Watcher {
        self.hint.watchers.fetch_add(1, Ordering::Relaxed);
        Watcher(self.clone())
    }

    /// Returns after `wait`, or sooner if Orca writes, as it does when it starts.
    pub(crate) async fn written_within(&self, wait: Duration) {
        let mark = self.mark();
        self.written_or(mark, || mark.taken_at.elapsed() >= wait).await;
    }

    async fn written_or(&self, mark: Mark, is_time: impl Fn() -> bool) {
        loop {
            tokio::time::sleep(GLANCE).await;
            if self.hint.modified() != mark.modified || is_time() {
                return;
            }
        }
    }
}

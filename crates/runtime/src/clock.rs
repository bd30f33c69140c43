use std::time::{Duration, SystemTime, UNIX_EPOCH};

use model::Timestamp;

pub fn now() -> Timestamp {
    Timestamp(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
}

/// Waits between tries at something that is out of reach, longer each time.
#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(250);
    const LONGEST: Duration = Duration::from_secs(15);

    pub fn next_wait(&mut self) -> Duration {
        self.failures += 1;
        (Self::FIRST * (1 << (self.failures - 1).min(8))).min(Self::LONGEST)
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.next_wait()).await;
    }
}

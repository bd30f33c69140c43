//! The variables that tune how workers are watched.

use std::time::Duration;

use model::Problem;

use crate::Environment;

const SILENCE: &str = "ORCA_DAG_SILENCE";
const IDLE: &str = "ORCA_DAG_IDLE";
const HANDOVER: &str = "ORCA_DAG_HANDOVER";

/// Agents retry a failing model in silence for three minutes.
const USUAL_SILENCE: Duration = Duration::from_secs(10 * 60);
const USUAL_IDLE: Duration = Duration::from_secs(5 * 60);
const USUAL_HANDOVER_PERCENT: u64 = 80;

fn span(text: &str) -> Option<Duration> {
    humantime::parse_duration(text.trim()).ok()
}

fn percent(text: &str) -> Option<u64> {
    text.trim().trim_end_matches('%').parse().ok().filter(|&percent| percent <= 100)
}

impl Environment {
    pub(crate) fn silence(&self) -> Duration {
        self.get(SILENCE).and_then(span).unwrap_or(USUAL_SILENCE)
    }

    pub(crate) fn idle(&self) -> Duration {
        self.get(IDLE).and_then(span).unwrap_or(USUAL_IDLE)
    }

    pub(crate) fn handover_percent(&self) -> u64 {
        self.get(HANDOVER).and_then(percent).unwrap_or(USUAL_HANDOVER_PERCENT)
    }

    /// Names a value that cannot be read, which would otherwise count as the usual one.
    pub fn check_settings(&self) -> Result<(), Problem> {
        let check = |name, is_sound: fn(&str) -> bool, wanted| match self.get(name) {
            Some(text) if !is_sound(text) => {
                Err(Problem::new("bad_setting", format!("{name} must be {wanted}, not `{text}`")))
            }
            _ => Ok(()),
        };
        for name in [SILENCE, IDLE] {
            check(name, |text| span(text).is_some(), "a time with its unit, such as 10m")?;
        }
        check(HANDOVER, |text| percent(text).is_some(), "a percentage")
    }
}

//! What is kept of a Run that is not active, so that views across Runs need not replay it.

use model::{ItemId, Phase, Recorded, Run, RunId, RunInfo, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use super::{RunKey, Store};
use crate::{
    Error, Result,
    fleet::{self, FleetRow, Kin, Medians, Record},
};

/// Medians are of this many of a workflow's latest Runs.
const KIN_RUNS: u32 = 50;

/// An active Run is in memory, and is read from there.
pub(super) fn write(db: &Connection, key: RunKey, run: &Run) -> Result<()> {
    if run.is_active() {
        return Ok(());
    }
    let rows: Vec<_> = fleet::rows_of(run).into_iter().map(|(_, row)| row).collect();
    let kin = Kin::of(run);
    let digest = params![
        key.0,
        rows.iter().map(FleetRow::shown_until).max().unwrap_or_default().0,
        run.waiting_on_people() + run.in_phase(Phase::Working).len() > 0,
        kin.tasks,
        kin.objective,
        serde_json::to_string(&rows)?,
        serde_json::to_string(&fleet::figures_of(run))?,
    ];
    db.prepare_cached("INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?, ?)")?
        .execute(digest)?;
    Ok(())
}

impl Store {
    /// The Runs that waited for a person, or had another coordinator's worker, when last not active.
    pub fn in_play(&self) -> Result<Vec<RunId>> {
        let select = "SELECT id FROM digests JOIN runs USING (key) WHERE in_play";
        let mut select = self.db.prepare_cached(select)?;
        select.query_and_then([], |row| Ok(row.get::<_, String>(0)?.into()))?.collect()
    }

    /// The rows of the latest Runs that are not in `live`: enough of them to fill the fleet.
    pub fn finished_rows(&self, live: &[RunId], now: Timestamp) -> Result<Vec<FleetRow>> {
        let select = "SELECT id, shown_until, fleet_rows FROM digests JOIN runs USING (key)
                      WHERE shown_until > ? ORDER BY shown_until DESC";
        let mut select = self.db.prepare(select)?;
        let (mut digests, mut rows) = (select.query([now.0])?, Vec::<FleetRow>::new());
        let mut latest = Vec::new();
        while let Some(digest) = digests.next()? {
            // From here on no Run has a row that is later than those we have.
            let until = Timestamp(digest.get(1)?);
            if latest.get(fleet::FINISHED_ROWS).is_some_and(|&oldest| oldest > until) {
                break;
            }
            if !live.contains(&digest.get::<_, String>(0)?.into()) {
                let own: Vec<FleetRow> = serde_json::from_str(&digest.get::<_, String>(2)?)?;
                latest.extend(own.iter().filter(|row| !row.stays()).map(FleetRow::shown_until));
                latest.sort_by_key(|&until| std::cmp::Reverse(until));
                rows.extend(own);
            }
        }
        Ok(rows)
    }

    pub fn medians(&self, kin: &Kin) -> Result<Medians> {
        let select = "SELECT figures, kin = ?1 FROM digests WHERE kin = ?1 OR objective = ?2
                      ORDER BY key DESC LIMIT ?3";
        let mut select = self.db.prepare(select)?;
        let records =
            select.query_and_then(params![kin.tasks, kin.objective, KIN_RUNS], |row| {
                let record: Record = serde_json::from_str(&row.get::<_, String>(0)?)?;
                Ok(if row.get(1)? { record } else { record.of_tasks_only() })
            })?;
        Ok(Medians::of(&records.collect::<Result<Vec<Record>>>()?))
    }

    pub fn history(&self, id: &RunId) -> Result<(RunInfo, Vec<Recorded>)> {
        let (key, info) = self.row(id)?.ok_or_else(|| Error::NoSuchRun(id.clone()))?;
        Ok((info, self.events_after(key, 0)?))
    }

    /// The latest Run with an event that names `item`.
    pub fn run_that_asked(&self, item: &ItemId) -> Result<Option<RunId>> {
        let select = "SELECT id FROM runs WHERE key = (
                          SELECT place >> 32 FROM events WHERE instr(event, ?) ORDER BY place DESC LIMIT 1)";
        let field = serde_json::to_string(item)?;
        let id = self.db.query_row(select, [field], |row| row.get::<_, String>(0));
        Ok(id.optional()?.map(RunId::from))
    }
}

//! The SQLite database: each Run's events, and a summary row written in the same transaction.

mod digests;

use std::path::Path;

use model::{Recorded, Run, RunId, RunSummary, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use crate::{Error, Result};

/// Each takes the database from the format of its position to the next. Add; never edit.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE runs (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        info TEXT NOT NULL,
        summary TEXT NOT NULL,
        needs_attention INTEGER NOT NULL
    ) STRICT;
    -- `place` is the Run's key times 2^32 plus the event's number, so an append updates no index.
    CREATE TABLE events (
        place INTEGER PRIMARY KEY,
        version INTEGER NOT NULL,
        at INTEGER NOT NULL,
        event TEXT NOT NULL
    ) STRICT;
    -- What the fleet and reports need of a Run that is not active, so that it is not replayed.
    CREATE TABLE digests (
        key INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        shown_until INTEGER NOT NULL,
        in_play INTEGER NOT NULL,
        kin TEXT NOT NULL,
        objective TEXT NOT NULL,
        fleet_rows TEXT NOT NULL,
        figures TEXT NOT NULL
    ) STRICT;
    CREATE INDEX digests_by_time ON digests (shown_until);
    CREATE INDEX digests_by_kin ON digests (kin);
    CREATE INDEX digests_by_objective ON digests (objective);
    CREATE INDEX digests_in_play ON digests (key) WHERE in_play;
"];
const FORMAT: u32 = MIGRATIONS.len() as u32;
const LAST_SEQ: u64 = u32::MAX as u64;

/// A Run's row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RunKey(u64);

impl RunKey {
    fn place(self, seq: u64) -> u64 {
        self.0 << 32 | seq.min(LAST_SEQ)
    }
}

/// What a commit must survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Durability {
    /// The death of this process.
    Crash,
    /// A power cut too, at the cost of waiting for the disk. For what people decide.
    PowerLoss,
}

pub(crate) struct Store {
    db: Connection,
    durability: Durability,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let mut db = Connection::open(path)?;
        let found: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if found > FORMAT {
            return Err(Error::NewerStore { found, known: FORMAT });
        }
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")?;
        for (migration, format) in MIGRATIONS.iter().zip(1..).skip(found as usize) {
            let transaction = db.transaction()?;
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", format)?;
            transaction.commit()?;
        }
        Ok(Self { db, durability: Durability::Crash })
    }

    /// Appends `events`, of which `run` is the result. Without a `key` the Run is new.
    pub fn append(
        &mut self,
        key: Option<RunKey>,
        run: &Run,
        events: &[Recorded],
        durability: Durability,
    ) -> Result<RunKey> {
        if std::mem::replace(&mut self.durability, durability) != durability {
            self.db.pragma_update(
                None,
                "synchronous",
                if durability == Durability::Crash { "NORMAL" } else { "FULL" },
            )?;
        }
        let transaction = self.db.transaction()?;
        let (summary, attention) = (serde_json::to_string(&run.summary())?, run.needs_attention());
        let key = match key {
            Some(key) => {
                let update = "UPDATE runs SET summary = ?2, needs_attention = ?3
                              WHERE key = ?1 AND (summary != ?2 OR needs_attention != ?3)";
                transaction.prepare_cached(update)?.execute(params![key.0, summary, attention])?;
                key
            }
            None => {
                let insert = "INSERT INTO runs (id, info, summary, needs_attention) VALUES (?, ?, ?, ?) RETURNING key";
                let row = params![
                    run.id().as_str(),
                    serde_json::to_string(&run.info)?,
                    summary,
                    attention
                ];
                RunKey(transaction.query_row(insert, row, |row| row.get(0))?)
            }
        };
        let mut insert = transaction.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?)")?;
        for Recorded { seq, at, event } in events {
            insert.execute(params![
                key.place(*seq),
                FORMAT,
                at.0,
                serde_json::to_string(event)?
            ])?;
        }
        drop(insert);
        digests::write(&transaction, key, run)?;
        transaction.commit()?;
        Ok(key)
    }

    pub fn delete(&mut self, key: RunKey) -> Result<()> {
        let transaction = self.db.transaction()?;
        transaction.execute(
            "DELETE FROM events WHERE place BETWEEN ? AND ?",
            [key.place(0), key.place(LAST_SEQ)],
        )?;
        transaction.execute("DELETE FROM runs WHERE key = ?", [key.0])?;
        Ok(transaction.commit()?)
    }

    /// Moves all that is in the log into the database's own file, so that a copy of that is whole.
    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    pub fn drop_cache(&self) {
        self.db.release_memory().ok();
    }

    fn row(&self, id: &RunId) -> Result<Option<(RunKey, model::RunInfo)>> {
        let select = "SELECT key, info FROM runs WHERE id = ?";
        let row = self.db.query_row(select, [id.as_str()], |row| {
            Ok((RunKey(row.get(0)?), row.get::<_, String>(1)?))
        });
        row.optional()?.map(|(key, info)| Ok((key, serde_json::from_str(&info)?))).transpose()
    }

    /// Replays a Run.
    pub fn load(&self, id: &RunId) -> Result<Option<(RunKey, Run)>> {
        let Some((key, info)) = self.row(id)? else { return Ok(None) };
        let mut run = Run::new(info);
        for recorded in self.events_after(key, 0)? {
            run.apply(&recorded);
        }
        Ok(Some((key, run)))
    }

    pub fn events_after(&self, key: RunKey, seq: u64) -> Result<Vec<Recorded>> {
        let select =
            "SELECT place, at, event FROM events WHERE place > ? AND place <= ? ORDER BY place";
        let mut select = self.db.prepare_cached(select)?;
        let rows = select.query_and_then([key.place(seq), key.place(LAST_SEQ)], |row| {
            let event = serde_json::from_str(&row.get::<_, String>(2)?)?;
            Ok(Recorded {
                seq: row.get::<_, u64>(0)? & LAST_SEQ,
                at: Timestamp(row.get(1)?),
                event,
            })
        })?;
        rows.collect()
    }

    /// Newest first.
    pub fn summaries(&self) -> Result<Vec<RunSummary>> {
        let mut select = self.db.prepare_cached("SELECT summary FROM runs ORDER BY key DESC")?;
        select
            .query_and_then([], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?
            .collect()
    }

    /// The only Runs that a start-up replays.
    pub fn needing_attention(&self) -> Result<Vec<RunId>> {
        let mut select = self.db.prepare("SELECT id FROM runs WHERE needs_attention")?;
        select.query_and_then([], |row| Ok(row.get::<_, String>(0)?.into()))?.collect()
    }
}

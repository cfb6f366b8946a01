//! The index's tables from which a long session's projection goes on, and which hold its turns one by one.

use inbox::LogId;
use projector::Turn;
use projector::internal::{Checkpoint, Earlier, StoredTurn, read_stored_turn};
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::index::{damaged, from_json, to_json};
use crate::{Error, Index};

/// A flush replaces a session's state, adds a row of ties, and writes only its last turns.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE checkpoints (log TEXT PRIMARY KEY, state TEXT NOT NULL);
    CREATE TABLE ties (log TEXT NOT NULL, ties BLOB NOT NULL);
    CREATE INDEX ties_by_log ON ties (log);
    CREATE TABLE stored_turns (log TEXT NOT NULL, turn INTEGER NOT NULL, files TEXT NOT NULL, bytes BLOB NOT NULL);
    CREATE INDEX stored_turns_by_log ON stored_turns (log, turn, files);
    CREATE TABLE turn_summaries (log TEXT NOT NULL, turn INTEGER NOT NULL, bytes BLOB NOT NULL);
    CREATE INDEX turn_summaries_by_log ON turn_summaries (log, turn);
";

impl Index {
    /// A session's checkpoint.
    pub fn checkpoint<T: DeserializeOwned>(&self, log: &LogId) -> Result<Option<T>, Error> {
        let sql = "SELECT state FROM checkpoints WHERE log = ?";
        Ok(self.rows::<_, Vec<T>>(sql, [log.to_string()], |row| from_json(row, 0))?.pop())
    }

    /// What a session's checkpoint needs beside it.
    pub fn earlier(&self, log: &LogId, checkpoint: &Checkpoint) -> Result<Earlier, Error> {
        self.with_small_cache(|| self.read_earlier(&log.to_string(), checkpoint))
    }

    fn read_earlier(&self, log: &str, checkpoint: &Checkpoint) -> Result<Earlier, Error> {
        let mut earlier = Earlier::with_capacity(checkpoint.settled_turns());
        self.rows::<_, ()>("SELECT ties FROM ties WHERE log = ?", [log], |row| {
            earlier.ties.extend(row.get_ref(0)?.as_blob()?.as_chunks().0.iter().copied().map(u64::from_le_bytes));
            Ok(())
        })?;
        let sql = "SELECT bytes FROM turn_summaries WHERE log = ? AND turn < ? ORDER BY turn";
        let add = |row: &rusqlite::Row<'_>| earlier.add_summary(row.get_ref(0)?.as_blob()?).map_err(damaged);
        self.rows::<_, ()>(sql, params![log, checkpoint.settled_turns() as i64], add)?;
        for &index in checkpoint.whole_turns() {
            earlier.set_whole(index, self.stored_turn(log, index as u32)?);
        }
        Ok(earlier)
    }

    /// Replaces a session's checkpoint, and adds to its ties.
    pub fn set_checkpoint(&self, log: &LogId, state: &impl Serialize, ties: &[u64]) -> Result<(), Error> {
        let (log, ties) = (log.to_string(), Vec::from_iter(ties.iter().flat_map(|tie| tie.to_le_bytes())));
        self.overwriting(|| self.run("REPLACE INTO checkpoints VALUES (?, ?)", [&log, &to_json(state)?]))?;
        self.run("INSERT INTO ties VALUES (?, ?)", params![log, ties])
    }

    /// Removes a session's checkpoint and ties.
    pub fn remove_checkpoint(&self, log: &LogId) -> Result<(), Error> {
        let log = log.to_string();
        if self.statement("SELECT 1 FROM checkpoints WHERE log = ?")?.exists([&log])? {
            self.overwriting(|| self.run("DELETE FROM checkpoints WHERE log = ?", [&log]))?;
            self.run("DELETE FROM ties WHERE log = ?", [&log])?;
        }
        Ok(())
    }

    /// A checkpoint holds the output of recent calls, which must not stay in free pages after a prune.
    fn overwriting(&self, change: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let set = |state| self.set_pragma("secure_delete", state);
        set("ON").and_then(|()| change()).and_then(|()| set("OFF"))
    }

    /// Replaces a session's stored turns from the index `first` on.
    pub fn set_stored_turns(
        &self,
        log: &LogId,
        first: usize,
        turns: impl Iterator<Item = StoredTurn>,
    ) -> Result<(), Error> {
        let log = log.to_string();
        ["stored_turns", "turn_summaries"].iter().try_for_each(|table| self.remove_turns(table, &log, first))?;
        (first as i64..).zip(turns).try_for_each(|(index, StoredTurn { files, summary, whole })| {
            self.run("INSERT INTO turn_summaries VALUES (?, ?, ?)", params![log, index, summary])?;
            self.run("INSERT INTO stored_turns VALUES (?, ?, ?, ?)", params![log, index, files, whole])
        })
    }

    /// Removes a session's rows from the turn with the index `first` on, in a table that has them turn by turn.
    pub(crate) fn remove_turns(&self, table: &str, log: &str, first: usize) -> Result<(), Error> {
        self.run(&format!("DELETE FROM {table} WHERE log = ? AND turn >= ?"), params![log, first as i64])
    }

    /// The index of each stored turn in which a file changed that `is_wanted`, or `None` if no turns are stored.
    pub(crate) fn turns_changing(
        &self,
        log: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<Vec<u32>>, Error> {
        let sql = "SELECT turn, files FROM stored_turns WHERE log = ? ORDER BY turn";
        let turns: Vec<Option<u32>> = self.rows(sql, [log], |row| {
            row.get_ref(1)?.as_str()?.split_terminator('\0').any(&is_wanted).then(|| row.get(0)).transpose()
        })?;
        Ok((!turns.is_empty()).then(|| turns.into_iter().flatten().collect()))
    }

    pub(crate) fn stored_turn(&self, log: &str, index: u32) -> Result<Turn, Error> {
        let sql = "SELECT bytes FROM stored_turns WHERE log = ? AND turn = ?";
        self.row(sql, params![log, index], |row| read_stored_turn(row.get_ref(0)?.as_blob()?).map_err(damaged))
    }
}

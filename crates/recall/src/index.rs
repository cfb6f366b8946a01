//! The list of sessions, and what ties them into families, projects and days.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use camino::Utf8Path;
use envelope::{Key, StartedBy, Timestamp};
use inbox::files::{self, At};
use inbox::{Extent, LogId};
use jiff::civil::Date;
use projector::{Digest, Place};
use rusqlite::config::DbConfig;
use rusqlite::types::Type;
use rusqlite::{CachedStatement, Connection, OpenFlags, OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;

use crate::{Error, activity, checkpoints, commands, ledger, related, review, search, usage};

/// Part of every stamp, so that a change to the tables rebuilds them.
const SCHEMA_VERSION: u32 = 35;
const SCHEMA: &str = "
    CREATE TABLE stamp (value TEXT NOT NULL);
    CREATE TABLE logs (log TEXT PRIMARY KEY, extent INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE anchors (anchor INTEGER, is_passive INTEGER, log TEXT, PRIMARY KEY (anchor, is_passive, log)) WITHOUT ROWID;
    CREATE INDEX anchors_by_log ON anchors (log);
    CREATE TABLE sessions (
        log TEXT PRIMARY KEY, id TEXT NOT NULL, project TEXT NOT NULL, stem TEXT NOT NULL, place TEXT NOT NULL,
        started INTEGER NOT NULL, last_active INTEGER NOT NULL, digest TEXT NOT NULL, started_by TEXT NOT NULL
    );
    CREATE INDEX sessions_by_id ON sessions (id);
    CREATE INDEX sessions_by_log ON sessions (log, project, last_active);
    CREATE INDEX sessions_by_place ON sessions (place, project, started);
    CREATE INDEX sessions_by_project ON sessions (project, last_active, log);
    CREATE INDEX sessions_by_starter ON sessions (project, started_by, last_active);
    CREATE INDEX sessions_by_activity ON sessions (last_active);
    CREATE INDEX sessions_by_stem ON sessions (stem);
    CREATE TABLE days (day TEXT, log TEXT, PRIMARY KEY (day, log)) WITHOUT ROWID;
    CREATE INDEX days_by_log ON days (log);
";
/// For work that reads most pages once, where fresh memory for each costs more than reading a few again.
const SMALL_CACHE: &str = "64";
/// SQLite's default.
const USUAL_CACHE: &str = "-2000";
const ENTRIES: &str = "SELECT log, project, stem, place, digest FROM sessions";

/// A session in which something happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its log.
    pub log: LogId,
    /// Its project's name.
    pub project: String,
    /// The name of its note and ledger, without `.md`.
    pub stem: String,
    /// Where it ran.
    pub place: Place,
    /// What happened.
    pub digest: Digest,
}

impl Entry {
    /// Its note, relative to the vault.
    pub fn note(&self) -> String {
        format!("{}/sessions/{}.md", self.project, self.stem)
    }

    /// Its ledger, relative to the vault.
    pub fn ledger(&self) -> String {
        format!("{}/ledgers/{}.md", self.project, self.stem)
    }
}

/// The index of a store.
#[derive(Debug)]
pub struct Index {
    db: Connection,
}

impl Index {
    /// Opens the index to write to it, creating an empty one if there is none.
    pub fn open(path: &Utf8Path) -> Result<Self, Error> {
        let index = Self::writable(path)?;
        // This keeps the `-wal` and `-shm` files, which a reader on a full or read-only disk could not create.
        index.db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        index.db.execute_batch("PRAGMA journal_mode = WAL; SELECT 1 FROM sqlite_schema")?;
        Ok(index)
    }

    /// Opens one read-only transaction. Unless it `may_wait`, it fails while SQLite recovers from a crash.
    pub fn open_snapshot(path: &Utf8Path, may_wait: bool) -> Result<Self, Error> {
        let begin = |name: &str| {
            let index = Self::connect(name, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
            if !may_wait {
                index.db.busy_timeout(Duration::ZERO)?;
                index.set_pragma("cache_size", SMALL_CACHE)?;
            }
            index.db.execute_batch("BEGIN; SELECT 1 FROM sqlite_schema")?;
            Ok::<_, Error>(index)
        };
        let escaped = path.as_str().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        loop {
            let file = file_id(path);
            // The first reader fills the `-shm` file anew, for which a full disk may have no room.
            let index = begin(path.as_str()).or_else(|_| begin(&format!("file:{escaped}?readonly_shm=1")));
            // SQLite opens the side files by name, so they are another index's if this one was replaced meanwhile.
            if file == file_id(path) {
                return index;
            }
        }
    }

    /// Begins a new index where there is none, with its transaction open. Nobody reads it until it is
    /// [renamed](Self::rename), so it needs no journal.
    pub fn create(path: &Utf8Path, stamp: &str) -> Result<Self, Error> {
        let index = Self::writable(path)?;
        index.db.execute_batch("PRAGMA journal_mode = OFF")?;
        index.begin()?;
        let tables = [
            SCHEMA,
            activity::SCHEMA,
            checkpoints::SCHEMA,
            commands::SCHEMA,
            ledger::SCHEMA,
            ledger::EDITS_SCHEMA,
            related::SCHEMA,
            review::SCHEMA,
            search::SCHEMA,
            search::PAGES_SCHEMA,
            usage::SCHEMA,
        ];
        index.db.execute_batch(&tables.concat())?;
        index.run("INSERT INTO stamp VALUES (?)", [format!("{SCHEMA_VERSION} {stamp}")])?;
        Ok(index)
    }

    /// Puts this index, which was created at `from` and committed, in the place of the one at `to`.
    pub fn rename(self, from: &Utf8Path, to: &Utf8Path) -> Result<(), Error> {
        self.db.execute_batch("PRAGMA journal_mode = WAL")?;
        drop(self);
        Self::discard(to)?;
        files::rename(from, to).at("replace", to)?;
        Self::open(to).map(drop)
    }

    /// Replaces the index with a copy of its rows, since deleted ones leave their words in free pages, in the
    /// write-ahead log and among the postings. A reader keeps the old file, and so holds up nothing.
    pub fn erase_deleted(path: &Utf8Path) -> Result<(), Error> {
        let (index, copy) = (Self::open(path)?, files::temporary(path));
        // The file is about to go, so nothing need be written back to it.
        index.db.pragma_update(None, "wal_autocheckpoint", 0)?;
        // The first may only finish a merge that began before the rows were deleted.
        (0..2).try_for_each(|_| index.run("INSERT INTO postings (postings) VALUES ('optimize')", []))?;
        Self::discard(&copy)?;
        files::touch(&copy)?;
        let copied = index.run("VACUUM INTO ?", [copy.as_str()]);
        drop(index);
        copied.and_then(|()| Self::writable(&copy)?.rename(&copy, path)).inspect_err(|_| drop(Self::discard(&copy)))
    }

    /// Removes the index and its side files. On Windows it waits for readers, so the caller must not be one.
    pub fn discard(path: &Utf8Path) -> Result<(), Error> {
        Ok(["", "-wal", "-shm", "-journal"]
            .iter()
            .try_for_each(|end| files::remove(format!("{path}{end}").as_ref()))?)
    }

    fn writable(path: &Utf8Path) -> Result<Self, Error> {
        // SQLite would create it readable by all, and gives its side files the same mode. Closing a second handle to an
        // existing file would drop this process's locks on it.
        if !path.exists() {
            files::touch(path)?;
        }
        let index = Self::connect(path.as_str(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        index.db.execute_batch("PRAGMA synchronous = NORMAL")?;
        Ok(index)
    }

    fn connect(name: &str, flags: OpenFlags) -> Result<Self, Error> {
        let db = Connection::open_with_flags(name, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        db.busy_timeout(Duration::from_secs(120))?;
        db.set_prepared_statement_cache_capacity(64);
        db.execute_batch("PRAGMA temp_store = MEMORY")?;
        Ok(Self { db })
    }

    /// The stamp that it was created with, unless it is empty, damaged or has other tables than today's.
    pub fn stamp(&self) -> Option<String> {
        let stored: String = self.db.query_row("SELECT value FROM stamp", [], |row| row.get(0)).ok()?;
        stored.strip_prefix(&format!("{SCHEMA_VERSION} ")).map(str::to_owned)
    }

    /// Starts the one transaction of a flush.
    pub fn begin(&self) -> Result<(), Error> {
        Ok(self.db.execute_batch("BEGIN IMMEDIATE")?)
    }

    /// Makes the flush's changes visible, and empties the write-ahead log unless a reader still needs it.
    pub fn commit(&self) -> Result<(), Error> {
        self.db.execute_batch("COMMIT")?;
        self.db.busy_timeout(Duration::ZERO)?;
        Ok(self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// How far each log reached when it was last projected.
    pub fn extents(&self) -> Result<BTreeMap<LogId, i64>, Error> {
        self.rows("SELECT log, extent FROM logs", [], |row| Ok((log(row)?, row.get(1)?)))
    }

    /// How far one log reached when it was last projected.
    pub fn extent(&self, log: &LogId) -> Result<i64, Error> {
        let extents: Vec<i64> =
            self.rows("SELECT extent FROM logs WHERE log = ?", [log.to_string()], |row| row.get(0))?;
        Ok(extents.first().copied().unwrap_or(0))
    }

    /// Notes that a log has been projected this far.
    pub fn set_extent(&self, log: &LogId, extent: Extent) -> Result<(), Error> {
        self.run("REPLACE INTO logs VALUES (?, ?)", params![log.to_string(), i64::from(extent)])
    }

    /// Adds keys that a session would share with its copies, and returns whether any ties it to another session. Two
    /// sessions are not tied by one that is passive in both.
    pub fn add_anchors(&self, log: &LogId, anchors: &[Key], is_passive: bool) -> Result<bool, Error> {
        let (log, mut is_tied) = (log.to_string(), false);
        let mut insert = self.statement("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?)")?;
        let mut others =
            self.statement("SELECT 1 FROM anchors WHERE anchor = ? AND is_passive <= 1 - ? AND log != ?")?;
        for &key in anchors {
            let values = params![number(key), is_passive, log];
            insert.execute(values)?;
            is_tied = is_tied || others.exists(values)?;
        }
        Ok(is_tied)
    }

    /// Unties a session from all others, until its anchors are added again.
    pub fn remove_anchors(&self, log: &LogId) -> Result<(), Error> {
        self.run("DELETE FROM anchors WHERE log = ?", [log.to_string()])
    }

    /// A session and all that it is tied to by shared anchors, however indirectly.
    pub fn family(&self, member: &LogId) -> Result<BTreeSet<LogId>, Error> {
        let sql = "WITH RECURSIVE family (log) AS (
                       VALUES (?) UNION SELECT other.log FROM family
                       CROSS JOIN anchors own ON own.log = family.log
                       CROSS JOIN anchors other
                           ON other.anchor = own.anchor AND other.is_passive <= 1 - own.is_passive AND other.log != own.log
                   ) SELECT log FROM family";
        self.rows(sql, [member.to_string()], log)
    }

    /// Takes a session off the list, and returns what was there.
    pub fn take(&self, log: &LogId) -> Result<Option<Entry>, Error> {
        let (old, log) = (self.entry(log)?, log.to_string());
        if old.is_some() {
            self.run("DELETE FROM sessions WHERE log = ?", [&log])?;
            self.run("DELETE FROM days WHERE log = ?", [&log])?;
        }
        Ok(old)
    }

    /// Lists a session that is not on the list.
    pub fn insert(&self, entry: &Entry) -> Result<(), Error> {
        let Entry { log, project, stem, place, digest } = entry;
        let (log, started, last) =
            (log.to_string(), digest.started.as_microsecond(), digest.last_active.as_microsecond());
        let started_by = digest.started_by.as_str();
        let values =
            params![log, digest.id, project, stem, to_json(place)?, started, last, to_json(digest)?, started_by];
        self.run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        digest.days.iter().try_for_each(|day| self.run("INSERT INTO days VALUES (?, ?)", [&day.date.to_string(), &log]))
    }

    /// Whether a log is that of a listed session, and not a decision's or one in which nothing happened.
    pub fn is_listed(&self, log: &LogId) -> Result<bool, Error> {
        Ok(self.statement("SELECT 1 FROM sessions WHERE log = ?")?.exists([log.to_string()])?)
    }

    /// The id of every listed session.
    pub fn session_ids(&self) -> Result<Vec<String>, Error> {
        self.rows("SELECT id FROM sessions", [], |row| row.get(0))
    }

    /// One session.
    pub fn entry(&self, log: &LogId) -> Result<Option<Entry>, Error> {
        let mut select = self.db.prepare_cached(&format!("{ENTRIES} WHERE log = ?"))?;
        Ok(select.query_row([log.to_string()], entry).optional()?)
    }

    /// The sessions of one project or of all, in the order in which they began.
    pub fn entries(&self, project: Option<&str>) -> Result<Vec<Entry>, Error> {
        self.rows(&format!("{ENTRIES} WHERE ?1 IS NULL OR project = ?1 ORDER BY started, log"), [project], entry)
    }

    /// The sessions that have not been active since a time, and those that have.
    pub fn idle_and_active(&self, since: Timestamp) -> Result<(BTreeSet<LogId>, BTreeSet<LogId>), Error> {
        let logs = |test| {
            let sql = format!("SELECT log FROM sessions INDEXED BY sessions_by_log WHERE last_active {test} ?");
            self.rows(&sql, [since.as_microsecond()], log)
        };
        Ok((logs("<")?, logs(">=")?))
    }

    /// The sessions that were last active in one project or in all, newest first.
    pub fn latest(&self, project: Option<&str>, count: u32) -> Result<Vec<Entry>, Error> {
        self.latest_after(project, 0, count)
    }

    /// The same, without the `skipped` newest.
    pub fn latest_after(&self, project: Option<&str>, skipped: u32, count: u32) -> Result<Vec<Entry>, Error> {
        let filter = if project.is_some() { "project = ?1" } else { "?1 IS NULL" };
        let sql = format!("{ENTRIES} WHERE {filter} ORDER BY last_active DESC, log LIMIT ?2 OFFSET ?3");
        self.rows(&sql, params![project, count, skipped], entry)
    }

    /// A project's last active sessions among those that a person, or a program, started.
    pub(crate) fn latest_by(&self, project: &str, started_by: StartedBy, count: u32) -> Result<Vec<Entry>, Error> {
        let sql = format!("{ENTRIES} WHERE project = ? AND started_by = ? ORDER BY last_active DESC, log LIMIT ?");
        self.rows(&sql, params![project, started_by.as_str(), count], entry)
    }

    /// The sessions whose id, or whose note's name, starts with `prefix`.
    pub fn matching(&self, prefix: &str) -> Result<Vec<Entry>, Error> {
        let by_id: Vec<_> =
            self.rows(&format!("{ENTRIES} WHERE id >= ?1 AND id < ?1 || char(1114111)"), [prefix], entry)?;
        if by_id.is_empty() {
            self.rows(&format!("{ENTRIES} WHERE stem >= ?1 AND stem < ?1 || char(1114111)"), [prefix], entry)
        } else {
            Ok(by_id)
        }
    }

    /// The id and log of each of a project's sessions.
    pub fn ids(&self, project: &str) -> Result<Vec<(String, LogId)>, Error> {
        self.rows("SELECT log, id FROM sessions WHERE project = ?", [project], |row| Ok((row.get(1)?, log(row)?)))
    }

    /// The sessions that were active on a day.
    pub fn on_day(&self, day: Date) -> Result<Vec<Entry>, Error> {
        self.rows(&format!("{ENTRIES} WHERE log IN (SELECT log FROM days WHERE day = ?)"), [day.to_string()], entry)
    }

    /// Each place where a session ran, and when the first began.
    pub fn places(&self) -> Result<Vec<(Place, Timestamp)>, Error> {
        // This leaps from one value to the next, where `GROUP BY` would visit every session.
        let sql = "WITH RECURSIVE places (at) AS (
                       SELECT min(place) FROM sessions
                       UNION ALL SELECT (SELECT min(place) FROM sessions WHERE place > at) FROM places WHERE at NOT NULL
                   ), filed (at, name) AS (
                       SELECT at, (SELECT min(project) FROM sessions WHERE place = at) FROM places
                       UNION ALL SELECT at, (SELECT min(project) FROM sessions WHERE place = at AND project > name)
                       FROM filed WHERE name NOT NULL
                   ) SELECT at, min((SELECT min(started) FROM sessions WHERE place = at AND project = name))
                   FROM filed WHERE name NOT NULL GROUP BY at";
        self.rows(sql, [], |row| Ok((from_json(row, 0)?, Timestamp::from_microsecond(row.get(1)?).map_err(damaged)?)))
    }

    /// The sessions at a place that are filed under another name than `project`.
    pub fn misfiled(&self, place: &Place, project: &str) -> Result<Vec<LogId>, Error> {
        // Two ranges, since `!=` would visit every session there.
        let sql = "SELECT log FROM sessions WHERE place = ?1 AND project < ?2
                   UNION ALL SELECT log FROM sessions WHERE place = ?1 AND project > ?2";
        self.rows(sql, [&to_json(place)?, project], log)
    }

    /// Every project's name, in order, at a cost that does not grow with their sessions.
    pub fn project_names(&self) -> Result<Vec<String>, Error> {
        let sql = "WITH RECURSIVE names (name) AS (
                       SELECT min(project) FROM sessions
                       UNION ALL SELECT (SELECT min(project) FROM sessions WHERE project > name) FROM names WHERE name NOT NULL
                   ) SELECT name FROM names WHERE name NOT NULL";
        self.rows(sql, [], |row| row.get(0))
    }

    /// Every project's name, with its number of sessions.
    pub fn projects(&self) -> Result<BTreeMap<String, u32>, Error> {
        self.rows("SELECT project, count(*) FROM sessions GROUP BY project", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn run(&self, sql: &str, values: impl Params) -> Result<(), Error> {
        Ok(self.db.prepare_cached(sql)?.execute(values).map(drop)?)
    }

    pub(crate) fn set_pragma(&self, name: &str, value: &str) -> Result<(), Error> {
        Ok(self.db.pragma_update(None, name, value)?)
    }

    pub(crate) fn with_small_cache<T>(&self, read: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let result = self.set_pragma("cache_size", SMALL_CACHE).and_then(|()| read());
        self.set_pragma("cache_size", USUAL_CACHE).and(result)
    }

    pub(crate) fn statement(&self, sql: &str) -> Result<CachedStatement<'_>, Error> {
        Ok(self.db.prepare_cached(sql)?)
    }

    /// A row that must be there.
    pub(crate) fn row<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        Ok(self.statement(sql)?.query_row(values, read)?)
    }

    pub(crate) fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<C, Error> {
        Ok(self.db.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

/// Windows cannot replace a file that is open, so there the answer need not differ.
fn file_id(path: &Utf8Path) -> Option<u64> {
    #[cfg(unix)]
    return path.metadata().ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file));
    #[cfg(not(unix))]
    path.exists().then_some(0)
}

fn entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        log: log(row)?,
        project: row.get(1)?,
        stem: row.get(2)?,
        place: from_json(row, 3)?,
        digest: from_json(row, 4)?,
    })
}

/// The start of a key, as a column holds it.
pub(crate) fn number(key: Key) -> i64 {
    i64::from_be_bytes(std::array::from_fn(|at| key.as_bytes()[at]))
}

pub(crate) fn log(row: &Row<'_>) -> rusqlite::Result<LogId> {
    LogId::parse(row.get_ref(0)?.as_str()?).ok_or_else(|| damaged("not a log's name"))
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<String, Error> {
    Ok(serde_json::to_string(value)?)
}

pub(crate) fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(damaged)
}

pub(crate) fn damaged(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into())
}

//! Control records about single observations. A fork copies its parent's records under the same keys, so a limit on
//! a key holds for every copy.
//!
//! A prune adds a limit for every event, so the file grows with history. A [`KeyTable`] stands for all but its end.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::PoisonError;

use camino::Utf8PathBuf;
use envelope::Key;
use redact::Level;
use serde::{Deserialize, Serialize};

use crate::control::each_record;
use crate::files::{self, At};
use crate::key_table::{self, KeyTable};
use crate::{Error, Inbox, LogId};

const FILE: &str = "records";
/// So much is parsed in less time than a hook takes to sync.
const UNINDEXED_BYTES: u64 = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The most that may be stored; `None` is nothing.
    ceiling: Option<Level>,
    /// The session that the limit does not bind, because its own controls cover the records.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    except: Option<String>,
    keys: Vec<Key>,
}

impl Entry {
    /// Its limit, on each of its keys and on one that stands for the session that it was made for.
    fn limits(self) -> impl Iterator<Item = (Key, Limit)> {
        let limit = Limit { ceiling: self.ceiling, except: self.except.as_deref().and_then(LogId::parse) };
        self.keys.into_iter().chain(limit.except.as_ref().map(owner_key)).map(move |key| (key, limit.clone()))
    }
}

fn owner_key(owner: &LogId) -> Key {
    Key::of(["owner of limits", &owner.to_string()])
}

#[derive(Clone, Debug, PartialEq)]
struct Limit {
    ceiling: Option<Level>,
    except: Option<LogId>,
}

/// What is known of each machine's file.
pub(crate) type Cache = HashMap<String, Known>;

#[derive(Debug)]
pub(crate) struct Known {
    path: Utf8PathBuf,
    table: Option<KeyTable>,
    /// The limits after those in the table, up to the offset `read`.
    latest: RecordLimits,
    read: u64,
}

impl Known {
    fn read_on(&mut self) -> Result<(), Error> {
        if files::len(&self.path) > self.read {
            let add = |entry: Entry, _| entry.limits().for_each(|(key, limit)| self.latest.add(key, limit));
            self.read = each_record(&self.path, self.read..u64::MAX, add)?;
        }
        Ok(())
    }

    fn find(&self, keys: &HashSet<Key>, found: &mut RecordLimits) -> Result<(), Error> {
        let mut lines = BTreeSet::new();
        for key in keys {
            self.latest.of(key).for_each(|limit| found.add(*key, limit.clone()));
            if let Some(table) = &self.table {
                lines.extend(table.lines(key).at("look up a record of", &self.path)?);
            }
        }
        for line in lines {
            each_record(&self.path, line..line + 1, |entry: Entry, _| {
                entry.limits().filter(|(key, _)| keys.contains(key)).for_each(|(key, limit)| found.add(key, limit));
            })?;
        }
        Ok(())
    }
}

/// The limits, from every machine, on the records that [`Inbox::record_limits`] was asked about.
#[derive(Debug, Default)]
pub struct RecordLimits {
    limits: HashMap<Key, Vec<Limit>>,
    store_has_any: bool,
}

impl RecordLimits {
    /// Whether any record of the store has a limit, asked about or not.
    pub fn store_has_any(&self) -> bool {
        self.store_has_any
    }

    /// Whether [`Inbox::keep_out_records`] was given this record.
    pub fn keeps_out(&self, key: &Key) -> bool {
        self.of(key).any(|limit| limit.ceiling.is_none() && limit.except.is_none())
    }

    /// The most that `session` may store of this record; `None` is nothing.
    pub fn ceiling(&self, key: &Key, session: &LogId) -> Option<Level> {
        self.lowest(key, |_, owner| owner != Some(session))
    }

    /// The lowest of the limits on a record that `binds` picks, by their ceiling and the session that they were made for.
    pub fn lowest(&self, key: &Key, binds: impl Fn(Option<Level>, Option<&LogId>) -> bool) -> Option<Level> {
        let binding = self.of(key).filter(|it| binds(it.ceiling, it.except.as_ref()));
        binding.map(|limit| limit.ceiling).min().unwrap_or(Some(Level::Full))
    }

    fn of(&self, key: &Key) -> impl Iterator<Item = &Limit> {
        self.limits.get(key).into_iter().flatten()
    }

    fn add(&mut self, key: Key, limit: Limit) {
        self.limits.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(limit);
    }
}

impl Inbox {
    /// Durably keeps these records from coming in from any file, under any session. It removes nothing from the log.
    ///
    /// # Errors
    ///
    /// If the disk refuses.
    pub fn keep_out_records(&self, keys: &[Key]) -> Result<(), Error> {
        self.add_limit(keys, &Limit { ceiling: None, except: None })
    }

    /// Durably limits other sessions' copies of these records of `owner` to `ceiling`; `None` is nothing.
    ///
    /// # Errors
    ///
    /// If the disk refuses.
    pub fn limit_copies(&self, owner: &LogId, keys: &[Key], ceiling: Option<Level>) -> Result<(), Error> {
        self.add_limit(keys, &Limit { ceiling, except: Some(owner.clone()) })
    }

    /// Durably keeps these records, which were met in a pause, out of every session that does not hold them yet.
    ///
    /// # Errors
    ///
    /// If the disk refuses.
    pub fn keep_out_paused(&self, keys: &[Key]) -> Result<(), Error> {
        // No session has this name, so each one's records count as copies.
        self.limit_copies(&LogId::new("hooktrail", "pause"), keys, None)
    }

    /// Whether [`limit_copies`](Self::limit_copies) was given any record of this session.
    ///
    /// # Errors
    ///
    /// If a limit cannot be read or understood.
    pub fn has_limited_copies(&self, owner: &LogId) -> Result<bool, Error> {
        Ok(!self.record_limits([owner_key(owner)])?.limits.is_empty())
    }

    /// The limits on these records. If no record has one, `keys` are not even computed.
    ///
    /// # Errors
    ///
    /// If one cannot be read or understood.
    pub fn record_limits(&self, keys: impl IntoIterator<Item = Key>) -> Result<RecordLimits, Error> {
        let (machines, mut found) = (self.machines()?, RecordLimits::default());
        let mut cache = self.record_limits.lock().unwrap_or_else(PoisonError::into_inner);
        for machine in machines {
            cache.entry(machine).or_insert_with_key(|machine| self.known_from_table(machine)).read_on()?;
        }
        found.store_has_any = cache.values().any(|known| known.table.is_some() || !known.latest.limits.is_empty());
        if found.store_has_any {
            let keys = HashSet::from_iter(keys);
            cache.values().try_for_each(|known| known.find(&keys, &mut found))?;
        }
        Ok(found)
    }

    /// Brings the tables up to date, if they are far behind. Only one process at a time may do so.
    ///
    /// # Errors
    ///
    /// If a limit cannot be read or understood, or the disk refuses. All limits still hold.
    pub fn index_record_limits(&self) -> Result<(), Error> {
        for machine in self.machines()? {
            let Known { path, table, read, .. } = self.known_from_table(&machine);
            if files::len(&path) > read + UNINDEXED_BYTES {
                let table_path = self.paths().record_tables().join(machine);
                let mut rows = table.map(|table| table.rows()).transpose().at("read", &table_path)?.unwrap_or_default();
                let covered = each_record(&path, read..u64::MAX, |entry: Entry, line| {
                    rows.extend(entry.limits().map(|(key, _)| key_table::row(&key, line)));
                })?;
                KeyTable::write(&table_path, &path, covered, rows)?;
            }
        }
        Ok(())
    }

    fn known_from_table(&self, machine: &str) -> Known {
        let path = self.control_path(machine, FILE);
        let table = KeyTable::open(&self.paths().record_tables().join(machine), &path);
        Known { read: table.as_ref().map_or(0, |table| table.covered), path, table, latest: RecordLimits::default() }
    }

    /// A file that is read again adds nothing.
    fn add_limit(&self, keys: &[Key], limit: &Limit) -> Result<(), Error> {
        let mut keys = keys.to_vec();
        if !keys.is_empty() {
            let known = self.record_limits(keys.iter().copied())?;
            keys.retain(|key| known.of(key).all(|other| other != limit));
        }
        if keys.is_empty() {
            return Ok(());
        }
        let entry = Entry { ceiling: limit.ceiling, except: limit.except.as_ref().map(LogId::to_string), keys };
        self.append_record(FILE, &entry)
    }
}

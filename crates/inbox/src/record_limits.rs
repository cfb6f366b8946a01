//! Control records about single observations. A fork copies its parent's records under the same keys, so a limit on
//! a key holds for every copy.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::Utf8PathBuf;
use envelope::Key;
use redact::Level;
use serde::{Deserialize, Serialize};

use crate::control::read_records;
use crate::{Error, Inbox, LogId, files};

const FILE: &str = "records";

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The most that may be stored; `None` is nothing.
    ceiling: Option<Level>,
    /// The session that the limit does not bind, because its own controls cover the records.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    except: Option<String>,
    keys: Vec<Key>,
}

#[derive(Debug, PartialEq)]
struct Limit {
    ceiling: Option<Level>,
    except: Option<LogId>,
}

#[derive(Debug, Default)]
pub(crate) struct Cache {
    /// How much of each machine's file is in `limits`.
    read: HashMap<Utf8PathBuf, u64>,
    limits: HashMap<Key, Vec<Limit>>,
    /// The sessions that limits were made for.
    owners: HashSet<LogId>,
}

/// The limits on single records, from every machine.
#[derive(Clone, Copy, Debug)]
pub struct RecordLimits<'a>(&'a Mutex<Cache>);

impl RecordLimits<'_> {
    /// Whether no record has a limit, so that nobody need compute a key.
    pub fn is_empty(&self) -> bool {
        self.cache().limits.is_empty()
    }

    /// Whether [`Inbox::keep_out_records`] was given this record.
    pub fn keeps_out(&self, key: &Key) -> bool {
        self.cache()
            .limits
            .get(key)
            .is_some_and(|limits| limits.iter().any(|limit| limit.ceiling.is_none() && limit.except.is_none()))
    }

    /// The most that `session` may store of this record; `None` is nothing.
    pub fn ceiling(&self, key: &Key, session: &LogId) -> Option<Level> {
        self.lowest(key, |_, owner| owner != Some(session))
    }

    /// Whether [`Inbox::limit_copies`] was given any record of this session.
    pub fn has_limited(&self, session: &LogId) -> bool {
        self.cache().owners.contains(session)
    }

    /// The lowest of the limits on a record that `binds` picks, by their ceiling and the session that they were made for.
    pub fn lowest(&self, key: &Key, binds: impl Fn(Option<Level>, Option<&LogId>) -> bool) -> Option<Level> {
        let cache = self.cache();
        let binding = cache.limits.get(key).into_iter().flatten().filter(|it| binds(it.ceiling, it.except.as_ref()));
        binding.map(|limit| limit.ceiling).min().unwrap_or(Some(Level::Full))
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// The limits on single records. Only what was added since the last call is read.
    ///
    /// # Errors
    ///
    /// If one cannot be read or understood.
    pub fn record_limits(&self) -> Result<RecordLimits<'_>, Error> {
        let limits = RecordLimits(&self.record_limits);
        let mut cache = limits.cache();
        for path in self.machines()?.iter().map(|machine| self.control_path(machine, FILE)) {
            let from = cache.read.get(&path).copied().unwrap_or_default();
            if files::len(&path) <= from {
                continue;
            }
            let (entries, read) = read_records::<Entry>(&path, from)?;
            for Entry { ceiling, except, keys } in entries {
                let except = except.as_deref().and_then(LogId::parse);
                cache.owners.extend(except.clone());
                for key in keys {
                    let limit = Limit { ceiling, except: except.clone() };
                    cache.limits.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(limit);
                }
            }
            cache.read.insert(path, read);
        }
        Ok(limits)
    }

    /// A file that is read again adds nothing.
    fn add_limit(&self, keys: &[Key], limit: &Limit) -> Result<(), Error> {
        let mut keys = keys.to_vec();
        if !keys.is_empty() {
            let known = self.record_limits()?;
            let cache = known.cache();
            keys.retain(|key| cache.limits.get(key).is_none_or(|limits| !limits.contains(limit)));
        }
        if keys.is_empty() {
            return Ok(());
        }
        let entry = Entry { ceiling: limit.ceiling, except: limit.except.as_ref().map(LogId::to_string), keys };
        self.append_record(FILE, &entry)
    }
}

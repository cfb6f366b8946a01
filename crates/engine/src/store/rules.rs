//! Today's rules, applied to what was stored under others as it is read.

use envelope::Envelope;
use inbox::{LogId, Reading};
use redact::{Redacted, Redactor};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::clean_lines::CleanLines;
use super::error::Error;
use super::lock::WriteLock;
use super::logs::past_damage;
use super::{Store, parallel};

const BATCH_LINES: usize = 128;

/// Fields of digests and sessions that hold no captured text, and would not parse with a marker in them.
const STRUCTURAL: [&str; 17] = [
    "fingerprints",
    "author",
    "status",
    "dialog",
    "started_by",
    "key",
    "ts",
    "started",
    "last_active",
    "first",
    "last",
    "date",
    "through",
    "outcome",
    "action",
    "ending",
    "change",
];

/// Reads a log under today's rules.
pub(crate) fn read_log(store: &Store, log: &LogId, mut each: impl FnMut(Envelope)) -> Result<Reading, Error> {
    read_checked(store, log, &mut CleanLines::load(store.inbox(), log, store.rules_fingerprint()?), |event, _| {
        each(event)
    })
}

/// Like [`read_log`], with the offset of each line, and remembers which lines are clean.
pub(crate) fn read_log_and_cache(
    lock: &WriteLock,
    log: &LogId,
    each: impl FnMut(Envelope, u64),
) -> Result<Reading, Error> {
    let mut clean_lines = CleanLines::load(lock.inbox(), log, lock.rules_fingerprint()?);
    read_checked(lock, log, &mut clean_lines, each).inspect(|_| clean_lines.save())
}

/// Applies today's rules to the last lines of a log.
pub(crate) struct Rescan<'a> {
    rules: &'a Redactor,
    clean_lines: CleanLines,
}

pub(crate) fn rescan<'a>(lock: &'a WriteLock, log: &LogId) -> Result<Rescan<'a>, Error> {
    Ok(Rescan { rules: lock.rules()?, clean_lines: CleanLines::unloaded(lock.inbox(), log, lock.rules_fingerprint()?) })
}

impl Rescan<'_> {
    pub(crate) fn line(&mut self, stored: Envelope, line: &[u8], is_new: bool) -> Option<Envelope> {
        if is_new { checked(self.rules, &mut self.clean_lines, stored, line) } else { rescanned(self.rules, stored) }
    }

    /// Remembers which of the new lines are clean.
    pub(crate) fn save(self) {
        self.clean_lines.append();
    }
}

fn rescanned(rules: &Redactor, stored: Envelope) -> Option<Envelope> {
    rules.rescan(stored).ok().map(Redacted::into_envelope)
}

fn checked(rules: &Redactor, clean_lines: &mut CleanLines, stored: Envelope, line: &[u8]) -> Option<Envelope> {
    let mut changed = None;
    let is_clean = clean_lines.check(line, || {
        changed = rescanned(rules, stored.clone());
        changed.as_ref() == Some(&stored)
    });
    if is_clean { Some(stored) } else { changed }
}

/// A log that this handle wrote whole, as in an import, is under today's rules already.
fn read_checked(
    store: &Store,
    log: &LogId,
    clean_lines: &mut CleanLines,
    mut each: impl FnMut(Envelope, u64),
) -> Result<Reading, Error> {
    let is_current = store.inbox().wrote_all_of(log)?;
    let reading = if is_current {
        store.inbox().read_with_lines(log, u64::MAX, |event, _, offset| each(event, offset))?
    } else {
        read_rescanning(store, log, clean_lines, each)?
    };
    if reading.damaged_archive {
        past_damage(store, store.inbox().check_archives(log))?;
    }
    Ok(reading)
}

fn read_rescanning(
    store: &Store,
    log: &LogId,
    clean_lines: &mut CleanLines,
    mut each: impl FnMut(Envelope, u64),
) -> Result<Reading, Error> {
    let rules = store.rules()?;
    let is_long = clean_lines.is_of_long_log();
    let mut rescan = |stored: Envelope, line: &[u8], offset| {
        if let Some(envelope) = checked(rules, clean_lines, stored, line) {
            each(envelope, offset);
        }
    };
    if is_long {
        parse_ahead(store, log, rescan)
    } else {
        Ok(store.inbox().read_with_lines(log, u64::MAX, &mut rescan)?)
    }
}

/// Parses a log on another thread, a few batches ahead of `each`.
fn parse_ahead(store: &Store, log: &LogId, mut each: impl FnMut(Envelope, &[u8], u64)) -> Result<Reading, Error> {
    let (batches, parsed) = std::sync::mpsc::sync_channel(4);
    let parse = move || {
        let mut batch = Vec::new();
        let reading = store.inbox().read_with_lines(log, u64::MAX, |envelope, line, offset| {
            batch.push((envelope, line.to_vec(), offset));
            if batch.len() == BATCH_LINES {
                let _ = batches.send(std::mem::take(&mut batch));
            }
        });
        let _ = batches.send(batch);
        reading
    };
    let take = || parsed.into_iter().flatten().for_each(|(envelope, line, offset)| each(envelope, &line, offset));
    Ok(parallel::join(true, parse, take).0?)
}

/// Something made from events earlier, under today's rules.
pub(super) fn under_rules<T: Serialize + DeserializeOwned>(store: &Store, derived: T) -> Result<T, Error> {
    Ok(redacted(store.rules()?, &derived)?.unwrap_or(derived))
}

/// A copy without its secrets, or `None` if it has none.
pub(crate) fn redacted<T: Serialize + DeserializeOwned>(redactor: &Redactor, derived: &T) -> Result<Option<T>, Error> {
    let clean = serde_json::to_value(derived)
        .and_then(|mut value| clean(redactor, &mut value).then(|| serde_json::from_value(value)).transpose());
    clean.map_err(|_| Error::Unredactable)
}

fn clean(redactor: &Redactor, value: &mut Value) -> bool {
    let all = |items: &mut dyn Iterator<Item = &mut Value>| {
        items.filter_map(|item| clean(redactor, item).then_some(())).count() > 0
    };
    match value {
        Value::String(text) => {
            let clean = redactor.text(text).into_owned();
            std::mem::replace(text, clean) != *text
        }
        Value::Array(items) => all(&mut items.iter_mut()),
        Value::Object(fields) => {
            let lines = fields.get_mut("fingerprints").filter(|_| !redactor.keeps_fingerprints()).map(Value::take);
            all(&mut fields.iter_mut().filter(|(name, _)| !STRUCTURAL.contains(&name.as_str())).map(|(_, item)| item))
                || lines.is_some_and(|lines| !lines.is_null())
        }
        _ => false,
    }
}

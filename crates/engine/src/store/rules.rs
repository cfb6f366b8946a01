//! Today's rules, applied to what was stored under others as it is read.

use envelope::{Envelope, Key};
use inbox::{LogId, Reading};
use redact::{Redacted, Redactor};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::CleanLines;
use crate::{Engine, Error};

const BATCH_LINES: usize = 128;

/// Fields of digests and sessions that hold no captured text, and would not parse with a marker in them.
const STRUCTURAL: [&str; 15] = [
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

impl Engine {
    /// The user's rules without this process's environment, which must not shape a note.
    pub(crate) fn rules(&self) -> &Redactor {
        // The capture has compiled the same policy.
        self.rules.get_or_init(|| Redactor::new(&self.capture().config().redact).unwrap_or_default())
    }

    /// Changes whenever the built-in rules or the user's may have.
    pub(crate) fn rules_fingerprint(&self) -> String {
        let policy = serde_json::to_string(&self.capture().config().redact).unwrap_or_default();
        Key::of([redact::RULES_FINGERPRINT, &policy]).citation()
    }

    /// Reads a log under today's rules. One that this engine wrote whole, as in an import, is under them already.
    pub(crate) fn read_log(&self, log: &LogId, each: impl FnMut(Envelope)) -> Result<Reading, Error> {
        let is_current = self.inbox().wrote_all_of(log)?;
        let reading = if is_current { self.inbox().read(log, each)? } else { self.read_rescanning(log, each)? };
        if reading.damaged_archive {
            self.past_damage(self.inbox().check_archives(log))?;
        }
        Ok(reading)
    }

    fn read_rescanning(&self, log: &LogId, mut each: impl FnMut(Envelope)) -> Result<Reading, Error> {
        let mut clean_lines = CleanLines::load(self.inbox(), log, self.rules_fingerprint());
        let is_long = clean_lines.is_of_long_log();
        let mut rescan = |stored: Envelope, line: &[u8]| {
            let mut rescanned = None;
            let is_clean = clean_lines.check(line, || {
                rescanned = self.rules().rescan(stored.clone()).ok().map(Redacted::into_envelope);
                rescanned.as_ref() == Some(&stored)
            });
            if let Some(envelope) = if is_clean { Some(stored) } else { rescanned } {
                each(envelope);
            }
        };
        let reading = if is_long {
            self.parse_ahead(log, rescan)?
        } else {
            self.inbox().read_with_lines(log, u64::MAX, &mut rescan)?
        };
        clean_lines.save();
        Ok(reading)
    }

    /// Parses a log on another thread, a few batches ahead of `each`.
    fn parse_ahead(&self, log: &LogId, mut each: impl FnMut(Envelope, &[u8])) -> Result<Reading, Error> {
        let (batches, parsed) = std::sync::mpsc::sync_channel(4);
        let parse = move || {
            let mut batch = Vec::new();
            let reading = self.inbox().read_with_lines(log, u64::MAX, |envelope, line| {
                batch.push((envelope, line.to_vec()));
                if batch.len() == BATCH_LINES {
                    let _ = batches.send(std::mem::take(&mut batch));
                }
            });
            let _ = batches.send(batch);
            reading
        };
        let take = || parsed.into_iter().flatten().for_each(|(envelope, line)| each(envelope, &line));
        Ok(crate::parallel::join(true, parse, take).0?)
    }

    /// Something made from events earlier, under today's rules.
    pub(crate) fn under_rules<T: Serialize + DeserializeOwned>(&self, derived: T) -> Result<T, Error> {
        Ok(redacted(self.rules(), &derived)?.unwrap_or(derived))
    }
}

/// A copy without its secrets, or `None` if it has none.
pub(super) fn redacted<T: Serialize + DeserializeOwned>(redactor: &Redactor, derived: &T) -> Result<Option<T>, Error> {
    let clean = serde_json::to_value(derived)
        .and_then(|mut value| clean(redactor, &mut value).then(|| serde_json::from_value(value)).transpose());
    clean.map_err(|_| Error::Refused("a session's summary cannot be redacted; `hooktrail forget` removes it".into()))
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
            all(&mut fields.iter_mut().filter(|(name, _)| !STRUCTURAL.contains(&name.as_str())).map(|(_, item)| item))
        }
        _ => false,
    }
}

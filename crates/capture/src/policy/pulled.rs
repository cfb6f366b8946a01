//! How much may be stored of events that another machine recorded.

use envelope::{Envelope, Key, OWN_SOURCE};
use inbox::{LogId, RecordLimits, Rule};
use redact::Level;

use super::controls::Controls;
use super::store::Store;
use crate::Error;
use crate::config::Config;

/// This store's limits on one session. Its folders are another machine's, so nothing is looked up in them.
pub struct PulledPolicy<'a> {
    controls: Controls<'a>,
    records: RecordLimits,
    highest: Level,
}

impl<'a> PulledPolicy<'a> {
    /// Reads the session's control records, and those of the events with these `keys`.
    pub(crate) fn load(
        config: &Config,
        store: &'a Store,
        id: LogId,
        keys: impl Iterator<Item = Key>,
    ) -> Result<Self, Error> {
        let records = store.inbox.record_limits(keys)?;
        Ok(Self { controls: Controls::load(store, id)?, records, highest: config.highest_level() })
    }

    /// Whether the session has this control record.
    pub fn has(&self, rule: &Rule) -> bool {
        self.controls.has(rule)
    }

    /// The level for an event, or `None` if it is withheld. A scrub keeps out a record's other copies, but not the
    /// scrubbed one.
    pub fn level(&self, event: &Envelope, is_scrubbed: bool) -> Option<Level> {
        let of_record =
            if is_scrubbed { Some(Level::Full) } else { self.records.ceiling(&event.key(), &self.controls.id) };
        // A memory is stored whole wherever any text is.
        let highest =
            if event.source() == OWN_SOURCE && self.highest > Level::Pointer { Level::Full } else { self.highest };
        let level = self.controls.ceilings.at(event.ts()).min(of_record).min(Some(highest));
        level.filter(|_| !self.has(&Rule::Forgotten) && !self.has(&Rule::Excluded))
    }
}

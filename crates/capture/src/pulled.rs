//! How much may be stored of events that another machine recorded.

use envelope::{Envelope, OWN_SOURCE};
use inbox::{LogId, RecordLimits, Rule};
use redact::Level;

use crate::controls::Controls;
use crate::{Capture, Error};

/// This store's limits on one session. Its folders are another machine's, so nothing is looked up in them.
pub struct PulledPolicy<'a> {
    controls: Controls<'a>,
    records: RecordLimits<'a>,
    highest: Level,
}

impl<'a> PulledPolicy<'a> {
    /// Reads the session's control records.
    pub fn load(capture: &'a Capture, id: LogId) -> Result<Self, Error> {
        let records = capture.inbox().record_limits()?;
        Ok(Self { controls: Controls::load(capture, id)?, records, highest: capture.highest_level() })
    }

    /// Whether the session has this control record.
    pub fn has(&self, rule: &Rule) -> bool {
        self.controls.has(rule)
    }

    /// The level for an event, or `None` if it is kept out. What a scrub left of a record is not held to the limit
    /// that the scrub put on its other copies.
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

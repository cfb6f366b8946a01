//! Gives back the space of old events, and keeps the notes.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

use envelope::{Origin, Timestamp};
use inbox::LogId;
use inbox::files::{self, Durability};
use jiff::SignedDuration;
use recall::Index;

use super::remains::Remains;
use crate::{Engine, Error};

const RETENTION_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// What a prune removed, or would.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// How many sessions lose their events.
    pub sessions: usize,
    /// How many events.
    pub events: usize,
    /// How many bytes those take in the log.
    pub bytes: u64,
}

impl Engine {
    /// What [`prune`](Self::prune) would remove.
    ///
    /// # Errors
    ///
    /// If the store cannot be brought up to date.
    pub fn prunable(&self, days: u32) -> Result<Pruned, Error> {
        self.read(|index| self.each_old_family(index, days, |_| Ok(())))
    }

    /// Removes the events of the sessions in which nothing has happened for `days`. Their notes stay.
    ///
    /// # Errors
    ///
    /// If the store cannot be read or written. No note is lost.
    pub fn prune(&self, days: u32) -> Result<Pruned, Error> {
        self.read(|index| self.each_old_family(index, days, |family| self.prune_family(family)))
    }

    /// Prunes by the config's `retention_days`, at most once an hour. The index must be up to date.
    pub(crate) fn apply_retention(&self) -> Result<(), Error> {
        let last = self.inbox().paths().last_retention();
        let is_due = |_: &_| files::age(&last).is_none_or(|age| age > RETENTION_INTERVAL);
        if let Some(days) = self.capture().config().retention_days.filter(is_due) {
            let index = Index::open(&self.inbox().paths().index())?;
            self.each_old_family(&index, days.get(), |family| self.prune_family(family))?;
            files::replace(&last, b"", Durability::Rebuildable)?;
        }
        Ok(())
    }

    /// Forks go together or not at all: one that outlived its parent would take the shared history for its own.
    fn each_old_family(
        &self,
        index: &Index,
        days: u32,
        each: impl Fn(&BTreeSet<LogId>) -> Result<(), Error>,
    ) -> Result<Pruned, Error> {
        let age = SignedDuration::from_hours(24 * i64::from(days));
        let cutoff = self.capture().now().checked_sub(age).unwrap_or(Timestamp::MIN);
        let (old, recent): (Vec<_>, Vec<_>) =
            index.entries(None)?.into_iter().partition(|entry| entry.digest.last_active < cutoff);
        let recent: BTreeSet<_> = recent.into_iter().map(|entry| entry.log).collect();
        let families: BTreeSet<_> = old.iter().map(|entry| index.family(&entry.log)).collect::<Result<_, _>>()?;
        let mut pruned = Pruned::default();
        for family in families.iter().filter(|family| family.is_disjoint(&recent)) {
            let before = pruned;
            for log in family {
                let events = pruned.events;
                self.inbox().scan(log, u64::MAX, |line| {
                    pruned.events += 1;
                    pruned.bytes += line.len() as u64 + 1;
                    ControlFlow::Continue(())
                })?;
                pruned.sessions += usize::from(pruned.events > events);
            }
            if pruned != before {
                each(family)?;
            }
        }
        Ok(pruned)
    }

    fn prune_family(&self, family: &BTreeSet<LogId>) -> Result<(), Error> {
        let (inbox, zone) = (self.inbox(), self.zone()?);
        let (mut kept, mut records) = (Vec::new(), Vec::new());
        for (log, extent, live) in self.project_family(family)? {
            let mut through = self.pruned_through(&log)?;
            let reading = inbox.read(&log, |event| {
                through = through.max(Some(event.ts()));
                records.extend((event.origin() == Origin::Transcript).then(|| event.key()));
            })?;
            if reading.extent != extent || reading.damaged_archive {
                // It has just been resumed, or its note cannot be kept whole.
                return Ok(());
            }
            let whole = self.with_remains(&log, live)?.zip(through);
            let opening = inbox.opening(&log)?.unwrap_or_default();
            kept.extend(whole.map(|(session, through)| (log, Remains::of(opening, session, through, &zone))));
        }
        for (log, remains) in &kept {
            // So that the next flush drops the events, if this one is killed first.
            inbox.mark_pending(log)?;
            self.save_remains(log, remains)?;
        }
        inbox.keep_out_records(&records)?;
        kept.iter().try_for_each(|(log, _)| self.drop_pruned_events(log))
    }
}

//! Gives back the space of old events, and keeps the notes.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

use envelope::{Origin, Timestamp};
use inbox::LogId;
use inbox::files::{self, Durability};
use jiff::SignedDuration;
use sinks::Outbox;

use crate::flush::{self, Task};
use crate::store::{
    Error, PrunedLog, Snapshot, Store, WriteLock, drop_pruned_events, project_family, pruned_through, save_pruned,
    with_pruned,
};

const RETENTION_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// Prunes by the config's `retention_days`.
pub(crate) const RETENTION: Task = Task {
    is_due: |snapshot| {
        let is_late = || files::age(&snapshot.paths().last_retention()).is_none_or(|age| age > RETENTION_INTERVAL);
        Ok(snapshot.config().retention_days.is_some() && is_late())
    },
    run: apply_retention,
};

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
    /// How many idle sessions stay until the next sync, which needs their events to send a scrub.
    pub awaiting_sync: usize,
}

pub(crate) fn prunable(snapshot: &Snapshot, days: u32) -> Result<Pruned, Error> {
    each_with_events(snapshot, &old_families(snapshot, days)?, |_| Ok(()))
}

pub(crate) fn prune(lock: &WriteLock, days: u32) -> Result<Pruned, Error> {
    let find = |snapshot: &Snapshot| old_families(snapshot, days);
    let families = match flush::read_locked(lock, find) {
        // A full disk is what a prune is for.
        Err(error) if error.is_unwritable() => find(&lock.snapshot().map_err(|_| error)?),
        found => found,
    }?;
    if families.is_empty() {
        return Ok(Pruned::default());
    }
    let pruned = flush::with_reserve(lock, || {
        each_with_events(lock, &families, |family| flush::with_room(lock, || prune_family(lock, family)))
    })?;
    // A long session's checkpoint holds some of what was pruned.
    match flush::run(lock) {
        Err(error) if !error.is_unwritable() => Err(error),
        _ => Ok(pruned),
    }
}

fn apply_retention(lock: &WriteLock) -> Result<(), Error> {
    lock.config().retention_days.map(|days| prune(lock, days.get())).transpose()?;
    Ok(files::replace(&lock.paths().last_retention(), b"", Durability::Rebuildable)?)
}

/// Forks go together or not at all: one that outlived its parent would take the shared history for its own.
fn old_families(snapshot: &Snapshot, days: u32) -> Result<Vec<BTreeSet<LogId>>, Error> {
    let age = SignedDuration::from_hours(24 * i64::from(days));
    let cutoff = snapshot.now().checked_sub(age).unwrap_or(Timestamp::MIN);
    let (old, mut recent) = snapshot.index.idle_and_active(cutoff)?;
    // On a full disk the index may not know that a session was resumed.
    for log in snapshot.inbox().pending()? {
        let mut is_recent = false;
        snapshot.inbox().read(&log, |event| is_recent |= event.ts() >= cutoff)?;
        recent.extend(is_recent.then_some(log));
    }
    let families: BTreeSet<_> = old.iter().map(|log| snapshot.index.family(log)).collect::<Result<_, _>>()?;
    Ok(families.into_iter().filter(|family| family.is_disjoint(&recent)).collect())
}

fn each_with_events(
    store: &Store,
    families: &[BTreeSet<LogId>],
    each: impl Fn(&BTreeSet<LogId>) -> Result<(), Error>,
) -> Result<Pruned, Error> {
    let (mut pruned, mut unsent) = (Pruned::default(), BTreeSet::new());
    for settings in store.capture().sinks() {
        unsent.extend(Outbox::new(store.capture(), settings).unsent_scrubs()?);
    }
    for family in families {
        if !family.is_disjoint(&unsent) {
            pruned.awaiting_sync += family.len();
            continue;
        }
        let before = pruned;
        for log in family {
            let events = pruned.events;
            store.inbox().scan(log, u64::MAX, |line| {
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

fn prune_family(lock: &WriteLock, family: &BTreeSet<LogId>) -> Result<(), Error> {
    let (inbox, zone) = (lock.inbox(), lock.zone()?);
    let (mut kept, mut records) = (Vec::new(), Vec::new());
    for (log, extent, live) in project_family(lock, family)? {
        let mut through = pruned_through(lock, &log)?;
        let reading = inbox.read(&log, |event| {
            through = through.max(Some(event.ts()));
            records.extend((event.origin() == Origin::Transcript).then(|| event.key()));
        })?;
        if reading.extent != extent || reading.damaged_archive {
            // It has just been resumed, or its note cannot be kept whole.
            return Ok(());
        }
        let whole = with_pruned(lock, &log, live)?.zip(through);
        let opening = inbox.opening(&log)?.unwrap_or_default();
        kept.extend(whole.map(|(session, through)| (log, PrunedLog::of(opening, session, through, &zone))));
    }
    for (log, pruned_log) in &kept {
        // So that the next flush drops the events, if this one is killed first.
        inbox.mark_pending(log)?;
        save_pruned(lock, log, pruned_log)?;
    }
    inbox.keep_out_records(&records)?;
    kept.iter().try_for_each(|(log, _)| drop_pruned_events(lock, log))
}

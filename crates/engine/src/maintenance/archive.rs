//! Compresses the logs of idle sessions.

use std::sync::Mutex;
use std::time::Duration;

use envelope::Timestamp;
use inbox::files::{self, Durability};

use crate::flush::{self, Task};
use crate::store::{Error, Snapshot, WriteLock, locked, parallel};

pub(crate) const ARCHIVE_AFTER_DAYS: u32 = 30;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// A flush starts on no further log once it has taken in this much.
const SWEEP_BYTES: u64 = 16 << 20;

pub(crate) const ARCHIVING: Task = Task {
    is_due: |snapshot| Ok(files::age(&snapshot.paths().last_archiving()).is_none_or(|age| age > SWEEP_INTERVAL)),
    run: archive_some,
};

/// What archiving did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Archived {
    /// How many sessions' logs were compressed.
    pub sessions: usize,
    /// How many bytes they took before.
    pub bytes_before: u64,
    /// How many they take now.
    pub bytes_after: u64,
    /// Why some logs were left as they are. The others were not held up.
    pub failures: Vec<String>,
}

pub(crate) fn archive(lock: &WriteLock, days: u32) -> Result<Archived, Error> {
    flush::read_locked(lock, |snapshot| compress(lock, snapshot, days, Duration::ZERO, u64::MAX))
}

/// Archives a bounded share of the idle logs.
fn archive_some(lock: &WriteLock) -> Result<(), Error> {
    files::replace(&lock.paths().last_archiving(), b"", Durability::Rebuildable)?;
    // An import of old history does not pay for compressing it.
    let archived = compress(lock, &lock.snapshot()?, ARCHIVE_AFTER_DAYS, SWEEP_INTERVAL, SWEEP_BYTES)?;
    if let Some(failure) = archived.failures.first() {
        lock.faults().record("a log was not archived", failure);
    }
    Ok(())
}

/// Compresses the logs unwritten for `days`, and those unwritten for `rest` whose last event is older than `days`.
fn compress(lock: &WriteLock, snapshot: &Snapshot, days: u32, rest: Duration, budget: u64) -> Result<Archived, Error> {
    let long = Duration::from_hours(24 * u64::from(days));
    let (old, _) = snapshot.index.idle_and_active(lock.now().checked_sub(long).unwrap_or(Timestamp::MIN))?;
    let tally = Mutex::new(Archived::default());
    parallel::for_each(&Vec::from_iter(lock.inbox().sessions()?), |log| {
        let (has_budget, enough) = (locked(&tally).bytes_before < budget, if old.contains(log) { rest } else { long });
        if has_budget && lock.inbox().unarchived_for(log)?.is_some_and(|age| age >= enough) {
            let sizes = lock.inbox().archive(log);
            let tally = &mut *locked(&tally);
            match sizes {
                Ok((before, after)) => {
                    tally.sessions += 1;
                    tally.bytes_before += before;
                    tally.bytes_after += after;
                }
                Err(error) => tally.failures.push(error.to_string()),
            }
        }
        Ok(())
    })?;
    Ok(locked(&tally).clone())
}

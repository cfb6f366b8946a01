//! Compresses the logs of idle sessions.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use envelope::Timestamp;
use inbox::LogId;
use inbox::files::{self, Durability};
use recall::Index;

use crate::parallel::{self, lock};
use crate::{Engine, Error, Faults};

const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// A flush starts on no further log once it has taken in this much.
const SWEEP_BYTES: u64 = 16 << 20;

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

impl Engine {
    /// After how many idle days a flush archives a session's log.
    pub const ARCHIVE_AFTER_DAYS: u32 = 30;

    /// Compresses this machine's logs of the sessions that have been idle for `days`, or with 0 all of them. They
    /// are read, and take new events, as before.
    ///
    /// # Errors
    ///
    /// If the store cannot be brought up to date. No event is lost.
    pub fn archive(&self, days: u32) -> Result<Archived, Error> {
        self.read(|index| self.compress(&self.idle_logs(index, days, Duration::ZERO)?, u64::MAX))
    }

    /// Archives a bounded share of the idle logs, at most once an hour. The index must be up to date.
    pub(crate) fn archive_some(&self) -> Result<(), Error> {
        let last = self.inbox().paths().last_archiving();
        if files::age(&last).is_some_and(|age| age <= SWEEP_INTERVAL) {
            return Ok(());
        }
        files::replace(&last, b"", Durability::Rebuildable)?;
        let index = Index::open(&self.inbox().paths().index())?;
        // An import of old history does not pay for compressing it.
        let idle = self.idle_logs(&index, Self::ARCHIVE_AFTER_DAYS, SWEEP_INTERVAL)?;
        if let Some(failure) = self.compress(&idle, SWEEP_BYTES)?.failures.first() {
            Faults::of(self.capture().home()).record("a log was not archived", failure);
        }
        Ok(())
    }

    /// The logs unwritten for `days`, and those unwritten for `rest` whose last event is older than `days`.
    fn idle_logs(&self, index: &Index, days: u32, rest: Duration) -> Result<Vec<LogId>, Error> {
        let long = Duration::from_hours(24 * u64::from(days));
        let cutoff = self.capture().now().checked_sub(long).unwrap_or(Timestamp::MIN);
        let entries = index.entries(None)?.into_iter();
        let old: HashSet<_> =
            entries.filter(|entry| entry.digest.last_active < cutoff).map(|entry| entry.log).collect();
        let mut idle = Vec::new();
        for log in self.inbox().sessions()? {
            let enough = if old.contains(&log) { rest } else { long };
            if self.inbox().unarchived_for(&log)?.is_some_and(|age| age >= enough) {
                idle.push(log);
            }
        }
        Ok(idle)
    }

    fn compress(&self, logs: &[LogId], budget: u64) -> Result<Archived, Error> {
        let tally = Mutex::new(Archived::default());
        parallel::for_each(logs, |log| {
            if lock(&tally).bytes_before < budget {
                let sizes = self.inbox().archive(log);
                let tally = &mut *lock(&tally);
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
        Ok(lock(&tally).clone())
    }

    /// A damaged archive costs only itself: it becomes a fault, and the work goes on.
    pub(crate) fn past_damage<T: Default>(&self, result: Result<T, inbox::Error>) -> Result<T, Error> {
        match result {
            Err(damage @ inbox::Error::DamagedArchive { .. }) => {
                Faults::of(self.capture().home()).record("archived events cannot be read", &damage.to_string());
                Ok(T::default())
            }
            other => Ok(other?),
        }
    }
}

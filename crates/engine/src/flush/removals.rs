//! Keeps what was removed from coming back, and from staying behind in `state`.

use capture::internal::Watch;
use inbox::{LogId, Rule, files};

use crate::store::{Error, WriteLock, drop_pruned_events, has_rule, parallel};

/// Takes out of these logs what was pruned, but was left by a kill or has come back from elsewhere. Returns the
/// forgotten ones of which something is left.
pub(super) fn enforce_removals(lock: &WriteLock, logs: &[LogId]) -> Result<Vec<LogId>, Error> {
    let mut forgotten = Vec::new();
    for log in logs {
        if has_rule(lock, log, &Rule::Forgotten)? {
            let mut is_left = lock.inbox().pruned_path(log).exists();
            let reading = lock.inbox().read(log, |_| is_left = true)?;
            is_left |= reading.unreadable_lines > 0 || reading.damaged_archive;
            forgotten.extend(is_left.then(|| log.clone()));
        } else {
            drop_pruned_events(lock, log)?;
        }
    }
    Ok(forgotten)
}

/// Removes the cursors, watches, followed places, faults and sinks' errors whose text `holds` something. All can be done without.
pub(crate) fn discard_state(lock: &WriteLock, holds: impl Fn(&str) -> bool + Sync) -> Result<(), Error> {
    let watches = Watch::all(lock.inbox())?.into_iter().map(|watch| watch.path(lock.inbox()));
    let paths = Vec::from_iter(
        watches.chain(files::walk(&lock.paths().cursors())?).chain(files::walk(&lock.paths().followed())?),
    );
    parallel::for_each(&paths, |path| {
        let goes = files::read(path)?.is_some_and(|bytes| holds(&String::from_utf8_lossy(&bytes)));
        if goes { Ok(files::remove(path)?) } else { Ok(()) }
    })?;
    sinks::Outbox::discard_messages(lock.inbox(), &holds)?;
    lock.faults().discard(|fault| holds(&fault.cause));
    Ok(())
}

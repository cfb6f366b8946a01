//! Finds the sessions whose notes are behind their logs.

use std::fs::File;
use std::time::Duration;

use camino::Utf8PathBuf;
use inbox::LogId;
use inbox::files::{self, Durability};
use recall::Index;

use super::my_notes::damaged_pages;
use crate::store::{Error, Store, WriteLock, parallel};

/// Markers are not synced, and people delete notes, so every log is looked at this often.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// A session that resumes later may be told a thing again.
const TOLD_KEPT: Duration = Duration::from_hours(30 * 24);

pub(super) fn is_sweep_due(store: &Store) -> Result<bool, Error> {
    let last_sweep = store.paths().last_sweep();
    Ok(files::age(&last_sweep).is_none_or(|age| age > SWEEP_INTERVAL)
        || files::predates_restart(&last_sweep)
        || store.inbox().last_arrival()? >= files::modified(&last_sweep)
        || !store.vault_folder().exists())
}

/// Whether the vault and the briefings may be out of step with the index, after a kill or a power cut.
pub(super) fn was_interrupted(store: &Store) -> bool {
    store.paths().flush_unfinished().exists() || files::predates_restart(&store.paths().last_sweep())
}

/// Without an index, every log is stale.
pub(super) fn stale_logs(lock: &WriteLock, current: Option<&Index>, interrupted: bool) -> Result<Vec<LogId>, Error> {
    let inbox = lock.inbox();
    if current.is_some() && !interrupted && !is_sweep_due(lock)? {
        return Ok(inbox.pending()?);
    }

    log::debug!("flush: comparing every log with the index");
    // Or a reader would take the sweep for done while it is still marking logs.
    lock.distrust_state()?;
    // In place, since no flush would clear away a temporary file before the next sweep.
    files::create(&lock.paths().last_sweep(), File::options().write(true).truncate(true), Durability::Rebuildable)?;
    let is_old = |path: &&Utf8PathBuf| files::age(path).is_some_and(|age| age > TOLD_KEPT);
    files::walk(&lock.paths().told())?.iter().filter(is_old).try_for_each(|path| files::remove(path))?;
    let extents = current.map(Index::extents).transpose()?.unwrap_or_default();
    let extent_of = inbox.extents()?;
    parallel::for_each(&Vec::from_iter(inbox.sessions()?), |log| {
        if extents.get(log) == Some(&extent_of(log)?.into()) { Ok(()) } else { Ok(inbox.mark_pending(log)?) }
    })?;
    if let Some(index) = current {
        for file in damaged_pages(lock, index, interrupted)? {
            index.logs_on_page(&file)?.iter().try_for_each(|log| inbox.mark_pending(log))?;
        }
    }
    Ok(inbox.pending()?)
}

//! Finds the sessions whose notes are behind their logs.

use std::fs::File;
use std::time::Duration;

use inbox::LogId;
use inbox::files::{self, Durability};
use recall::Index;

use crate::{Engine, Error};

/// Markers are not synced, and people delete notes, so every log is looked at this often.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);

impl Engine {
    /// Without an index, every log is stale.
    pub(super) fn stale_logs(&self, index: Option<&Index>, interrupted: bool) -> Result<Vec<LogId>, Error> {
        let (inbox, vault) = (self.inbox(), self.vault_folder());
        let last_sweep = inbox.paths().last_sweep();
        let due = files::age(&last_sweep).is_none_or(|age| age > SWEEP_INTERVAL)
            || inbox.last_arrival()? >= files::modified(&last_sweep)
            || !vault.exists();
        if index.is_some() && !due && !interrupted {
            return Ok(inbox.pending()?);
        }

        // In place, since no flush would clear away a temporary file before the next sweep.
        files::create(&last_sweep, File::options().write(true).truncate(true), Durability::Rebuildable)?;
        let extents = index.map(Index::extents).transpose()?.unwrap_or_default();
        for log in inbox.sessions()? {
            if extents.get(&log) != Some(&inbox.extent(&log)?.into()) {
                inbox.mark_pending(&log)?;
            }
        }
        for entry in index.map(|index| index.entries(None)).transpose()?.unwrap_or_default() {
            let days = entry.digest.days.iter();
            let ledger = days.clone().any(|day| day.calls > 0).then(|| entry.ledger());
            let mut pages = days.map(|day| format!("daily/{}.md", day.date)).chain(ledger).chain([entry.note()]);
            if pages.any(|page| files::is_lost(&vault.join(page))) {
                inbox.mark_pending(&entry.log)?;
            }
        }
        Ok(inbox.pending()?)
    }
}

//! Has the vault follow the config, so that no removal misses notes in an earlier folder.

use camino::{Utf8Path, Utf8PathBuf};
use capture::Gate;
use inbox::files::{self, Durability};
use vault::Vault;

use crate::store::{Error, WriteLock};

pub(crate) fn follow_vault(lock: &WriteLock) -> Result<(), Error> {
    let (location, new) = (lock.paths().vault_location(), lock.vault_folder());
    let noted = files::read_text(&location, u64::MAX)?.unwrap_or_default();
    // The store is named too, since a copy of it must not take the original's notes.
    let noted =
        noted.split_once('\n').filter(|(store, _)| *store == lock.inbox().root() || !Utf8Path::new(store).exists());
    let old = noted.map_or_else(|| lock.paths().vault(), |(_, vault)| Utf8PathBuf::from(vault));
    // A config that is missing for a moment says nothing about where the vault belongs.
    if old == new || lock.capture().gate() == Gate::NoConfig {
        return Ok(());
    }
    log::debug!("flush: moving the vault from {old} to {new}");
    lock.vault().take_over(&Vault::new(old))?;
    if new == lock.paths().vault() {
        return Ok(files::remove(&location)?);
    }
    Ok(files::replace(&location, format!("{}\n{new}", lock.inbox().root()).as_bytes(), Durability::Synced)?)
}

//! Deletes all that was captured, and keeps all that a person wrote.

use camino::{Utf8Path, Utf8PathBuf};
use inbox::files::{self, At};
use vault::Document;

use crate::flush::{self, finish_forgetting};
use crate::ingest::create_spool;
use crate::store::{Error, Store, WriteLock, drop_unused_aliases};

/// What a purge left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purged {
    /// Notes that a person had edited, and the `## My notes` sections of the others.
    pub kept: Vec<Utf8PathBuf>,
}

pub(crate) fn purge(store: &Store) -> Result<Purged, Error> {
    // Locking would create the store.
    if store.inbox().root().exists() { flush::exclusively(store, purge_locked) } else { Ok(Purged::default()) }
}

fn purge_locked(lock: &WriteLock) -> Result<Purged, Error> {
    let (paths, vault) = (lock.paths(), lock.vault_folder());

    crate::flush::follow_vault(lock)?;
    lock.discard_index()?;
    finish_forgetting(lock)?;
    // Whoever waits for a lock must go on waiting for the same file.
    let stays = |path: &Utf8Path| {
        path == vault
            || path == paths.removal_running()
            || path.file_name() == Some(inbox::CONTROL_FOLDER)
            || path.extension() == Some("lock")
    };
    [paths.inbox(), paths.state(), paths.compiled()].iter().try_for_each(|folder| empty(folder, &stays))?;
    let mut purged = Purged::default();
    let is_generated = |document: &Document| {
        let folder = document.path.parent().and_then(Utf8Path::file_name);
        let in_knowledge =
            document.path.strip_prefix(&vault).is_ok_and(|path| path.iter().any(|part| part == "knowledge"));
        document.owner.is_some() && matches!(folder, Some("sessions" | "ledgers" | "daily")) && !in_knowledge
    };
    lock.vault().documents(|document| match (is_generated(&document), document.is_edited()) {
        (false, _) => Ok(()),
        (true, true) => {
            purged.kept.push(document.path);
            Ok(())
        }
        (true, false) => {
            purged.kept.extend(document.my_notes_file());
            document.erase()
        }
    })?;
    drop_unused_aliases(lock)?;
    create_spool(lock)?;
    Ok(purged)
}

/// Deletes what is in a folder, hidden files too. Links are not followed.
fn empty(folder: &Utf8Path, stays: &impl Fn(&Utf8Path) -> bool) -> Result<(), inbox::Error> {
    for entry in folder.read_dir_utf8().if_present("list", folder)?.into_iter().flatten() {
        let path = entry.at("list", folder)?.into_path();
        if stays(&path) {
            continue;
        }
        if path.is_dir() && !path.is_symlink() {
            empty(&path, stays)?;
            // This fails, as it should, if something in it stays.
            let _ = std::fs::remove_dir(&path);
        } else {
            files::remove(&path)?;
        }
    }
    Ok(())
}

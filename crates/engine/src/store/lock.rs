//! The right to change a store.

use std::fs::File;
use std::ops::Deref;
use std::time::Duration;

use inbox::{FileLock, files};
use recall::Index;

use super::error::Error;
use super::{Store, parallel};

/// By then the system has put a file on the disk unasked.
const WRITE_BACK_TIME: Duration = Duration::from_secs(120);

/// Held while the index or the vault is changed, or a log rewritten. It unlocks on drop.
pub(crate) struct WriteLock<'a> {
    store: &'a Store,
    _file: FileLock,
}

impl Store {
    pub(crate) fn lock(&self) -> Result<WriteLock<'_>, Error> {
        self.inbox().machine()?;
        WriteLock::new(self, FileLock::wait(&self.paths().flush_lock())?)
    }

    /// `None` if another has the lock.
    pub(crate) fn try_lock(&self) -> Result<Option<WriteLock<'_>>, Error> {
        self.inbox().machine()?;
        FileLock::try_take(&self.paths().flush_lock())?.map(|file| WriteLock::new(self, file)).transpose()
    }

    /// While the result lives, readers answer from the last consistent state rather than wait.
    ///
    /// `None` if a long write is under way already. The mark is a file lock, so a killed writer leaves none.
    pub(crate) fn begin_long_write(&self) -> Result<Option<FileLock>, Error> {
        // A reader holds the file for an instant when it looks.
        while !self.has_long_write() {
            if let Some(file) = FileLock::try_take(&self.paths().long_write_lock())? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    pub(crate) fn has_long_write(&self) -> bool {
        FileLock::is_taken(&self.paths().long_write_lock())
    }
}

impl<'a> WriteLock<'a> {
    fn new(store: &'a Store, file: FileLock) -> Result<Self, Error> {
        // What a killed holder left.
        Index::discard(&files::temporary(&store.paths().index()))?;
        let lock = Self { store, _file: file };
        if store.paths().removal_running().exists() {
            // Only a rebuild is sure to leave none of the removed text.
            lock.discard_index()?;
        }
        Ok(lock)
    }

    /// Has every read wait until this lock is dropped, so that none shows what is being removed. By then the
    /// removal is durable.
    pub(crate) fn exclude_readers(&self) -> Result<(), Error> {
        let marker = self.paths().removal_running();
        if !marker.exists() {
            self.sync_recent_notes();
            files::touch(&marker)?;
            files::sync_parent(&marker)?;
        }
        Ok(())
    }

    /// A note that a power cut tore is known by being the start of what replaces it. After a removal it no longer is,
    /// and would be kept as a person's edit, with the removed text in it. No failure here may hold up the removal.
    fn sync_recent_notes(&self) {
        let _ = parallel::for_each(&self.vault().markdown_files().unwrap_or_default(), |path| {
            if files::age(path).is_some_and(|age| age < WRITE_BACK_TIME) {
                let _ = File::options().write(true).open(path).and_then(|file| file.sync_data());
            }
            Ok(())
        });
    }

    /// Keeps a power cut from bringing back the files that were removed or replaced.
    pub(crate) fn sync_removals(&self) -> Result<(), Error> {
        let (store, vault) = (self.inbox().root(), self.vault_folder());
        if !vault.starts_with(store) {
            files::sync_folders(&vault)?;
        }
        Ok(files::sync_folders(store)?)
    }

    /// The index to write to. Use [`Store::snapshot`] to read without the lock.
    pub(crate) fn open_index(&self) -> Result<Index, Error> {
        Ok(Index::open(&self.paths().index())?)
    }

    /// Deleted rows stay in SQLite's free pages, so the files go, and the next projection starts from nothing.
    pub(crate) fn discard_index(&self) -> Result<(), Error> {
        self.exclude_readers()?;
        Index::discard(&self.paths().index())?;
        files::remove_folder(&self.paths().briefings())?;
        self.discard_traces()
    }

    /// Removes what hooks and flushes have noted about sessions outside the index. All can be done without.
    pub(crate) fn discard_traces(&self) -> Result<(), Error> {
        for folder in [self.paths().work_trees(), self.paths().live_edits()] {
            files::remove_folder(&folder)?;
        }
        // It names the transcripts of every scope.
        Ok(files::remove(&self.default_scope()?.paths().debug_log())?)
    }
}

impl Deref for WriteLock<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl Drop for WriteLock<'_> {
    /// If this fails, the next reader takes the lock, and that tries again.
    fn drop(&mut self) {
        let marker = self.paths().removal_running();
        if marker.exists() && self.sync_removals().is_ok() {
            let _ = files::remove(&marker).and_then(|()| files::sync_parent(&marker));
        }
    }
}

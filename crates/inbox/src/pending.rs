//! Markers for the sessions that have grown, so that a flush need not look at the others.

use camino::Utf8PathBuf;

use crate::files;
use crate::{Error, Extent, Inbox, LogId};

/// The size of a folder that has held about a thousand markers.
const BLOATED_BYTES: u64 = 64 << 10;

impl Inbox {
    /// The sessions whose logs have changed since they were last settled.
    pub fn pending(&self) -> Result<Vec<LogId>, Error> {
        Ok(files::names(&self.paths().pending())?.iter().filter_map(|name| LogId::parse(name)).collect())
    }

    /// Asks the next flush to project a session.
    pub fn mark_pending(&self, id: &LogId) -> Result<(), Error> {
        files::touch(&self.marker(id)).map(drop)
    }

    /// Takes a session off the pending list, unless its log has grown past `projected`.
    pub fn settle(&self, id: &LogId, projected: Extent) -> Result<(), Error> {
        let _no_appends = self.lock_log(id)?;
        if self.extent(id)? == projected { files::remove(&self.marker(id)) } else { Ok(()) }
    }

    /// Removes the markers' folder if it is empty after an import. On ext4 it never shrinks, and each session start
    /// would list all of it.
    pub fn shrink_pending(&self) {
        let folder = self.paths().pending();
        if folder.metadata().is_ok_and(|metadata| metadata.len() > BLOATED_BYTES) {
            // It fails if a marker has just come, and the next flush tries again.
            let _ = std::fs::remove_dir(folder);
        }
    }

    fn marker(&self, id: &LogId) -> Utf8PathBuf {
        self.paths().pending().join(id.to_string())
    }
}

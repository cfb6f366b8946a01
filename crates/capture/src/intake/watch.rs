//! The transcripts of recent sessions, which each flush reads on. This is how a killed session is caught up.

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Key;
use inbox::files::{self, Durability};
use inbox::{Error, Inbox};
use serde::{Deserialize, Serialize};

/// A transcript that a hook has named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    /// The adapter that reads it.
    pub source: String,
    /// The transcript, which may never be written.
    pub transcript: Utf8PathBuf,
}

impl Watch {
    /// Every watch, oldest first, so that a parent is read before its forks.
    pub fn all(inbox: &Inbox) -> Result<Vec<Self>, Error> {
        let mut paths = files::walk(&inbox.paths().watches())?;
        paths.sort_by_cached_key(|path| files::modified(path));
        let mut watches = Vec::new();
        for path in paths {
            match files::read(&path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                Some(watch) => watches.push(watch),
                // The session's next hook writes it again.
                None => files::remove(&path)?,
            }
        }
        Ok(watches)
    }

    /// The file that holds this watch.
    pub fn path(&self, inbox: &Inbox) -> Utf8PathBuf {
        inbox.paths().watches().join(Key::of([self.transcript.as_str()]).citation())
    }

    pub(crate) fn new(source: &str, transcript: &Utf8Path) -> Self {
        Self { source: source.to_owned(), transcript: transcript.to_owned() }
    }

    pub(crate) fn add(&self, inbox: &Inbox) -> Result<(), Error> {
        let path = self.path(inbox);
        if !files::is_lost(&path) {
            return Ok(());
        }
        let written = files::write_json(&path, self, Durability::Rebuildable);
        // Parallel hooks share the temporary file, so all but one may fail to rename it.
        if path.exists() { Ok(()) } else { written }
    }
}

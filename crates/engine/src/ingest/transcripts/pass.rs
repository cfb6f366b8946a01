//! What the reads of one import or flush share.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use capture::Capture;
use envelope::Timestamp;
use inbox::LogId;

use super::earlier::known_transcripts;
use super::restricted::first_draft;
use super::scrubbed::{Recovered, Scrub, recover, value_scrubs};
use super::session_index::SessionIndexes;
use crate::store::{Error, Store, locked};

#[derive(Default)]
pub(crate) struct Pass {
    /// Whether a transcript that another version of its adapter read is read again. A flush leaves that to an import.
    pub(super) rereads: bool,
    pub(super) indexes: SessionIndexes,
    /// Where a scrubbed session's transcript may be, besides where cursors and watches say.
    transcripts: BTreeSet<Utf8PathBuf>,
    scrubs: Mutex<Option<Arc<[Scrub]>>>,
    recovered: Mutex<Option<Arc<Recovered>>>,
}

impl Pass {
    pub(crate) fn of_import(transcripts: BTreeSet<Utf8PathBuf>) -> Self {
        Self { rereads: true, transcripts, ..Self::default() }
    }

    /// For a transcript that is read from its start and is older than a scrub: a handle that removes the scrubbed
    /// values, and the time up to which the transcript may hold one that it does not know.
    pub(super) fn after_scrubs(
        &self,
        store: &Store,
        path: &Utf8Path,
    ) -> Result<Option<(Capture, Option<Timestamp>)>, Error> {
        let scrubs = once(&self.scrubs, || Ok(value_scrubs(store)?.into()))?;
        let last = scrubs.iter().map(|scrub| scrub.ts).max();
        let Some(first) = last.and_then(|_| first_draft(store, path)).filter(|first| first.ts <= last) else {
            return Ok(None);
        };
        let recovered = once(&self.recovered, || {
            let transcripts = &self.transcripts | &known_transcripts(store)?;
            Ok(Arc::new(recover(store, &scrubs, &transcripts)?))
        })?;
        let log = LogId::new(&first.source, &first.source_session_id);
        let folder = store.inbox().opening(&log)?.and_then(|opening| opening.cwd);
        let capture = store.capture().clone().with_secret_values(recovered.values.iter().cloned());
        Ok(Some((capture, recovered.unsafe_until(&log, folder.as_deref()))))
    }
}

fn once<T: Clone>(cell: &Mutex<Option<T>>, make: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let mut cell = locked(cell);
    let value = cell.take().map_or_else(make, Ok)?;
    Ok(cell.insert(value).clone())
}

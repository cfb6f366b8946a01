//! Finds the transcripts that were read before, and tells which of them today's adapters would read otherwise.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::Watch;

use super::Pass;
use super::cursor::Cursor;
use crate::{Engine, Error};

impl Engine {
    /// The transcripts that any scope's cursors and watches name, and that are still there.
    pub(crate) fn known_transcripts(&self) -> Result<BTreeSet<Utf8PathBuf>, Error> {
        let mut known = BTreeSet::new();
        for store in self.scopes()? {
            known.extend(Cursor::all(store.inbox())?.filter_map(|it| it.transcript).filter(|path| path.is_file()));
            known.extend(Watch::all(store.inbox())?.iter().flat_map(|watch| store.watched_files(watch)));
        }
        Ok(known)
    }

    /// Whether this store read the transcript with another version of its adapter.
    pub(crate) fn has_outdated(&self, transcript: &Utf8Path) -> bool {
        Cursor::load(self.inbox(), transcript).is_some_and(|cursor| self.is_outdated(&cursor))
    }

    pub(super) fn is_outdated(&self, cursor: &Cursor) -> bool {
        self.adapter(&cursor.source).is_some_and(|adapter| adapter.version() != cursor.adapter_version)
    }

    /// A transcript's cursor, unless this pass is to read it again.
    pub(super) fn cursor(&self, transcript: &Utf8Path, pass: &Pass) -> Option<Cursor> {
        Cursor::load(self.inbox(), transcript).filter(|cursor| !(pass.rereads && self.is_outdated(cursor)))
    }
}

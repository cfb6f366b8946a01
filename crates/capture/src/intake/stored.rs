//! What a session's log holds already, for a file that is read from its start.

use std::collections::HashMap;
use std::ops::ControlFlow;

use envelope::{Draft, Envelope, Key, Origin, Provenance};
use inbox::{Error, Inbox, LogId};

#[derive(Debug, Default)]
pub(crate) struct Stored {
    versions: HashMap<Key, Vec<Version>>,
    /// The session's transcripts from which something was stored, each with the last position.
    streams: HashMap<Option<String>, Option<u64>>,
}

/// A line of the log. It is parsed only if its record is met again.
#[derive(Debug)]
struct Version {
    position: Option<u64>,
    revision: Option<u64>,
    line: Box<[u8]>,
}

impl Stored {
    pub(crate) fn load(inbox: &Inbox, id: &LogId) -> Result<Self, Error> {
        #[derive(serde::Deserialize)]
        struct Keyed {
            idempotency_key: Key,
            provenance_ref: Option<Provenance>,
        }

        let mut stored = Self::default();
        inbox.scan(id, u64::MAX, |line| {
            if let Ok(Keyed { idempotency_key, provenance_ref }) = serde_json::from_slice(line) {
                let Provenance { origin, stream, position, revision, .. } =
                    provenance_ref.unwrap_or_else(|| Provenance::new(Origin::Producer));
                if origin == Origin::Transcript {
                    let last = stored.streams.entry(stream).or_default();
                    *last = position.max(*last);
                }
                let versions = stored.versions.entry(idempotency_key).or_insert_with(|| Vec::with_capacity(1));
                versions.push(Version { position, revision, line: line.into() });
            }
            ControlFlow::Continue(())
        })?;
        // The cursor is about to move past these events, so they must be durable.
        if !stored.is_empty() {
            inbox.sync(id)?;
        }
        Ok(stored)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    /// Whether something was stored from the transcript that gave `draft`.
    pub(crate) fn has_read(&self, draft: &Draft) -> bool {
        draft.provenance_ref.as_ref().is_some_and(|provenance| self.streams.contains_key(&provenance.stream))
    }

    /// Whether something was stored from further on in that transcript.
    pub(crate) fn has_read_past(&self, draft: &Draft) -> bool {
        let last = |provenance: &Provenance| self.streams.get(&provenance.stream).copied().flatten();
        draft.provenance_ref.as_ref().is_some_and(|provenance| last(provenance) > provenance.position)
    }

    /// Whether the log has this event, and its source has not rewritten it since.
    pub(crate) fn holds(&self, draft: &Draft) -> bool {
        let revision = draft.provenance_ref.as_ref().and_then(|provenance| provenance.revision);
        self.versions_of(draft).iter().any(|version| version.revision >= revision)
    }

    /// The last version of an event. Of a record that was written twice, it is that of the same place.
    pub(crate) fn latest(&self, draft: &Draft) -> Option<Envelope> {
        let position = draft.provenance_ref.as_ref().and_then(|provenance| provenance.position);
        let rank = |version: &&Version| (version.position == position, version.revision);
        serde_json::from_slice(&self.versions_of(draft).iter().max_by_key(rank)?.line).ok()
    }

    fn versions_of(&self, draft: &Draft) -> &[Version] {
        let key = (!self.is_empty()).then(|| draft.key()).flatten();
        key.and_then(|key| self.versions.get(&key)).map_or(&[], Vec::as_slice)
    }
}

//! The files in which a harness keeps facts about many sessions, such as their names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use adapters::Adapter;
use camino::{Utf8Path, Utf8PathBuf};
use envelope::Key;
use inbox::files;

use crate::store::locked;

/// Reads each index once, however many transcripts share it.
#[derive(Default)]
pub(super) struct SessionIndexes(Mutex<HashMap<Utf8PathBuf, Arc<SessionIndex>>>);

#[derive(Default)]
pub(super) struct SessionIndex {
    pub text: String,
    /// For each quoted string, a digest of the lines that hold it. It is too short to confirm a guess at their text.
    digests: HashMap<String, u32>,
}

impl SessionIndexes {
    pub(super) fn of(&self, adapter: &dyn Adapter, transcript: &Utf8Path) -> Arc<SessionIndex> {
        let Some(path) = adapter.session_index(transcript) else { return Arc::default() };
        Arc::clone(locked(&self.0).entry(path).or_insert_with_key(|path| Arc::new(SessionIndex::read(path))))
    }
}

impl SessionIndex {
    /// An index that cannot be read must not hold up the transcripts.
    fn read(path: &Utf8Path) -> Self {
        let bytes = files::plain(path).and_then(|_| std::fs::read(path)).unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        let mut digests = HashMap::<String, u32>::new();
        for line in text.lines() {
            let key = Key::of([line]);
            let of_line = u32::from_le_bytes(std::array::from_fn(|at| key.as_bytes()[at]));
            for string in line.split('"') {
                let digest = digests.entry(string.to_owned()).or_default();
                *digest = digest.wrapping_mul(31).wrapping_add(of_line);
            }
        }
        Self { text, digests }
    }

    /// Changes when a line that names the session does, so that one new name costs one transcript's read.
    pub(super) fn digest(&self, session: Option<&str>) -> Option<u32> {
        self.digests.get(session?).copied()
    }
}

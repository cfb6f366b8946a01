//! A recorded session, taken through the real pipeline in a scratch store.

use camino::Utf8Path;
use capture::{Capture, Home};
use inbox::files::{self, At, Durability};

use crate::query::{brief, find_session};
use crate::store::{Error, Store};
use crate::{flush, ingest};

/// Recorded from the real Claude Code, driven by a scripted model.
const TRANSCRIPT: &str = include_str!("../../demo/session.jsonl");

/// What hooktrail makes of the recorded session.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Demo {
    /// The session's note.
    pub note: String,
    /// What the next session would be told.
    pub briefing: String,
}

/// Imports a recorded session into a temporary store, which is then removed. The user's own store is not touched.
///
/// # Errors
///
/// If the temporary folder cannot be written.
pub fn demo() -> Result<Demo, Error> {
    let scratch = tempfile::tempdir().at("create", "a temporary folder".into())?;
    let folder = Utf8Path::from_path(scratch.path()).ok_or(Error::TemporaryFolder)?;
    let transcript = folder.join("session.jsonl");
    files::replace(&transcript, TRANSCRIPT.as_bytes(), Durability::Rebuildable)?;

    let store = Store::new(Capture::open(Home::at(folder.join("store")))?);
    ingest::import(&store, &[transcript], &[])?;
    flush::read(&store, |snapshot| {
        let session = find_session(snapshot, "last")?;
        let note = std::fs::read_to_string(&session.note).at("read", &session.note)?;
        Ok(Demo { note, briefing: brief(snapshot, &session.project)?.unwrap_or_default() })
    })
}

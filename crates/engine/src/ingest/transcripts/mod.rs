//! Reads transcripts into the log, each on from its cursor.

mod align;
mod catch_up;
mod cursor;
mod database;
mod earlier;
mod follow;
mod format;
mod one_line;
mod parser;
mod pass;
mod restricted;
mod run;
mod scrubbed;
mod session_index;
mod side_files;
mod unpack;

use std::fmt;
use std::sync::Arc;

use adapters::Adapter;
use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::IngestMode;
use inbox::files;

pub(crate) use self::catch_up::{Reading, catch_up, has_unread_transcripts, watched_transcripts};
pub(crate) use self::cursor::size;
use self::cursor::{Cursor, Place, Version};
pub(crate) use self::database::{
    UNKNOWN_TABLES, database_of, is_database, is_database_name, sessions as database_sessions,
};
use self::earlier::{current_cursor, is_outdated};
pub(crate) use self::earlier::{has_outdated, known_transcripts};
pub(crate) use self::follow::{follow, has_unread_history, read_followed};
use self::format::{LINES_SNIFFED, history_source, only_grows, open_transcript, sniff};
pub(crate) use self::format::{is_document, is_transcript, is_transcript_name};
use self::parser::Parser;
pub(crate) use self::pass::Pass;
pub(crate) use self::restricted::{first_draft, restricted_since};
use self::run::Run;
use self::session_index::SessionIndex;
use self::side_files::Beside;
use super::import::Imported;
use crate::store::{Error, Progress, Store, WriteLock};

/// A line that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The file.
    pub path: Utf8PathBuf,
    /// The line, from 1.
    pub line: u64,
    /// Why. It never quotes the line.
    pub reason: String,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.reason)
    }
}

/// Reads what is new in a transcript, adding to `tally`. Returns whether an adapter knows its format.
pub(super) fn read_transcript(
    store: &Store,
    path: &Utf8Path,
    pass: &Pass,
    tally: &mut Imported,
) -> Result<bool, Error> {
    let version = Version::of(path)?;
    let saved = current_cursor(store, path, pass);
    let had_cursor = saved.is_some() || has_outdated(store, path);
    if let Some(cursor) = saved.as_ref().filter(|cursor| is_read(store, path, cursor, version, pass)) {
        count(path, cursor, 0, tally);
        store.report(Progress::Advanced(version.len));
        return Ok(true);
    }
    let side = Beside::since(path, saved.as_ref().and_then(Cursor::modified), &store.capture().pauses()?);
    let resumed =
        saved.filter(|it| only_grows(store, &it.source, path) && it.fits(path, version)).and_then(|mut cursor| {
            // Another version's state may lack what this one needs. Reading up to the cursor makes it anew.
            if is_outdated(store, &cursor) {
                (cursor.settled, cursor.checkpoint) = (Place::default(), None);
            }
            let reader = store.adapter(&cursor.source)?.reader(cursor.checkpoint.clone(), store.capture().detail())?;
            Some((cursor, reader, IngestMode::File))
        });
    let from_start = |adapter: &dyn Adapter| {
        Some((Cursor::new(adapter), adapter.reader(None, store.capture().detail())?, IngestMode::WholeFile))
    };
    let Some((cursor, reader, mode)) =
        (if resumed.is_some() { resumed } else { sniff(store, path)?.and_then(from_start) })
    else {
        store.report(Progress::Advanced(version.len));
        return Ok(false);
    };
    log::debug!("reading a {} transcript from line {}", cursor.source, cursor.settled.line + 1);
    let after_scrubs = if mode == IngestMode::WholeFile { pass.after_scrubs(store, path)? } else { None };
    let intake = match &after_scrubs {
        Some((capture, until)) => capture.intake().without_new_text_until(*until),
        None => store.capture().intake(),
    };
    let before = tally.events;
    let only_grows = only_grows(store, &cursor.source, path);
    let parser = Parser { path, side, reader, at: cursor.settled, stored: cursor.stored, only_grows };
    let mut run = Run {
        store,
        intake,
        had_cursor,
        path,
        index: &index_of(store, path, &cursor, pass),
        cursor,
        keeps_cursor: mode == IngestMode::File,
        tally,
    };
    run.read_to_end(parser, mode, version)?;
    count(path, &run.cursor, run.tally.events - before, run.tally);
    Ok(true)
}

/// Adds a transcript to what was found of its agent.
fn count(path: &Utf8Path, cursor: &Cursor, events: usize, tally: &mut Imported) {
    let source = history_source(&cursor.source);
    let title = source.map(|it| it.title).or_else(|| setup::named(&cursor.source).map(setup::Harness::title));
    let found = tally.agents.entry(title.unwrap_or(&cursor.source).into()).or_default();
    found.sessions.extend(cursor.session.clone());
    found.events += events;
    tally.histories.extend(source.map(|_| path.to_owned()));
}

/// Whether the cursor has seen all of the transcript, and all that the harness's index says of its session.
fn is_read(store: &Store, path: &Utf8Path, cursor: &Cursor, version: Version, pass: &Pass) -> bool {
    cursor.is_finished(version)
        && cursor.index_digest == index_of(store, path, cursor, pass).digest(cursor.session.as_deref())
}

fn index_of(store: &Store, path: &Utf8Path, cursor: &Cursor, pass: &Pass) -> Arc<SessionIndex> {
    store.adapter(&cursor.source).map(|adapter| pass.indexes.of(adapter, path)).unwrap_or_default()
}

/// Has every transcript read from its start next time. The log keeps one copy of each event all the same.
pub(crate) fn forget_cursors(lock: &WriteLock) -> Result<(), Error> {
    files::remove(&lock.paths().followed_versions())?;
    Ok(files::walk(&lock.paths().cursors())?.iter().try_for_each(|cursor| files::remove(cursor))?)
}

/// A file that is damaged is as good as none.
fn read_json<T: serde::de::DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

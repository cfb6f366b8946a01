//! Reads transcripts into the log, each on from its cursor.

mod align;
mod catch_up;
mod cursor;
mod earlier;
mod one_line;
mod pass;
mod restricted;
mod run;
mod scrubbed;
mod session_index;
mod side_files;
mod unpack;

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use adapters::Adapter;
use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::{IngestMode, Intake};
use inbox::files::{self, At};
use inbox::lines::Lines;

use self::cursor::{Cursor, Place, Version};
use self::one_line::OneLine;
pub(crate) use self::pass::Pass;
use self::run::Run;
use self::unpack::Unpacked;
use crate::doors::split::{UTF16, is_utf16};
use crate::{Engine, Error, Imported, Progress};

/// How many lines are looked at to tell a file's format.
const LINES_SNIFFED: usize = 64;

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

impl Engine {
    /// Reads what is new in a transcript, adding to `tally`. Returns whether an adapter knows its format.
    pub(crate) fn read_transcript(&self, path: &Utf8Path, pass: &Pass, tally: &mut Imported) -> Result<bool, Error> {
        let version = Version::of(path)?;
        let saved = self.cursor(path, pass);
        let had_cursor = saved.is_some() || self.has_outdated(path);
        let index_of = |source: &str| self.adapter(source).map(|it| pass.indexes.of(it, path)).unwrap_or_default();
        let is_read = |cursor: &Cursor| {
            cursor.is_finished(version)
                && cursor.index_digest == index_of(&cursor.source).digest(cursor.session.as_deref())
        };
        if saved.as_ref().is_some_and(is_read) {
            self.report(Progress::Advanced(version.len));
            return Ok(true);
        }
        let only_grows = !is_compressed(path) && !self.is_document(path);
        let resumed = saved.filter(|cursor| only_grows && cursor.fits(path)).and_then(|mut cursor| {
            // Another version's state may lack what this one needs. Reading up to the cursor makes it anew.
            if self.is_outdated(&cursor) {
                (cursor.settled, cursor.checkpoint) = (Place::default(), None);
            }
            let reader = self.adapter(&cursor.source)?.reader(cursor.checkpoint.clone(), self.capture().detail())?;
            Some((cursor, reader, IngestMode::File))
        });
        let from_start = |adapter: &dyn Adapter| {
            Some((Cursor::new(adapter), adapter.reader(None, self.capture().detail())?, IngestMode::WholeFile))
        };
        let Some((cursor, reader, mode)) =
            (if resumed.is_some() { resumed } else { self.sniff(path)?.and_then(from_start) })
        else {
            self.report(Progress::Advanced(version.len));
            return Ok(false);
        };
        let after_scrubs = if mode == IngestMode::WholeFile { pass.after_scrubs(self, path)? } else { None };
        let intake = match &after_scrubs {
            Some((capture, until)) => Intake::new(capture).without_new_text_until(*until),
            None => Intake::new(self.capture()),
        };
        let mut run = Run {
            engine: self,
            intake,
            had_cursor,
            path,
            at: cursor.settled,
            index: &index_of(&cursor.source),
            cursor,
            reader,
            drafts: Vec::new(),
            lines: Vec::new(),
            keeps_cursor: mode == IngestMode::File,
            tally,
        };
        run.read_to_end(mode, version)?;
        Ok(true)
    }

    /// Has every transcript read from its start next time. The log keeps one copy of each event all the same.
    pub(crate) fn forget_cursors(&self) -> Result<(), Error> {
        Ok(files::walk(&self.inbox().paths().cursors())?.iter().try_for_each(|cursor| files::remove(cursor))?)
    }

    fn sniff(&self, path: &Utf8Path) -> Result<Option<&dyn Adapter>, Error> {
        let mut lines = Lines::new(self.open_transcript(path, 0)?);
        for _ in 0..LINES_SNIFFED {
            let Some(line) = lines.next_line().at("read", path)? else { break };
            let text = line.text.unwrap_or_default();
            if is_utf16(text) {
                return Err(Error::Unreadable { path: path.to_owned(), reason: UTF16.into() });
            }
            let text = adapters::repair_json(text);
            if let Some(adapter) = self.adapters().find(|adapter| adapter.recognises(&text)) {
                return Ok(Some(adapter));
            }
        }
        Ok(None)
    }

    /// Whether a harness keeps a transcript at this path as one JSON document.
    pub(crate) fn is_document(&self, path: &Utf8Path) -> bool {
        self.adapters().any(|adapter| adapter.is_document(path))
    }

    fn open_transcript(&self, path: &Utf8Path, offset: u64) -> Result<impl BufRead + use<>, Error> {
        let mut file = files::plain(path).and_then(|_| File::open(path)).at("open", path)?;
        file.seek(SeekFrom::Start(offset)).at("read", path)?;
        let input: Box<dyn Read> = if is_compressed(path) {
            Box::new(Unpacked::new(file).at("read", path)?)
        } else if self.is_document(path) {
            Box::new(OneLine(file))
        } else {
            Box::new(file)
        };
        Ok(BufReader::with_capacity(64 << 10, input))
    }
}

pub(crate) fn is_transcript_name(path: &Utf8Path) -> bool {
    path.as_str().trim_end_matches(".zst").ends_with(".jsonl")
}

fn is_compressed(path: &Utf8Path) -> bool {
    path.extension() == Some("zst")
}

//! Reads transcripts into the log, each on from its cursor.

mod catch_up;
mod cursor;
mod one_line;
mod restricted;
mod session_index;
mod side_files;
mod unpack;

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use adapters::{Adapter, Record, TranscriptReader};
use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::{Door, Intake};
use envelope::Draft;
use inbox::files::{self, At};
use inbox::lines::{Line, Lines, MAX_LINE_BYTES};

use self::cursor::{Cursor, Place, Version};
use self::one_line::OneLine;
use self::session_index::SessionIndex;
pub(crate) use self::session_index::SessionIndexes;
use self::side_files::Beside;
use self::unpack::Unpacked;
use crate::doors::split::{UTF16, is_utf16};
use crate::{Engine, Error, Imported, Progress};

/// How much of a file goes to the log with one sync.
const BATCH_BYTES: u64 = 4 << 20;
/// How many lines are looked at to tell a file's format.
const LINES_SNIFFED: usize = 64;
/// A file's further broken lines are only counted.
const MAX_SKIPPED_LISTED: usize = 100;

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
    pub(crate) fn read_transcript(
        &self,
        intake: &mut Intake<'_>,
        path: &Utf8Path,
        indexes: &SessionIndexes,
        tally: &mut Imported,
    ) -> Result<bool, Error> {
        let version = Version::of(path)?;
        let saved = Cursor::load(self.inbox(), path);
        let index_of = |source: &str| self.adapter(source).map(|adapter| indexes.of(adapter, path)).unwrap_or_default();
        let is_read = |cursor: &Cursor| {
            cursor.is_finished(version)
                && cursor.index_digest == index_of(&cursor.source).digest(cursor.session.as_deref())
        };
        if saved.as_ref().is_some_and(is_read) {
            self.report(Progress::Advanced(version.len));
            return Ok(true);
        }
        let only_grows = !is_compressed(path) && !self.is_document(path);
        let resumed = saved.filter(|cursor| only_grows && cursor.fits(path)).and_then(|cursor| {
            let reader = self.adapter(&cursor.source)?.reader(cursor.checkpoint.clone(), self.capture().detail())?;
            Some((cursor, reader, Door::File))
        });
        let from_start = |adapter: &dyn Adapter| {
            Some((Cursor::new(adapter.source()), adapter.reader(None, self.capture().detail())?, Door::WholeFile))
        };
        let Some((cursor, reader, door)) =
            (if resumed.is_some() { resumed } else { self.sniff(path)?.and_then(from_start) })
        else {
            self.report(Progress::Advanced(version.len));
            return Ok(false);
        };
        let mut run = Run {
            engine: self,
            path,
            at: cursor.settled,
            index: &index_of(&cursor.source),
            cursor,
            reader,
            drafts: Vec::new(),
            lines: Vec::new(),
            keeps_cursor: door == Door::File,
            tally,
        };
        run.read_to_end(intake, door, version)?;
        Ok(true)
    }

    /// Has every transcript read from its start next time. The log keeps one copy of each event all the same.
    pub(crate) fn forget_cursors(&self) -> Result<(), Error> {
        Ok(files::walk(&self.inbox().state(cursor::FOLDER))?.iter().try_for_each(|cursor| files::remove(cursor))?)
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

/// One read of one file.
struct Run<'a> {
    engine: &'a Engine,
    path: &'a Utf8Path,
    cursor: Cursor,
    index: &'a SessionIndex,
    reader: Box<dyn TranscriptReader>,
    at: Place,
    drafts: Vec<Draft>,
    /// The line of each draft.
    lines: Vec<u64>,
    /// There is none for a session whose folder keeps it out, so that a mended `.hooktrail.toml` lets it be read.
    keeps_cursor: bool,
    tally: &'a mut Imported,
}

impl Run<'_> {
    fn read_to_end(&mut self, intake: &mut Intake<'_>, door: Door, version: Version) -> Result<(), Error> {
        let mut lines = Lines::new(self.engine.open_transcript(self.path, self.at.offset)?);
        let mut reported = 0;
        loop {
            let batch_end = self.at.offset + BATCH_BYTES;
            let mut more = true;
            // A batch ends where the reader can save its state, if it does so soon enough.
            while more
                && (self.at.offset < batch_end
                    || (self.at.offset < batch_end + BATCH_BYTES && self.reader.checkpoint().is_none()))
            {
                more = lines.next_line().at("read", self.path)?.is_some_and(|line| self.take(&line));
            }
            // What is due at the end may have been so before.
            let door = if !more && self.finish() { Door::WholeFile } else { door };
            self.store(intake, door, (!more).then_some(version))?;
            let done = if more { self.at.offset.min(version.len) } else { version.len };
            self.engine.report(Progress::Advanced(done - std::mem::replace(&mut reported, done)));
            if !more {
                return Ok(());
            }
        }
    }

    /// Returns whether anything was due at the end of the file.
    fn finish(&mut self) -> bool {
        let before = self.drafts.len();
        if let Err(error) = self.reader.finish(&self.index.text, &mut self.drafts) {
            self.skip(self.at.line, &error.to_string());
        }
        self.lines.resize(self.drafts.len(), self.at.line);
        self.drafts.len() > before
    }

    /// Returns false at a line that is still being written.
    fn take(&mut self, line: &Line<'_>) -> bool {
        let text = line.text.map(adapters::repair_json);
        if !line.terminated
            && text.as_ref().is_none_or(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_err())
        {
            if text.is_none_or(|text| !text.is_empty()) {
                self.tally
                    .unfinished
                    .push(self.skipped(self.at.line + 1, "the last line is cut off; it is read once it is complete"));
            }
            return false;
        }
        let (before, number) = (self.drafts.len(), self.at.line + 1);
        let read = match text.as_deref() {
            Some("") => Ok(Record::Known),
            Some(text) => {
                self.reader.read(text, &Beside(self.path), &mut self.drafts).map_err(|error| error.to_string())
            }
            None => Err(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20)),
        };
        self.at = Place { offset: self.at.offset + line.len, line: self.at.line + u64::from(line.terminated) };
        if self.at.offset <= self.cursor.stored {
            // Read again only to bring the reader back to where it was.
            self.drafts.truncate(before);
            return true;
        }
        self.lines.resize(self.drafts.len(), number);
        match read {
            Ok(record) => self.tally.unknown_records += usize::from(record != Record::Known),
            Err(reason) => self.skip(number, &reason),
        }
        true
    }

    /// The log is synced before the cursor moves, so a crash between the two only repeats some events.
    fn store(&mut self, intake: &mut Intake<'_>, door: Door, finished: Option<Version>) -> Result<(), Error> {
        if let Some(draft) = self.drafts.iter().find(|draft| draft.cwd.is_some()).or(self.drafts.first()) {
            let route = intake.route(&draft.source, &draft.source_session_id, draft.cwd.as_deref())?;
            self.keeps_cursor = !route.is_barred();
        }
        let session = self.drafts.last().map(|draft| draft.source_session_id.clone());
        let offered = self.drafts.len();
        let receipt = intake.ingest(door, self.drafts.drain(..))?;
        if receipt.withheld < offered {
            self.cursor.session = session.filter(|id| self.engine.capture().redactor().text(id) == *id);
        }
        if finished.is_some() {
            self.cursor.index_digest = self.index.digest(self.cursor.session.as_deref());
        }
        self.tally.events += receipt.stored;
        self.tally.withheld += receipt.withheld;
        for refusal in receipt.refused {
            self.skip(self.lines[refusal.index], &refusal.error.to_string());
        }
        self.lines.clear();
        if !self.keeps_cursor {
            return Ok(());
        }
        // The reader's state names the folder and branch, which records that are kept out must not leave behind.
        let mut checkpoint = self.reader.checkpoint().filter(|_| receipt.stored > 0 && receipt.withheld == 0);
        checkpoint.iter_mut().for_each(|state| self.engine.capture().redactor().json(state));
        self.cursor.advance(self.path, self.at, checkpoint, finished);
        Ok(self.cursor.save(self.engine.inbox(), self.path)?)
    }

    fn skip(&mut self, line: u64, reason: &str) {
        self.tally.skipped_lines += 1;
        if self.tally.skipped.len() < MAX_SKIPPED_LISTED {
            self.tally.skipped.push(self.skipped(line, reason));
        }
    }

    fn skipped(&self, line: u64, reason: &str) -> Skipped {
        Skipped { path: self.path.to_owned(), line, reason: reason.to_owned() }
    }
}

pub(crate) fn is_transcript_name(path: &Utf8Path) -> bool {
    path.as_str().trim_end_matches(".zst").ends_with(".jsonl")
}

fn is_compressed(path: &Utf8Path) -> bool {
    path.extension() == Some("zst")
}

//! Turns a transcript's lines into batches of drafts. It writes nothing, so it can run ahead of the log.

use std::io::BufRead;

use adapters::{Record, TranscriptReader};
use camino::Utf8Path;
use envelope::Draft;
use inbox::files::At;
use inbox::lines::{Line, Lines, MAX_LINE_BYTES};

use super::cursor::Place;
use super::side_files::Beside;
use crate::ingest::import::BATCH_OBJECT_BYTES;
use crate::store::Error;

/// How much of a file goes to the log with one sync.
const BATCH_BYTES: u64 = 4 << 20;
/// A file's further broken lines are only counted.
pub(super) const MAX_SKIPPED_LISTED: usize = 100;

pub(super) struct Parser<'a> {
    pub path: &'a Utf8Path,
    pub side: Beside<'a>,
    pub reader: Box<dyn TranscriptReader>,
    pub at: Place,
    /// Lines up to this offset are read again only to bring the reader back to where it was.
    pub stored: u64,
    pub only_grows: bool,
}

#[derive(Default)]
pub(super) struct Batch {
    pub drafts: Vec<Draft>,
    /// The line of each draft.
    pub lines: Vec<u64>,
    pub end: Place,
    /// The reader's state at the end, if it can save it.
    pub checkpoint: Option<serde_json::Value>,
    pub is_last: bool,
    /// Whether a line that is still being written follows.
    pub is_cut_off: bool,
    pub unknown_records: usize,
    pub broken_lines: usize,
    /// The first of those, each with the reason.
    pub broken: Vec<(u64, String)>,
}

impl Parser<'_> {
    pub(super) fn next_batch(&mut self, input: &mut Lines<impl BufRead>) -> Result<Batch, Error> {
        let (mut batch, mut object_bytes, end) = (Batch::default(), 0, self.at.offset + BATCH_BYTES);
        // A batch ends where the reader can save its state, if it does so soon enough.
        while !batch.is_last
            && object_bytes < BATCH_OBJECT_BYTES
            && (self.at.offset < end || (self.at.offset < end + BATCH_BYTES && self.reader.checkpoint().is_none()))
        {
            batch.is_last = input.next_line().at("read", self.path)?.is_none_or(|line| {
                object_bytes += adapters::object_bytes(line.text.unwrap_or_default());
                !self.take(&line, &mut batch)
            });
        }
        Ok(Batch { end: self.at, checkpoint: self.reader.checkpoint(), ..batch })
    }

    /// Adds to the last batch what is due at the end of the file.
    pub(super) fn finish(&mut self, session_index: &str, batch: &mut Batch) {
        if let Err(error) = self.reader.finish_beside(&self.side, session_index, &mut batch.drafts) {
            batch.skip(self.at.line, error.to_string());
        }
        batch.lines.resize(batch.drafts.len(), self.at.line);
        batch.checkpoint = self.reader.checkpoint();
    }

    /// Returns false at a line that is still being written.
    fn take(&mut self, line: &Line<'_>, batch: &mut Batch) -> bool {
        let text = line.text.map(adapters::repair_json);
        if !line.terminated && self.may_be_unfinished(text.as_deref()) {
            batch.is_cut_off = text.is_none_or(|text| !text.is_empty());
            return false;
        }
        let (before, number) = (batch.drafts.len(), self.at.line + 1);
        let read = match text.as_deref() {
            Some("") => Ok(Record::Known),
            Some(text) => self.reader.read(text, &self.side, &mut batch.drafts).map_err(|error| error.to_string()),
            None => Err(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20)),
        };
        self.at = Place { offset: self.at.offset + line.len, line: self.at.line + u64::from(line.terminated) };
        if self.at.offset <= self.stored {
            batch.drafts.truncate(before);
            return true;
        }
        batch.lines.resize(batch.drafts.len(), number);
        match read {
            Ok(record) => batch.unknown_records += usize::from(record != Record::Known),
            Err(reason) => batch.skip(number, reason),
        }
        true
    }

    /// A file that is rewritten is broken for good, unless it only stops early.
    fn may_be_unfinished(&self, last_line: Option<&str>) -> bool {
        match last_line.map(serde_json::from_str::<serde::de::IgnoredAny>) {
            Some(Ok(_)) => false,
            Some(Err(error)) if error.is_eof() => true,
            _ => self.only_grows,
        }
    }
}

impl Batch {
    pub(super) fn skip(&mut self, line: u64, reason: String) {
        self.broken_lines += 1;
        if self.broken.len() < MAX_SKIPPED_LISTED {
            self.broken.push((line, reason));
        }
    }
}

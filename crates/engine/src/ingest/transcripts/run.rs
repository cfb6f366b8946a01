//! One read of one transcript, in batches.

use camino::Utf8Path;
use capture::internal::{IngestMode, Intake};
use envelope::{Draft, Event};
use inbox::lines::Lines;

use super::cursor::{Cursor, Version};
use super::earlier::is_outdated;
use super::parser::{Batch, MAX_SKIPPED_LISTED, Parser};
use super::session_index::SessionIndex;
use super::{Skipped, open_transcript};
use crate::ingest::import::Imported;
use crate::store::{Error, Progress, Store, parallel};

pub(super) struct Run<'a> {
    pub store: &'a Store,
    pub intake: Intake<'a>,
    pub path: &'a Utf8Path,
    pub cursor: Cursor,
    pub index: &'a SessionIndex,
    /// There is none for a session whose folder keeps it out, so that a fixed `.hooktrail.toml` lets it be read.
    pub keeps_cursor: bool,
    /// Whether the file has a cursor already. A scrub deletes one that holds its value, and that must not come back.
    pub had_cursor: bool,
    pub tally: &'a mut Imported,
}

impl Run<'_> {
    /// Each batch is parsed while the one before is redacted and stored.
    pub(super) fn read_to_end(&mut self, mut parser: Parser, mode: IngestMode, version: Version) -> Result<(), Error> {
        let mut input = Lines::new(open_transcript(self.store, self.path, parser.at.offset)?);
        let (mut batch, mut reported) = (parser.next_batch(&mut input)?, 0);
        while !batch.is_last {
            let done = batch.end.offset.min(version.len);
            let (next, stored) =
                parallel::join(true, || parser.next_batch(&mut input), || self.store_early(mode, batch));
            stored?;
            self.store.report(Progress::Advanced(done - std::mem::replace(&mut reported, done)));
            batch = next?;
        }
        self.store_last(&mut parser, mode, batch, version)?;
        self.store.report(Progress::Advanced(version.len - reported));
        Ok(())
    }

    fn store_early(&mut self, mode: IngestMode, mut batch: Batch) -> Result<(), Error> {
        let is_settled = self.store(mode, &mut batch)?;
        self.count_unusable(&mut batch);
        // A second read that is cut short starts over: going on from a cursor compares nothing with the log.
        let is_second = mode == IngestMode::WholeFile && (self.had_cursor || self.intake.has_reread());
        if is_second { Ok(()) } else { self.save_cursor(batch, is_settled, None) }
    }

    fn store_last(
        &mut self,
        parser: &mut Parser,
        mode: IngestMode,
        mut batch: Batch,
        version: Version,
    ) -> Result<(), Error> {
        if batch.is_cut_off {
            let reason = "the last line is cut off; it is read once it is complete".into();
            self.tally.unfinished.push(Skipped { path: self.path.to_owned(), line: batch.end.line + 1, reason });
        }
        let (is_continued, read) = (mode == IngestMode::File, batch.drafts.len());
        // This would tell of records that an earlier version read, and so waits for the import that reads them again.
        if !is_outdated(self.store, &self.cursor) {
            let digest = self.index.digest(self.cursor.session.as_deref());
            let is_known = is_continued && digest.is_some() && digest == self.cursor.index_digest;
            parser.finish(if is_known { "" } else { &self.index.text }, &mut batch);
        }
        // What is due at the end may have been so before, and comparing it takes reading the whole log. The count of
        // tokens that ends every turn is spared that: a repeat of it is harmless, and it comes from the cursor, which
        // a scrub deletes if that holds the value.
        let is_count = |draft: &Draft| matches!(draft.event, Event::UsageReported(_));
        let is_settled = if is_continued && !batch.drafts[read..].iter().all(is_count) {
            let due = (batch.drafts.split_off(read), batch.lines.split_off(read));
            self.store(mode, &mut batch)?;
            (batch.drafts, batch.lines) = due;
            self.store(IngestMode::WholeFile, &mut batch)?
        } else {
            self.store(mode, &mut batch)?
        };
        self.cursor.index_digest = self.index.digest(self.cursor.session.as_deref());
        self.count_unusable(&mut batch);
        self.save_cursor(batch, is_settled, Some(version))
    }

    /// Returns whether the reader's state may be kept. It names the folder and branch, which records that are kept
    /// out must not leave behind.
    fn store(&mut self, mode: IngestMode, batch: &mut Batch) -> Result<bool, Error> {
        if let Some(draft) = batch.drafts.iter().find(|draft| draft.cwd.is_some()).or(batch.drafts.first()) {
            let route = self.intake.route(&draft.source, &draft.source_session_id, draft.cwd.as_deref())?;
            self.keeps_cursor = !route.is_excluded();
            // Offered now, they would be kept out for good.
            if route.held_back().is_some() {
                self.tally.withheld += batch.drafts.drain(..).count();
                self.tally.held_back.push(self.path.to_owned());
                batch.lines.clear();
                return Ok(false);
            }
        }
        let (session, offered) = (batch.drafts.last().map(|draft| draft.source_session_id.clone()), batch.drafts.len());
        let receipt = self.intake.ingest(mode, batch.drafts.drain(..))?;
        self.tally.events += receipt.stored;
        self.tally.withheld += receipt.withheld;
        if receipt.withheld < offered {
            let is_clean = |text: &str| self.intake.redactor().text(text) == text;
            self.cursor.session = session.filter(|id| is_clean(id));
            if (receipt.stored > 0 || self.had_cursor) && is_clean(self.path.as_str()) {
                self.cursor.transcript = Some(self.path.to_owned());
            }
        }
        for refusal in receipt.refused {
            batch.skip(batch.lines[refusal.index], refusal.error.to_string());
        }
        batch.lines.clear();
        Ok(receipt.stored > 0 && receipt.withheld == 0)
    }

    /// The log is synced before the cursor moves, so a crash between the two only repeats some events.
    fn save_cursor(&mut self, batch: Batch, keeps_state: bool, finished: Option<Version>) -> Result<(), Error> {
        if !self.keeps_cursor {
            return Ok(());
        }
        let mut checkpoint = batch.checkpoint.filter(|_| keeps_state);
        checkpoint.iter_mut().for_each(|state| self.intake.redactor().json(state));
        self.cursor.advance(self.path, batch.end, checkpoint, finished);
        Ok(self.cursor.save(self.store.inbox(), self.path)?)
    }

    fn count_unusable(&mut self, batch: &mut Batch) {
        self.tally.unknown_records += batch.unknown_records;
        self.tally.skipped_lines += batch.broken_lines;
        let listed = batch.broken.drain(..).take(MAX_SKIPPED_LISTED.saturating_sub(self.tally.skipped.len()));
        self.tally.skipped.extend(listed.map(|(line, reason)| Skipped { path: self.path.to_owned(), line, reason }));
    }
}

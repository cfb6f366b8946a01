//! Files that are not transcripts: envelopes, and what neighbouring tools keep.

mod compiler;
#[path = "../../sync/export.rs"]
mod export;
mod harness_mem;
mod memory_events;

use std::fs::File;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Draft, Uuid};
use inbox::LogId;
use inbox::files::{self, At};
use inbox::lines::MAX_LINE_BYTES;
use serde::de::IgnoredAny;

pub use self::export::{Exported, MemoryEventsFile};
pub use self::harness_mem::Posted;
use crate::doors::split::{Item, Items, TELLTALE, UTF16, is_utf16};
use crate::doors::{Batch, Way, timestamp};
use crate::import::is_about;
use crate::{Engine, Error, Imported};

/// How many values are looked at to tell a file's format.
const ITEMS_SNIFFED: usize = 64;

/// In the order of import: what tells more of a session goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    Envelopes,
    DailyLog,
    MemoryEvents,
    Article,
}

/// What a reader made of one line or section: events, or why there are none.
type Entry = (u64, Result<Vec<Draft>, String>);

/// Whether a file in a folder is worth a look, though it is no transcript.
pub(crate) fn is_neighbour_name(path: &Utf8Path) -> bool {
    matches!(path.extension(), Some("json" | "md"))
}

impl Engine {
    /// Imports the files whose format is known, and returns the others.
    pub(crate) fn import_neighbours(
        &self,
        paths: Vec<Utf8PathBuf>,
        total: &mut Imported,
    ) -> Result<Vec<Utf8PathBuf>, Error> {
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for path in paths {
            match detect(&path) {
                Ok(Some(format)) => known.push((format, path)),
                Ok(None) => unknown.push(path),
                Err(error) => total.failures.push(error),
            }
        }
        known.sort();
        unknown.sort();
        let mut batch = Batch::new(self, Way::Import);
        for alike in known.chunk_by(|a, b| a.0 == b.0) {
            let recorded = Recorded::in_stores_of(self)?;
            for (format, path) in alike {
                batch.begin(path, files::modified(path).map_or_else(|| self.capture().now(), timestamp));
                match self.read_neighbour(*format, path, &recorded, &mut batch) {
                    Ok(()) => total.files += 1,
                    Err(error) if is_about(&error, path) => total.failures.push(error),
                    Err(error) => return Err(error),
                }
            }
            batch.commit()?;
        }
        batch.tally.skipped_lines = batch.tally.skipped.len();
        total.add(batch.tally);
        Ok(unknown)
    }

    fn read_neighbour(
        &self,
        format: Format,
        path: &Utf8Path,
        recorded: &Recorded,
        batch: &mut Batch<'_>,
    ) -> Result<(), Error> {
        let entries = match format {
            Format::Envelopes => {
                let mut items = Items::new(File::open(path).at("open", path)?);
                while let Some(item) = items.next_item().at("read", path)? {
                    batch.add(item)?;
                }
                return Ok(());
            }
            Format::MemoryEvents => memory_events::read(path)?,
            Format::DailyLog => compiler::daily_log(&read_text(path)?, &self.zone()?),
            Format::Article => {
                let text = self.capture().redactor().text(&read_text(path)?).into_owned();
                vec![compiler::article(path, &text, &self.zone()?, batch.written())]
            }
        };
        for (line, entry) in entries {
            match entry {
                Ok(drafts) if drafts.first().is_some_and(|draft| recorded.covers(format, draft)) => {
                    batch.tally.recorded_already += drafts.len();
                }
                Ok(drafts) => drafts.into_iter().try_for_each(|draft| batch.add_draft(line, draft))?,
                Err(reason) => batch.skip(line, &reason),
            }
        }
        Ok(())
    }
}

/// The sessions that hooktrail has a log of, forgotten ones included. A neighbour's account of one would double it.
struct Recorded(Vec<(String, LogId)>);

impl Recorded {
    fn in_stores_of(engine: &Engine) -> Result<Self, Error> {
        let mut logs = Vec::new();
        for store in engine.scopes()? {
            logs.extend(store.inbox().sessions()?.into_iter().map(|log| (memory_events::short_id(&log), log)));
        }
        logs.sort();
        Ok(Self(logs))
    }

    fn covers(&self, format: Format, draft: &Draft) -> bool {
        let own = LogId::new(&draft.source, &draft.source_session_id);
        let short = match format {
            Format::MemoryEvents => draft.source_session_id.clone(),
            Format::DailyLog => memory_events::short_id(&own),
            Format::Envelopes | Format::Article => return false,
        };
        let alike = self.0[self.0.partition_point(|(id, _)| *id < short)..].iter().take_while(|(id, _)| *id == short);
        let mut others = alike.map(|(_, log)| log).filter(|log| **log != own);
        others.any(|log| format == Format::MemoryEvents || log.is_session(&draft.source_session_id))
    }
}

fn detect(path: &Utf8Path) -> Result<Option<Format>, Error> {
    if path.extension() == Some("md") {
        return compiler::detect(path);
    }
    // Basic Memory's are known by their place, so that a broken one is reported.
    let is_in_inbox = matches!(path.parent().and_then(Utf8Path::file_name), Some("inbox" | "processed"));
    if is_in_inbox && path.file_stem().is_some_and(|stem| Uuid::try_parse(stem).is_ok()) {
        return Ok(Some(Format::Envelopes));
    }
    if memory_events::is_in_place(path) {
        return Ok(Some(Format::MemoryEvents));
    }
    let mut items = Items::new(File::open(path).at("open", path)?.take(MAX_LINE_BYTES as u64));
    let mut sniffed = std::iter::from_fn(|| items.next_item().ok()?).take(ITEMS_SNIFFED);
    Ok(sniffed.find_map(|Item { text, .. }| {
        let text = text?;
        is_envelope(&text)
            .then_some(Format::Envelopes)
            .or(memory_events::is_line(&text).then_some(Format::MemoryEvents))
    }))
}

fn is_envelope(text: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Marks {
        source_session_id: Option<IgnoredAny>,
    }

    text.starts_with('{')
        && text.contains(TELLTALE)
        && serde_json::from_str(text).map_or(true, |marks: Marks| marks.source_session_id.is_some())
}

/// A text file as people save it, with line feeds alone.
fn read_text(path: &Utf8Path) -> Result<String, Error> {
    let unreadable = |reason: String| Error::Unreadable { path: path.to_owned(), reason };
    if files::len(path) > MAX_LINE_BYTES as u64 {
        return Err(unreadable(format!("it is larger than {} MiB; split it", MAX_LINE_BYTES >> 20)));
    }
    let bytes = std::fs::read(path).at("read", path)?;
    let problem = if is_utf16(&bytes) { UTF16 } else { "it is not UTF-8; save it as UTF-8" };
    let text = str::from_utf8(&bytes).map_err(|_| unreadable(problem.into()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

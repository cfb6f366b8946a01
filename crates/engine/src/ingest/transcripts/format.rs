//! Tells a transcript's format, and opens it as lines of JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use adapters::Adapter;
use adapters::history::{Format, HistorySource, SOURCES};
use camino::Utf8Path;
use inbox::files::{self, At};
use inbox::lines::Lines;

use super::database::{Database, database_of};
use super::one_line::OneLine;
use super::unpack::Unpacked;
use crate::store::{Error, Store};

/// How many lines are looked at to tell a file's format.
pub(super) const LINES_SNIFFED: usize = 64;
/// How much of a document is.
const BYTES_SNIFFED: u64 = 4096;

pub(super) fn sniff<'a>(store: &'a Store, path: &Utf8Path) -> Result<Option<&'a dyn Adapter>, Error> {
    if let Some(file) = database_of(path) {
        return Ok(Some(Database::open(file)?.source));
    }
    if let Some(source) = source_of_document(path) {
        return Ok(Some(source));
    }
    let of_files = SOURCES.iter().filter(|source| !matches!(source.format, Format::Sqlite(_)));
    // Claude Code's adapter would take any line that names a session.
    let custom = store.custom_adapters.iter().map(|adapter| -> &dyn Adapter { adapter.as_ref() });
    let builtin: &[&dyn Adapter] = adapters::builtin();
    let adapters =
        Vec::from_iter(custom.chain(of_files.map(|it| -> &dyn Adapter { it })).chain(builtin.iter().copied()));
    let mut lines = Lines::new(open_transcript(store, path, 0)?);
    for _ in 0..LINES_SNIFFED {
        let Some(line) = lines.next_line().at("read", path)? else { break };
        let text = adapters::repair_json(line.text.unwrap_or_default());
        if let Some(adapter) = adapters.iter().find(|adapter| adapter.recognises(&text)) {
            return Ok(Some(*adapter));
        }
    }
    Ok(None)
}

fn source_of_document(path: &Utf8Path) -> Option<&'static HistorySource> {
    let mut head = Vec::new();
    let is_json = path.extension() == Some("json") && path.is_file();
    is_json.then(|| File::open(path)?.take(BYTES_SNIFFED).read_to_end(&mut head))?.ok()?;
    let head = encoding_rs::UTF_8.decode_with_bom_removal(&head).0;
    SOURCES.iter().find(|source| source.format == Format::Rewritten && source.recognises(&head))
}

/// The history source with this [id](HistorySource::id).
pub(super) fn history_source(id: &str) -> Option<&'static HistorySource> {
    SOURCES.iter().find(|source| source.id == id)
}

/// Whether a transcript at this path is one JSON document.
pub(crate) fn is_document(store: &Store, path: &Utf8Path) -> bool {
    store.adapters().any(|adapter| adapter.is_document(path)) || source_of_document(path).is_some()
}

/// Whether a transcript that the adapter named `source` reads is only ever appended to.
pub(super) fn only_grows(store: &Store, source: &str, path: &Utf8Path) -> bool {
    history_source(source).is_none_or(|it| it.format == Format::Lines)
        && !is_compressed(path)
        && !is_document(store, path)
}

pub(super) fn open_transcript(store: &Store, path: &Utf8Path, offset: u64) -> Result<Box<dyn BufRead + Send>, Error> {
    if let Some(file) = database_of(path) {
        return Ok(Box::new(io::Cursor::new(Database::open(file)?.records(path)?)));
    }
    let mut file = files::plain(path).and_then(|_| File::open(path)).at("open", path)?;
    file.seek(SeekFrom::Start(offset)).at("read", path)?;
    let input: Box<dyn Read + Send> = if is_compressed(path) {
        Box::new(Unpacked::new(file).at("read", path)?)
    } else if is_document(store, path) {
        Box::new(OneLine(file))
    } else {
        Box::new(file)
    };
    Ok(Box::new(BufReader::with_capacity(64 << 10, input)))
}

pub(crate) fn is_transcript_name(path: &Utf8Path) -> bool {
    path.as_str().trim_end_matches(".zst").ends_with(".jsonl")
}

/// Whether a file that was found in a folder is tried as a transcript.
pub(crate) fn is_transcript(store: &Store, path: &Utf8Path) -> bool {
    is_transcript_name(path) || database_of(path).is_some() || is_document(store, path)
}

fn is_compressed(path: &Utf8Path) -> bool {
    path.extension() == Some("zst")
}

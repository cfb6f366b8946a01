//! How the search index lies in the index's file.

use std::ops::RangeInclusive;

use envelope::Key;
use jiff::SignedDuration;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::tokens::Code;
use crate::index::damaged;

/// `postings` says only which chunks hold a term. Counts and positions come from `passages.codes`, for a few chunks.
pub(crate) const SCHEMA: &str = r#"
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, project TEXT, fingerprint INTEGER NOT NULL);
    CREATE INDEX chunks_by_owner ON chunks (owner);
    CREATE INDEX chunks_by_project ON chunks (project);
    CREATE TABLE passages (id INTEGER PRIMARY KEY, codes BLOB NOT NULL, text BLOB NOT NULL);
    CREATE TABLE facets (owner TEXT PRIMARY KEY, project TEXT, facets TEXT NOT NULL);
    CREATE TABLE memories (owner TEXT PRIMARY KEY, version TEXT NOT NULL) WITHOUT ROWID;
    CREATE VIRTUAL TABLE postings USING fts5 (
        terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '+#'"
    );
"#;

pub(super) const END_OF_PASSAGE: Code = Code(0);
const SERIAL_BITS: u32 = 24;

/// Days since the first that can be written. A chunk's id begins with its day, so postings come in order of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Day(pub i64);

impl Day {
    /// After every date, so that no number of sessions pushes a memory out of the newest postings.
    pub(super) const MEMORIES: Self = Self(1 << 23);

    pub(super) fn of_chunk(id: i64) -> Self {
        Self(id >> SERIAL_BITS)
    }

    /// The ids of the chunks from this day through `last`.
    pub(super) fn ids_through(self, last: Self) -> RangeInclusive<i64> {
        self.0 << SERIAL_BITS..=((last.0 + 1) << SERIAL_BITS) - 1
    }

    pub(super) fn date(self) -> Option<Date> {
        Date::MIN.checked_add(SignedDuration::from_hours(self.0.checked_mul(24)?)).ok()
    }
}

impl From<Date> for Day {
    fn from(date: Date) -> Self {
        Self(date.duration_since(Date::MIN).as_hours() / 24)
    }
}

/// A message, a command, an error or a path, or a part of a long one.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Passage<T> {
    pub turn: u32,
    pub text: T,
}

impl Passage<&str> {
    pub(super) fn owned(&self) -> Passage<String> {
        Passage { turn: self.turn, text: self.text.into() }
    }
}

/// The term that every chunk of a project holds, and that no text gives.
pub(super) fn project_term(project: Option<&str>) -> String {
    project.map_or_else(|| "#all".into(), |name| format!("#{}", Key::of([name]).citation()))
}

pub(super) fn compress(json: &[u8]) -> Vec<u8> {
    // It fails only for want of memory. The empty result then reads as damage, which rebuilds the index.
    zstd::bulk::compress(json, 1).unwrap_or_default()
}

pub(super) fn passages(compressed: &[u8]) -> rusqlite::Result<Vec<Passage<String>>> {
    serde_json::from_slice(&zstd::decode_all(compressed).map_err(damaged)?).map_err(damaged)
}

pub(super) fn codes(bytes: &[u8]) -> Vec<Code> {
    bytes.as_chunks().0.iter().map(|code| Code(u32::from_le_bytes(*code))).collect()
}

//! Keeps the search index in step with sessions and memories.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rusqlite::params;

use super::document::{Chunk, Document};
use crate::index::to_json;
use crate::{Error, Index};

const BATCH_BYTES: usize = 4 << 20;

/// Writes documents within an index's transaction. Call [`finish`](Self::finish) before the commit.
///
/// FTS5 writes out a segment whenever another statement comes between two of its own, or an id is lower than the last.
/// So postings wait here, and go in by the thousand and in order.
#[derive(Debug, Default)]
pub struct Indexer {
    removed: BTreeSet<i64>,
    added: BTreeMap<i64, String>,
    bytes: usize,
}

impl Index {
    /// The ids of the chunks that are indexed for `owner`, by fingerprint.
    pub fn fingerprints(&self, owner: &str) -> Result<HashMap<i64, i64>, Error> {
        self.rows("SELECT fingerprint, id FROM chunks WHERE owner = ?", [owner], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The version at which each memory's file was indexed.
    pub fn memory_versions(&self) -> Result<BTreeMap<String, String>, Error> {
        self.rows("SELECT owner, version FROM memories", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Indexer {
    /// Makes `document` all that is indexed for `owner`, which is a session's log.
    pub fn set(&mut self, index: &Index, owner: &str, document: Option<Document>) -> Result<(), Error> {
        let Document { project, facets, mut chunks } =
            document.unwrap_or(Document { project: None, facets: None, chunks: Vec::new() });
        let mut outdated = index.fingerprints(owner)?;
        let mut distinct = HashSet::new();
        chunks.retain(|(fingerprint, _)| distinct.insert(*fingerprint) && outdated.remove(fingerprint).is_none());
        for id in outdated.into_values() {
            index.run("DELETE FROM chunks WHERE id = ?", [id])?;
            index.run("DELETE FROM passages WHERE id = ?", [id])?;
            if self.added.remove(&id).is_none() {
                self.removed.insert(id);
            }
        }
        for (fingerprint, chunk) in chunks {
            let Some(Chunk { day, terms, codes, text }) = chunk else { continue };
            let (first, last) = day.ids_through(day).into_inner();
            let sql = "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1";
            let latest: Vec<i64> = index.rows(sql, [first, last], |row| row.get(0))?;
            let id = latest.first().map_or(first, |latest| latest + 1);
            index.run("INSERT INTO chunks VALUES (?, ?, ?, ?)", params![id, owner, project, fingerprint])?;
            index.run("INSERT INTO passages VALUES (?, ?, ?)", params![id, codes, text])?;
            self.bytes += terms.len();
            self.added.insert(id, terms);
        }
        match facets {
            Some(facets) => {
                index.run("REPLACE INTO facets VALUES (?, ?, ?)", params![owner, project, to_json(&facets)?])
            }
            None => index.run("DELETE FROM facets WHERE owner = ?", [owner]),
        }?;
        if self.bytes > BATCH_BYTES { self.finish(index) } else { Ok(()) }
    }

    /// Indexes a memory's file at some version, or with none takes it out.
    pub fn set_memory(
        &mut self,
        index: &Index,
        file: &str,
        version: Option<&str>,
        document: Option<Document>,
    ) -> Result<(), Error> {
        match version {
            Some(version) => index.run("REPLACE INTO memories VALUES (?, ?)", [file, version]),
            None => index.run("DELETE FROM memories WHERE owner = ?", [file]),
        }?;
        self.set(index, file, document.filter(|_| version.is_some()))
    }

    /// Writes the postings that wait.
    pub fn finish(&mut self, index: &Index) -> Result<(), Error> {
        let Self { removed, added, .. } = std::mem::take(self);
        removed.into_iter().try_for_each(|id| index.run("DELETE FROM postings WHERE rowid = ?", [id]))?;
        let insert = "INSERT INTO postings (rowid, terms) VALUES (?, ?)";
        added.into_iter().try_for_each(|(id, terms)| index.run(insert, params![id, terms]))
    }
}

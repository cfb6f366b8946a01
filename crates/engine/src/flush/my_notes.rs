//! Keeps the search index in step with the `## My notes` of generated files.
//!
//! Only its size and time show that a file was edited, and a large store has too many files to look at for every
//! search. So a search looks at the latest, and the hourly sweep at all.

use std::collections::BTreeMap;

use camino::Utf8Path;
use inbox::files;
use recall::{Index, Indexer};

use super::{Task, Wait, read_with};
use crate::store::{Error, Snapshot, Store, WriteLock, my_notes, parallel, project_filter};

/// How many files a search looks at, besides those that are known to have notes.
const LATEST_FILES: u32 = 1000;

const INDEX_MY_NOTES: Task =
    Task { is_due: |snapshot| Ok(!changed(snapshot, None, u32::MAX)?.is_empty()), run: index_my_notes };

/// Like [`read_with`], for a search in one project or in all: notes that were edited are indexed first.
pub(crate) fn read_for_search<T>(
    store: &Store,
    tasks: &[Task],
    wait: Wait,
    project: Option<&str>,
    search: impl Fn(&Snapshot) -> Result<T, Error>,
) -> Result<T, Error> {
    let found = read_with(store, tasks, wait, |snapshot| {
        let edited = changed(snapshot, project_filter(snapshot, project)?.as_deref(), LATEST_FILES)?;
        edited.is_empty().then(|| search(snapshot)).transpose()
    })?;
    found.map_or_else(|| read_with(store, &[tasks, &[INDEX_MY_NOTES]].concat(), wait, &search), Ok)
}

/// The version of a file that was just written with so many `bytes` and no notes, unless it has been edited since.
pub(super) fn version_as_written(store: &Store, file: &str, bytes: u64) -> Option<String> {
    Some(version(&store.vault_folder().join(file))).filter(|found| found.starts_with(&format!("{bytes} ")))
}

/// It is taken before the file is read, so that an edit in between is met again.
fn version(path: &Utf8Path) -> String {
    let of = |found: std::fs::Metadata| {
        let modified = found.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(format!("{} {}", found.len(), modified.as_nanos()))
    };
    path.metadata().ok().and_then(of).unwrap_or_default()
}

/// The generated files that are lost. After an interruption, also those that are no newer than the version that was
/// written, and yet differ from it: a power cut has undone the write, or part of it.
pub(super) fn damaged_pages(store: &Store, index: &Index, interrupted: bool) -> Result<Vec<String>, Error> {
    let time = |version: &str| version.split_once(' ')?.1.parse::<u128>().ok();
    let is_outdated = |found: &str, written: &str| found != written && time(found) <= time(written);
    pages_where(store, index.page_versions(None, u32::MAX)?, |path, written| {
        interrupted && is_outdated(&version(path), written) || files::is_lost(path)
    })
}

fn changed(snapshot: &Snapshot, project: Option<&str>, latest: u32) -> Result<Vec<String>, Error> {
    pages_where(snapshot, snapshot.index.page_versions(project, latest)?, |path, known| version(path) != known)
}

fn pages_where(
    store: &Store,
    versions: BTreeMap<String, String>,
    test: impl Fn(&Utf8Path, &str) -> bool + Sync,
) -> Result<Vec<String>, Error> {
    let (vault, versions) = (store.vault_folder(), Vec::from_iter(versions));
    let passed = parallel::filter(&versions, |(file, known)| Ok(test(&vault.join(file), known)))?;
    Ok(passed.into_iter().map(|(file, _)| file.clone()).collect())
}

pub(super) fn index_my_notes(lock: &WriteLock) -> Result<(), Error> {
    let files = changed(&lock.snapshot()?, None, u32::MAX)?;
    if files.is_empty() {
        return Ok(());
    }
    log::debug!("flush: indexing the notes in {} files that have changed", files.len());
    let (index, mut indexer) = (lock.open_index()?, Indexer::default());
    index.begin()?;
    for file in &files {
        let (version, notes) = (version(&lock.vault_folder().join(file)), my_notes(lock, file)?);
        index.page(file)?.map(|page| indexer.set_page(&index, &page, Some(&version), &notes)).transpose()?;
    }
    indexer.finish(&index)?;
    Ok(index.commit()?)
}

//! Keeps the search index and the vault's lists in step with the memories' files.

use std::collections::BTreeMap;

use projector::neutralise;
use recall::{Document, Indexer};
use redact::Redactor;

use super::Task;
use crate::store::{Article, Error, Snapshot, WriteLock};

pub(crate) const INDEX_MEMORIES: Task =
    Task { is_due: |snapshot| Ok(!changed(snapshot)?.is_empty()), run: index_memories };

/// A hook never flushes, so a new memory is indexed at once. If that fails, the next flush does it.
pub(crate) fn index_for_hooks(lock: &WriteLock) {
    let _ = index_memories(lock);
}

/// The files that differ from what is indexed, each with its version unless it is gone.
fn changed(snapshot: &Snapshot) -> Result<BTreeMap<String, Option<String>>, Error> {
    let (mut indexed, mut changed) = (snapshot.index.memory_versions()?, BTreeMap::new());
    for found in snapshot.vault().memory_files(None)? {
        let version = Some(format!("{} {:?}", found.size, found.modified));
        if indexed.remove(&found.file) != version {
            changed.insert(found.file, version);
        }
    }
    changed.extend(indexed.into_keys().map(|file| (file, None)));
    Ok(changed)
}

pub(super) fn index_memories(lock: &WriteLock) -> Result<(), Error> {
    let (vault, rules, zone) = (lock.vault(), lock.rules()?, lock.zone()?);
    let files = changed(&lock.snapshot()?)?;
    log::debug!("flush: indexing {} memories that have changed", files.len());
    write_indexes(lock);
    let (index, mut indexer) = (lock.open_index()?, Indexer::default());
    index.begin()?;
    for (file, version) in &files {
        // A file that cannot be read counts as empty, or it would be due for ever. `lint` reports it.
        let article = vault.memory(file).ok().flatten().map(|memory| Article::new(memory, rules, &zone));
        let prose = article.as_ref().map(|it| (it.project.as_deref(), it.as_prose()));
        index.set_memory_topic(file, prose.as_ref().map(|(project, text)| (*project, &**text)))?;
        let document = article.map(|it| Document::of_memory(it.project.as_deref(), &it.title, &it.text));
        indexer.set_memory(&index, file, version.as_deref(), document)?;
    }
    indexer.finish(&index)?;
    Ok(index.commit()?)
}

/// Brings each `index.md` up to date. One that cannot be written holds up nothing.
pub(crate) fn write_indexes(lock: &WriteLock) {
    let write =
        |rules: &Redactor| Ok(lock.vault().write_indexes(|title| rules.text(&neutralise(title)).into_owned())?);
    if let Err(error) = lock.rules().and_then(write) {
        lock.faults().record("an index of memories was not written", &error.to_string());
    }
}

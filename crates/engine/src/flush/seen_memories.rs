//! Notices that a memory's file was deleted.
//!
//! Deletion cannot be undone, so it takes proof: this store saw the file, the same folder is still there, and the
//! memory is nowhere else in the vault.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use envelope::Key;
use inbox::files::{self, Durability};
use recall::words_key;
use serde::{Deserialize, Serialize};
use vault::{KnowledgeFolder, Memory, MemoryFile};

use super::forgetting::carry_out;
use super::memories::write_indexes;
use super::memory_deletion::plan_deletion;
use crate::store::{Error, Flushed, ForgetPlan, Store, WriteLock};

/// Some editors save by deleting the file and writing it anew.
const SAVE_TIME: Duration = Duration::from_secs(1);

/// The vault at the last look. It holds digests only, since even a file's name is made of a memory's words.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    listing: Option<Key>,
    /// By the digest of the file's path.
    memories: BTreeMap<String, Seen>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Seen {
    id: String,
    words: String,
    version: String,
    folder: String,
    is_folder_unique: bool,
}

struct Listing {
    files: Vec<MemoryFile>,
    folders: BTreeMap<Option<String>, KnowledgeFolder>,
}

impl Listing {
    fn of(store: &Store) -> Result<Self, Error> {
        let vault = store.vault();
        let files = [vault.memory_files(None)?, vault.superseded_files()?].concat();
        Ok(Self { folders: vault.knowledge_folders_now(&files)?, files })
    }

    fn digest(&self) -> Option<Key> {
        let files = self.files.iter().map(|listed| format!("{} {}", listed.file, version(listed)));
        let folders = self.folders.values().map(|folder| folder.id.clone());
        (!self.folders.is_empty()).then(|| Key::of(files.chain(folders)))
    }

    fn folder_of(&self, seen: &Seen) -> Option<&KnowledgeFolder> {
        self.folders.values().find(|folder| folder.id == seen.folder)
    }

    fn has_folder_of(&self, seen: &Seen) -> bool {
        self.folder_of(seen).is_some_and(|folder| !folder.is_empty)
    }
}

impl Record {
    /// A damaged record is as good as none: nothing that it listed is taken for deleted.
    fn load(store: &Store) -> Result<Self, Error> {
        let bytes = files::read(&store.paths().seen_memories())?.unwrap_or_default();
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }
}

/// A vault that cannot be listed is left for later.
pub(super) fn have_memories_changed(store: &Store) -> Result<bool, Error> {
    Listing::of(store).map_or(Ok(false), |listing| Ok(listing.digest() != Record::load(store)?.listing))
}

/// Deletes a memory's file in such a way that no flush takes the memory for deleted.
pub(crate) fn withdraw_file(lock: &WriteLock, file: &str) -> Result<(), Error> {
    let mut record = Record { listing: None, ..Record::load(lock)? };
    record.memories.remove(&digest(file));
    files::write_json(&lock.paths().seen_memories(), &record, Durability::Synced)?;
    Ok(lock.vault().delete_memory(file)?)
}

/// Records the memories that are there, and forgets those that were deleted. Returns the flush that this took.
pub(super) fn follow_memories(lock: &WriteLock) -> Result<Option<Flushed>, Error> {
    let (Ok(listing), old) = (Listing::of(lock), Record::load(lock)?) else { return Ok(None) };
    if listing.digest() == old.listing {
        return Ok(None);
    }
    let (mut missing, mut memories) = (old.memories.clone(), BTreeMap::new());
    for listed in &listing.files {
        let Some(folder) = listing.folders.get(&listed.project().map(str::to_owned)) else { continue };
        let (name, version) = (digest(&listed.file), version(listed));
        let known = missing.remove(&name).map(|seen| (seen.version == version, (seen.id, seen.words)));
        let names = match known {
            Some((true, names)) => Some(names),
            _ => lock.vault().read_memory(listed).ok().flatten().map(|it| names_of(&it)).or(known.map(|it| it.1)),
        };
        let Some((id, words)) = names else { continue };
        let (folder, is_folder_unique) = (folder.id.clone(), folder.is_unique);
        memories.insert(name, Seen { id, words, version, folder, is_folder_unique });
    }
    let new = Vec::from_iter(memories.iter().filter(|(name, _)| !old.memories.contains_key(*name)));
    missing.retain(|_, gone| {
        !memories.values().any(|it| it.id == gone.id) && !new.iter().any(|(_, it)| it.words == gone.words)
    });
    let (gone, mut away): (BTreeMap<_, _>, BTreeMap<_, _>) =
        missing.into_iter().partition(|(_, seen)| listing.has_folder_of(seen));
    // A folder that was unmounted may come back. One that was emptied in place proves nothing when it fills again.
    away.retain(|_, seen| seen.is_folder_unique && listing.folder_of(seen).is_none());
    memories.append(&mut away);

    let has_lost_files = !gone.is_empty();
    let flushed = match confirm(lock, gone.clone(), &old) {
        Ok(deleted) => delete(lock, &deleted)?,
        Err(error) => {
            log::debug!("flush: {} missing memories are left for later: {error}", gone.len());
            memories.extend(gone);
            None
        }
    };
    if has_lost_files {
        write_indexes(lock);
    }
    let record = Record { listing: listing.digest(), memories };
    files::write_json(&lock.paths().seen_memories(), &record, Durability::Rebuildable)?;
    Ok(flushed)
}

/// The missing memories that the store still has words of, and that a second look finds nowhere.
fn confirm(lock: &WriteLock, mut gone: BTreeMap<String, Seen>, old: &Record) -> Result<Vec<Seen>, Error> {
    if !gone.is_empty() {
        let index = lock.snapshot()?.index;
        let indexed = HashSet::<_>::from_iter(index.memory_versions()?.keys().map(|file| digest(file)));
        let decided = HashSet::<_>::from_iter(remembered(lock)?.iter().map(|id| digest(id)));
        gone.retain(|name, seen| indexed.contains(name) || decided.contains(&seen.id));
    }
    if gone.is_empty() {
        return Ok(Vec::new());
    }
    std::thread::sleep(SAVE_TIME);
    lock.vault().any_file_as_memory(|memory| {
        let (name, (id, words)) = (digest(&memory.file), names_of(&memory));
        let is_new = !old.memories.contains_key(&name);
        gone.retain(|gone_name, seen| *gone_name != name && seen.id != id && !(is_new && seen.words == words));
    })?;
    let listing = Listing::of(lock)?;
    Ok(gone.into_values().filter(|seen| listing.has_folder_of(seen)).collect())
}

fn delete(lock: &WriteLock, deleted: &[Seen]) -> Result<Option<Flushed>, Error> {
    if deleted.is_empty() {
        return Ok(None);
    }
    log::debug!("flush: forgetting {} memories whose files were deleted", deleted.len());
    let (mut plan, mut rejections, snapshot) = (ForgetPlan::default(), Vec::new(), lock.snapshot()?);
    for id in remembered(lock)?.iter().filter(|id| deleted.iter().any(|seen| seen.id == digest(id))) {
        rejections.extend(plan_deletion(&snapshot, id, &mut plan)?);
    }
    drop(snapshot);
    carry_out(lock, &plan, &rejections).map(Some)
}

/// The ids of the memories that a decision or a proposed change is about.
fn remembered(lock: &WriteLock) -> Result<HashSet<String>, Error> {
    let index = lock.snapshot()?.index;
    let decisions = index.decisions()?.into_iter().map(|filed| filed.item.payload);
    let changes = index.occurrences(None)?.into_iter().filter_map(|filed| filed.item.event.payload.revises);
    Ok(decisions.filter(|it| !it.is_deletion()).filter_map(|it| it.memory).chain(changes.map(|it| it.memory)).collect())
}

/// What a memory is known by after a move: its id, or for a file that has none, its words.
fn names_of(memory: &Memory) -> (String, String) {
    (digest(&memory.id), digest(&words_key(&memory.body)))
}

fn version(listed: &MemoryFile) -> String {
    digest(&format!("{} {:?}", listed.size, listed.modified))
}

fn digest(text: &str) -> String {
    Key::of([text]).citation()
}

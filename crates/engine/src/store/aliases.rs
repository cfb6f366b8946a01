//! The alias table: the one file that holds the names which the user gave to projects.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use capture::internal::{Alias, Projects};
use envelope::{Key, Timestamp};
use inbox::files::{self, Durability};
use projector::Place;
use redact::Redactor;
use serde::{Deserialize, Serialize};

use super::Store;
use super::error::Error;
use super::lock::WriteLock;

const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Table {
    aliases: Vec<Alias>,
    /// Saved with the alias, so that the next flush finishes what a kill interrupted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moving: Option<Move>,
}

/// A project's folder in the vault, and where it goes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Move {
    from: String,
    to: String,
}

/// The projects of these places, under the names that the user gave them.
pub(crate) fn project_names(store: &Store, places: Vec<(Place, Timestamp)>) -> Result<Projects, Error> {
    Ok(Projects::new(places, read_aliases(store)?))
}

/// The name of the project that once had this one.
pub(super) fn renamed(store: &Store, former: &str) -> Result<Option<String>, Error> {
    let had_it = |alias: &Alias| alias.formerly.iter().any(|name| name.to_lowercase() == former.to_lowercase());
    Ok(read_aliases(store)?.into_iter().rfind(had_it).map(|alias| alias.name))
}

/// Changes when a project's name does.
pub(super) fn aliases_fingerprint(store: &Store) -> Result<Key, Error> {
    let renames = read_aliases(store)?.into_iter().filter(|alias| !alias.formerly.is_empty());
    Ok(Key::of(renames.map(|alias| format!("{} {:?}", alias.name, alias.places))))
}

pub(crate) fn read_aliases(store: &Store) -> Result<Vec<Alias>, Error> {
    Ok(read_table(store)?.aliases)
}

/// Has `to` stand for `places` and for all that either name stood for.
pub(crate) fn add_alias(lock: &WriteLock, from: &str, to: &str, places: BTreeSet<Key>) -> Result<(), Error> {
    let mut aliases = read_aliases(lock)?;
    let mut joined = Alias {
        name: to.to_owned(),
        formerly: BTreeSet::from([from.to_owned()]),
        places,
        since: lock.now(),
        chosen: true,
    };
    for part in aliases.extract_if(.., |alias| alias.name == from || alias.name == to) {
        joined.formerly.extend(part.formerly);
        joined.places.extend(part.places);
    }
    joined.formerly.remove(to);
    aliases.iter_mut().for_each(|other| other.places.retain(|place| !joined.places.contains(place)));
    aliases.push(joined);
    save_table(lock, &Table { aliases, moving: Some(Move { from: from.to_owned(), to: to.to_owned() }) })
}

/// Ties a project to the name that it has now, which a late import could otherwise change or hand to another.
pub(crate) fn pin_name(lock: &WriteLock, name: &str, projects: &Projects) -> Result<(), Error> {
    edit_aliases(lock, |aliases| {
        if projects.names().any(|(_, known)| known == name) && aliases.iter().all(|alias| alias.name != name) {
            aliases.push(Alias {
                name: name.to_owned(),
                formerly: BTreeSet::new(),
                places: projects.digests(name),
                since: lock.now(),
                chosen: false,
            });
        }
    })
}

/// Whether [`finish_moving`] has anything to do.
pub(crate) fn is_moving(store: &Store) -> Result<bool, Error> {
    Ok(read_table(store)?.moving.is_some())
}

/// Moves the folder of a project that was renamed, if that is still to do. Returns the files that were displaced.
pub(crate) fn finish_moving(lock: &WriteLock) -> Result<Vec<Utf8PathBuf>, Error> {
    let mut table = read_table(lock)?;
    let Some(Move { from, to }) = table.moving.take() else { return Ok(Vec::new()) };
    let displaced =
        lock.vault().move_project(&from, &to).map_err(|error| Error::MoveUnfinished(error.into(), from, to))?;
    save_table(lock, &table)?;
    Ok(displaced)
}

/// Drops the names of projects of which nothing is left in the vault.
pub(crate) fn drop_unused_aliases(lock: &WriteLock) -> Result<(), Error> {
    let vault = lock.vault_folder();
    edit_aliases(lock, |aliases| aliases.retain(|alias| vault.join(&alias.name).exists()))
}

/// Takes out of the table the names that hold a secret.
pub(crate) fn scrub_aliases(lock: &WriteLock, redactor: &Redactor) -> Result<(), Error> {
    edit_aliases(lock, |aliases| {
        aliases.retain(|alias| redactor.text(&alias.name) == alias.name);
        aliases.iter_mut().for_each(|alias| alias.formerly.retain(|name| redactor.text(name) == *name));
    })
}

pub(crate) fn edit_aliases(lock: &WriteLock, change: impl FnOnce(&mut Vec<Alias>)) -> Result<(), Error> {
    let old = read_table(lock)?;
    let mut new = old.clone();
    change(&mut new.aliases);
    if new == old { Ok(()) } else { save_table(lock, &new) }
}

fn read_table(store: &Store) -> Result<Table, Error> {
    let path = store.paths().aliases();
    let Some(text) = files::read_text(&path, MAX_BYTES)? else { return Ok(Table::default()) };
    let damaged = |cause: String| Error::Unreadable {
        path: path.clone(),
        reason: format!("{cause}; fix it, or delete it to give projects their folders' names again"),
    };

    let table: Table = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
    // Each becomes a folder in the vault.
    let moved = table.moving.iter().flat_map(|Move { from, to }| [from, to]);
    let leads_out = |name: &&String| name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', ':']);
    if let Some(name) = table.aliases.iter().map(|alias| &alias.name).chain(moved).find(leads_out) {
        return Err(damaged(format!("{name:?} cannot name a project")));
    }
    Ok(table)
}

fn save_table(lock: &WriteLock, table: &Table) -> Result<(), Error> {
    // Laid out for a person, who may have to fix it.
    let json = serde_json::to_string_pretty(table)? + "\n";
    Ok(files::replace(&lock.paths().aliases(), json.as_bytes(), Durability::Synced)?)
}

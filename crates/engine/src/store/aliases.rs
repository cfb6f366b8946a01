//! The alias table: the one file that holds the names which the user gave to projects.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use capture::internal::{Alias, Projects};
use envelope::{Key, Timestamp};
use inbox::files::{self, Durability};
use projector::Place;
use redact::Redactor;
use serde::{Deserialize, Serialize};

use crate::{Engine, Error};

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

impl Engine {
    /// The projects of these places, under the names that the user gave them.
    pub(crate) fn project_names(&self, places: Vec<(Place, Timestamp)>) -> Result<Projects, Error> {
        Ok(Projects::new(places, self.aliases()?))
    }

    /// The name of the project that once had this one.
    pub(crate) fn renamed(&self, former: &str) -> Result<Option<String>, Error> {
        let had_it = |alias: &Alias| alias.formerly.iter().any(|name| name.to_lowercase() == former.to_lowercase());
        Ok(self.aliases()?.into_iter().rfind(had_it).map(|alias| alias.name))
    }

    /// Changes when a project's name does.
    pub(crate) fn aliases_fingerprint(&self) -> Result<Key, Error> {
        let renames = self.aliases()?.into_iter().filter(|alias| !alias.formerly.is_empty());
        Ok(Key::of(renames.map(|alias| format!("{} {:?}", alias.name, alias.places))))
    }

    pub(crate) fn aliases(&self) -> Result<Vec<Alias>, Error> {
        Ok(self.table()?.aliases)
    }

    /// Has `to` stand for `places` and for all that either name stood for.
    pub(crate) fn add_alias(&self, from: &str, to: &str, places: BTreeSet<Key>) -> Result<(), Error> {
        let mut aliases = self.aliases()?;
        let mut joined = Alias {
            name: to.to_owned(),
            formerly: BTreeSet::from([from.to_owned()]),
            places,
            since: self.capture().now(),
            chosen: true,
        };
        for part in aliases.extract_if(.., |alias| alias.name == from || alias.name == to) {
            joined.formerly.extend(part.formerly);
            joined.places.extend(part.places);
        }
        joined.formerly.remove(to);
        aliases.iter_mut().for_each(|other| other.places.retain(|place| !joined.places.contains(place)));
        aliases.push(joined);
        self.save_table(&Table { aliases, moving: Some(Move { from: from.to_owned(), to: to.to_owned() }) })
    }

    /// Ties a project to the name that it has now, which a late import could otherwise change or hand to another.
    pub(crate) fn pin_name(&self, name: &str, projects: &Projects) -> Result<(), Error> {
        self.edit_aliases(|aliases| {
            if projects.names().any(|(_, known)| known == name) && aliases.iter().all(|alias| alias.name != name) {
                aliases.push(Alias {
                    name: name.to_owned(),
                    formerly: BTreeSet::new(),
                    places: projects.digests(name),
                    since: self.capture().now(),
                    chosen: false,
                });
            }
        })
    }

    /// Moves the folder of a project that was renamed, if that is still to do. Returns the files that were displaced.
    pub(crate) fn finish_moving(&self) -> Result<Vec<Utf8PathBuf>, Error> {
        let mut table = self.table()?;
        let Some(Move { from, to }) = table.moving.take() else { return Ok(Vec::new()) };
        let displaced = self.vault().move_project(&from, &to).map_err(|error| {
            Error::Refused(format!("{error}. Files of {to} are still in {from}; `hooktrail flush` moves them"))
        })?;
        self.save_table(&table)?;
        Ok(displaced)
    }

    /// Drops the names of projects of which nothing is left in the vault.
    pub(crate) fn drop_unused_aliases(&self) -> Result<(), Error> {
        let vault = self.vault_folder();
        self.edit_aliases(|aliases| aliases.retain(|alias| vault.join(&alias.name).exists()))
    }

    /// Takes out of the table the names that hold a secret.
    pub(crate) fn scrub_aliases(&self, redactor: &Redactor) -> Result<(), Error> {
        self.edit_aliases(|aliases| {
            aliases.retain(|alias| redactor.text(&alias.name) == alias.name);
            aliases.iter_mut().for_each(|alias| alias.formerly.retain(|name| redactor.text(name) == *name));
        })
    }

    pub(crate) fn edit_aliases(&self, change: impl FnOnce(&mut Vec<Alias>)) -> Result<(), Error> {
        let old = self.table()?;
        let mut new = old.clone();
        change(&mut new.aliases);
        if new == old { Ok(()) } else { self.save_table(&new) }
    }

    fn table(&self) -> Result<Table, Error> {
        let path = self.table_file();
        let Some(bytes) = files::read_at_most(&path, MAX_BYTES)? else { return Ok(Table::default()) };
        let damaged = |cause: String| Error::Unreadable {
            path: path.clone(),
            reason: format!("{cause}; fix it, or delete it to give projects their folders' names again"),
        };
        let text = String::from_utf8_lossy(&bytes);
        let table: Table =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| damaged(error.to_string()))?;
        // Each becomes a folder in the vault.
        let moved = table.moving.iter().flat_map(|Move { from, to }| [from, to]);
        let leads_out = |name: &&String| name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', ':']);
        if let Some(name) = table.aliases.iter().map(|alias| &alias.name).chain(moved).find(leads_out) {
            return Err(damaged(format!("{name:?} cannot name a project")));
        }
        Ok(table)
    }

    fn save_table(&self, table: &Table) -> Result<(), Error> {
        let json = serde_json::to_string_pretty(table).map_err(|error| Error::Refused(error.to_string()))?;
        Ok(files::replace(&self.table_file(), format!("{json}\n").as_bytes(), Durability::Synced)?)
    }

    fn table_file(&self) -> Utf8PathBuf {
        self.inbox().paths().aliases()
    }
}

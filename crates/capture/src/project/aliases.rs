//! The names that the user gave to projects.

use std::collections::{BTreeMap, BTreeSet};

use envelope::{Key, Timestamp};
use projector::Place;
use serde::{Deserialize, Serialize};

use super::folder::folder_name;
use super::repositories::Repository;

/// A name, and what it stands for.
///
/// It is tied to places rather than to the name that it replaced, since a session that is imported late can hand that
/// name to another project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    /// The project's name.
    pub name: String,
    /// The names that it and its parts had before.
    pub formerly: BTreeSet<String>,
    /// Digests of the places that it covers, so that no path outlives a forgotten session here.
    pub places: BTreeSet<Key>,
    /// When the project got the name, which decides between machines that disagree.
    #[serde(default)]
    pub since: Timestamp,
    /// Whether the user chose it. Otherwise a memory fixed the name that the project had.
    #[serde(default)]
    pub chosen: bool,
}

/// A place with the name that it has before the aliases are applied.
#[derive(Clone, Debug)]
pub(crate) struct Derived {
    pub place: Place,
    pub repository: Repository,
    pub name: String,
}

/// The digests that stand for one place of a project, or the one of its name if that is all that is known.
pub(crate) fn digests(part: &Derived) -> Vec<Key> {
    let mut digests = Vec::from_iter(of_place(&part.place));
    if part.place.clues.folder.is_some() {
        let Repository { traced, remote, .. } = &part.repository;
        digests.extend(remote.as_deref().map(|remote| Key::of([remote, ""])));
        // Repositories can take turns in one folder, so it stands only for a session that showed no remote.
        digests.extend(traced.as_deref().filter(|_| remote.is_none()).map(of_folder));
    }
    if digests.is_empty() { vec![of_name(&part.name)] } else { digests }
}

/// Replaces each name that was derived from a folder by the one that the user chose.
pub(crate) fn apply(aliases: &[Alias], derived: &[Derived]) -> BTreeMap<Place, String> {
    if aliases.is_empty() {
        return derived.iter().map(|part| (part.place.clone(), part.name.clone())).collect();
    }
    let mut projects = BTreeMap::<&str, Vec<&Derived>>::new();
    derived.iter().for_each(|part| projects.entry(&part.name).or_default().push(part));
    let covering = |digest: Key| aliases.iter().find(|alias| alias.places.contains(&digest));
    // A work tree that got a name or a memory while it was a project of its own keeps them, and renames no other.
    let kept_apart = |part: &Derived| {
        let (folder, name) = (part.place.clues.folder.as_deref()?, folder_name(&part.place.name));
        let has_moved = part.repository.traced.as_deref() != Some(folder);
        let by_name =
            (of_place(&part.place).is_none() && !name.eq_ignore_ascii_case(&part.name)).then(|| of_name(&name));
        has_moved.then(|| of_folder(folder)).into_iter().chain(by_name).find_map(covering)
    };
    let mut names = BTreeMap::new();
    for (own, parts) in projects {
        let chosen = parts.iter().flat_map(|part| digests(part)).chain([of_name(own)]).find_map(covering);
        // A session may show its remote only after the project got its name.
        let chosen = chosen.or_else(|| {
            let traced = parts.iter().filter(|part| {
                part.place.root.is_none() && part.place.remote.is_none() && folder_name(&part.repository.name) == own
            });
            traced.filter_map(|part| part.repository.traced.as_deref()).map(of_folder).find_map(covering)
        });
        let namesake = aliases.iter().find(|alias| alias.name.to_lowercase() == own.to_lowercase());
        let is_unrelated = parts.iter().any(|part| part.repository.is_on_disk || part.repository.remote.is_some())
            && parts.iter().all(|part| kept_apart(part) != namesake);
        let name = match (chosen, namesake, is_unrelated) {
            (Some(alias), ..) | (None, Some(alias), false) => alias.name.clone(),
            // An unrelated folder that happens to have the chosen name stays apart.
            (None, Some(_), true) => format!("{own}-{:.6}", of_name(own)),
            (None, None, _) => own.to_owned(),
        };
        for part in parts {
            names.insert(part.place.clone(), kept_apart(part).map_or(&name, |alias| &alias.name).clone());
        }
    }
    names
}

fn of_folder(folder: &str) -> Key {
    Key::of(["", folder])
}

fn of_place(place: &Place) -> Option<Key> {
    let parts = [place.remote.as_deref(), place.root.as_ref().map(|root| root.as_str())];
    parts.iter().any(Option::is_some).then(|| Key::of(parts.map(Option::unwrap_or_default)))
}

pub(crate) fn of_name(name: &str) -> Key {
    Key::of([name.to_lowercase()])
}

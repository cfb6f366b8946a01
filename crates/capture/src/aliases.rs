//! The names that the user gave to projects.

use std::collections::{BTreeMap, BTreeSet};

use envelope::{Key, Timestamp};
use projector::Place;
use serde::{Deserialize, Serialize};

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

/// The digests that stand for a project: one for each of its places, or one of its name if that is all that is known.
pub(crate) fn digests<'a>(name: &str, places: impl IntoIterator<Item = &'a Place>) -> BTreeSet<Key> {
    let digests: BTreeSet<Key> = places.into_iter().filter_map(of_place).collect();
    if digests.is_empty() { BTreeSet::from([of_name(name)]) } else { digests }
}

/// Replaces each name that was derived from a folder by the one that the user chose.
pub(crate) fn apply(aliases: &[Alias], derived: &BTreeMap<Place, String>) -> BTreeMap<Place, String> {
    if aliases.is_empty() {
        return derived.clone();
    }
    let mut projects = BTreeMap::<&str, Vec<&Place>>::new();
    derived.iter().for_each(|(place, name)| projects.entry(name).or_default().push(place));
    let mut names = BTreeMap::new();
    for (own, places) in projects {
        let known: Vec<Key> = places.iter().copied().filter_map(of_place).collect();
        let covering = |digest: &Key| aliases.iter().find(|alias| alias.places.contains(digest));
        let chosen = known.iter().chain([&of_name(own)]).find_map(covering);
        let namesake = aliases.iter().find(|alias| alias.name.to_lowercase() == own.to_lowercase());
        let name = match (chosen, namesake, known.is_empty()) {
            (Some(alias), ..) | (None, Some(alias), true) => alias.name.clone(),
            // An unrelated folder that happens to have the chosen name stays apart.
            (None, Some(_), false) => format!("{own}-{:.6}", of_name(own)),
            (None, None, _) => own.to_owned(),
        };
        names.extend(places.into_iter().map(|place| (place.clone(), name.clone())));
    }
    names
}

fn of_place(place: &Place) -> Option<Key> {
    let parts = [place.remote.as_deref(), place.root.as_ref().map(|root| root.as_str())];
    parts.iter().any(Option::is_some).then(|| Key::of(parts.map(Option::unwrap_or_default)))
}

fn of_name(name: &str) -> Key {
    Key::of([name.to_lowercase()])
}

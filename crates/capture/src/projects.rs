//! Which project each place belongs to, and its name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use camino::Utf8Path;
use envelope::{Key, Timestamp};
use inbox::files::is_device_name;
use projector::Place;

use crate::aliases::{self, Alias};

/// The vault's own top folders.
const RESERVED: [&str; 2] = ["daily", "knowledge"];
const MAX_NAME_CHARS: usize = 48;

/// Names projects from the places where sessions ran.
///
/// Places with one remote, or one main work tree, are one project, named after the folder of its first session. Of
/// two projects with one name the earlier keeps it, and the other gets a suffix. A folder that was gone is known
/// by its name alone. The names depend only on the set of places and the user's aliases, not on the order in which
/// the places were seen.
#[derive(Clone, Debug, Default)]
pub struct Projects {
    first_seen: BTreeMap<Place, Timestamp>,
    aliases: Vec<Alias>,
    names: BTreeMap<Place, String>,
    /// The names before the aliases are applied.
    derived: BTreeMap<Place, String>,
}

impl Projects {
    /// From each place and the start of its first session.
    pub fn new(places: impl IntoIterator<Item = (Place, Timestamp)>, aliases: Vec<Alias>) -> Self {
        let mut projects = Self { first_seen: places.into_iter().collect(), aliases, ..Self::default() };
        projects.assign_names();
        projects
    }

    /// The name of the project that a session belongs to. An earlier start can rename other places.
    pub fn name(&mut self, place: &Place, started: Timestamp) -> String {
        if self.first_seen.get(place).is_none_or(|first| started < *first) {
            self.first_seen.insert(place.clone(), started);
            self.assign_names();
        }
        self.names.get(place).cloned().unwrap_or_default()
    }

    /// Every place, with its project's name.
    pub fn names(&self) -> impl Iterator<Item = (&Place, &str)> {
        self.names.iter().map(|(place, name)| (place, name.as_str()))
    }

    /// What an alias must hold to stand for this project, which may have no session yet.
    pub fn digests(&self, project: &str) -> BTreeSet<Key> {
        let mut parts = BTreeMap::<&str, Vec<&Place>>::new();
        for (place, _) in self.names().filter(|(_, name)| *name == project) {
            parts.entry(&self.derived[place]).or_default().push(place);
        }
        if parts.is_empty() {
            parts.insert(project, Vec::new());
        }
        parts.into_iter().flat_map(|(name, places)| aliases::digests(name, places)).collect()
    }

    fn assign_names(&mut self) {
        let mut places: Vec<_> = self.first_seen.iter().map(|(place, first)| (first, place)).collect();
        places.sort();
        // A repository that gains a remote, or moves to another, stays the same project.
        let mut remotes = HashMap::<&Utf8Path, &str>::new();
        let mut moved_from = HashMap::<&str, &str>::new();
        for (_, place) in &places {
            if let (Some(root), Some(remote)) = (&place.root, place.remote.as_deref()) {
                let first = *remotes.entry(root).or_insert(remote);
                let origin = if is_move(&place.name, first, remote) { moved_from.get(first).copied() } else { None };
                moved_from.entry(remote).or_insert(origin.unwrap_or(remote));
            }
        }
        let mut by_identity = HashMap::<&str, String>::new();
        let mut owners = HashMap::<String, &str>::new();
        let mut spellings = HashMap::<String, String>::new();
        self.derived.clear();
        for (_, place) in places {
            let root = place.root.as_deref();
            let remote = place.remote.as_deref().or_else(|| remotes.get(root?).copied());
            let identity =
                remote.map(|remote| *moved_from.get(remote).unwrap_or(&remote)).or(root.map(Utf8Path::as_str));
            // Names that differ only in case would be one folder on macOS and Windows.
            let wanted = folder_name(&place.name);
            let wanted = spellings.entry(wanted.to_lowercase()).or_insert(wanted).clone();
            let name = identity.map_or(wanted.clone(), |identity| {
                let name = by_identity.entry(identity).or_insert_with(|| {
                    let owner = *owners.entry(wanted.clone()).or_insert(identity);
                    if owner == identity { wanted } else { format!("{wanted}-{:.6}", Key::of([identity])) }
                });
                name.clone()
            });
            self.derived.insert(place.clone(), name);
        }
        self.names = aliases::apply(&self.aliases, &self.derived);
    }
}

/// Tells a renamed or transferred repository from unrelated ones that take turns in a folder such as `/workspace`.
fn is_move(folder: &str, old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|remote| remote.rsplit('/').next().unwrap_or(remote));
    old == new || old.eq_ignore_ascii_case(folder) || new.eq_ignore_ascii_case(folder)
}

/// A name that is safe as a folder, in a wikilink and in YAML.
pub fn folder_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "._".contains(c) { c } else { '-' };
    let name: String = name.chars().take(MAX_NAME_CHARS).map(safe).collect();
    match name.trim_matches(['.', '-']) {
        "" => "unknown".to_owned(),
        name if RESERVED.contains(&name.to_lowercase().as_str()) || is_device_name(name) => format!("project-{name}"),
        name => name.to_owned(),
    }
}

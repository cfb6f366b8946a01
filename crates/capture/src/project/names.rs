//! Which project each place belongs to, and its name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use envelope::{Key, Timestamp};
use projector::Place;
use projector::internal::path;

use super::aliases::{self, Alias, Derived};
use super::folder::folder_name;
use super::repositories::{self, Repository};

/// Names projects from the places where sessions ran.
///
/// Places with one remote, or one main work tree, are one project, named after the repository's folder in its first
/// session. Of two projects with one name the earlier keeps it, and the other gets a suffix. A folder that was gone is
/// traced to its repository. The names depend only on the set of places and the user's aliases, not on the order in
/// which the places were seen.
#[derive(Clone, Debug, Default)]
pub struct Projects {
    first_seen: BTreeMap<Place, Timestamp>,
    aliases: Vec<Alias>,
    names: BTreeMap<Place, String>,
    /// The names before the aliases are applied.
    derived: Vec<Derived>,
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
        if self.add(place, started) || !self.names.contains_key(place) {
            self.assign_names();
        }
        self.names.get(place).cloned().unwrap_or_default()
    }

    /// Notes where a session ran, and returns whether that is news. Names take it in when one is next assigned, so
    /// that many new places cost one assignment.
    pub fn add(&mut self, place: &Place, started: Timestamp) -> bool {
        let is_new = self.first_seen.get(place).is_none_or(|first| started < *first);
        if is_new {
            self.first_seen.insert(place.clone(), started);
        }
        is_new
    }

    /// Every place, with its project's name.
    pub fn names(&self) -> impl Iterator<Item = (&Place, &str)> {
        self.names.iter().map(|(place, name)| (place, name.as_str()))
    }

    /// What an alias must hold to stand for this project, which may have no session yet.
    pub fn digests(&self, project: &str) -> BTreeSet<Key> {
        let parts = self.derived.iter().filter(|part| self.names[&part.place] == project);
        let digests: BTreeSet<_> = parts.flat_map(aliases::digests).collect();
        if digests.is_empty() { BTreeSet::from([aliases::of_name(project)]) } else { digests }
    }

    fn assign_names(&mut self) {
        let mut places: Vec<_> = self.first_seen.iter().map(|(place, first)| (first, place)).collect();
        places.sort();
        let places: Vec<_> = places.into_iter().map(|(_, place)| place).collect();
        let repositories = repositories::trace(&places);
        let identities = identities(&repositories);
        let mut wanted = HashMap::<&str, &str>::new();
        for (repository, identity) in repositories.iter().zip(&identities) {
            if let Some(identity) = identity.filter(|_| !repository.is_name_doubtful) {
                wanted.entry(identity).or_insert(&repository.name);
            }
        }
        let mut owners = HashMap::<String, &str>::new();
        let mut by_lowercase = HashMap::<String, String>::new();
        self.derived.clear();
        for ((place, repository), identity) in places.into_iter().zip(&repositories).zip(&identities) {
            let name = identity.map_or(&*repository.name, |identity| {
                let (own, remote) = (&*repository.name, path::name(identity));
                *wanted.entry(identity).or_insert(if own.eq_ignore_ascii_case(remote) { own } else { remote })
            });
            // Names that differ only in case would be one folder on macOS and Windows.
            let name = folder_name(name);
            let mut name = by_lowercase.entry(name.to_lowercase()).or_insert(name).clone();
            if let Some(identity) = *identity
                && *owners.entry(name.clone()).or_insert(identity) != identity
            {
                name = format!("{name}-{:.6}", Key::of([identity]));
            }
            self.derived.push(Derived { place: place.clone(), repository: repository.clone(), name });
        }
        self.names = aliases::apply(&self.aliases, &self.derived);
    }
}

/// What each repository is known by: its first remote, or else its folder if that was on disk.
fn identities(repositories: &[Repository]) -> Vec<Option<&str>> {
    // A repository that gains a remote, or moves to another, stays the same project.
    let mut remotes = HashMap::<&str, &str>::new();
    let mut moved_from = HashMap::<&str, &str>::new();
    let (sure, others): (Vec<_>, Vec<_>) = repositories.iter().partition(|it| it.shares_config);
    for repository in sure.into_iter().chain(others) {
        if let (Some(folder), Some(remote)) = (repository.folder.as_deref(), repository.remote.as_deref()) {
            let first = *remotes.entry(folder).or_insert(remote);
            let has_moved = repository.shares_config && is_move(&repository.name, first, remote);
            let origin = moved_from.get(first).copied().filter(|_| has_moved);
            moved_from.entry(remote).or_insert(origin.unwrap_or(remote));
        }
    }
    let identities = repositories.iter().map(|repository| {
        let folder = repository.folder.as_deref();
        let remote = repository.remote.as_deref().or_else(|| remotes.get(folder?).copied());
        remote.map(|remote| *moved_from.get(remote).unwrap_or(&remote)).or(folder.filter(|_| repository.is_on_disk))
    });
    identities.collect()
}

/// Tells a renamed or transferred repository from unrelated ones that take turns in a folder such as `/workspace`.
fn is_move(folder: &str, old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|remote| remote.rsplit('/').next().unwrap_or(remote));
    old == new || old.eq_ignore_ascii_case(folder) || new.eq_ignore_ascii_case(folder)
}

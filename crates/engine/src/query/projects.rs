//! Lists projects.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::Serialize;

use super::sessions::session_describer;
use crate::store::{Error, Snapshot, project_names, read_aliases};

/// A project that has sessions or memories.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ProjectInfo {
    /// Its name, which is also that of its folder in the vault.
    pub name: String,
    /// How many sessions it has.
    pub sessions: u32,
    /// How many memories it has.
    pub memories: usize,
    /// When a session was last active, in RFC 3339 with the offset of the store's time zone.
    pub last_active: Option<String>,
    /// The folders and repositories in which its sessions began.
    pub folders: BTreeSet<Utf8PathBuf>,
    /// The names that it had before, which still find it.
    pub formerly: BTreeSet<String>,
}

pub(crate) fn list_projects(snapshot: &Snapshot) -> Result<Vec<ProjectInfo>, Error> {
    let (mut projects, describe) = (BTreeMap::<String, ProjectInfo>::new(), session_describer(snapshot)?);
    for (name, sessions) in snapshot.index.projects()? {
        let last_active = snapshot.index.latest(Some(&name), 1)?.first().map(|last| describe(last).last_active);
        projects.insert(name, ProjectInfo { sessions, last_active, ..ProjectInfo::default() });
    }
    for memory in snapshot.vault().memory_files(None)? {
        if let Some(name) = memory.project() {
            projects.entry(name.to_owned()).or_default().memories += 1;
        }
    }
    for (place, name) in project_names(snapshot, snapshot.index.places()?)?.names() {
        projects.entry(name.to_owned()).and_modify(|project| project.folders.extend(place.root.clone()));
    }
    for alias in read_aliases(snapshot)? {
        projects.entry(alias.name).and_modify(|project| project.formerly = alias.formerly);
    }
    Ok(projects.into_iter().map(|(name, project)| ProjectInfo { name, ..project }).collect())
}

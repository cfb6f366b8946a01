//! Lists projects, and renames and merges them.

#[path = "../store/aliases.rs"]
mod table;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use capture::internal::folder_name;
use recall::Index;
use serde::Serialize;

use crate::{Engine, Error};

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

/// What a rename or a merge did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refiled {
    /// The name that is gone.
    pub from: String,
    /// The project's name now.
    pub to: String,
    /// Where files are now whose names the other project's files had taken.
    pub displaced: Vec<Utf8PathBuf>,
}

impl Engine {
    /// Every project, by name.
    ///
    /// # Errors
    ///
    /// If the store cannot be brought up to date.
    pub fn projects(&self) -> Result<Vec<ProjectInfo>, Error> {
        self.read(|index| self.list_projects(index))
    }

    /// Gives a project, found by name or folder, another name. Its folder in the vault moves, and its later sessions
    /// follow.
    ///
    /// # Errors
    ///
    /// If there is no such project, the name is taken or unfit for a folder, or the vault cannot be written.
    pub fn rename_project(&self, project: &str, name: &str) -> Result<Refiled, Error> {
        let fit = folder_name(&self.rules().text(name));
        if fit != name {
            return Err(Error::Refused(format!(
                "{name:?} cannot name a project, as it is reserved or is not up to 48 letters, digits, `.`, `_` and `-`; \
                 try {fit}"
            )));
        }
        self.refile_project(project, |_, from, known| {
            let is_taken = known.iter().any(|other| other != from && other.to_lowercase() == name.to_lowercase());
            let holds_files = from.to_lowercase() != name.to_lowercase() && self.vault_folder().join(name).exists();
            match (is_taken, holds_files) {
                (true, _) => Err(Error::Refused(format!(
                    "there is already a project named {name}; to join them, run `hooktrail project merge {from} {name}`"
                ))),
                (_, true) => Err(Error::Refused(format!(
                    "{} is in the way; move it, or choose another name",
                    self.vault_folder().join(name)
                ))),
                _ => Ok(name.to_owned()),
            }
        })
    }

    /// Makes one project part of another, each found by name or folder. No file is overwritten.
    ///
    /// # Errors
    ///
    /// If either is no project, they are one already, a sink takes only one of them, or the vault cannot be written.
    pub fn merge_projects(&self, project: &str, into: &str) -> Result<Refiled, Error> {
        self.refile_project(project, |index, _, known| self.known_project(index, into, known))
    }

    /// No new name may have a sink sent sessions that were to stay here, nor the reverse.
    fn check_sinks(&self, index: &Index, from: &str, to: &str, is_merge: bool) -> Result<(), Error> {
        for sink in self.capture().sinks() {
            let taken = self.projects_of(index, sink)?.unwrap_or_default();
            let is_listed = sink.projects.iter().flatten().any(|name| name.to_lowercase() == to.to_lowercase());
            let takes = |project: &str| taken.iter().any(|name| name == project);
            // After a rename, the old name in its list still finds the project.
            let would_take = if is_merge { takes(to) } else { takes(from) || is_listed };
            if takes(from) != would_take {
                return Err(Error::Refused(format!(
                    "the sink `{}` takes only one of {from} and {to}; list both or neither in its `projects`",
                    sink.name()
                )));
            }
        }
        Ok(())
    }

    fn refile_project(
        &self,
        project: &str,
        target: impl FnOnce(&Index, &str, &[String]) -> Result<String, Error>,
    ) -> Result<Refiled, Error> {
        self.exclusively(|| {
            self.finish_moving()?;
            self.flush_locked(false)?;
            let index = Index::open(&self.inbox().paths().index())?;
            let known = Vec::from_iter(self.list_projects(&index)?.into_iter().map(|project| project.name));
            let from = self.known_project(&index, project, &known)?;
            let to = target(&index, &from, &known)?;
            if from == to {
                return Err(Error::Refused(format!("{project} is the project {to} already")));
            }
            self.check_sinks(&index, &from, &to, known.contains(&to))?;
            let projects = self.project_names(index.places()?)?;
            let mut places = projects.digests(&from);
            if known.contains(&to) {
                places.extend(projects.digests(&to));
            }
            drop(index);
            self.add_alias(&from, &to, places)?;
            let displaced = self.finish_moving()?;
            self.write_indexes();
            match self.flush_locked(false)?.failures.first() {
                Some(failure) => Err(Error::Refused(format!("{failure}; `hooktrail flush` writes that note again"))),
                None => Ok(Refiled { from, to, displaced }),
            }
        })
    }

    fn known_project(&self, index: &Index, given: &str, known: &[String]) -> Result<String, Error> {
        let name = self.project_named(index, given)?;
        let unknown = || Error::not_found("project", given, "`hooktrail project list` lists them");
        known.contains(&name).then_some(name).ok_or_else(unknown)
    }

    fn list_projects(&self, index: &Index) -> Result<Vec<ProjectInfo>, Error> {
        let (mut projects, describe) = (BTreeMap::<String, ProjectInfo>::new(), self.describer()?);
        for (name, sessions) in index.projects()? {
            let last_active = index.latest(Some(&name), 1)?.first().map(|last| describe(last).last_active);
            projects.insert(name, ProjectInfo { sessions, last_active, ..ProjectInfo::default() });
        }
        for memory in self.vault().memory_files(None)? {
            if let Some(name) = memory.project() {
                projects.entry(name.to_owned()).or_default().memories += 1;
            }
        }
        for (place, name) in self.project_names(index.places()?)?.names() {
            projects.entry(name.to_owned()).and_modify(|project| project.folders.extend(place.root.clone()));
        }
        for alias in self.aliases()? {
            projects.entry(alias.name).and_modify(|project| project.formerly = alias.formerly);
        }
        Ok(projects.into_iter().map(|(name, project)| ProjectInfo { name, ..project }).collect())
    }
}

//! Renames and merges projects.

use camino::Utf8PathBuf;
use capture::internal::folder_name;

use crate::flush::{self, write_indexes};
use crate::query::list_projects;
use crate::store::{
    BadRequest, Error, Snapshot, WriteLock, add_alias, finish_moving, project_named, project_names, projects_of,
};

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

pub(crate) fn rename_project(lock: &WriteLock, project: &str, name: &str) -> Result<Refiled, Error> {
    let fit = folder_name(&lock.rules()?.text(name));
    if fit != name {
        return Err(BadRequest::ProjectName(name.into(), fit).into());
    }
    refile_project(lock, project, |_, from, known| {
        let is_taken = known.iter().any(|other| other != from && other.to_lowercase() == name.to_lowercase());
        let holds_files = from.to_lowercase() != name.to_lowercase() && lock.vault_folder().join(name).exists();
        match (is_taken, holds_files) {
            (true, _) => Err(BadRequest::ProjectExists(name.into(), from.into()).into()),
            (_, true) => Err(BadRequest::FolderInTheWay(lock.vault_folder().join(name)).into()),
            _ => Ok(name.to_owned()),
        }
    })
}

pub(crate) fn merge_projects(lock: &WriteLock, project: &str, into: &str) -> Result<Refiled, Error> {
    refile_project(lock, project, |snapshot, _, known| known_project(snapshot, into, known))
}

/// No new name may have a sink sent sessions that were to stay here, nor the reverse.
fn check_sinks(snapshot: &Snapshot, from: &str, to: &str, is_merge: bool) -> Result<(), Error> {
    for sink in snapshot.capture().sinks() {
        let taken = projects_of(snapshot, sink)?.unwrap_or_default();
        let is_listed = sink.projects.iter().flatten().any(|name| name.to_lowercase() == to.to_lowercase());
        let takes = |project: &str| taken.iter().any(|name| name == project);
        // After a rename, the old name in its list still finds the project.
        let would_take = if is_merge { takes(to) } else { takes(from) || is_listed };
        if takes(from) != would_take {
            return Err(BadRequest::SinkTakesOne(sink.name().into(), from.into(), to.into()).into());
        }
    }
    Ok(())
}

fn refile_project(
    lock: &WriteLock,
    project: &str,
    target: impl Fn(&Snapshot, &str, &[String]) -> Result<String, Error>,
) -> Result<Refiled, Error> {
    finish_moving(lock)?;
    let (from, to, places) = flush::read_locked(lock, |snapshot| {
        let known = Vec::from_iter(list_projects(snapshot)?.into_iter().map(|project| project.name));
        let from = known_project(snapshot, project, &known)?;
        let to = target(snapshot, &from, &known)?;
        if from == to {
            return Err(BadRequest::SameProject(project.into(), to).into());
        }
        check_sinks(snapshot, &from, &to, known.contains(&to))?;
        let named = project_names(lock, snapshot.index.places()?)?;
        let mut places = named.digests(&from);
        if known.contains(&to) {
            places.extend(named.digests(&to));
        }
        Ok((from, to, places))
    })?;
    add_alias(lock, &from, &to, places)?;
    let displaced = finish_moving(lock)?;
    write_indexes(lock);
    match flush::run(lock)?.failures.first() {
        Some(failure) => Err(Error::NoteNotWritten(failure.clone())),
        None => Ok(Refiled { from, to, displaced }),
    }
}

fn known_project(snapshot: &Snapshot, given: &str, known: &[String]) -> Result<String, Error> {
    let name = project_named(snapshot, given)?;
    let unknown = || Error::not_found("project", given, "`hooktrail project list` lists them");
    known.contains(&name).then_some(name).ok_or_else(unknown)
}

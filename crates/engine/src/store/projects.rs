//! Finds a project by its name or folder.

use camino::Utf8Path;
use capture::internal::{Checkout, SinkSettings, place_of};

use super::aliases::{project_names, renamed};
use super::error::Error;
use super::snapshot::Snapshot;

/// A project's name, from its name or from a folder.
pub(crate) fn project_named(snapshot: &Snapshot, given: &str) -> Result<String, Error> {
    let known = snapshot.index.project_names()?;
    if let Some(name) = known.iter().find(|name| name.to_lowercase() == given.to_lowercase()) {
        return Ok(name.clone());
    }
    let folder = Utf8Path::new(given);
    if folder.is_dir() || given.contains(['/', '\\']) {
        let folder = real_path(folder).unwrap_or(folder.into());
        return Ok(project_names(snapshot, snapshot.index.places()?)?.name(&place_of(&folder), snapshot.now()));
    }
    // A project may have memories before it has sessions.
    if snapshot.vault_folder().join(given).join("knowledge").is_dir() {
        return Ok(given.to_owned());
    }
    if let Some(name) = renamed(snapshot, given)? {
        return Ok(name);
    }
    let names = known.join(", ");
    let hint =
        if names.is_empty() { "nothing has been captured yet".into() } else { format!("the projects are {names}") };
    Err(Error::not_found("project", given, hint))
}

/// The same for a filter that may be absent.
pub(crate) fn project_filter(snapshot: &Snapshot, given: Option<&str>) -> Result<Option<String>, Error> {
    given.map(|given| project_named(snapshot, given)).transpose()
}

/// The caller's project, unless their folder is in no repository and has had no session.
pub(crate) fn current_project(snapshot: &Snapshot) -> Result<Option<String>, Error> {
    let Some(folder) = snapshot.folder.as_deref().filter(|folder| folder.is_absolute()) else { return Ok(None) };
    let name = project_named(snapshot, folder.as_str())?;
    Ok((Checkout::around(folder).is_some() || snapshot.index.project_names()?.contains(&name)).then_some(name))
}

/// A project that has no session yet matches nothing.
pub(crate) fn projects_of(snapshot: &Snapshot, settings: &SinkSettings) -> Result<Option<Vec<String>>, Error> {
    let named = |given: &String| {
        let folder = given.contains(['/', '\\']).then(|| snapshot.home().resolve(given.as_str().into()));
        match folder {
            Some(folder) => project_named(snapshot, folder.as_str()).map(Some),
            None => {
                let current = snapshot
                    .index
                    .project_names()?
                    .into_iter()
                    .find(|name| name.to_lowercase() == given.to_lowercase());
                current.map_or_else(|| renamed(snapshot, given), |name| Ok(Some(name)))
            }
        }
    };
    let all = |given: &Vec<String>| given.iter().filter_map(|given| named(given).transpose()).collect();
    settings.projects.as_ref().map(all).transpose()
}

/// A folder as harnesses name it. On Windows the canonical form is one that none uses.
pub(crate) fn real_path(folder: &Utf8Path) -> std::io::Result<camino::Utf8PathBuf> {
    if cfg!(unix) { folder.canonicalize_utf8() } else { camino::absolute_utf8(folder) }
}

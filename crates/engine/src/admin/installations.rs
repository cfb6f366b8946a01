//! Where hooks may be: in the user's settings, and in each project that `install` was given.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use capture::Home;
use inbox::files::{self, Durability};
use setup::{Harness, Host, Installation, Scope};

use crate::store::{Error, Faults};

/// The user's scope, then each project that is still there.
pub(super) fn all(home: &Home) -> Vec<Scope> {
    [Scope::User]
        .into_iter()
        .chain(projects(home).into_iter().filter(|root| root.is_dir()).map(Scope::Project))
        .collect()
}

/// Each scope in which `harness` has hooks, or whose settings for it cannot be read.
pub(super) fn of(harness: &Harness, home: &Home, host: &Host) -> Vec<(Scope, Result<Installation, setup::Error>)> {
    let inspected = all(home).into_iter().map(|scope| (harness.inspect(host, &scope), scope));
    let is_installed = |found: &Result<Installation, _>, scope: &Scope| match found {
        Ok(installation) => installation.installed,
        Err(_) => *scope == Scope::User,
    };
    inspected.filter(|(found, scope)| is_installed(found, scope)).map(|(found, scope)| (scope, found)).collect()
}

/// Lists a project for as long as any harness has hooks in it.
pub(super) fn note(home: &Home, host: &Host, root: &Utf8Path) -> Result<(), Error> {
    let (mut projects, scope) = (projects(home), Scope::Project(root.to_owned()));
    let has_hooks = |harness: &Harness| harness.inspect(host, &scope).is_ok_and(|installation| installation.installed);
    let changed = match setup::harnesses().iter().any(has_hooks) {
        true => projects.insert(root.to_owned()),
        false => projects.remove(root),
    };
    if changed {
        files::write_json(&file(home), &projects, Durability::Synced)?;
    }
    Ok(())
}

fn projects(home: &Home) -> BTreeSet<Utf8PathBuf> {
    let cause = match files::read(&file(home)).map(|bytes| bytes.map(|bytes| serde_json::from_slice(&bytes))) {
        Ok(None) => return BTreeSet::new(),
        Ok(Some(Ok(projects))) => return projects,
        Ok(Some(Err(_))) => {
            format!("{} is damaged; delete it, and run `hooktrail install --project` in each", file(home))
        }
        Err(error) => error.to_string(),
    };
    // The user's own hooks can still be listed and removed.
    Faults::of(home).record("the projects that have hooks are not known", &cause);
    BTreeSet::new()
}

fn file(home: &Home) -> Utf8PathBuf {
    inbox::StorePaths::of(home.store()).installed_projects()
}

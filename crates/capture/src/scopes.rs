//! From one store's handle to another's.

use std::collections::hash_map::Entry;
use std::sync::{Arc, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use inbox::{Control, Inbox, LogId};

use crate::config::{DEFAULT_SCOPE, Scope};
use crate::folder::Folder;
use crate::{Capture, Error};

impl Capture {
    /// The name of the scope whose store this handle reads. Events go to their own scope's through any handle.
    pub fn scope(&self) -> &str {
        self.scope.as_ref().map_or(DEFAULT_SCOPE, |scope| &scope.name)
    }

    /// A handle on each scope's store, the default one first. A store need not exist yet.
    ///
    /// # Errors
    ///
    /// If a store cannot be read, or a later version wrote it.
    pub fn scopes(&self) -> Result<Vec<Self>, Error> {
        [None].into_iter().chain(self.config().scopes.iter().map(Some)).map(|scope| self.in_store(scope)).collect()
    }

    /// A handle on the store of the scope with this name. `default` is for every folder outside the others.
    ///
    /// # Errors
    ///
    /// If there is no such scope, or its store cannot be read.
    pub fn in_scope(&self, name: &str) -> Result<Self, Error> {
        let scopes = &self.config().scopes;
        let scope = scopes.iter().find(|scope| scope.name.eq_ignore_ascii_case(name));
        if scope.is_none() && !name.eq_ignore_ascii_case(DEFAULT_SCOPE) {
            let names = [DEFAULT_SCOPE].into_iter().chain(scopes.iter().map(|scope| scope.name.as_str()));
            return Err(Error::NoScope { name: name.to_owned(), known: names.collect::<Vec<_>>().join(", ") });
        }
        self.in_store(scope)
    }

    /// A handle on the store that a session which began in `folder` would go to.
    ///
    /// # Errors
    ///
    /// If that store cannot be read.
    pub fn in_scope_of(&self, folder: &Utf8Path) -> Result<Self, Error> {
        let scopes = &self.config().scopes;
        if scopes.is_empty() {
            return self.in_store(None);
        }
        let folder = Folder::working(folder);
        let within = |path: &Utf8PathBuf| folder.within(&Folder::named(&self.home().resolve(path)));
        let matching = scopes.iter().filter_map(|scope| Some((scope.paths.iter().filter_map(within).max()?, scope)));
        self.in_store(matching.max_by_key(|(depth, _)| *depth).map(|(_, scope)| scope))
    }

    /// The folder of this scope's Markdown notes.
    pub fn vault_folder(&self) -> Utf8PathBuf {
        self.config().vault_of(self.scope.as_ref(), self.home())
    }

    pub(crate) fn in_store(&self, scope: Option<&Scope>) -> Result<Self, Error> {
        let mut other = self.clone();
        if scope != self.scope.as_ref() {
            other.home = self.home().with_store(Scope::store_of(scope, self.home()));
            other.inbox = match scope {
                None => Arc::clone(&self.main_inbox),
                Some(scope) => {
                    let mut opened = self.scope_inboxes.lock().unwrap_or_else(PoisonError::into_inner);
                    Arc::clone(match opened.entry(scope.name.clone()) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(Arc::new(Inbox::open(other.home.store())?)),
                    })
                }
            };
            other.scope = scope.cloned();
        }
        Ok(other)
    }

    /// The stores in `scopes/` that the config no longer names, and which no command therefore visits.
    #[doc(hidden)]
    pub fn unnamed_stores(&self) -> Result<Vec<Utf8PathBuf>, Error> {
        let (folder, named) = (self.main_inbox.paths().scopes(), self.scopes()?);
        let stores = inbox::files::names(&folder)?.into_iter().map(|name| folder.join(name));
        let is_named = |store: &Utf8Path| named.iter().any(|scope| scope.home().store() == store);
        Ok(stores.filter(|store| store.is_dir() && !is_named(store)).collect())
    }

    /// A session's control records. Those made while its scope was unknown are in the default store.
    #[doc(hidden)]
    pub fn controls(&self, id: &LogId) -> Result<Vec<Control>, Error> {
        let mut controls = self.inbox().controls(id)?;
        if self.scope.is_some() {
            controls.extend(self.main_inbox.controls(id)?);
            controls.sort_by_key(|control| control.ts);
        }
        Ok(controls)
    }
}

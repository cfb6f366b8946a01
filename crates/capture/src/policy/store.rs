//! Each scope's store, and how to find it by name or by folder.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use inbox::{Control, Inbox, LogId};

use super::user::UserPolicy;
use crate::Error;
use crate::config::{DEFAULT_SCOPE, Scope, depth_within};
use crate::project::folder::Folder;

/// One scope's store, which need not exist yet.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    /// `None` is the default scope.
    pub scope: Option<Scope>,
    pub inbox: Arc<Inbox>,
    /// The default scope's log, which also holds what concerns every scope, such as pauses.
    pub main: Arc<Inbox>,
    /// The other scopes' logs by name. Each is opened once, since it caches what it has read.
    opened: Arc<Mutex<HashMap<String, Arc<Inbox>>>>,
}

impl Store {
    /// The default scope's store.
    pub(crate) fn new(main: Inbox) -> Self {
        let main = Arc::new(main);
        Self { scope: None, inbox: Arc::clone(&main), main, opened: Arc::default() }
    }

    pub(crate) fn name(&self) -> &str {
        self.scope.as_ref().map_or(DEFAULT_SCOPE, |scope| &scope.name)
    }

    /// Every scope's store, the default one first.
    pub(crate) fn all(&self, user: &UserPolicy) -> Result<Vec<Self>, Error> {
        [None].into_iter().chain(user.config.scopes.iter().map(Some)).map(|scope| self.open(user, scope)).collect()
    }

    pub(crate) fn named(&self, user: &UserPolicy, name: &str) -> Result<Self, Error> {
        let scopes = &user.config.scopes;
        let scope = scopes.iter().find(|scope| scope.name.eq_ignore_ascii_case(name));
        if scope.is_none() && !name.eq_ignore_ascii_case(DEFAULT_SCOPE) {
            let names = [DEFAULT_SCOPE].into_iter().chain(scopes.iter().map(|scope| scope.name.as_str()));
            return Err(Error::NoScope { name: name.to_owned(), known: names.collect::<Vec<_>>().join(", ") });
        }
        self.open(user, scope)
    }

    /// The store of the scope that lists the deepest folder around `folder`.
    pub(crate) fn for_folder(&self, user: &UserPolicy, folder: &Utf8Path) -> Result<Self, Error> {
        let scopes = &user.config.scopes;
        if scopes.is_empty() {
            return self.open(user, None);
        }
        let folder = Folder::working(folder);
        let within = |path: &Utf8PathBuf| depth_within(&user.home, &folder, path);
        let matching = scopes.iter().filter_map(|scope| Some((scope.paths.iter().filter_map(within).max()?, scope)));
        self.open(user, matching.max_by_key(|(depth, _)| *depth).map(|(_, scope)| scope))
    }

    fn open(&self, user: &UserPolicy, scope: Option<&Scope>) -> Result<Self, Error> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let inbox = match scope.map(|scope| opened.entry(scope.name.clone())) {
            None => &self.main,
            Some(Entry::Occupied(known)) => known.into_mut(),
            Some(Entry::Vacant(new)) => new.insert(Arc::new(Inbox::open(Scope::store_of(scope, &user.home))?)),
        };
        Ok(Self { scope: scope.cloned(), inbox: Arc::clone(inbox), ..self.clone() })
    }

    /// A session's control records. Those made while its scope was unknown are in the default store.
    pub(crate) fn controls(&self, id: &LogId) -> Result<Vec<Control>, Error> {
        let mut controls = self.inbox.controls(id)?;
        if self.scope.is_some() {
            controls.extend(self.main.controls(id)?);
            controls.sort_by_key(|control| control.ts);
        }
        Ok(controls)
    }
}

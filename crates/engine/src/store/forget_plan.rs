//! What a `forget` has yet to remove.

use std::collections::BTreeSet;

use envelope::Key;
use inbox::LogId;
use inbox::files::{self, Durability};
use serde::{Deserialize, Serialize};
use vault::Document;

use super::Store;
use super::error::Error;
use super::lock::WriteLock;

/// Saved before anything is removed, so that the next flush finishes what a kill interrupted. It holds no text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ForgetPlan {
    pub logs: BTreeSet<String>,
    pub forks: BTreeSet<String>,
    pub keys: BTreeSet<Key>,
    pub ids: Vec<String>,
    pub stems: Vec<String>,
}

impl ForgetPlan {
    /// The plan that is being carried out, or was when its process was killed.
    pub(crate) fn saved(store: &Store) -> Result<Option<Self>, Error> {
        let path = store.paths().forget_plan();
        let Some(bytes) = files::read(&path)? else { return Ok(None) };
        let reason = "it is damaged; delete it, and run `hooktrail forget` again";
        serde_json::from_slice(&bytes).map(Some).map_err(|_| Error::Unreadable { path, reason: reason.into() })
    }

    pub(crate) fn save(&self, lock: &WriteLock) -> Result<(), Error> {
        Ok(files::write_json(&lock.paths().forget_plan(), self, Durability::Synced)?)
    }

    /// The logs that lose some or all of their events.
    pub(crate) fn affected(&self) -> BTreeSet<LogId> {
        self.logs.union(&self.forks).filter_map(|name| LogId::parse(name)).collect()
    }

    pub(crate) fn covers(&self, document: &Document) -> bool {
        match &document.owner {
            Some(owner) => self.logs.contains(owner),
            None => self.stems.iter().any(|stem| document.is_version_of(stem)),
        }
    }

    pub(crate) fn is_named_in(&self, text: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric();
        self.ids.iter().chain(&self.stems).any(|name| {
            let stands_alone =
                |at: usize| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
            text.match_indices(name.as_str()).any(|(at, _)| stands_alone(at))
        })
    }
}

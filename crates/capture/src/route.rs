//! Which store a session goes to, and on what terms. Its first folder decides.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use inbox::{Control, LogId, Rule};
use redact::Level;

use crate::capture_policy::{CapturePolicy, Exclusion};
use crate::{Capture, Error, Gate};

/// Where one session's events go.
#[derive(Debug)]
pub struct Route {
    /// Its log.
    pub id: LogId,
    /// The handle on its store.
    pub capture: Capture,
    first_folder: Option<Utf8PathBuf>,
    first: CapturePolicy,
    later: HashMap<Utf8PathBuf, CapturePolicy>,
}

impl Route {
    /// The route of a session that is now in `folder`. If it begins where it is excluded, that is put on record.
    pub fn find(capture: &Capture, source: &str, session: &str, folder: Option<&Utf8Path>) -> Result<Self, Error> {
        let id = capture.log_id(source, session);
        let stores = capture.scopes()?;
        for store in &stores {
            if let Some(opening) = store.inbox().opening(&id)? {
                return Ok(Self::new(id, store.clone(), opening.cwd));
            }
        }
        // Every scope obeys the default store's control records, but not each other's.
        for store in stores.into_iter().filter(|store| store.scope.is_some()) {
            if store.inbox().controls(&id)?.iter().any(|control| control.rule == Rule::Forgotten) {
                return Ok(Self::new(id, store, folder.map(Utf8Path::to_owned)));
            }
        }
        let store = folder.map_or_else(|| Ok(capture.clone()), |folder| capture.in_scope_of(folder))?;
        let mut route = Self::new(id, store, folder.map(Utf8Path::to_owned));
        let main = &capture.main_inbox;
        if main.controls(&route.id)?.iter().any(|control| control.rule == Rule::Excluded) {
            route.first.level = Err(Exclusion::Excluded);
        } else if matches!(route.first.level, Err(Exclusion::Excluded | Exclusion::TurnedOff(_)))
            && capture.gate() != Gate::NoConfig
        {
            main.add_control(&route.id, &Control::new(capture.now(), Rule::Excluded))?;
        }
        Ok(route)
    }

    fn new(id: LogId, capture: Capture, first_folder: Option<Utf8PathBuf>) -> Self {
        let first = first_folder
            .as_ref()
            .map_or_else(|| CapturePolicy::general(&capture), |at| CapturePolicy::in_folder(&capture, at));
        Self { id, capture, first_folder, first, later: HashMap::new() }
    }

    /// Whether this is the session's route for good.
    pub(crate) fn serves(&self, id: &LogId) -> bool {
        self.id == *id && self.first_folder.is_some()
    }

    /// Whether nothing of the session may be stored, not even where its transcript is.
    pub fn is_excluded(&self) -> bool {
        self.first.level.is_err()
    }

    /// The terms for an event in `folder`: never wider than where the session began.
    pub fn terms(&mut self, folder: Option<&Utf8Path>) -> &CapturePolicy {
        let Some(folder) = folder.filter(|folder| Some(*folder) != self.first_folder.as_deref()) else {
            return &self.first;
        };
        let both = || self.first.clone().and(&self.capture, &CapturePolicy::in_folder(&self.capture, folder));
        self.later.entry(folder.to_owned()).or_insert_with(both)
    }

    /// The level for an event in `folder`, or `None` if it is kept out.
    pub(crate) fn level(&mut self, folder: Option<&Utf8Path>) -> Option<Level> {
        self.terms(folder).level.as_ref().ok().copied()
    }
}

//! The policy of a session that moves between folders.

use std::collections::HashMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::folder::CapturePolicy;
use super::user::UserPolicy;

/// The policy in each folder that a session visits. It never allows more than where the session began.
#[derive(Debug)]
pub struct SessionPolicy {
    user: Arc<UserPolicy>,
    pub(super) first_folder: Option<Utf8PathBuf>,
    /// The policy where the session began.
    pub first: CapturePolicy,
    later: HashMap<Utf8PathBuf, CapturePolicy>,
}

impl SessionPolicy {
    pub(crate) fn new(user: &Arc<UserPolicy>, first_folder: Option<Utf8PathBuf>) -> Self {
        let first = CapturePolicy::new(user, first_folder.as_deref());
        Self { user: Arc::clone(user), first_folder, first, later: HashMap::new() }
    }

    /// The policy for an event in `folder`.
    pub fn at(&mut self, folder: Option<&Utf8Path>) -> &CapturePolicy {
        // Texts are compared far faster than paths, and nearly every event is in the first folder.
        let first = self.first_folder.as_deref();
        let Some(folder) =
            folder.filter(|folder| Some(folder.as_str()) != first.map(Utf8Path::as_str) && Some(*folder) != first)
        else {
            return &self.first;
        };
        let both = || self.first.clone().and(&self.user, &CapturePolicy::new(&self.user, Some(folder)));
        self.later.entry(folder.to_owned()).or_insert_with(both)
    }
}

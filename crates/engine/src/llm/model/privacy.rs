//! What is private, and so goes only to a model on this machine.

use std::collections::{BTreeSet, HashMap};

use camino::Utf8Path;
use capture::internal::CapturePolicy;
use envelope::Visibility;
use inbox::LogId;
use projector::Session;

use super::Model;
use crate::flush;
use crate::store::{Article, Error, Store, has_private_event};

pub(crate) struct Privacy<'a> {
    store: &'a Store,
    is_remote: bool,
    private_projects: HashMap<String, bool>,
    /// The logs of the decisions on each memory, by its id.
    decisions: Option<HashMap<String, Vec<LogId>>>,
}

impl<'a> Privacy<'a> {
    /// With no model nothing is sent, so all may be read.
    pub(crate) fn new(store: &'a Store, model: Option<&Model>) -> Self {
        let is_remote = model.is_some_and(|model| !model.is_local());
        Self { store, is_remote, private_projects: HashMap::new(), decisions: None }
    }

    pub(crate) fn allows(&self, is_private: bool) -> bool {
        !(is_private && self.is_remote)
    }

    /// Today's policy in a session's folder, whose rules include its repository's, and whether it is private.
    pub(crate) fn session(&self, log: &LogId, session: &Session) -> Result<(CapturePolicy, bool), Error> {
        let policy = self.policy(session.cwd.as_deref());
        let is_private = is_private_policy(&policy) || has_private_event(self.store, log)?;
        Ok((policy, is_private))
    }

    /// Whether its project is private, or it was accepted from something private.
    pub(crate) fn is_private(&mut self, memory: &Article) -> Result<bool, Error> {
        let by_project = match &memory.project {
            None => is_private_policy(&self.policy(None)),
            Some(project) => self.is_private_project(project)?,
        };
        if self.decisions.is_none() {
            let mut logs = HashMap::<_, Vec<_>>::new();
            for filed in flush::read(self.store, |snapshot| Ok(snapshot.index.decisions()?))? {
                logs.entry(filed.item.payload.memory.unwrap_or_default()).or_default().push(filed.log);
            }
            self.decisions = Some(logs);
        }
        let mut logs = self.decisions.iter().filter_map(|logs| logs.get(&memory.id)).flatten();
        logs.try_fold(by_project, |is_private, log| Ok(is_private || has_private_event(self.store, log)?))
    }

    /// A note that was written by hand names no folder, so one private folder decides for the whole project.
    fn is_private_project(&mut self, project: &str) -> Result<bool, Error> {
        if let Some(&known) = self.private_projects.get(project) {
            return Ok(known);
        }
        let entries = flush::read(self.store, |snapshot| Ok(snapshot.index.entries(Some(project))?))?;
        let openings = entries.iter().map(|entry| Ok(self.store.inbox().opening(&entry.log)?.and_then(|it| it.cwd)));
        let folders: BTreeSet<_> = openings.collect::<Result<_, Error>>()?;
        let is_private = match entries.last() {
            _ if folders.iter().any(|folder| is_private_policy(&self.policy(folder.as_deref()))) => true,
            // Its folder may be gone, or on another machine.
            Some(latest) => has_private_event(self.store, &latest.log)?,
            // Nothing tells which of the config's folders it is.
            None => is_private_policy(&self.policy(None)) || self.store.capture().config().depends_on_folder(),
        };
        self.private_projects.insert(project.to_owned(), is_private);
        Ok(is_private)
    }

    fn policy(&self, folder: Option<&Utf8Path>) -> CapturePolicy {
        let capture = self.store.capture();
        capture.policy(folder)
    }
}

/// A folder that has since been excluded, or whose own file cannot be read, counts as private.
fn is_private_policy(policy: &CapturePolicy) -> bool {
    policy.visibility == Visibility::Private || policy.level.is_err()
}

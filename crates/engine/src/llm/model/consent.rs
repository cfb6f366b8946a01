//! What is private, and so goes only to a model on this machine.

use std::collections::{BTreeSet, HashMap};

use camino::Utf8Path;
use capture::internal::CapturePolicy;
use envelope::Visibility;
use inbox::LogId;
use projector::Session;

use crate::{Article, Engine, Error, Model};

pub(crate) struct Consent<'a> {
    engine: &'a Engine,
    is_remote: bool,
    private_projects: HashMap<String, bool>,
    /// The logs of the decisions on each memory, by its id.
    decisions: Option<HashMap<String, Vec<LogId>>>,
}

impl<'a> Consent<'a> {
    /// With no model nothing is sent, so all may be read.
    pub(crate) fn new(engine: &'a Engine, model: Option<&Model>) -> Self {
        let is_remote = model.is_some_and(|model| !model.is_local());
        Self { engine, is_remote, private_projects: HashMap::new(), decisions: None }
    }

    pub(crate) fn allows(&self, is_private: bool) -> bool {
        !(is_private && self.is_remote)
    }

    /// Today's terms in a session's folder, whose rules include its repository's, and whether it is private.
    pub(crate) fn session(&self, log: &LogId, session: &Session) -> Result<(CapturePolicy, bool), Error> {
        let terms = self.terms(session.cwd.as_deref());
        let is_private = keeps_in(&terms) || self.has_private_event(log)?;
        Ok((terms, is_private))
    }

    /// Whether its project is private, or it was accepted from something private.
    pub(crate) fn is_private(&mut self, memory: &Article) -> Result<bool, Error> {
        let by_project = match &memory.project {
            None => keeps_in(&self.terms(None)),
            Some(project) => self.is_private_project(project)?,
        };
        if self.decisions.is_none() {
            let mut logs = HashMap::<_, Vec<_>>::new();
            for filed in self.engine.read(|index| Ok(index.decisions()?))? {
                logs.entry(filed.item.payload.memory.unwrap_or_default()).or_default().push(filed.log);
            }
            self.decisions = Some(logs);
        }
        let mut logs = self.decisions.iter().filter_map(|logs| logs.get(&memory.id)).flatten();
        logs.try_fold(by_project, |is_private, log| Ok(is_private || self.has_private_event(log)?))
    }

    /// A note that was written by hand names no folder, so one private folder decides for the whole project.
    fn is_private_project(&mut self, project: &str) -> Result<bool, Error> {
        if let Some(&known) = self.private_projects.get(project) {
            return Ok(known);
        }
        let entries = self.engine.read(|index| Ok(index.entries(Some(project))?))?;
        let openings = entries.iter().map(|entry| Ok(self.engine.inbox().opening(&entry.log)?.and_then(|it| it.cwd)));
        let folders: BTreeSet<_> = openings.collect::<Result<_, Error>>()?;
        let is_private = match entries.last() {
            _ if folders.iter().any(|folder| keeps_in(&self.terms(folder.as_deref()))) => true,
            // Its folder may be gone, or on another machine.
            Some(latest) => self.has_private_event(&latest.log)?,
            // Nothing tells which of the config's folders it is.
            None => keeps_in(&self.terms(None)) || CapturePolicy::depend_on_folder(self.engine.capture()),
        };
        self.private_projects.insert(project.to_owned(), is_private);
        Ok(is_private)
    }

    fn terms(&self, folder: Option<&Utf8Path>) -> CapturePolicy {
        let capture = self.engine.capture();
        folder.map_or_else(|| CapturePolicy::general(capture), |folder| CapturePolicy::in_folder(capture, folder))
    }

    fn has_private_event(&self, log: &LogId) -> Result<bool, Error> {
        let mut found = false;
        self.engine.inbox().read(log, |event| found |= event.visibility() == Visibility::Private)?;
        Ok(found)
    }
}

/// A folder that has since been excluded, or whose own file cannot be read, counts as private.
fn keeps_in(terms: &CapturePolicy) -> bool {
    terms.visibility == Visibility::Private || terms.level.is_err()
}

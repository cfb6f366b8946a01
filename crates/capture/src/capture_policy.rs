//! What the user's config and a repository's own file allow in a folder.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Draft, Visibility};
use redact::{Level, Policy, Redactor};

use crate::config::is_path;
use crate::folder::Folder;
use crate::repository_file::{self, Denials, RepositoryFile};
use crate::{Capture, Error};

/// Why nothing is captured in a folder.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exclusion {
    /// The user's config excludes it.
    #[error("the config excludes this folder")]
    Excluded,
    /// A repository's file turns capture off.
    #[error("{0} says `capture_events = false`")]
    TurnedOff(Utf8PathBuf),
    /// A repository's file cannot be used, so what it would have kept out is unknown.
    #[error("{0}")]
    Unusable(String),
}

/// How events are stored.
#[derive(Clone, Debug)]
pub struct CapturePolicy {
    /// How much is stored, or why nothing is.
    pub level: Result<Level, Exclusion>,
    /// The widest audience that an event may have.
    pub visibility: Visibility,
    denials: Vec<Denials>,
    pub(crate) redactor: Arc<Redactor>,
}

impl CapturePolicy {
    /// The user's own, for an event with no folder.
    pub fn general(capture: &Capture) -> Self {
        let (config, redactor) = (capture.config(), Arc::clone(&capture.redactor));
        Self { level: Ok(config.level), visibility: config.visibility, denials: Vec::new(), redactor }
    }

    /// The terms in `folder`, whatever the gate says.
    pub fn in_folder(capture: &Capture, folder: &Utf8Path) -> Self {
        let mut terms = Self::general(capture);
        terms.apply_config(capture, folder);
        // Every folder above counts, so that a submodule is under its parent's file.
        for path in
            folder.ancestors().filter(|above| above.is_absolute()).map(|above| above.join(repository_file::NAME))
        {
            if let Err(error) = terms.apply_file(capture, &path) {
                terms.level = terms.level.and(Err(Exclusion::Unusable(error.to_string())));
            }
        }
        terms
    }

    /// The user's rules, with those that repositories add.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Whether the user's config sets any folder or project apart.
    pub fn depend_on_folder(capture: &Capture) -> bool {
        !(capture.config().projects.is_empty() && capture.config().exclude.is_empty())
    }

    fn apply_config(&mut self, capture: &Capture, folder: &Utf8Path) {
        let config = capture.config();
        if !Self::depend_on_folder(capture) {
            return;
        }
        let folder = Folder::working(folder);
        let within = |outer: &Utf8Path| folder.within(&Folder::named(&capture.home().resolve(outer)));
        let depth = |key: &str| if is_path(key) { within(key.into()) } else { folder.in_project(key) };
        let mut projects: Vec<_> = config.projects.iter().filter_map(|(key, set)| Some((depth(key)?, set))).collect();
        projects.sort_by_key(|(depth, project)| (*depth, std::cmp::Reverse(project.level)));
        for (_, project) in projects {
            self.level = project.level.map_or(self.level.clone(), Ok);
            self.visibility = project.visibility.unwrap_or(self.visibility);
        }
        if config.exclude.iter().any(|excluded| within(excluded).is_some()) {
            self.level = Err(Exclusion::Excluded);
        }
    }

    fn apply_file(&mut self, capture: &Capture, path: &Utf8Path) -> Result<(), Error> {
        let Some(file) = RepositoryFile::read(path)? else { return Ok(()) };
        let level = match file.capture_events {
            Some(false) => Err(Exclusion::TurnedOff(path.to_owned())),
            _ => Ok(file.level.unwrap_or(Level::Full)),
        };
        self.narrow(capture, level, file.visibility.unwrap_or(Visibility::Public), &[file.redact])
            .map_err(|error| Error::Config { path: path.to_owned(), problem: error.to_string() })
    }

    /// What both these terms and `other` allow.
    pub fn and(mut self, capture: &Capture, other: &Self) -> Self {
        if let Err(error) = self.narrow(capture, other.level.clone(), other.visibility, &other.denials) {
            self.level = Err(Exclusion::Unusable(error.to_string()));
        }
        self
    }

    fn narrow(
        &mut self,
        capture: &Capture,
        level: Result<Level, Exclusion>,
        visibility: Visibility,
        denials: &[Denials],
    ) -> Result<(), redact::PolicyError> {
        self.level = self.level.clone().and_then(|own| Ok(own.min(level?)));
        self.visibility = narrower(self.visibility, visibility);
        let is_new = |denials: &&Denials| **denials != Denials::default() && !self.denials.contains(denials);
        let added: Vec<_> = denials.iter().filter(is_new).cloned().collect();
        if !added.is_empty() {
            self.denials.extend(added);
            let mut policy = capture.config().policy(capture.home());
            self.denials.iter().for_each(|denials| denials.add_to(&mut policy));
            let redactor = Redactor::new(&policy)?.with_values(capture.redactor().values().to_vec());
            self.redactor = Arc::new(redactor.with_environment(capture.environment.iter().cloned()));
        }
        Ok(())
    }

    /// `policy` with the rules of the repository's own files, if they have any.
    pub fn with_denials(&self, policy: &Policy) -> Option<Policy> {
        let mut policy = (!self.denials.is_empty()).then(|| policy.clone())?;
        self.denials.iter().for_each(|denials| denials.add_to(&mut policy));
        Some(policy)
    }

    /// An event's own visibility can only narrow the folder's. The default is left unwritten.
    pub(crate) fn set_visibility(&self, draft: &mut Draft) {
        draft.visibility = match draft.visibility {
            Some(own) => Some(narrower(own, self.visibility)),
            None => Some(self.visibility).filter(|visibility| *visibility != Visibility::default()),
        };
    }
}

fn narrower(one: Visibility, other: Visibility) -> Visibility {
    if one == Visibility::Public || other == Visibility::Private { other } else { one }
}

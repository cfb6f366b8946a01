//! What of a session may leave, by the rules and settings of today rather than of the day it was stored.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use capture::Capture;
use capture::internal::{Audience, CapturePolicy};
use envelope::Envelope;
use inbox::LogId;
use redact::{Level, Redacted};

use crate::Outbox;

pub(crate) struct Screen<'a> {
    capture: &'a Capture,
    audience: Audience,
    first_folder: Option<Utf8PathBuf>,
    first: CapturePolicy,
    is_in_scope: bool,
    later: HashMap<Utf8PathBuf, CapturePolicy>,
}

impl<'a> Screen<'a> {
    pub(crate) fn of(outbox: &Outbox<'a>, log: &LogId) -> Result<Self, capture::Error> {
        let capture = outbox.capture;
        let first_folder = capture.inbox().opening(log)?.and_then(|opening| opening.cwd);
        let first = first_folder
            .as_ref()
            .map_or_else(|| CapturePolicy::general(capture), |at| CapturePolicy::in_folder(capture, at));
        // A session stays in the store where it began, even if its folder has since been given to another scope.
        let owner = first_folder.as_ref().map(|folder| capture.in_scope_of(folder)).transpose()?;
        let is_in_scope = owner.is_none_or(|owner| owner.scope() == capture.scope());
        let audience = outbox.settings.visibility;
        Ok(Self { capture, audience, first_folder, first, is_in_scope, later: HashMap::new() })
    }

    /// Whether anything of the session may leave.
    pub(crate) fn is_open(&self) -> bool {
        self.is_in_scope && allows(&self.first, self.audience)
    }

    /// A line of the log as it may leave, if it may.
    pub(crate) fn pass(&mut self, line: &[u8]) -> Option<Redacted> {
        let (audience, event) = (self.audience, serde_json::from_slice::<Envelope>(line).ok()?);
        let terms = self.terms(event.cwd());
        (audience.may_see(event.visibility()) && allows(terms, audience))
            .then(|| terms.redactor().rescan(event).ok())?
    }

    /// An event that has passed, with no text left in it.
    pub(crate) fn without_words(&self, event: Redacted) -> Option<Redacted> {
        self.first.redactor().redact_again(event.into_envelope(), Level::Pointer).ok()
    }

    fn terms(&mut self, folder: Option<&Utf8Path>) -> &CapturePolicy {
        let Some(folder) = folder.filter(|folder| Some(*folder) != self.first_folder.as_deref()) else {
            return &self.first;
        };
        let both = || self.first.clone().and(self.capture, &CapturePolicy::in_folder(self.capture, folder));
        self.later.entry(folder.to_owned()).or_insert_with(both)
    }
}

fn allows(terms: &CapturePolicy, audience: Audience) -> bool {
    terms.level.is_ok() && audience.may_see(terms.visibility)
}

//! Stores what the user does through hooktrail itself, which is not capture and so needs no gate.

use envelope::{Draft, Envelope, Visibility};
use redact::Level;

use crate::capture_policy::CapturePolicy;
use crate::{Capture, Error};

impl Capture {
    /// The terms for an event of hooktrail's own.
    #[doc(hidden)]
    pub fn terms_of(&self, draft: &Draft) -> CapturePolicy {
        draft
            .cwd
            .as_deref()
            .map_or_else(|| CapturePolicy::general(self), |folder| CapturePolicy::in_folder(self, folder))
    }

    /// Stores an event in this handle's scope. Where its folder's terms allow no text it keeps none, and where they
    /// allow nothing it does not name the folder either.
    #[doc(hidden)]
    pub fn record_own(&self, mut draft: Draft) -> Result<Envelope, Error> {
        let terms = self.terms_of(&draft);
        terms.set_visibility(&mut draft);
        draft.machine = Some(self.inbox().machine()?.to_owned());
        if terms.level.is_err() {
            (draft.cwd, draft.git, draft.project_folder, draft.project_hint) = (None, None, None, None);
            draft.visibility = Some(Visibility::Private);
        }
        // An article is not a prompt, to be clipped in the middle.
        let level = if terms.keep_text() { Level::Full } else { Level::Pointer };
        let redacted = terms.redactor().redact(draft, level, self.now())?;
        self.inbox().append(std::slice::from_ref(&redacted))?;
        Ok(redacted.into_envelope())
    }
}

impl CapturePolicy {
    /// Whether any text is stored.
    pub fn keep_text(&self) -> bool {
        self.level.as_ref().is_ok_and(|level| *level > Level::Pointer)
    }
}

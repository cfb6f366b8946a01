//! Stores what the user does through hooktrail itself, which is not capture and so needs no gate.

use envelope::{Draft, Envelope, Visibility};
use redact::Level;

use super::Intake;
use crate::Error;
use crate::policy::CapturePolicy;

impl Intake<'_> {
    /// Stores an event of hooktrail's own in this intake's scope. It keeps no text where its folder's policy allows
    /// none, and does not name a folder that is excluded.
    pub(crate) fn record_own(&self, mut draft: Draft) -> Result<Envelope, Error> {
        let policy = CapturePolicy::new(self.user, draft.cwd.as_deref());
        policy.set_visibility(&mut draft);
        draft.machine = Some(self.store.inbox.machine()?.to_owned());
        if policy.level.is_err() {
            (draft.cwd, draft.git, draft.project_folder, draft.project_hint) = (None, None, None, None);
            draft.visibility = Some(Visibility::Private);
        }
        // A memory is stored whole, never clipped like a prompt.
        let level = if policy.keeps_text() { Level::Full } else { Level::Pointer };
        let redacted = policy.redactor().redact(draft, level, (self.clock)())?;
        self.store.inbox.append(std::slice::from_ref(&redacted))?;
        Ok(redacted.into_envelope())
    }
}

//! Redacts whole events.

use envelope::{Action, Draft, Envelope, Event, Outcome, RedactionStatus, TextVisitor, Timestamp};
use serde_json::Value;

use crate::clip::clip;
use crate::{Level, Redactor};

/// An envelope that has been through a [`Redactor`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redacted(Envelope);

impl Redacted {
    /// The envelope.
    pub fn envelope(&self) -> &Envelope {
        &self.0
    }

    /// Gives up the envelope.
    pub fn into_envelope(self) -> Envelope {
        self.0
    }
}

struct Pass<'a>(&'a Redactor, RedactionStatus);

impl TextVisitor for Pass<'_> {
    fn text(&mut self, text: &mut String) {
        *text = self.0.clean(text, &mut self.1.rules).into_owned();
    }

    fn json(&mut self, value: &mut Value) {
        self.0.clean_json(value, &mut self.1.rules);
    }
}

impl Redactor {
    /// Redacts a draft, applies the level and seals it.
    pub fn redact(&self, mut draft: Draft, level: Level, now: Timestamp) -> Result<Redacted, envelope::Error> {
        draft.redaction_status = None;
        let mut status = self.sweep(&mut draft);
        if let Event::ToolCalled(call) | Event::ToolFinished(call) = &mut draft.event
            && level < Level::Full
        {
            call.input.take_if(|_| call.action != Action::Other);
            call.output.take_if(|_| matches!(call.action, Action::Read | Action::Edit) && call.outcome != Outcome::Failed);
            status.clipped_bytes += call.output.as_mut().map_or(0, |output| clip(output, 900)) as u64;
        }
        draft.with_redaction_status(status).seal(now).map(Redacted)
    }

    /// Applies today's rules to a stored envelope.
    pub fn rescan(&self, envelope: Envelope) -> Result<Redacted, envelope::Error> {
        let (ts, mut draft) = (envelope.ts(), envelope.into_draft());
        let status = self.sweep(&mut draft);
        draft.with_redaction_status(status).seal(ts).map(Redacted)
    }

    fn sweep(&self, draft: &mut Draft) -> RedactionStatus {
        let mut pass = Pass(self, draft.redaction_status.take().unwrap_or_default());
        draft.visit_text(&mut pass);
        pass.1.rules.sort();
        pass.1.rules.dedup();
        pass.1
    }
}

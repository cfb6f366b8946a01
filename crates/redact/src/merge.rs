//! Joins two copies of one event, from which different things have been removed.

use std::error::Error;

use envelope::Envelope;
use serde_json::Value;

use crate::event::add_rules;
use crate::{Redacted, Redactor, marker};

/// Stands for a text of which each copy holds something that the other has lost.
const CONFLICT: &str = "scrubbed";

impl Redactor {
    /// `stored` without whatever `scrubbed`, another copy of it, lacks; or `None` if that is nothing. No text is ever
    /// taken from `scrubbed`, so scrubs on several machines add up in any order.
    pub fn merge(&self, stored: &Envelope, scrubbed: &Redacted) -> Option<Redacted> {
        // The scrubbed copy is the safe answer if the two cannot be compared.
        self.try_merge(stored, scrubbed.envelope()).unwrap_or_else(|_| Some(scrubbed.clone()))
    }

    fn try_merge(&self, stored: &Envelope, scrubbed: &Envelope) -> Result<Option<Redacted>, Box<dyn Error>> {
        let split = |envelope: &Envelope| {
            let mut draft = envelope.as_ref().clone();
            let status = draft.redaction_status.take().unwrap_or_default();
            serde_json::to_value(draft).map(|rest| (status, rest))
        };
        let ((mut status, before), (theirs, other)) = (split(stored)?, split(scrubbed)?);
        let mut after = before.clone();
        intersect(&mut after, &other);
        if after == before {
            return Ok(None);
        }
        add_rules(&mut status, theirs.rules);
        after["redaction_status"] = serde_json::to_value(status)?;
        Ok(Some(self.rescan(serde_json::from_str(&after.to_string())?)?))
    }
}

fn intersect(own: &mut Value, other: &Value) {
    match (own, other) {
        (Value::Object(own), Value::Object(other)) => {
            own.retain(|name, value| other.get(name).map(|other| intersect(value, other)).is_some());
        }
        (Value::Array(own), Value::Array(other)) => {
            own.truncate(other.len());
            own.iter_mut().zip(other).for_each(|(own, other)| intersect(own, other));
        }
        (Value::String(own), Value::String(other)) if own != other => {
            if is_masking(other, own) {
                own.clone_from(other);
            } else if !is_masking(own, other) {
                *own = marker::of(CONFLICT);
            }
        }
        (own, Value::String(other)) if !own.is_string() && is_masking(other, "") => *own = other.as_str().into(),
        _ => {}
    }
}

/// Whether `masked` is `text` with markers in place of some of it.
fn is_masking(masked: &str, text: &str) -> bool {
    let (mut rest, mut from) = (text, 0);
    for span in marker::spans(masked) {
        let piece = &masked[from..span.start];
        let found = if from == 0 { rest.starts_with(piece).then_some(0) } else { rest.find(piece) };
        let Some(at) = found else { return false };
        (rest, from) = (&rest[at + piece.len()..], span.end);
    }
    masked.is_empty() || from > 0 && rest.ends_with(&masked[from..])
}

#[cfg(test)]
mod tests {
    use envelope::{Draft, Event, Prompt, Timestamp};

    use super::*;
    use crate::Level;

    fn merged(stored: &str, scrubbed: &str) -> Option<String> {
        let redactor = Redactor::default();
        let [stored, scrubbed] = [stored, scrubbed].map(|text| {
            let draft = Draft::new("agent", "run-1", Event::PromptSubmitted(Prompt::new(text))).with_subject("one");
            redactor.redact(draft, Level::Summary, Timestamp::UNIX_EPOCH).unwrap()
        });
        match redactor.merge(stored.envelope(), &scrubbed)?.envelope().event() {
            Event::PromptSubmitted(prompt) => Some(prompt.text.clone()),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_merge_only_ever_takes_text_away() {
        let (first, second) = ("use [REDACTED:a] or pear", "use plum or [REDACTED:a]");
        let both = "use [REDACTED:a] or [REDACTED:a]";
        assert_eq!(merged("use plum or pear", first).unwrap(), first);
        assert_eq!(merged(first, both).unwrap(), both);
        assert_eq!(merged(both, first), None);
        assert_eq!(merged(first, "use plum or pear"), None);
        assert_eq!(merged(first, second).unwrap(), "[REDACTED:scrubbed]");
        assert_eq!(merged("use plum", "run this [REDACTED:a]").unwrap(), "[REDACTED:scrubbed]");
    }
}

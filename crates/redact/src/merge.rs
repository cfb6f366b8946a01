//! Joins two copies of one event, from which different things have been removed.

use envelope::Envelope;
use serde_json::Value;

use crate::{Redacted, Redactor, marker};

/// Stands for a text of which each copy holds something that the other has lost.
const CONFLICT: &str = "scrubbed";

impl Redactor {
    /// `stored` without whatever `scrubbed`, another copy of it, lacks; or `None` if that is nothing. No text is ever
    /// taken from `scrubbed`, so scrubs on several machines add up in any order.
    #[doc(hidden)]
    pub fn merge(&self, stored: &Envelope, scrubbed: &Redacted) -> Option<Redacted> {
        let bare = |envelope: &Envelope| {
            let mut draft = envelope.as_ref().clone();
            (draft.redaction_status.take().unwrap_or_default(), serde_json::to_value(draft).unwrap_or_default())
        };
        let ((mut status, before), (theirs, other)) = (bare(stored), bare(scrubbed.envelope()));
        let mut after = before.clone();
        intersect(&mut after, &other);
        if after == before {
            return None;
        }
        status.rules.extend(theirs.rules);
        status.rules.sort_unstable();
        status.rules.dedup();
        after["redaction_status"] = serde_json::to_value(status).ok()?;
        let merged = serde_json::from_str(&after.to_string()).ok().and_then(|merged| self.rescan(merged).ok());
        Some(merged.unwrap_or_else(|| scrubbed.clone()))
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

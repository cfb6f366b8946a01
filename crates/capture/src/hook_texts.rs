//! Keeps a transcript from undoing what a hook removed.
//!
//! A hook removes the values of its environment's credential variables. Whoever reads the transcript later may not
//! know them, so where the hook stored such a text, the hook's copy takes the place of the transcript's.

use std::collections::HashMap;

use envelope::{Draft, Envelope, Event, Origin, ToolUse};
use inbox::{Inbox, LogId};
use redact::{KNOWN_VALUE_MARKER, KNOWN_VALUE_RULE};

/// How much of a text must be literal for it to be recognised outside its own turn.
const MIN_LITERAL_BYTES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct HookTexts {
    calls: HashMap<String, ToolUse>,
    /// Each text with its turn.
    texts: Vec<(Option<String>, String)>,
}

pub(crate) fn lost_known_values(envelope: &Envelope) -> bool {
    let rules = envelope.redaction_status().map_or(&[][..], |status| &status.rules);
    envelope.origin() == Origin::Hook && rules.iter().any(|rule| rule == KNOWN_VALUE_RULE)
}

impl HookTexts {
    pub(crate) fn load(inbox: &Inbox, id: &LogId) -> Result<Self, inbox::Error> {
        let mut loaded = Self::default();
        inbox.read(id, |envelope| {
            if lost_known_values(&envelope) {
                loaded.add(envelope.into_draft());
            }
        })?;
        Ok(loaded)
    }

    fn add(&mut self, mut draft: Draft) {
        match (&mut draft.event, draft.subject) {
            (Event::ToolFinished(call), Some(subject)) => drop(self.calls.insert(subject, call.clone())),
            (Event::ToolCalled(call), Some(subject)) => drop(self.calls.entry(subject).or_insert(call.clone())),
            (event, _) => {
                let marked = prose(event).into_iter().filter(|text| text.contains(KNOWN_VALUE_MARKER));
                self.texts.extend(marked.map(|text| (draft.source_turn_id.clone(), text.clone())));
            }
        }
    }

    pub(crate) fn apply(&self, draft: &mut Draft) {
        if let Event::ToolCalled(call) | Event::ToolFinished(call) = &mut draft.event
            && let Some(stored) = draft.subject.as_ref().and_then(|subject| self.calls.get(subject))
        {
            let output = call.output.as_ref().and(stored.output.clone());
            let known = (call.outcome, call.exit_code);
            *call = stored.clone();
            (call.output, (call.outcome, call.exit_code)) = (output, known);
        }
        if self.texts.is_empty() {
            return;
        }
        for text in prose(&mut draft.event) {
            let same_turn = |turn: &Option<String>| *turn == draft.source_turn_id;
            if let Some((_, stored)) = self.texts.iter().find(|(turn, stored)| is_copy(text, stored, same_turn(turn))) {
                text.clone_from(stored);
            }
        }
    }
}

fn prose(event: &mut Event) -> Vec<&mut String> {
    match event {
        Event::PromptSubmitted(prompt) => vec![&mut prompt.text],
        Event::ResponseCompleted(response) => vec![&mut response.text],
        Event::SubagentStarted(agent) | Event::SubagentFinished(agent) => {
            agent.task.iter_mut().chain(&mut agent.report).collect()
        }
        Event::Elicitation(asked) => asked.question.iter_mut().chain(&mut asked.answer).collect(),
        Event::TurnEnded(end) => end.detail.iter_mut().collect(),
        _ => Vec::new(),
    }
}

/// Whether `raw` reads as `stored` does, with anything in the place of each marker.
fn is_copy(raw: &str, stored: &str, same_turn: bool) -> bool {
    let literals = literals(stored);
    let [first, middle @ .., last] = &literals[..] else { return false };
    let inner = raw.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let fits =
        inner.and_then(|inner| middle.iter().try_fold(inner, |rest, part| Some(rest.split_once(part.trim())?.1)));
    fits.is_some() && (same_turn || literals.concat().len() >= MIN_LITERAL_BYTES)
}

/// The pieces between the markers of redaction and clipping.
fn literals(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(start) = ["[REDACTED:", "\n[… "].iter().filter_map(|marker| text.find(marker)).min() {
        pieces.push(&text[..start]);
        text = text[start..].split_once(']').map_or("", |(_, rest)| rest.trim_start_matches('\n'));
    }
    pieces.push(text);
    pieces
}

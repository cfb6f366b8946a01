//! Occurrences from what the user said.

use envelope::{Action, Key, MemoryProposal, Quote, Timestamp};

use super::{CandidateOccurrence, Class, Gist};
use crate::text::shorten;
use crate::wording::{Cue, Wording};
use crate::{Prompt, Session, Turn};

const STATED_CHARS: usize = 500;
const EDITS_QUOTED: usize = 3;

pub(super) fn occurrences(session: &Session, wording: &Wording<'_>) -> Vec<CandidateOccurrence> {
    let (mut occurrences, mut previous) = (Vec::new(), None::<&Turn>);
    for turn in session.kept_turns() {
        let is_marked = |prompt: &Prompt| turn.corrections.iter().any(|said| said.key == prompt.key);
        for prompt in turn.prompts.iter().filter(|it| !it.reverted && (wording.is_extended() || is_marked(it))) {
            let Some(said) = wording.read(&prompt.text) else { continue };
            let asked = previous.and_then(|turn| turn.answers.last()).filter(|_| !prompt.mid_turn);
            if said.cue == Cue::Refusal && asked.is_some_and(|answer| answer.text.trim_end().ends_with(['?', '？'])) {
                continue;
            }
            let mut quotes = vec![session.quote("prompt", &prompt.text, prompt.key, prompt.ts)];
            if said.cue != Cue::Rule {
                let before = if prompt.mid_turn { Some(turn) } else { previous };
                quotes.extend(before.iter().flat_map(|turn| just_done(session, turn, prompt.ts)));
            }
            let kind = if said.cue == Cue::Rule { "rule" } else { "correction" };
            occurrences.extend(occurrence(kind, said.text, quotes, prompt.key, prompt.ts));
        }
        // A producer's word that something was a correction needs no cue.
        for stated in turn.corrections.iter().filter(|said| !turn.prompts.iter().any(|it| it.key == said.key)) {
            let quotes = vec![session.quote("prompt", &stated.text, stated.key, turn.started)];
            occurrences.extend(occurrence(
                "correction",
                shorten(&stated.text, STATED_CHARS),
                quotes,
                stated.key,
                turn.started,
            ));
        }
        previous = Some(turn);
    }
    occurrences
}

/// `None` for words such as "that's wrong", which leave nothing to remember.
fn occurrence(kind: &str, text: String, quotes: Vec<Quote>, key: Key, ts: Timestamp) -> Option<CandidateOccurrence> {
    let says_something = !Gist::of(Class::Said, &text).words().is_empty();
    says_something.then(|| {
        CandidateOccurrence::derived(
            Class::Said,
            key,
            ts,
            MemoryProposal::new(text).with_kind(kind).with_quotes(quotes),
        )
    })
}

/// The last files that a turn had changed by a time, or else its last command, and its answer.
fn just_done(session: &Session, turn: &Turn, by: Timestamp) -> Vec<Quote> {
    let mut edits = Vec::from_iter(turn.edits.iter().filter(|edit| edit.ts <= by));
    edits.dedup_by_key(|edit| &edit.path);
    let edits = &edits[edits.len().saturating_sub(EDITS_QUOTED)..];
    let mut quotes = Vec::from_iter(edits.iter().map(|edit| session.quote("edit", &edit.path, edit.key, edit.ts)));
    let call = turn.calls.iter().rfind(|call| call.action == Action::Command && call.ts <= by);
    let call = call.filter(|_| edits.is_empty());
    quotes.extend(call.and_then(|call| Some(session.quote("call", call.target.as_ref()?, call.key, call.ts))));
    let answer = turn.answers.iter().rfind(|answer| answer.ts <= by);
    quotes.extend(answer.map(|answer| session.quote("answer", &answer.text, answer.key, answer.ts)));
    quotes
}

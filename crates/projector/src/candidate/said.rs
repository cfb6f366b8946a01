//! Occurrences from what the user said.

use envelope::{Action, Dialog, Key, MemoryProposal, Outcome, Quote, Timestamp};

use super::{CandidateOccurrence, Class, Gist};
use crate::checkpoint::settled_turns;
use crate::text::shorten;
use crate::wording::{Cue, LASTING, Statement, Wording};
use crate::{Prompt, Question, Session, Turn};

const STATED_CHARS: usize = 500;
const QUESTION_CHARS: usize = 160;
const EDITS_QUOTED: usize = 3;

/// A prompt that was not undone, and what surrounds it.
struct Spoken<'a> {
    prompt: &'a Prompt,
    turn: &'a Turn,
    index: usize,
    /// The turn whose work it follows.
    before: Option<&'a Turn>,
}

/// What should last, and with no weight the other [`instructions`], since earlier decisions may be about those.
pub(super) fn occurrences(session: &Session, wording: &Wording<'_>) -> Vec<CandidateOccurrence> {
    let (spoken, first, mut occurrences) = (spoken(session), settled_turns(session), Vec::new());
    for (at, said) in spoken.iter().enumerate() {
        // The next prompt may retract it.
        let turn = spoken.get(at + 1).map(|next| next.index);
        if turn.is_some_and(|turn| turn < first) {
            continue;
        }
        let is_retracted = || spoken.get(at + 1).is_some_and(|next| wording.retracts(&next.prompt.text));
        let statement = wording.statement(&said.prompt.text).filter(|_| !is_retracted());
        let instruction = said.instruction(session, wording);
        let found = match statement {
            Some(statement) => said.lasting(session, statement, instruction),
            None => instruction,
        };
        occurrences.extend(found.map(|found| CandidateOccurrence { turn, ..found }));
    }
    for (index, turn) in session.turns.iter().enumerate().skip(first).filter(|(_, turn)| !turn.is_reverted()) {
        let choices = turn.questions.iter().filter_map(|question| chosen(session, turn, question, wording));
        occurrences.extend(choices.chain(stated(session, turn)).map(|found| found.in_turn(index)));
    }
    occurrences
}

/// Every correction and rule, however short its life.
pub(super) fn instructions(session: &Session) -> Vec<CandidateOccurrence> {
    let spoken = spoken(session);
    let stated = session.kept_turns().flat_map(|turn| stated(session, turn));
    spoken.iter().filter_map(|said| said.instruction(session, Wording::built_in())).chain(stated).collect()
}

fn spoken(session: &Session) -> Vec<Spoken<'_>> {
    let (mut spoken, mut previous) = (Vec::new(), None);
    for (index, turn) in session.turns.iter().enumerate().filter(|(_, turn)| !turn.is_reverted()) {
        for prompt in turn.prompts.iter().filter(|prompt| !prompt.reverted) {
            spoken.push(Spoken { prompt, turn, index, before: if prompt.mid_turn { Some(turn) } else { previous } });
        }
        previous = Some(turn);
    }
    spoken
}

impl Spoken<'_> {
    fn instruction(&self, session: &Session, wording: &Wording<'_>) -> Option<CandidateOccurrence> {
        let prompt = self.prompt;
        let is_marked = wording.is_extended() || self.turn.corrections.iter().any(|said| said.key == prompt.key);
        let said = is_marked.then(|| wording.read(&prompt.text))??;
        let asked = self.before.and_then(|turn| turn.answers.last()).filter(|_| !prompt.mid_turn);
        if said.cue == Cue::Refusal && asked.is_some_and(|answer| answer.text.trim_end().ends_with(['?', '？'])) {
            return None;
        }
        let kind = if said.cue == Cue::Rule { "rule" } else { "correction" };
        occurrence(kind, said.text, self.quotes(session, kind), prompt.key, prompt.ts)
    }

    fn lasting(
        &self,
        session: &Session,
        statement: Statement,
        instruction: Option<CandidateOccurrence>,
    ) -> Option<CandidateOccurrence> {
        // The kind is a part of the id, so an instruction keeps its own.
        let kind = instruction.as_ref().map_or(statement.kind, CandidateOccurrence::kind);
        let question = self.turn.questions.iter().find(|question| is_typed_answer(self.prompt, question));
        let text = answering(question, statement.text);
        let found = occurrence(kind, text, self.quotes(session, kind), self.prompt.key, self.prompt.ts)?;
        let briefed = instruction.map(|it| it.event.payload.text).filter(|text| *text != found.event.payload.text);
        Some(CandidateOccurrence { weight: statement.weight, briefed, ..found })
    }

    /// The prompt, and what it refuses or corrects.
    fn quotes(&self, session: &Session, kind: &str) -> Vec<Quote> {
        let Prompt { text, key, ts, dialog, .. } = self.prompt;
        let mut quotes = vec![session.quote("prompt", text, *key, *ts)];
        let refused = self.turn.calls.iter().rfind(|call| call.outcome == Outcome::Denied && call.ts <= *ts);
        if let Some(call) = refused.filter(|_| *dialog == Some(Dialog::Refusal)) {
            quotes.push(session.quote("call", call.target.as_ref().unwrap_or(&call.name), call.key, call.ts));
        } else if kind == "correction" {
            quotes.extend(self.before.iter().flat_map(|turn| just_done(session, turn, *ts)));
        }
        quotes
    }
}

fn is_typed_answer(prompt: &Prompt, question: &Question) -> bool {
    prompt.dialog == Some(Dialog::Question) && question.reply.as_ref().is_some_and(|it| it.contains(&prompt.text))
}

/// An answer makes sense only with its question.
fn answering(question: Option<&Question>, answer: String) -> String {
    match question.and_then(|question| question.text.as_ref()) {
        Some(asked) => format!("{answer} (Asked: {})", shorten(asked, QUESTION_CHARS)),
        None => answer,
    }
}

/// An option that the user picked. What they typed is a prompt.
fn chosen(session: &Session, turn: &Turn, question: &Question, wording: &Wording<'_>) -> Option<CandidateOccurrence> {
    let is_picked = question.is_decided && !turn.prompts.iter().any(|prompt| is_typed_answer(prompt, question));
    let reply = question.reply.as_ref().filter(|_| is_picked)?;
    let Statement { text, weight, .. } = wording.statement(reply)?;
    let quotes = vec![session.quote("prompt", reply, question.key, turn.started)];
    let found = occurrence("decision", answering(Some(question), text), quotes, question.key, turn.started)?;
    Some(CandidateOccurrence { weight, ..found })
}

/// A producer's word that something was a correction needs no cue.
fn stated(session: &Session, turn: &Turn) -> impl Iterator<Item = CandidateOccurrence> {
    let stated = turn.corrections.iter().filter(|said| !turn.prompts.iter().any(|it| it.key == said.key));
    stated.filter_map(move |said| {
        let quotes = vec![session.quote("prompt", &said.text, said.key, turn.started)];
        let found = occurrence("correction", shorten(&said.text, STATED_CHARS), quotes, said.key, turn.started)?;
        Some(CandidateOccurrence { weight: LASTING, ..found })
    })
}

/// `None` for words such as "that's wrong", which leave nothing to remember.
fn occurrence(kind: &str, text: String, quotes: Vec<Quote>, key: Key, ts: Timestamp) -> Option<CandidateOccurrence> {
    let says_something = Gist::of(Class::Said, &text).subjects().next().is_some();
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

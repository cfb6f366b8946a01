//! Answers a question from what search finds, with citations.

mod save;

use std::collections::BTreeSet;

use envelope::Quote;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::{Claim, Consent, Excerpt, Request, Setback, clip, excerpts, schema};
use crate::{Engine, Error, Hit, Model, Query};

const TASK: &str = "\
    Answer the question from the passages, which record earlier work on a software project. Give the answer as a few \
    claims, each one sentence in the words and language of the passages, with the ids of the passages that say so. A \
    passage of kind \"memory\" was approved by the user; otherwise a later passage overrides an earlier one. If the \
    passages do not answer the question, the list is empty.";
const MAX_CLAIMS: usize = 8;
const QUESTION_CHARS: usize = 2000;
const MEMORY_CHARS: usize = 1500;
const LINE_CHARS: usize = 500;

/// The answer to a question.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The question, redacted.
    pub question: String,
    /// What the model says. It is empty if there is no model, or the passages do not answer the question.
    pub statements: Vec<Statement>,
    /// What search found, best first.
    pub passages: Vec<Passage>,
    /// How many of the model's statements were dropped, because no passage bears them out.
    pub dropped: usize,
    /// How many passages were private, and not shown to the model.
    pub private: usize,
    /// Why the model gave no answer.
    pub failure: Option<String>,
    /// What was searched and how to widen it, for when there is no passage.
    pub searched: String,
}

/// One sentence of an [`Answer`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// What it says.
    pub text: String,
    /// The numbers of the passages that it rests on.
    pub passages: Vec<usize>,
}

/// A memory, or a turn of a session.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Passage {
    /// What statements cite it by, from 1.
    pub number: usize,
    /// Where it is from.
    #[serde(flatten)]
    pub hit: Hit,
    /// The memory's text; or what was asked, the step that fits the question best, and the answer, a line each.
    pub text: String,
    /// The citations of those events, as `hooktrail events` lists them.
    pub evidence: Vec<String>,
    #[serde(skip)]
    quotes: Vec<Quote>,
    #[serde(skip)]
    is_private: bool,
}

#[derive(Deserialize)]
struct Reply {
    claims: Vec<Claim>,
}

impl Answer {
    /// The passages that its statements cite, or all if it has none.
    pub fn cited(&self) -> impl Iterator<Item = &Passage> {
        let is_cited = |passage: &Passage| self.statements.iter().any(|said| said.passages.contains(&passage.number));
        self.passages.iter().filter(move |passage| self.statements.is_empty() || is_cited(passage))
    }
}

impl Engine {
    /// Searches for the question in `query.text`, and has `model` answer it from the hits. With no model, or one that
    /// fails, the answer is the passages alone.
    ///
    /// # Errors
    ///
    /// If the question is blank, or as for [`search`](Self::search).
    pub fn ask(&self, query: &Query, model: Option<&Model>) -> Result<Answer, Error> {
        let question = clip(self.capture().redactor(), &query.text, QUESTION_CHARS);
        if question.is_empty() {
            return Err(Error::Refused("the question is empty".into()));
        }
        let (found, words) = (self.search(query)?, recall::telling_words(&question));
        let mut answer = Answer { question, searched: found.searched, ..Answer::default() };
        let mut consent = Consent::new(self, model);
        for (number, hit) in (1..).zip(found.hits) {
            // Private until its source says otherwise.
            let blank =
                Passage { number, hit, text: String::new(), evidence: vec![], quotes: vec![], is_private: true };
            answer.passages.push(self.fill(blank, &words, &mut consent)?);
        }
        let allowed: Vec<_> = answer.passages.iter().filter(|passage| consent.allows(passage.is_private)).collect();
        answer.private = answer.passages.len() - allowed.len();
        if let Some(model) = model.filter(|_| !allowed.is_empty()) {
            match statements(model, &answer.question, &allowed) {
                Ok(said) => (answer.statements, answer.dropped) = said,
                Err(setback) => answer.failure = Some(self.cause_of(&setback)),
            }
        }
        Ok(answer)
    }

    fn fill(
        &self,
        mut passage: Passage,
        words: &BTreeSet<String>,
        consent: &mut Consent<'_>,
    ) -> Result<Passage, Error> {
        let hit = &passage.hit;
        passage.text.clone_from(&hit.snippet);
        let Some((id, number)) = hit.session.as_ref().zip(hit.turn) else {
            if let Some(memory) = self.vault().memory(&self.file_of(hit))? {
                let (rules, article) = (self.capture().redactor(), self.article(memory, &self.zone()?));
                let text = clip(rules, &article.as_prose(), MEMORY_CHARS);
                passage.quotes.push(Quote::new(rules.text(&hit.snippet)).with_role("memory"));
                passage.text = rules.text(&with_snippet(text, hit, words)).into_owned();
                passage.is_private = consent.is_private(&article)?;
            }
            return Ok(passage);
        };
        let entries = self.read(|index| Ok(index.matching(id)?))?;
        let entry = entries.iter().find(|entry| self.vault_folder().join(entry.note()) == hit.note);
        let Some(log) = entry.map(|entry| &entry.log) else { return Ok(passage) };
        let Some(session) = self.sessions_in([log].into_iter())?.remove(log) else { return Ok(passage) };
        let Some(turn) = session.turns.get((number as usize).saturating_sub(1)) else { return Ok(passage) };
        let (terms, is_private) = consent.session(log, &session)?;
        let events = telling(excerpts(turn, terms.redactor()), words);
        let line = |event: &Excerpt| format!("{}: {}", event.kind, projector::shorten(&event.text, LINE_CHARS));
        let text = with_snippet(events.iter().map(line).collect::<Vec<_>>().join("\n"), hit, words);
        passage.text = terms.redactor().text(&text).into_owned();
        passage.evidence = events.iter().map(|event| event.key.citation()).collect();
        Ok(Passage { quotes: events.iter().map(|event| event.quote(&session)).collect(), is_private, ..passage })
    }

    /// Relative to the vault.
    fn file_of(&self, hit: &Hit) -> String {
        hit.note.strip_prefix(self.vault_folder()).unwrap_or(&hit.note).as_str().replace('\\', "/")
    }
}

/// A turn's first and last event, and the one between that has most of the question's words.
fn telling(mut events: Vec<Excerpt>, words: &BTreeSet<String>) -> Vec<Excerpt> {
    if events.len() > 2 {
        let shared = |event: &Excerpt| recall::telling_words(&event.text).intersection(words).count();
        let best = events.drain(1..events.len() - 1).filter(|event| shared(event) > 0).max_by_key(shared);
        events.splice(1..1, best);
    }
    events
}

/// What search matched may lie past a cut, or in a step that is left out.
fn with_snippet(text: String, hit: &Hit, words: &BTreeSet<String>) -> String {
    let matched = &recall::telling_words(&hit.snippet) & words;
    if matched.is_subset(&recall::telling_words(&text)) { text } else { format!("{text}\nmatch: {}", hit.snippet) }
}

/// With how many were dropped.
fn statements(model: &Model, question: &str, passages: &[&Passage]) -> Result<(Vec<Statement>, usize), Setback> {
    let (mut sent, mut room) = (Vec::new(), model.piece_bytes);
    for &passage in passages {
        if !sent.is_empty() && passage.text.len() > room {
            break;
        }
        let text = &passage.text[..passage.text.floor_char_boundary(room)];
        room -= text.len();
        sent.push((passage, passage.number.to_string(), text));
    }
    let shown = sent.iter().map(|(Passage { hit, .. }, id, text)| {
        json!({"id": id, "date": hit.date, "kind": if hit.memory.is_some() { "memory" } else { "session" }, "text": text})
    });
    let material = json!({"passages": shown.collect::<Vec<_>>(), "question": question});
    let claims = schema::list(Claim::schema(sent.iter().map(|(_, id, _)| id.as_str())), 0..=MAX_CLAIMS);
    let statement = |claim: &Claim| {
        let support = claim.support(sent.iter().map(|(_, id, text)| (id.as_str(), *text)));
        let passages: Vec<_> = support.into_iter().map(|at| sent[at].0.number).collect();
        (!passages.is_empty()).then(|| Statement { text: claim.line(), passages })
    };
    model.answer(&Request::new(TASK, &material, schema::object([("claims", claims)])), |reply: Reply| {
        let mut kept: Vec<_> = reply.claims.iter().take(MAX_CLAIMS).filter_map(statement).collect();
        let dropped = reply.claims.len() - kept.len();
        kept.dedup();
        if kept.is_empty() && dropped > 0 {
            Err("no passage bears out what the model said")
        } else {
            Ok((kept, dropped))
        }
    })
}

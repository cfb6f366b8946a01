//! Finds what may be worth remembering in a session, with no model.

mod gist;
mod said;
mod work;

use envelope::{Key, MemoryProposal, Quote, Timestamp};
use serde::{Deserialize, Serialize};

pub use self::gist::Gist;
pub(crate) use self::work::{UsualCommand, usual_commands};
use crate::Session;
use crate::text::shorten;
use crate::wording::Wording;

const QUOTE_CHARS: usize = 300;
/// As many digits as a citation has.
const SHORTEST_KEY: usize = 12;

/// An event about a memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded<T> {
    /// The event's key.
    pub key: Key,
    /// When it happened.
    pub ts: Timestamp,
    /// Who acted.
    pub actor: String,
    /// What it says.
    pub payload: T,
}

/// How an occurrence was found, most telling first. Occurrences merge only within a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Class {
    /// A program or an agent proposed it.
    Proposed,
    /// The user gave a correction, or stated a rule, a decision or a fact.
    Said,
    /// A command failed, and another worked or made it work.
    Workaround,
    /// A command tested, built or checked the project.
    Command,
}

/// One occurrence of a candidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CandidateOccurrence {
    /// How it was found.
    pub class: Class,
    /// The event that it was made from, and the memory that it suggests.
    pub event: Recorded<MemoryProposal>,
    /// How strongly the user's words suggest that they should last. They are not offered at 0.
    pub weight: i8,
    /// The words that a briefing quotes for it, if they are not its text.
    pub briefed: Option<String>,
    /// The index of the last turn that it depends on, unless any later one may change it. It is not stored.
    #[serde(skip)]
    pub turn: Option<usize>,
}

impl CandidateOccurrence {
    fn derived(class: Class, key: Key, ts: Timestamp, payload: MemoryProposal) -> Self {
        Self {
            class,
            event: Recorded { key, ts, actor: "hooktrail/projector".into(), payload },
            weight: 0,
            briefed: None,
            turn: None,
        }
    }

    fn in_turn(self, index: usize) -> Self {
        Self { turn: Some(index), ..self }
    }

    /// What sort of memory it would be.
    pub fn kind(&self) -> &str {
        self.event.payload.kind.as_deref().filter(|kind| !kind.trim().is_empty()).unwrap_or("fact")
    }

    /// The id of a candidate that begins with it.
    pub fn id(&self) -> String {
        Key::of([self.kind().as_bytes(), self.event.key.as_bytes()]).citation()
    }

    /// What its repeats have in common.
    pub fn gist(&self) -> Gist {
        Gist::of(self.class, &self.event.payload.text)
    }
}

impl Session {
    /// Everything in it that may be worth remembering, apart from what is in its settled turns.
    pub fn occurrences(&self, wording: &Wording<'_>) -> Vec<CandidateOccurrence> {
        let mut occurrences = said::occurrences(self, wording);
        occurrences.extend(work::occurrences(self));
        let proposals = self.proposals.iter().filter(|proposed| !proposed.payload.text.trim().is_empty());
        occurrences.extend(proposals.map(|proposed| self.proposed(proposed.clone())));
        occurrences
    }

    /// The corrections and rules that the built-in lists find, which a briefing quotes.
    pub(crate) fn instructions(&self) -> Vec<CandidateOccurrence> {
        self.corrections().next().map(|_| said::instructions(self)).unwrap_or_default()
    }

    /// Gives every cited key a quote, which has words if the event is in this session.
    fn proposed(&self, mut event: Recorded<MemoryProposal>) -> CandidateOccurrence {
        let MemoryProposal { evidence, quotes, .. } = &mut event.payload;
        for cited in evidence.drain(..) {
            if !quotes.iter().any(|quote| quote.key.as_ref() == Some(&cited)) {
                quotes.push(self.cited(&cited).unwrap_or_else(|| Quote::new("").with_key(cited)));
            }
        }
        let proposer = format!("Proposed by {}", shorten(&event.actor, QUOTE_CHARS));
        quotes.push(self.quote("proposal", &proposer, event.key, event.ts));
        CandidateOccurrence { class: Class::Proposed, event, weight: 0, briefed: None, turn: None }
    }

    fn cited(&self, cited: &str) -> Option<Quote> {
        let prompts = self.prompts().map(|it| ("prompt", it.text.as_str(), it.key, it.ts));
        let calls = self.calls().map(|it| ("call", it.target.as_deref().unwrap_or(&it.name), it.key, it.ts));
        let answers = self.turns.iter().flat_map(|turn| &turn.answers);
        let mut all = prompts.chain(calls).chain(answers.map(|it| ("answer", it.text.as_str(), it.key, it.ts)));
        let found = all.find(|(.., key, _)| cited.len() >= SHORTEST_KEY && key.to_string().starts_with(cited));
        found.map(|(role, text, key, ts)| self.quote(role, text, key, ts))
    }

    fn quote(&self, role: &str, text: &str, key: Key, ts: Timestamp) -> Quote {
        Quote::new(shorten(text, QUOTE_CHARS))
            .with_key(key.to_string())
            .with_role(role)
            .with_source(&self.source)
            .with_session(&self.id)
            .with_ts(format!("{ts:.0}"))
    }
}

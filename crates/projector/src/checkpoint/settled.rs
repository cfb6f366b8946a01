//! The form in which a long session's turns are stored beside its checkpoint.
//!
//! Reading every turn back would cost a flush more than all else that it does. So most come back *bare*, without calls,
//! test runs or answers, and [`Settled`] holds what a note and a digest need of those.

use std::collections::{BTreeSet, HashSet};

use envelope::{Outcome, Timestamp};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::ties::hash;
use crate::candidate::UsualCommand;
use crate::render::{LedgerSections, brief_turn};
use crate::{Call, Choice, Edit, Session, Turn};

/// What is kept of a session's settled turns. It is empty unless the session was projected from a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settled {
    /// Each turn's lines in the note.
    pub briefs: Vec<String>,
    /// Their part of the ledger.
    pub ledger: String,
    pub commands: Vec<UsualCommand>,
    pub decisions: Vec<Choice>,
    calls: Vec<Mark>,
    test_runs: Vec<Mark>,
    answers: Vec<Mark>,
}

/// A call, a test run or an answer, as far as it is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// When it happened.
    #[serde(with = "jiff::fmt::serde::timestamp::nanosecond::required")]
    pub ts: Timestamp,
    /// How it ended.
    pub outcome: Outcome,
    /// Of a settled call, a hash of its tool and target.
    likeness: u64,
}

/// What a checkpoint needs beside it, which grows with the session and so is stored in pieces.
#[derive(Default)]
pub struct Earlier {
    pub(super) turns: Vec<Turn>,
    pub(super) settled: Settled,
    /// The ties of every [`Advance`](super::Advance) so far.
    pub ties: Vec<u64>,
}

/// A turn as it is stored.
pub struct StoredTurn {
    /// The paths that changed in it, whoever changed them, each followed by a NUL.
    pub files: String,
    /// For [`Earlier::add_summary`].
    pub summary: Vec<u8>,
    /// For [`read_stored_turn`].
    pub whole: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Summary<'a> {
    bare: Turn,
    brief: String,
    ledger: &'a str,
    decisions: Vec<Choice>,
    marks: [Vec<Mark>; 3],
}

impl Earlier {
    /// With room for so many settled turns, and for those that follow them.
    pub fn with_capacity(turns: usize) -> Self {
        Self { turns: Vec::with_capacity(2 * turns), ..Self::default() }
    }

    /// Adds the next settled turn.
    ///
    /// # Errors
    ///
    /// If it is damaged.
    pub fn add_summary(&mut self, bytes: &[u8]) -> Result<(), postcard::Error> {
        let Summary { bare, brief, ledger, decisions, marks: [calls, test_runs, answers] } =
            postcard::from_bytes(bytes)?;
        self.turns.push(bare);
        self.settled.briefs.push(brief);
        self.settled.ledger.push_str(ledger);
        self.settled.decisions.extend(decisions);
        self.settled.calls.extend(calls);
        self.settled.test_runs.extend(test_runs);
        self.settled.answers.extend(answers);
        Ok(())
    }

    /// Puts one of the checkpoint's [whole turns](super::Checkpoint::whole_turns) in the place of its summary.
    pub fn set_whole(&mut self, index: usize, turn: Turn) {
        if let Some(bare) = self.turns.get_mut(index) {
            *bare = turn;
        }
    }
}

/// A stored turn. Only its commits have their output, and its edits have no fingerprints.
///
/// # Errors
///
/// If it is damaged.
pub fn read_stored_turn(bytes: &[u8]) -> Result<Turn, postcard::Error> {
    postcard::from_bytes(bytes)
}

/// How many of a session's first turns came from a checkpoint. Whatever is derived turn by turn begins after them.
pub fn settled_turns(session: &Session) -> usize {
    session.settled.briefs.len()
}

pub(crate) fn unsettled(session: &Session) -> &[Turn] {
    &session.turns[settled_turns(session)..]
}

/// Every call of a session, in order, those of bare turns included.
pub fn call_marks(session: &Session) -> impl Iterator<Item = Mark> {
    let calls = unsettled(session).iter().flat_map(|turn| &turn.calls);
    session.settled.calls.iter().copied().chain(calls.map(|call| Mark::new(call.ts, call.outcome)))
}

/// The same for its test runs.
pub fn test_marks(session: &Session) -> impl Iterator<Item = Mark> {
    session.settled.test_runs.iter().copied().chain(unsettled(session).iter().flat_map(Mark::of_tests))
}

pub(crate) fn answer_marks(session: &Session) -> impl Iterator<Item = Mark> {
    session.settled.answers.iter().copied().chain(unsettled(session).iter().flat_map(Mark::of_answers))
}

/// Whether the same call was made again later, and was not denied.
pub(crate) fn ran_later(session: &Session, call: &Call) -> bool {
    let own = Mark::of_call(call);
    let calls = unsettled(session).iter().flat_map(|turn| &turn.calls).map(Mark::of_call);
    let mut later = session.settled.calls.iter().copied().chain(calls).rev().take_while(|other| other.ts > own.ts);
    later.any(|other| other.likeness == own.likeness && other.outcome != Outcome::Denied)
}

impl Mark {
    fn new(ts: Timestamp, outcome: Outcome) -> Self {
        Self { ts, outcome, likeness: 0 }
    }

    fn of_call(call: &Call) -> Self {
        Self { ts: call.ts, outcome: call.outcome, likeness: hash((&call.name, &call.target)) }
    }

    fn of_tests(turn: &Turn) -> impl Iterator<Item = Self> {
        turn.test_runs.iter().map(|run| Self::new(run.ts, run.outcome))
    }

    fn of_answers(turn: &Turn) -> impl Iterator<Item = Self> {
        turn.answers.iter().map(|answer| Self::new(answer.ts, Outcome::Unknown))
    }
}

/// The turns after the [settled](settled_turns) ones.
pub fn stored_turns<'a>(session: &'a Session, zone: &'a TimeZone) -> impl Iterator<Item = StoredTurn> {
    let mut sections = LedgerSections::after_settled(session, zone);
    let store = move |(index, turn): (usize, &Turn)| {
        let edits = turn.edits.iter().chain(turn.other_edits.iter().map(|other| &other.edit));
        let files = BTreeSet::from_iter(edits.flat_map(Edit::paths)).into_iter().flat_map(|file| [file, "\0"]);
        // A commit's output says which branch it is on.
        let commits = HashSet::<_>::from_iter(turn.commits.iter().map(|commit| commit.key));
        let mut kept = turn.clone();
        kept.calls.iter_mut().filter(|call| !commits.contains(&call.key)).for_each(|call| call.output = None);
        let whole = encode(&kept);
        let calls = turn.calls.iter().map(Mark::of_call).collect();
        let summary = Summary {
            bare: Turn { calls: Vec::new(), test_runs: Vec::new(), answers: Vec::new(), remarks: Vec::new(), ..kept },
            brief: brief_turn(index, turn),
            ledger: &sections.next(index, turn),
            decisions: turn.decisions().into_iter().filter(|_| !turn.is_reverted()).map(|(_, it)| it).collect(),
            marks: [calls, Mark::of_tests(turn).collect(), Mark::of_answers(turn).collect()],
        };
        StoredTurn { files: files.collect(), summary: encode(&summary), whole }
    };
    session.turns.iter().enumerate().skip(settled_turns(session)).map(store)
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    // It fails only for a type that the format cannot hold. No bytes then read as damage.
    postcard::to_stdvec(value).unwrap_or_default()
}

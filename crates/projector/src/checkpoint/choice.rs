//! Chooses the turns that a checkpoint settles, and those of them that it needs whole.

use std::collections::BTreeSet;

use envelope::Outcome;

use crate::derive::{FIX_REACH, TEST_REACH};
use crate::render::{CLOSING_TURNS, FULL_TURNS, OPENING_TURNS};
use crate::{Call, Session, Turn};

/// How many turns before the cut may still change, since the work tree is looked at after a turn has ended.
pub(super) const CHANGING_TURNS: usize = 2;

/// How many of the turns before a cut have all that follows from them. A failure can be fixed by the next few
/// calls.
pub(super) fn settled_among(turns: &[Turn], already: usize) -> usize {
    let steady = &turns[..turns.len().saturating_sub(CHANGING_TURNS)];
    let mut calls = 0;
    let near_end = steady.iter().rposition(|turn| {
        calls += if turn.is_reverted() { 0 } else { turn.calls.len() };
        calls >= FIX_REACH
    });
    let has_failure = |&number: &usize| steady[number].calls.iter().any(|call| call.outcome == Outcome::Failed);
    let awaiting_fix = (near_end.unwrap_or(0).max(already)..steady.len()).find(has_failure);
    awaiting_fix.unwrap_or(steady.len()).max(already)
}

/// Those of the first `settled` turns whose calls, test runs, remarks or answers a note or a digest may yet look at.
pub(super) fn needed_whole(session: &Session, settled: usize) -> BTreeSet<usize> {
    let turns = &session.turns[..settled];
    // A proposal may cite anything.
    if settled <= FULL_TURNS || !session.proposals.is_empty() {
        return (0..settled).collect();
    }
    let mut whole = BTreeSet::from_iter((0..OPENING_TURNS).chain(settled - CLOSING_TURNS..settled));
    whole.extend(turns.iter().position(|turn| !turn.calls.is_empty()));
    whole.extend((0..settled).rev().filter(|&index| !turns[index].test_runs.is_empty()).take(TEST_REACH));
    let last_of_each: [fn(&Turn) -> bool; 6] = [
        |turn| !turn.calls.is_empty(),
        |turn| turn.commits.iter().any(|commit| !commit.is_aside),
        |turn| !turn.is_reverted(),
        |turn| !turn.is_reverted() && turn.answer().is_some(),
        |turn| !turn.is_reverted() && !turn.is_idle(),
        |turn| !turn.is_reverted() && !turn.is_idle() && turn.answer().is_some(),
    ];
    whole.extend(last_of_each.into_iter().filter_map(|is_one| turns.iter().rposition(is_one)));
    // What the last prompt states is open until the next, which may retract it. It quotes the turn before.
    let spoken = turns.iter().rposition(|turn| !turn.is_reverted() && turn.prompts.iter().any(|said| !said.reverted));
    whole.extend(spoken.into_iter().chain(turns[..spoken.unwrap_or(0)].iter().rposition(|turn| !turn.is_reverted())));

    let may_be_dropped = |call: &Call| {
        call.outcome == Outcome::Denied || call.target.as_ref().is_some_and(|line| line.contains("reset"))
    };
    let mut last_kept = None;
    for (index, turn) in turns.iter().enumerate() {
        if turn.is_reverted() || turn.request().is_none() || turn.calls.iter().any(may_be_dropped) {
            whole.insert(index);
        }
        // "No" corrects nothing if it answers a question.
        whole.extend(last_kept.filter(|_| !turn.corrections.is_empty()));
        last_kept = (!turn.is_reverted()).then_some(index).or(last_kept);
    }
    whole
}

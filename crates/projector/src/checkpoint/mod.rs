//! Projects a long session from a checkpoint and the events that follow it.
//!
//! A checkpoint is the state of the projection at a [cut](Cut) near the session's end. The turns well before the cut
//! are *settled*: only a summary of each is read back, and what was derived from them is not derived again.
//! Whatever could make the result differ from that of all the events is noticed, and the caller then starts over.

mod choice;
mod cut;
mod settled;
mod ties;

use std::collections::{BTreeSet, HashSet};
use std::mem::{replace, take};

use envelope::{Key, Origin};
use serde::{Deserialize, Serialize};

use self::choice::{CHANGING_TURNS, needed_whole, settled_among};
use self::cut::Cut;
pub use self::settled::{
    Earlier, Mark, StoredTurn, call_marks, read_stored_turn, settled_turns, stored_turns, test_marks,
};
pub(crate) use self::settled::{Settled, answer_marks, ran_later, unsettled};
pub(crate) use self::ties::Ties;
use self::ties::{drop_repeats, hash};
use crate::assemble::{Assembly, is_in_turn};
use crate::candidate::{UsualCommand, usual_commands};
use crate::family::drop_harness_threads;
use crate::header::{HeaderBuilder, in_time, origin};
use crate::observe::{Body, Observation};
use crate::reconcile::{opens_turn, reconcile, sort};
use crate::{Observations, Session};

/// The state of a projection at the start of a turn.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// Another compiler may hash differently.
    hash_sample: u64,
    cut: Cut,
    header: HeaderBuilder,
    /// Without the settled turns.
    assembly: Assembly,
    settled: usize,
    whole: BTreeSet<usize>,
    commands: Vec<UsualCommand>,
    /// A hash of what the turns took from the session as a whole.
    basis: u64,
    has_opening: bool,
}

/// A later checkpoint.
pub struct Advance {
    /// It replaces the one before.
    pub checkpoint: Checkpoint,
    /// These go with those of the earlier checkpoints to [`Earlier::ties`].
    pub ties: Vec<u64>,
    /// The events that it does not stand for, which have to be added again.
    pub open: HashSet<Key>,
}

impl Checkpoint {
    /// How many turns have to be passed in with it.
    pub fn settled_turns(&self) -> usize {
        self.settled
    }

    /// The indexes of those that have to be passed in whole.
    pub fn whole_turns(&self) -> &BTreeSet<usize> {
        &self.whole
    }

    /// Whether the session's [opening](Observations::opening) is among the events that it stands for.
    pub fn has_opening(&self) -> bool {
        self.has_opening
    }
}

/// Projects a session that shares no history, from all its events or from those after a checkpoint. Returns `None` if
/// these bear on what the checkpoint stands for.
pub fn project_from(from: Option<(Checkpoint, Earlier)>, seen: Observations) -> Option<(Session, Option<Advance>)> {
    let (forked_from, is_resumed) = (seen.forked_from().map(Into::into), from.is_some());
    // The braces free its lookup tables now.
    let Observations { source, id, mut all, .. } = { seen };
    from.iter().for_each(|(checkpoint, earlier)| drop_repeats(&mut all, checkpoint.cut.time(), &earlier.ties));
    drop_harness_threads(&mut all);
    sort(&mut all);
    if all.is_empty() || from.as_ref().is_some_and(|(checkpoint, earlier)| !checkpoint.admits(earlier, &all)) {
        return None;
    }
    let start = || (Checkpoint::new(HeaderBuilder::new(source, id, forked_from, &all)), Earlier::default());
    let (mut state, mut earlier) = from.unwrap_or_else(start);
    let mut next = state.survey(&all, is_resumed);

    let mut ties = Ties::across(next.as_ref().map_or(&state, |next| &next.checkpoint).cut.time(), is_resumed);
    all.iter().for_each(|seen| ties.share_names(seen));
    reconcile(&mut all, &mut ties);
    if is_resumed && (ties.reach(&earlier.ties) || !begins_turn(&all)) {
        return None;
    }
    next = next.zip(ties.into_offers()).map(|(next, ties)| Advance { ties, ..next });
    next.take_if(|next| !next.checkpoint.cut.divides(&all));

    let (header, mut assembly) = (state.header.header(), state.assembly);
    assembly.turns.restore(earlier.turns);
    let before_cut = assembly.turns.turns.len();
    if let Some(Advance { checkpoint: next, .. }) = &mut next {
        let after = Vec::from_iter(all.extract_if(.., |seen| !next.cut.is_after(seen)));
        assembly.add(&header, replace(&mut all, after));
        next.settled = settled_among(&assembly.turns.turns, state.settled);
        next.assembly = assembly.copy_from(next.settled);
    }
    let (reach, before_next) = (take(&mut assembly.turns.reach), assembly.turns.turns.len());
    assembly.add(&header, all);
    assembly.turns.add_observed(&header, None);
    let (later_reach, folders) = (assembly.turns.reach, hash(header.folders()));
    earlier.settled.commands = state.commands;
    let session = assembly.finish(header, earlier.settled);

    let basis = hash((folders, session.started));
    let stands = [reach, later_reach].iter().all(|reach| reach.spares(before_cut, CHANGING_TURNS));
    let can_cite = session.proposals.is_empty() || state.whole.len() == state.settled;
    if is_resumed && !(stands && can_cite && basis == state.basis) {
        return None;
    }
    next.take_if(|_| !later_reach.spares(before_next, CHANGING_TURNS));
    if let Some(Advance { checkpoint: next, .. }) = &mut next {
        (next.commands, next.whole) = (usual_commands(&session, next.settled), needed_whole(&session, next.settled));
        next.basis = basis;
    }
    Some((session, next))
}

impl Checkpoint {
    fn new(header: HeaderBuilder) -> Self {
        let (assembly, settled, whole, commands, basis, has_opening) = Default::default();
        let (hash_sample, cut) = (hash_sample(), Cut::START);
        Self { hash_sample, cut, header, assembly, settled, whole, commands, basis, has_opening }
    }

    /// Whether these sorted observations can follow it, as far as that shows before they are reconciled.
    fn admits(&self, earlier: &Earlier, all: &[Observation]) -> bool {
        self.hash_sample == hash_sample()
            && earlier.turns.len() == self.settled
            && (self.header.has_origin() || origin(all).is_none())
            && self.cut.is_followed_by(all.iter())
    }

    /// Adds sorted observations to the header, and begins the next checkpoint if there is a place for its cut.
    fn survey(&mut self, all: &[Observation], is_resumed: bool) -> Option<Advance> {
        let ordered = in_time(all);
        let cut = self.cut.next(all, &ordered).filter(|cut| is_resumed || origin(all).is_none_or(|it| cut.holds(it)));
        let is_before = |seen: &&Observation| cut.as_ref().is_some_and(|cut| cut.is_after(seen));
        let (before, after) = ordered.split_at(ordered.partition_point(is_before));
        before.iter().for_each(|seen| self.header.add(seen));
        let has_opening = self.has_opening || before.iter().copied().any(is_opening);
        let next = cut.map(|cut| Advance {
            checkpoint: Self { cut, has_opening, ..Self::new(self.header.clone()) },
            ties: Vec::new(),
            open: after.iter().map(|seen| seen.key).collect(),
        });
        after.iter().for_each(|seen| self.header.add(seen));
        next
    }
}

fn hash_sample() -> u64 {
    hash((std::mem::discriminant(&Body::Nothing), Some("text"), true, Key::of([""])))
}

fn is_opening(seen: &Observation) -> bool {
    seen.context.origin == Origin::Transcript
        && matches!(seen.body, Body::Prompt { author: envelope::Author::User, .. })
}

fn begins_turn<'a>(reconciled: impl IntoIterator<Item = &'a Observation>) -> bool {
    reconciled.into_iter().find(|seen| is_in_turn(seen)).is_some_and(opens_turn)
}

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
    let forked_from = seen.forked_from().map(Into::into);
    let Observations { source, id, mut all, .. } = seen;
    if let Some((checkpoint, earlier)) = &from {
        drop_repeats(&mut all, checkpoint.cut.time(), &earlier.ties);
    }
    drop_harness_threads(&mut all);
    sort(&mut all);
    let is_resumed = from.is_some();
    let (mut state, mut earlier) = from
        .unwrap_or_else(|| (Checkpoint::before(HeaderBuilder::new(source, id, forked_from, &all)), Earlier::default()));
    let is_placed = state.header.has_origin() || origin(&all).is_none();
    let is_whole = earlier.turns.len() == state.settled && state.hash_sample == hash_sample();
    if all.is_empty() || is_resumed && !(is_whole && is_placed && state.cut.is_followed_by(all.iter())) {
        return None;
    }

    let (ordered, mut at_cut) = (in_time(&all), None);
    let cut = state.cut.next(&all, &ordered).filter(|cut| is_resumed || origin(&all).is_none_or(|it| cut.holds(it)));
    for seen in ordered {
        if at_cut.is_none() && cut.as_ref().is_some_and(|cut| !cut.is_after(seen)) {
            at_cut = Some((state.header.clone(), state.has_opening));
        }
        state.header.add(seen);
        state.has_opening |= is_opening(seen);
    }
    let header = state.header.header();
    let open = all.iter().filter(|seen| cut.as_ref().is_some_and(|cut| !cut.is_after(seen)));
    let open = open.map(|seen| seen.key).collect();

    let mut ties = Ties::across(cut.as_ref().unwrap_or(&state.cut).time());
    all.iter().for_each(|seen| ties.share_names(seen));
    reconcile(&mut all, &mut ties);
    if is_resumed && (ties.reach(&earlier.ties) || !begins_turn(&all)) {
        return None;
    }
    let cut = cut.zip(ties.into_offers()).filter(|(cut, _)| cut.divides(&all));

    let mut assembly = state.assembly;
    assembly.turns.restore(earlier.turns);
    let before_cut = assembly.turns.turns.len();
    let mut next = None;
    if let Some(((cut, ties), (header_builder, has_opening))) = cut.zip(at_cut) {
        let after = Vec::from_iter(all.extract_if(.., |seen| !cut.is_after(seen)));
        assembly.add(&header, std::mem::replace(&mut all, after));
        let settled = settled_among(&assembly.turns.turns, state.settled);
        let (assembly, before) = (assembly.copy_from(settled), Checkpoint::before(header_builder));
        next = Some(Advance { checkpoint: Checkpoint { cut, assembly, settled, has_opening, ..before }, ties, open });
    }
    let (reach, before_next) = (std::mem::take(&mut assembly.turns.reach), assembly.turns.turns.len());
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

    let mut next = next.filter(|_| later_reach.spares(before_next, CHANGING_TURNS));
    if let Some(Advance { checkpoint, .. }) = &mut next {
        (checkpoint.basis, checkpoint.commands) = (basis, usual_commands(&session, checkpoint.settled));
        checkpoint.whole = needed_whole(&session, checkpoint.settled);
    }
    Some((session, next))
}

impl Checkpoint {
    fn before(header: HeaderBuilder) -> Self {
        let (assembly, settled, whole, commands, basis, has_opening) = Default::default();
        Self {
            hash_sample: hash_sample(),
            cut: Cut::START,
            header,
            assembly,
            settled,
            whole,
            commands,
            basis,
            has_opening,
        }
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

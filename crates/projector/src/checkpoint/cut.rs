//! The point in a session at which a checkpoint is taken.

use std::collections::BTreeMap;

use envelope::{StartedBy, Timestamp};
use serde::{Deserialize, Serialize};

use super::begins_turn;
use super::ties::hash;
use crate::assemble::is_in_turn;
use crate::observe::{Body, Observation};
use crate::reconcile::opens_turn;

/// How many turns are left after a cut, since a transcript lags behind its hooks.
const OPEN_TURNS: usize = 2;

/// The start of a turn.
#[derive(Serialize, Deserialize)]
pub(super) struct Cut {
    time: Timestamp,
    /// The last position before it in each stream.
    positions: BTreeMap<u64, u64>,
}

impl Cut {
    pub(super) const START: Self = Self { time: Timestamp::MIN, positions: BTreeMap::new() };

    pub(super) fn time(&self) -> Timestamp {
        self.time
    }

    pub(super) fn is_after(&self, seen: &Observation) -> bool {
        seen.at < self.time
    }

    /// Whether nothing after the cut can replace this as the place where the session began.
    pub(super) fn holds(&self, origin: &Observation) -> bool {
        origin.is_main() && self.is_after(origin)
    }

    /// A later one. `all` follows this one and is sorted, and `in_time` is the same in order of time.
    pub(super) fn next(&self, all: &[Observation], in_time: &[&Observation]) -> Option<Self> {
        let own = Vec::from_iter(in_time.iter().filter(|seen| seen.is_main() && is_in_turn(seen)));
        // A prompt's hook and its record come one after the other.
        let starts = own.windows(2).filter(|pair| !opens_turn(pair[0]) && opens_turn(pair[1]));
        let mut cut = Self { time: starts.rev().nth(OPEN_TURNS - 1)?[1].at, positions: self.positions.clone() };
        for seen in in_time.iter().take_while(|seen| seen.at < cut.time) {
            let Some(position) = seen.position else { continue };
            cut.positions.entry(stream(seen)).and_modify(|last| *last = position.max(*last)).or_insert(position);
        }
        let is_sound = !all.iter().any(|seen| seen.context.is_outline());
        (is_sound && cut.is_followed_by(all.iter().filter(|seen| !cut.is_after(seen)))).then_some(cut)
    }

    /// Whether these sorted observations would come after all those before the cut, and leave them as they are.
    pub(super) fn is_followed_by<'a>(&self, mut later: impl Iterator<Item = &'a Observation> + Clone) -> bool {
        let is_later = |seen: &Observation| {
            let goes_by_own_time = seen.is_hook() || matches!(seen.body, Body::Tree(..));
            let last = seen.position.and_then(|_| self.positions.get(&stream(seen)));
            (if goes_by_own_time { seen.ts } else { seen.at }) >= self.time
                && last.is_none_or(|last| seen.position > Some(*last))
        };
        let is_about_all = |seen: &Observation| match &seen.body {
            Body::Start { is_import: true, .. } => true,
            Body::Start { forked_from, started_by, .. } => {
                seen.is_main() && (forked_from.is_some() || *started_by == Some(StartedBy::Harness))
            }
            _ => seen.context.is_outline(),
        };
        // The hooks that end the turn before go in front of the next recorded prompt.
        let first = later.clone().find(|seen| !seen.is_hook() && seen.has_place_in_order());
        first.is_none_or(opens_turn) && later.all(|seen| is_later(seen) && !is_about_all(seen))
    }

    /// Whether it falls between two turns of these reconciled observations.
    pub(super) fn divides(&self, all: &[Observation]) -> bool {
        let is_later = |seen: &&Observation| !self.is_after(seen);
        all.iter().filter(|seen| seen.has_place_in_order()).is_sorted_by_key(|seen| is_later(&seen))
            && begins_turn(all.iter().filter(is_later))
    }
}

fn stream(seen: &Observation) -> u64 {
    hash((seen.is_hook(), &seen.context.stream))
}

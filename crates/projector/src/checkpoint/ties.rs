//! Finds out whether anything before a point in time can be merged with anything after it.
//!
//! If not, the two parts of a session reconcile alone as they would together. An observation *offers* what a later one
//! could find it by, and *seeks* what it would find an earlier one by. Both are kept as hashes, so a collision can only
//! make two parts seem tied.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use envelope::{StartedBy, Timestamp};

use crate::observe::{Body, Observation};

/// The default notes nothing.
#[derive(Default)]
pub(crate) struct Ties {
    cut: Option<Timestamp>,
    /// By the observations before the cut.
    offered: Vec<u64>,
    /// Whether the observations follow a checkpoint. If not, nothing before the cut has anything to find.
    has_earlier: bool,
    /// By those before the cut, and by the others.
    sought: [Vec<u64>; 2],
    is_crossed: bool,
}

impl Ties {
    pub(super) fn across(cut: Timestamp, has_earlier: bool) -> Self {
        Self { cut: Some(cut), has_earlier, ..Self::default() }
    }

    pub(crate) fn are_wanted(&self) -> bool {
        self.cut.is_some()
    }

    /// Notes its key and its turn, which bind all who have them, and its agent.
    pub(super) fn share_names(&mut self, seen: &Observation) {
        let turn = seen.turn.as_deref().filter(|_| seen.has_place_in_order()).map(|turn| ("turn", turn.as_bytes()));
        for name in [("key", seen.key.as_bytes().as_slice())].into_iter().chain(turn) {
            self.offer(seen, name);
            self.seek(seen, name);
        }
        version(seen).into_iter().for_each(|version| self.offer(seen, version));
        // An agent's calls take its role from wherever that is told, and are dropped if the harness ran it for itself.
        let Some(agent) = &seen.context.agent else { return };
        let is_of_harness = matches!(seen.body, Body::Start { started_by: Some(StartedBy::Harness), .. });
        self.offer(seen, ("agent", agent, is_of_harness));
        self.seek(seen, ("agent", agent, true));
        if is_of_harness || matches!(seen.body, Body::Subagent(_)) {
            self.seek(seen, ("agent", agent, false));
        }
    }

    pub(crate) fn offer(&mut self, seen: &Observation, what: impl Hash) {
        if self.cut.is_some_and(|cut| seen.at < cut) {
            self.offered.push(hash(what));
        }
    }

    pub(crate) fn seek(&mut self, seen: &Observation, what: impl Hash) {
        if let Some(cut) = self.cut.filter(|cut| self.has_earlier || seen.at >= *cut) {
            self.sought[usize::from(seen.at >= cut)].push(hash(what));
        }
    }

    pub(crate) fn merged(&mut self, one: &Observation, other: &Observation) {
        self.is_crossed |= self.cut.is_some_and(|cut| (one.at < cut) != (other.at < cut));
    }

    /// Whether anything here seeks what an earlier part of the session offered.
    pub(super) fn reach(&self, earlier: &[u64]) -> bool {
        let mut sought = Vec::from_iter(self.sought.iter().flatten().copied());
        sought.sort_unstable();
        earlier.iter().any(|offer| sought.binary_search(offer).is_ok())
    }

    /// What the part before the cut offers, unless it is tied to the rest.
    pub(super) fn into_offers(mut self) -> Option<Vec<u64>> {
        self.offered.sort_unstable();
        self.offered.dedup();
        let is_tied = self.is_crossed || self.sought[1].iter().any(|it| self.offered.binary_search(it).is_ok());
        (!is_tied).then_some(self.offered)
    }
}

/// Drops the repeats that lose to an earlier version of their key, as each resumption's start does.
pub(super) fn drop_repeats(all: &mut Vec<Observation>, cut: Timestamp, earlier: &[u64]) {
    let tie = |seen: &Observation| version(seen).filter(|_| seen.ts >= cut).map(hash);
    all.retain(|seen| tie(seen).is_none_or(|tie| !earlier.contains(&tie)));
}

/// Hooks that tell of the session and not of a turn have one key, however often they run.
fn version(seen: &Observation) -> Option<impl Hash> {
    (seen.is_hook() && !seen.is_conversation() && !matches!(seen.body, Body::Tree(..)))
        .then(|| (seen.key, seen.merit()))
}

/// The same in every run of one build.
pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

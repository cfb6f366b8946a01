//! Lets the building of turns stop at a checkpoint, and go on from there.

use std::mem::take;

use super::Turns;
use crate::Turn;

/// How far back the turns that were added have had an effect.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// The first turn that they changed, and the first that they undid a prompt in.
    changed: usize,
    undone: usize,
}

impl Default for Reach {
    fn default() -> Self {
        Self { changed: usize::MAX, undone: usize::MAX }
    }
}

impl Reach {
    pub(super) fn change(&mut self, turn: usize) {
        self.changed = self.changed.min(turn);
    }

    pub(super) fn undo(&mut self, turn: usize) {
        self.undone = self.undone.min(turn);
    }

    /// Whether so many `turns` were left as they were, apart from changes to the `last` few.
    pub(crate) fn spares(self, turns: usize, last: usize) -> bool {
        self.changed >= turns.saturating_sub(last) && self.undone >= turns
    }
}

impl Turns {
    /// A copy that holds only the turns from `first` on. It still notices when something reaches further back.
    pub(crate) fn copy_from(&mut self, first: usize) -> Self {
        let (turns, runs, positions) = (take(&mut self.turns), take(&mut self.runs), take(&mut self.positions));
        let (left_out, kept) = runs.split_at(runs.partition_point(|run| run.turn < first));
        let mut copy = Self {
            turns: turns[first..].to_vec(),
            runs: kept.to_vec(),
            positions: Vec::from_iter(positions.last().copied()),
            ..self.clone()
        };
        copy.watch.left_out_until = left_out.iter().map(|run| run.ended).max().max(self.watch.left_out_until);
        (self.turns, self.runs, self.positions) = (turns, runs, positions);
        copy
    }

    /// Puts back the turns that a copy left out.
    pub(crate) fn restore(&mut self, mut earlier: Vec<Turn>) {
        earlier.append(&mut self.turns);
        self.turns = earlier;
    }
}

/// An edit's own form leaves its fingerprints out, since users read it.
pub(super) mod with_fingerprints {
    use envelope::Fingerprints;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Turn;

    pub(crate) fn serialize<S: Serializer>(turns: &[Turn], serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_seq(turns.iter().map(|turn| (turn, Vec::from_iter(turn.edits.iter().map(|it| &it.fingerprints)))))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Turn>, D::Error> {
        let whole = |(mut turn, lines): (Turn, Vec<Option<Fingerprints>>)| {
            turn.edits.iter_mut().zip(lines).for_each(|(edit, lines)| edit.fingerprints = lines);
            turn
        };
        Ok(Vec::deserialize(deserializer)?.into_iter().map(whole).collect())
    }
}

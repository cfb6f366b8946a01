//! Finds the changes to some files, turn by turn.

use std::collections::BTreeMap;

use envelope::Timestamp;
use inbox::LogId;
use projector::{Edit, OtherAuthor, OtherEdit, Turn, is_substantial};

use super::Finding;
use super::answers::{asked, told};
use super::steps::{Deed, Step, of_turn};
use crate::{Error, Index};

/// Paths, each with the time at which it stopped naming the file.
type Names = BTreeMap<String, Timestamp>;

/// The changes in the last of `turns`, which has this index in its session.
pub(super) fn changes(turns: &[Turn], index: usize, names: &Names) -> Vec<Finding> {
    let Some(turn) = turns.last() else { return Vec::new() };
    let is_asked = |edit: &Edit| {
        let mut paths = [&edit.path].into_iter().chain(&edit.moved_to);
        paths.any(|path| names.get(path).is_some_and(|until| edit.ts <= *until))
    };
    let is_change = |step: &Step| matches!(step.deed, Deed::Edit(edit) if is_asked(edit));
    let steps = if turn.edits.iter().any(is_asked) { of_turn(index, turn) } else { Vec::new() };
    let own = steps.iter().rposition(is_change).map(|at| {
        let what = told(steps.iter().filter(|step| is_change(step))).join(", ");
        let then = told(steps[at..].iter().filter(|step| matches!(step.deed, Deed::Test(..) | Deed::Commit(_))));
        Finding { turn: index + 1, ts: steps[at].ts, asked: asked(turns), what, then, key: steps[at].key }
    });
    let others =
        turn.other_edits.iter().filter(|other| is_asked(&other.edit)).map(|OtherEdit { edit, author, .. }| {
            let what = format!("{} {}", Deed::Edit(edit).describe(None), author.in_words());
            // The person's change answers no request.
            let asked = if *author == OtherAuthor::Person { String::new() } else { asked(turns) };
            Finding { turn: index + 1, ts: edit.ts, asked, what, then: Vec::new(), key: edit.key }
        });
    own.into_iter().chain(others).collect()
}

impl Index {
    /// At least the last `count` changes to some files in a session, in order. Only a long session's turns are in the
    /// index, so for another this is `None`.
    pub fn last_changes(&self, log: &LogId, names: &Names, count: usize) -> Result<Option<Vec<Finding>>, Error> {
        let (log, mut found) = (log.to_string(), Vec::new());
        let Some(mut changing) = self.turns_changing(&log, |file| names.contains_key(file))? else { return Ok(None) };
        let (mut first, mut turns) = (u32::MAX, Vec::new());
        while let Some(index) = changing.pop().filter(|_| found.len() < count) {
            if index < first {
                (first, turns) = self.turns_since_request(&log, index)?;
            }
            found.extend(changes(&turns[..=(index - first) as usize], index as usize, names).into_iter().rev());
        }
        found.reverse();
        found.sort_by_key(|finding| finding.ts);
        Ok(Some(found))
    }

    /// The turns up to the one at `index`, from the request that a bare "go on" in it stands for, and that one's index.
    fn turns_since_request(&self, log: &str, index: u32) -> Result<(u32, Vec<Turn>), Error> {
        let (mut first, mut turns) = (index, vec![self.stored_turn(log, index)?]);
        while first > 0 && !turns.last().and_then(Turn::request).is_some_and(|text| is_substantial(&text)) {
            first -= 1;
            turns.push(self.stored_turn(log, first)?);
        }
        turns.reverse();
        Ok((first, turns))
    }
}

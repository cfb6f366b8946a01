//! Makes one sequence, with each thing once, of what hooks, transcripts and producers observed.

use std::collections::HashMap;
use std::ops::Range;

use envelope::{Author, Origin, Timestamp, TurnEndReason};

use crate::checkpoint::Ties;
use crate::join::{join, join_recorded};
use crate::observe::{Body, Observation};
use crate::outline;

/// Puts the recorded observations in order, followed by those of hooks in order of arrival.
pub(crate) fn sort(all: &mut [Observation]) {
    fn stream(seen: &Observation) -> (bool, bool, Option<&str>) {
        (seen.is_hook(), seen.position.is_none(), seen.position.and(seen.context.stream.as_deref()))
    }
    let within = |seen: &Observation| (seen.position, seen.ts, stage(&seen.body), seen.key);
    all.sort_unstable_by(|a, b| stream(a).cmp(&stream(b)).then_with(|| within(a).cmp(&within(b))));
    // A file's order holds even where its times go back.
    for run in all.chunk_by_mut(|a, b| stream(a) == stream(b)) {
        let mut latest = Timestamp::MIN;
        for seen in run {
            seen.at = seen.ts.max(latest);
            if seen.is_conversation() {
                latest = seen.at;
            }
        }
    }
    for (rank, seen) in all.iter_mut().enumerate() {
        seen.rank = rank;
    }
    all.sort_unstable_by_key(|seen| (seen.is_hook(), seen.at, seen.rank));
}

/// The natural order of events that nothing else tells apart.
fn stage(body: &Body) -> u8 {
    match body {
        Body::Start { .. } | Body::Compaction | Body::Summary(_) => 0,
        // The prompt that starts a new branch is in the record that leaves the old one.
        Body::TurnEnd(end) if end.reason == TurnEndReason::Rewound => 0,
        Body::Prompt { .. } => 1,
        Body::Response { phase, .. } if *phase != Some(envelope::Phase::Answer) => 2,
        Body::Tool(tool) => 3 + u8::from(tool.finished),
        Body::Stated(_) | Body::Subagent(_) | Body::Question(..) | Body::Plan(..) | Body::Todos(..) => 5,
        Body::Response { .. } => 6,
        _ => 7,
    }
}

/// Merges [sorted](sort) observations, and places what only a hook saw among the rest.
pub(crate) fn reconcile(all: &mut Vec<Observation>, ties: &mut Ties) {
    if all.iter().any(|seen| seen.context.is_outline()) {
        join_recorded(all);
        outline::absorb(all);
    }
    let leaders = join(all, ties);
    let recorded = all.partition_point(|seen| !seen.is_hook());
    let slots = slots(all, recorded, &leaders);
    for (index, slot) in (recorded..).zip(&slots) {
        // A hook may run long after the event, as in a replay.
        if let Some(next) = all[..recorded].get(*slot) {
            all[index].ts = all[index].ts.min(next.at);
        }
    }
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(|&index| index.checked_sub(recorded).map_or((index, true), |hook| (slots[hook], false)));
    for (rank, index) in order.into_iter().enumerate() {
        all[index].rank = rank;
    }
    all.retain(|seen| seen.body != Body::Nothing);
    all.sort_unstable_by_key(|seen| seen.rank);
}

/// For each hook's observation, the recorded one that it goes in front of.
fn slots(all: &[Observation], count: usize, leaders: &[usize]) -> Vec<usize> {
    let (recorded, hooked) = all.split_at(count);
    if hooked.is_empty() {
        return Vec::new();
    }
    // Only the first sight of a thing says where the hooks had got to: its result may come much later.
    let mut sighted = vec![false; count];
    let landmarks: Vec<Option<usize>> = leaders[count..]
        .iter()
        .map(|&leader| {
            let is_first = leader < count && !std::mem::replace(&mut sighted[leader], true);
            (is_first && recorded[leader].is_main()).then_some(leader)
        })
        .collect();
    let mut before = vec![count; hooked.len() + 1];
    for (index, landmark) in landmarks.iter().enumerate().rev() {
        before[index] = before[index + 1].min(landmark.unwrap_or(count));
    }

    let turns = turn_spans(recorded);
    let mut after = 0;
    let place = |(index, seen): (usize, &Observation)| {
        after = after.max(landmarks[index].map_or(0, |landmark| landmark + 1));
        match seen.turn.as_deref().and_then(|turn| turns.get(turn)) {
            Some(span) if opens_turn(seen) && !opens_turn(&recorded[span.start]) => span.start,
            Some(span) => before[index].clamp(span.start + 1, span.end),
            None => recorded.partition_point(|other| other.at <= seen.ts).max(after).min(before[index]),
        }
    };
    hooked.iter().enumerate().map(place).collect()
}

/// Where each turn id is in force: from its prompt or first event up to the prompt that follows its last.
fn turn_spans(recorded: &[Observation]) -> HashMap<&str, Range<usize>> {
    let openers: Vec<usize> = (0..recorded.len()).filter(|&index| opens_turn(&recorded[index])).collect();
    let mut spans = HashMap::new();
    for (index, seen) in recorded.iter().enumerate().filter(|(_, seen)| seen.is_main() && seen.is_conversation()) {
        let Some(turn) = seen.turn.as_deref() else { continue };
        let end = openers.get(openers.partition_point(|&opener| opener <= index)).copied().unwrap_or(recorded.len());
        let span = spans.entry(turn).or_insert(index..end);
        if opens_turn(seen) && !opens_turn(&recorded[span.start]) {
            span.start = index;
        }
        span.end = end;
    }
    spans
}

pub(crate) fn opens_turn(seen: &Observation) -> bool {
    seen.is_main() && matches!(seen.body, Body::Prompt { mid_turn: false, author, .. } if author != Author::Harness)
}

/// Sorts reconciled observations into turns. Afterwards those of one turn have the same `rank`.
pub(crate) fn group_into_turns(all: &mut [Observation]) {
    let mut numbers = HashMap::new();
    let (mut number, mut current) = (0, None);
    for seen in all.iter_mut() {
        // A hook cannot tell that a prompt was typed mid-turn, except by the id that it borrows.
        let borrows_id = seen.is_hook() && seen.turn.is_some() && seen.turn == current;
        if let (Body::Prompt { mid_turn, .. }, true) = (&mut seen.body, borrows_id) {
            *mid_turn = true;
        }
        if opens_turn(seen) {
            number += 1;
            current.clone_from(&seen.turn);
            if let Some(turn) = &seen.turn {
                numbers.entry(turn.clone()).and_modify(|shared| *shared = None).or_insert(Some(number));
            }
        }
        if seen.is_main() && matches!(seen.body, Body::TurnEnd(_)) {
            current = None;
        }
        seen.rank = number;
    }
    for seen in all.iter_mut().filter(|seen| seen.context.origin != Origin::Transcript) {
        seen.rank = seen.turn.as_ref().and_then(|turn| *numbers.get(turn)?).unwrap_or(seen.rank);
    }
    let place = |seen: &Observation| (seen.rank, !opens_turn(seen));
    if !all.is_sorted_by_key(place) {
        all.sort_by_key(place);
    }
}

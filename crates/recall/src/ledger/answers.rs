//! Finds in one session what a question is about, and what was done next.

use envelope::{Key, Timestamp};
use projector::{Commit, Session, Turn, shorten};

use super::changes::changes;
use super::steps::{Deed, Step, steps};
use super::{CommitName, Subject, folded};

const TEXT_CHARS: usize = 300;
const STEPS_TOLD: usize = 6;
/// How far past a failure its fix is looked for, which keeps a huge session linear.
const STEPS_READ: usize = 200;

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The number of its turn, from 1.
    pub turn: usize,
    /// When it happened.
    pub ts: Timestamp,
    /// The request that led to it, on one line.
    pub asked: String,
    /// It, in a few words.
    pub what: String,
    /// What was done after it.
    pub then: Vec<String>,
    /// Its evidence.
    pub key: Key,
}

/// What `session` holds about `subject`, in order.
pub fn findings(session: &Session, subject: &Subject) -> Vec<Finding> {
    let all = steps(session);
    let finding = |turn: usize, ts, key, what, then| Finding {
        turn: turn + 1,
        ts,
        asked: asked(&session.turns[..=turn]),
        what,
        then,
        key,
    };
    let in_turn =
        |turn| &all[all.partition_point(|step| step.turn < turn)..all.partition_point(|step| step.turn <= turn)];
    let turns = 0..session.turns.len();
    let failed = || all.iter().enumerate().filter(|(_, step)| step.deed.ok() == Some(false));
    match subject {
        Subject::Requests => {
            let request = |index: usize| {
                let turn = &session.turns[index];
                let key = turn.prompts.first().map_or(session.key, |prompt| prompt.key);
                let results = in_turn(index).iter().filter(|step| !matches!(step.deed, Deed::Call(_)));
                let mut then = told(results);
                then.push(answer(turn).unwrap_or_else(|| "no answer".into()));
                finding(index, turn.started, key, then.remove(0), then)
            };
            turns.map(request).collect()
        }
        Subject::Files(names) => {
            let mut found = Vec::from_iter(turns.flat_map(|index| changes(&session.turns[..=index], index, names)));
            found.sort_by_key(|finding| finding.ts);
            found
        }
        Subject::Commit(name) => {
            let is_original = |commit: &Commit| {
                let is_alike = |(subject, authored): &(String, Timestamp)| {
                    *subject == commit.subject && CommitName::call_times(*authored).contains(&commit.ts)
                };
                !session.commits().any(|other| has_hash(other, &name.sha))
                    && name.original.as_ref().is_some_and(is_alike)
            };
            let is_it =
                |step: &Step| matches!(step.deed, Deed::Commit(it) if has_hash(it, &name.sha) || is_original(it));
            let commit = |(at, step): (usize, &Step)| {
                let before = all[..at].rsplit(|step| matches!(step.deed, Deed::Commit(_))).next().unwrap_or_default();
                let edits = told(before.iter().filter(|step| matches!(step.deed, Deed::Edit(_))));
                let mut what = step.deed.describe(None);
                if !edits.is_empty() {
                    what = format!("{what} (leading up to it: {})", edits.join(", "));
                }
                let later = all[at + 1..].iter().take_while(|next| next.turn == step.turn);
                finding(step.turn, step.ts, step.key, what, told(later.filter(|next| next.deed.is_work())))
            };
            all.iter().enumerate().filter(|(_, step)| is_it(step)).map(commit).collect()
        }
        Subject::Head(sha) => {
            let moved = |head: &Commit| {
                let turn = session.turns.iter().rposition(|turn| turn.started <= head.ts)?;
                let what = format!("HEAD moved to {} during or after this request", head.sha.as_ref()?);
                Some(finding(turn, head.ts, head.key, what, Vec::new()))
            };
            session.heads.iter().filter(|head| has_hash(head, sha)).filter_map(moved).collect()
        }
        Subject::Failures(text) => {
            let text = folded(text);
            let holds = |said: &str| folded(said).contains(&text);
            let failure = |(at, step): (usize, &Step)| {
                let said = step.deed.texts().find(|said| holds(said));
                if said.is_none() && !text.is_empty() {
                    return None;
                }
                let cause = said.filter(|said| !text.is_empty() && Some(*said) != step.deed.attempt());
                let what = step.deed.describe(cause.and_then(|said| said.lines().find(|line| holds(line))));
                Some(finding(step.turn, step.ts, step.key, what, aftermath(session, step, &all[at + 1..])))
            };
            failed().filter_map(failure).collect()
        }
        Subject::Error(error) => {
            let holds = |said: &&str| error.is_in(&folded(said));
            let met =
                Vec::from_iter(failed().filter_map(|(at, step)| Some((at, step, step.deed.texts().find(holds)?))));
            let last = met.chunk_by(|one, other| one.1.turn == other.1.turn).filter_map(<[_]>::last);
            let failure = |&(at, step, said): &(usize, &Step, &str)| {
                let what = step.deed.describe(said.lines().find(holds));
                finding(step.turn, step.ts, step.key, what, aftermath(session, step, &all[at + 1..]))
            };
            last.map(failure).collect()
        }
    }
}

/// The work up to the attempt that succeeded, in this turn or the next; or else the rest of the turn and its answer.
fn aftermath(session: &Session, failure: &Step, later: &[Step]) -> Vec<String> {
    let near = &later[..later.partition_point(|step| step.turn <= failure.turn + 1).min(STEPS_READ)];
    let attempt = failure.deed.attempt();
    let fixes = |step: &Step| attempt.is_some() && step.deed.attempt() == attempt && step.deed.ok() == Some(true);
    let (work, last) = match near.iter().position(fixes) {
        Some(at) => (&near[..at], Some(near[at].deed.describe(None))),
        None => (&near[..near.partition_point(|step| step.turn == failure.turn)], answer(&session.turns[failure.turn])),
    };
    told(work.iter().filter(|step| step.deed.is_work())).into_iter().chain(last).collect()
}

/// Each step once. Of too many, the first and the last are told.
pub(super) fn told<'a>(steps: impl Iterator<Item = &'a Step<'a>>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let mut lines: Vec<_> =
        steps.map(|step| step.deed.describe(None)).filter(|line| seen.insert(line.clone())).collect();
    if lines.len() > STEPS_TOLD + 1 {
        let skipped = STEPS_TOLD / 2..lines.len() - STEPS_TOLD / 2;
        lines.splice(skipped.clone(), [format!("({} more)", skipped.len())]);
    }
    lines
}

/// The request of the last of `turns`. A bare "yes" or "go on" is told with the request that it goes on from.
pub(super) fn asked(turns: &[Turn]) -> String {
    let mut requests = turns.iter().rev().filter_map(Turn::request);
    let Some(own) = requests.clone().next() else { return String::new() };
    match requests.find(|text| projector::is_substantial(text)).filter(|text| *text != own) {
        Some(earlier) => format!("{} → {}", shorten(&earlier, TEXT_CHARS), shorten(&own, TEXT_CHARS)),
        None => shorten(&own, TEXT_CHARS),
    }
}

fn answer(turn: &Turn) -> Option<String> {
    let text = shorten(&turn.answer()?.text, TEXT_CHARS);
    Some(if text.is_empty() { "answered".into() } else { format!("answered: {text}") })
}

fn has_hash(commit: &Commit, sha: &str) -> bool {
    commit.sha.as_deref().map(str::to_lowercase).is_some_and(|own| own.starts_with(sha) || sha.starts_with(&own))
}

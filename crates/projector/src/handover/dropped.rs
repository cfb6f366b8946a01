//! What was tried and dropped, as far as the record shows it.

use envelope::{Action, Dialog, Outcome, PlanStatus, Timestamp};
use serde::{Deserialize, Serialize};

use super::excerpt::beginning;
use super::{LINE_CHARS, REQUEST_CHARS};
use crate::checkpoint::ran_later;
use crate::derive::{Git, Line, command_line, is_bookkeeping, is_substantial, plan_heading};
use crate::text::shorten;
use crate::{Call, Commit, Ending, Session, Turn};

const TARGET_CHARS: usize = 160;

/// Something that was tried and dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dropped {
    /// What sort of thing it was, and what became of it.
    pub attempt: Attempt,
    /// The command, file, plan's heading, request or commit's subject. It may be empty.
    pub what: String,
    /// What the user said to it, if anything.
    pub words: String,
}

/// The ways in which a thing is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    /// An edit was refused.
    Edit,
    /// Another call was refused.
    Call,
    /// A call was refused, but the same one ran later.
    PostponedCall,
    /// A plan was sent back.
    Plan,
    /// The user went back to before a request.
    Request,
    /// A commit was reset.
    Commit,
}

/// In order.
pub(super) fn all(session: &Session) -> Vec<Dropped> {
    let mut found = resets(session);
    for (at, turn) in session.turns.iter().enumerate() {
        if turn.is_reverted() {
            found.extend(undone(session, turn).map(|dropped| (turn.started, dropped)));
            continue;
        }
        // The last request is told as such.
        let next = session.turns.get(at + 1).filter(|next| at + 2 < session.turns.len() && !next.is_reverted());
        let mut denied = turn.calls.iter().filter(|call| call.outcome == Outcome::Denied).peekable();
        let mut objections = turn.prompts.iter().filter(|said| said.dialog == Some(Dialog::Refusal)).peekable();
        while let Some(call) = denied.next() {
            let until = denied.peek().map_or(Timestamp::MAX, |later| later.ts);
            // With no words in the dialog, the turn stops and the user types them as the next request.
            let has_stopped = turn.ending == Ending::Interrupted && turn.calls.last() == Some(call);
            let said =
                objections.next_if(|said| said.ts < until).or_else(|| next?.prompts.first().filter(|_| has_stopped));
            let words = said.map(|said| said.text.as_str()).filter(|text| is_substantial(text));
            found.extend(refused(session, turn, call, words.unwrap_or_default()).map(|dropped| (call.ts, dropped)));
        }
    }
    found.sort_by_key(|(ts, _)| *ts);
    let mut found = Vec::from_iter(found.into_iter().map(|(_, dropped)| dropped));
    // One objection may answer several calls.
    found.dedup_by(|a, b| a == b || !a.words.is_empty() && a.words == b.words);
    found
}

fn refused(session: &Session, turn: &Turn, call: &Call, words: &str) -> Option<Dropped> {
    let dropped = |attempt, what: &str| Dropped {
        attempt,
        what: shorten(what, TARGET_CHARS),
        words: beginning(words, REQUEST_CHARS * 2 / 3),
    };
    if let Some(plan) = turn.plans.iter().find(|plan| plan.call.is_some() && plan.call == call.id) {
        let heading = plan_heading(&plan.text);
        // A harness also reports a refusal when the user takes the plan to a new session.
        let stands = session.plan().is_some_and(|last| last.key == plan.key || plan_heading(&last.text) == heading);
        let is_dropped = plan.status == PlanStatus::Rejected && !(stands && words.is_empty());
        return is_dropped.then(|| dropped(Attempt::Plan, &heading.unwrap_or_default()));
    }
    let ran_later = ran_later(session, call);
    if words.is_empty() && (ran_later || is_bookkeeping(&call.name) || call.target.is_none()) {
        return None;
    }
    let attempt = match call.action {
        Action::Edit => Attempt::Edit,
        _ if ran_later && call.target.is_some() => Attempt::PostponedCall,
        _ => Attempt::Call,
    };
    // A tool's name says more than the start of its arguments.
    Some(dropped(attempt, call.target.as_ref().filter(|target| !target.starts_with('{')).unwrap_or(&call.name)))
}

/// A prompt that was only retyped is no attempt.
fn undone(session: &Session, turn: &Turn) -> Option<Dropped> {
    let request = turn.request().filter(|text| is_substantial(text))?;
    let was_tried = !turn.edits.is_empty() || !turn.commits.is_empty() || turn.answer().is_some();
    let is_asked_again = || session.requests().any(|kept| kept.starts_with(request.trim()));
    (was_tried && !is_asked_again()).then(|| Dropped {
        attempt: Attempt::Request,
        what: beginning(&request, LINE_CHARS),
        words: String::new(),
    })
}

/// Commits in other repositories are set aside too, so the reset is looked for.
fn resets(session: &Session) -> Vec<(Timestamp, Dropped)> {
    let mut aside: Vec<&Commit> = session.commits().filter(|commit| commit.is_aside).collect();
    if aside.is_empty() {
        return Vec::new();
    }
    let undoes = |call: &&Call| {
        let line = command_line(call).filter(|text| text.contains("reset"));
        line.is_some_and(|text| Git::of(call, &Line::new(text, None, None), |_| true, false).undoes_commit)
    };
    let reset = |call: &Call| {
        let commit = aside.remove(aside.iter().rposition(|commit| commit.ts < call.ts)?);
        let is_made_again = session.commits().any(|other| !other.is_aside && other.subject == commit.subject);
        let what = shorten(&commit.subject, TARGET_CHARS);
        (!is_made_again).then(|| (call.ts, Dropped { attempt: Attempt::Commit, what, words: String::new() }))
    };
    session.calls().filter(undoes).filter_map(reset).collect()
}

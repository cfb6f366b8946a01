//! What a later session needs to take up a session's work.

mod dropped;
mod excerpt;
mod plan;

use envelope::{Key, TodoStatus};
use serde::{Deserialize, Serialize};

pub use self::dropped::{Attempt, Dropped};
pub(crate) use self::excerpt::without;
use self::excerpt::{beginning, both_ends};
pub use self::plan::PlanOutline;
use crate::checkpoint::unsettled;
use crate::derive::{is_command, is_substantial, typed_lines};
use crate::digest::{append, keep_first_and_last, last};
use crate::text::{sentences, shorten};
use crate::{Session, Turn};

const REQUESTS: usize = 5;
const TODOS: usize = 12;
const DECISIONS: usize = 6;
const DROPPED: usize = 5;
const REQUEST_CHARS: usize = 400;
const LINE_CHARS: usize = 200;
const ANSWER_CHARS: usize = 800;
/// How a sentence says that the user has chosen.
const CHOICES: [&str; 9] = [
    "let's go with ",
    "lets go with ",
    "we'll go with ",
    "go with ",
    "let's use ",
    "we'll use ",
    "let's stick ",
    "we decided ",
    "i decided ",
];
/// Small talk with one of these words asks to go on with what came before.
const SEQUELS: [&str; 10] =
    ["continue", "resume", "proceed", "going", "left", "plan", "commit", "push", "계속", "继续"];

/// The part of a [`Digest`](crate::Digest) that only a briefing tells. Its texts keep their line breaks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Handover {
    /// The id of the session whose history it goes on from.
    pub forked_from: Option<String>,
    /// Whether it opens by going on with something that it does not name, as "continue" does.
    pub goes_on: bool,
    /// The first request that says something, a few later ones other than corrections, and the last of all.
    pub requests: Vec<String>,
    /// Whether the last of those corrects the agent.
    pub ends_on_correction: bool,
    /// How it came from another feature branch, so that its first request may be about other work.
    pub branch_change: Option<BranchChange>,
    /// How the last answer begins and ends.
    pub answer: Option<String>,
    /// The last thing that the agent said between its calls, if the last request has no answer.
    pub progress: Option<String>,
    /// The plan that stands.
    pub plan: Option<PlanOutline>,
    /// The first to-dos that are not completed, each with whether it is in progress.
    pub todos: Vec<(String, bool)>,
    /// How many to-dos there are, completed or not.
    pub todo_count: usize,
    /// The user's last few decisions.
    pub decisions: Vec<Choice>,
    /// The last few things that were tried and dropped.
    pub dropped: Vec<Dropped>,
}

/// A session's move away from a feature branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BranchChange {
    /// The branch that it left.
    pub from: String,
    /// The first request after that which says something. It is empty if there was none.
    pub request: String,
    /// Whether its last pull request is from before the move.
    pub is_after_pull_request: bool,
}

impl BranchChange {
    fn of(session: &Session) -> Option<Self> {
        let (from, left) = session.left_branch.clone()?;
        let mut later = session.telling_turns().filter(|turn| turn.started > left).filter_map(Turn::request);
        let request = later.find(|text| is_substantial(text)).map(|text| beginning(&text, LINE_CHARS));
        let is_after_pull_request = session.pull_requests.last().is_some_and(|request| request.ts <= left);
        Some(Self { from, request: request.unwrap_or_default(), is_after_pull_request })
    }
}

/// Something that the user decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// What the agent asked, which is empty if it did not.
    pub question: String,
    /// What the user chose or said.
    pub answer: String,
}

impl Handover {
    /// `corrects` says whether a request corrects the agent.
    pub(crate) fn of(session: &Session, corrects: impl Fn(&str) -> bool) -> Self {
        let mut requests = Vec::from_iter(session.requests());
        let opening = requests.first().filter(|text| !is_substantial(text) && !is_command(text));
        let has_summary = |turn: &Turn| turn.summary.as_ref().is_some_and(|summary| summary.ts <= turn.started);
        let goes_on = opening.is_some_and(|text| is_sequel(text)) || session.turns.first().is_some_and(has_summary);

        let closing = requests.pop();
        let mut telling = requests.iter().filter(|text| is_substantial(text) || is_command(text));
        let first = telling.next();
        let later = last(telling.filter(|text| is_substantial(text) && !corrects(text)), REQUESTS - 2);
        let later = later.into_iter().map(|text| beginning(text, LINE_CHARS));
        let at_length = |text: &str| both_ends(text, REQUEST_CHARS);
        let decided = unsettled(session).iter().filter(|turn| !turn.is_reverted()).flat_map(Turn::decisions);
        let todos = session.open_todos().take(TODOS);
        Self {
            forked_from: session.forked_from.clone(),
            goes_on,
            ends_on_correction: first.is_some() && closing.as_deref().is_some_and(&corrects),
            requests: (first.map(|text| at_length(text)).into_iter())
                .chain(later)
                .chain(closing.as_deref().map(at_length))
                .collect(),
            branch_change: BranchChange::of(session),
            answer: session.final_answer().map(|answer| both_ends(answer, ANSWER_CHARS)),
            progress: session.telling_turns().next_back().filter(|turn| turn.is_unanswered()).and_then(progress),
            plan: PlanOutline::of(session),
            todos: todos.map(|todo| (shorten(&todo.text, LINE_CHARS), todo.status == TodoStatus::InProgress)).collect(),
            todo_count: session.todos.len(),
            decisions: last(session.settled.decisions.iter().cloned().chain(decided.map(|(_, it)| it)), DECISIONS),
            dropped: last(dropped::all(session).into_iter(), DROPPED),
        }
    }

    /// `has_edits` says whether files changed in `newer`'s events.
    pub(crate) fn overlay(&mut self, newer: Self, has_edits: bool) {
        let is_same_request = newer.requests.last().is_none_or(|request| self.requests.last() == Some(request));
        self.progress = newer.progress.or(self.progress.take().filter(|_| is_same_request));
        if !newer.requests.is_empty() {
            self.ends_on_correction =
                newer.ends_on_correction || self.ends_on_correction && self.requests.last() == newer.requests.last();
        }
        append(&mut self.requests, newer.requests, String::eq);
        keep_first_and_last(&mut self.requests, REQUESTS);
        self.branch_change = newer.branch_change.or(self.branch_change.take());
        self.answer = newer.answer.or(self.answer.take());
        match (&mut self.plan, newer.plan) {
            (Some(old), Some(new)) if old.is(&new) || new.text.is_empty() => old.overlay(&new),
            (Some(old), None) => old.is_begun |= has_edits,
            (old, new) => *old = new,
        }
        if newer.todo_count > 0 {
            (self.todos, self.todo_count) = (newer.todos, newer.todo_count);
        }
        append(&mut self.decisions, newer.decisions, Choice::eq);
        self.decisions = last(self.decisions.drain(..), DECISIONS);
        append(&mut self.dropped, newer.dropped, |old, new| old.what == new.what);
        self.dropped = last(self.dropped.drain(..), DROPPED);
    }

    /// Takes the words `said` out of every text, since the agent may have repeated them.
    pub(crate) fn omit(&mut self, said: &str) {
        let plan = self.plan.iter_mut().flat_map(|plan| [&mut plan.heading, &mut plan.text]);
        let texts = (self.requests.iter_mut().chain(&mut self.answer).chain(&mut self.progress).chain(plan))
            .chain(self.branch_change.iter_mut().map(|change| &mut change.request))
            .chain(self.todos.iter_mut().map(|(text, _)| text))
            .chain(self.decisions.iter_mut().flat_map(|choice| [&mut choice.question, &mut choice.answer]))
            .chain(self.dropped.iter_mut().flat_map(|dropped| [&mut dropped.what, &mut dropped.words]));
        texts.for_each(|text| *text = without(text, said));
        self.decisions.retain(|choice| !choice.answer.is_empty());
    }
}

fn is_sequel(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains("go on") || text.split(|c: char| !c.is_alphanumeric()).any(|word| SEQUELS.contains(&word))
}

fn progress(turn: &Turn) -> Option<String> {
    let findings = turn.remarks.iter().map(|remark| (remark.ts, &remark.text));
    let own_calls = turn.calls.iter().filter(|call| call.agent.is_none());
    let reasons = own_calls.filter_map(|call| Some((call.ts, call.reason.as_ref()?)));
    reasons.chain(findings).max_by_key(|(ts, _)| *ts).map(|(_, text)| both_ends(text, REQUEST_CHARS))
}

impl Turn {
    /// What the user decided in it, each with its citation.
    pub fn decisions(&self) -> Vec<(Key, Choice)> {
        let choice = |question: &str, answer: &str| Choice {
            question: both_ends(question, LINE_CHARS),
            answer: beginning(answer, LINE_CHARS),
        };
        let mut choices = Vec::new();
        for said in self.prompts.iter().filter(|said| !said.reverted && said.dialog.is_none()) {
            for line in typed_lines(&said.text, 2 * REQUEST_CHARS) {
                choices
                    .extend(sentences(&line).filter(|text| is_choice(text)).map(|text| (said.key, choice("", text))));
            }
        }
        for asked in self.questions.iter().filter(|asked| asked.is_decided) {
            let question = asked.text.as_deref().unwrap_or_default();
            choices.extend(asked.reply.as_deref().map(|reply| (asked.key, choice(question, reply))));
        }
        choices.retain(|(_, choice)| !choice.answer.is_empty());
        choices
    }
}

/// "Go with option 2" is left out: it says nothing without the options.
fn is_choice(sentence: &str) -> bool {
    let text = sentence.to_lowercase().replace('’', "'");
    let chosen = |clause: &str| CHOICES.iter().any(|words| clause.strip_prefix(words).is_some_and(is_substantial));
    !text.ends_with('?') && text.split(", ").any(chosen)
}

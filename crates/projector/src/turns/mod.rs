//! Builds turns from observations: here what was said, and in [`work`] what was done.

mod observed;
mod resume;
mod work;

use std::collections::{BTreeMap, HashMap};
use std::mem::take;

use envelope::{Author, Dialog, Key, Phase, PlanStatus, Timestamp, TurnEnd, TurnEndReason};
use serde::{Deserialize, Serialize};

pub(crate) use self::observed::Observed;
use self::observed::{Run, Watch};
use self::resume::Reach;
use crate::header::Header;
use crate::observe::{Body, Context, Observation, clean};
use crate::text::neutralised;
use crate::{Answer, Correction, Ending, Plan, Prompt, PullRequest, Question, Remark, Subagent, TestRun, Turn, derive};

/// A reply to a notification that is at least this long may be the report that the user is waiting for.
const REPORT_BYTES: usize = 400;
/// How an answer says that the real one is still to come.
const WAITING: [&str; 7] =
    ["waiting", "wait for", "ll report", "ll let you know", "are running", "still running", "once they"];

/// It is stored only between turns.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Turns {
    #[serde(with = "resume::with_fingerprints")]
    pub turns: Vec<Turn>,
    /// The files that no commit can have taken, each with the time of its last change.
    pub uncommitted: BTreeMap<String, Timestamp>,
    pub edited_since_test: bool,
    /// The first and last activity.
    pub span: Option<(Timestamp, Timestamp)>,
    /// The pull requests that calls opened.
    pub opened: Vec<PullRequest>,
    #[serde(skip)]
    pub reach: Reach,
    turn: Turn,
    watch: Watch,
    /// When each call ran that could write files.
    runs: Vec<Run>,
    /// Whether the last command ran in a folder that is in no repository.
    ran_outside_repository: bool,
    last_test: Option<TestRun>,
    /// Whether a file in the work tree has been edited.
    works_inside: bool,
    /// When the turn's first activity was.
    began: Option<Timestamp>,
    /// Responses that are answers unless a call follows.
    undecided: Vec<Remark>,
    /// What each agent said that its next call is for.
    intentions: HashMap<Option<String>, String>,
    /// The prompts that a rewind can still undo: position, turn and index.
    positions: Vec<(u64, usize, usize)>,
    /// Whether a notification woke the agent, and it has changed nothing since.
    is_notified: bool,
    /// Whether a plan is the last thing that the agent put forward.
    ends_on_plan: bool,
}

impl Turns {
    /// `all` is [grouped into turns](crate::reconcile::group_into_turns).
    pub(crate) fn extend(&mut self, header: &Header, all: Vec<Observation>, observed: Vec<Observed>) {
        self.watch.queue(observed);
        let mut all = all.into_iter().peekable();
        while let Some(first) = all.next() {
            self.add_observed(header, Some(first.at));
            let rank = first.rank;
            let rest = std::iter::from_fn(|| all.next_if(|next| next.rank == rank));
            [first].into_iter().chain(rest).for_each(|seen| self.add(header, seen));
            self.end_turn();
        }
    }

    fn add(&mut self, header: &Header, seen: Observation) {
        let is_main = seen.is_main();
        let Observation { key, ts, position, context, body, .. } = seen;
        match body {
            Body::Prompt { author: Author::User, text, keyword, mid_turn, dialog } if is_main => {
                self.positions.extend(position.map(|at| (at, self.turns.len(), self.turn.prompts.len())));
                self.add_prompt(Prompt { text, key, ts, reverted: false, mid_turn, dialog }, keyword);
            }
            Body::Prompt { author: Author::Agent, text, mid_turn: false, .. } if is_main => {
                self.turn.handoff = Some(Remark { text, key, ts });
            }
            Body::Prompt { mid_turn, .. } => {
                if is_main && !mid_turn {
                    self.settle_answers();
                    self.is_notified = true;
                }
                return;
            }
            Body::Response { text, phase } if !is_main || phase == Some(Phase::Commentary) => {
                self.add_remark(Remark { text, key, ts }, context.agent.as_ref());
            }
            Body::Response { text, phase } => {
                self.undecided.push(Remark { text, key, ts });
                (self.turn.ending, self.ends_on_plan) = (Ending::Answered, false);
                if phase.is_some() {
                    self.settle_answers();
                }
            }
            Body::Plan(call, plan) if is_main => {
                self.ends_on_plan = true;
                self.turn.plans.push(Plan { text: neutralised(plan.text), status: plan.status, call, key, ts });
            }
            Body::Tool(tool) => self.add_call(header, *tool, &context, key, ts),
            Body::Stated(stated) => self.add_stated(header, *stated, &context, key, ts),
            other => return self.annotate(other, &context, key, ts),
        }
        self.began.get_or_insert(ts);
        self.span = Some(self.span.map_or((ts, ts), |(first, last)| (first.min(ts), last.max(ts))));
    }

    fn add_prompt(&mut self, prompt: Prompt, keyword: Option<Box<str>>) {
        let keyword = keyword.map(String::from).or_else(|| crate::correction_keyword(&prompt.text));
        if keyword.is_some() {
            self.turn.corrections.push(Correction { text: prompt.text.clone(), keyword, key: prompt.key });
        }
        self.ends_on_plan &= prompt.dialog == Some(Dialog::Question);
        (self.turn.ending, self.is_notified) = (Ending::Open, false);
        self.turn.prompts.push(prompt);
    }

    fn add_remark(&mut self, remark: Remark, agent: Option<&String>) {
        match derive::intention(&remark.text) {
            Some(intention) => self.intentions.insert(agent.cloned(), intention),
            None => self.intentions.remove(&agent.cloned()),
        };
        let finding = derive::finding(&remark.text).filter(|_| agent.is_none());
        self.turn.remarks.extend(finding.map(|text| Remark { text, ..remark }));
    }

    /// Adds what describes a turn without being activity of its own.
    fn annotate(&mut self, body: Body, context: &Context, key: Key, ts: Timestamp) {
        match body {
            Body::Subagent(agent) => {
                let (role, task, report) = (owned(agent.role), owned(agent.task), owned(agent.report));
                self.turn.subagents.push(Subagent { id: context.agent.clone(), role, task, report, key });
            }
            Body::Question(_, asked) => {
                let answer = owned(asked.answer);
                let (is_decided, reply) = (answer.is_some(), answer.or(owned(asked.status)));
                self.turn.questions.push(Question { text: owned(asked.question), reply, is_decided, key });
            }
            _ if context.agent.is_some() => {}
            Body::Compaction => self.turn.compacted = true,
            Body::Summary(text) if !text.is_empty() => self.turn.summary = Some(Remark { text, key, ts }),
            Body::TurnEnd(end) => self.stop(*end),
            _ => {}
        }
    }

    fn stop(&mut self, end: TurnEnd) {
        self.turn.ending = match end.reason {
            TurnEndReason::Rewound => return self.rewind(end.rewound_to.unwrap_or(u64::MAX)),
            TurnEndReason::Interrupted => Ending::Interrupted,
            TurnEndReason::Failed => Ending::Failed,
            // A harness may report the end of a turn that has just failed.
            _ if self.turn.ending == Ending::Open => Ending::Answered,
            _ => self.turn.ending,
        };
        self.turn.error = self.turn.error.take().or(owned(end.detail));
        self.settle_answers();
    }

    fn rewind(&mut self, to: u64) {
        while let Some((_, turn, index)) = self.positions.pop_if(|(position, ..)| *position >= to) {
            self.reach.undo(turn);
            self.turns.get_mut(turn).unwrap_or(&mut self.turn).prompts[index].reverted = true;
        }
    }

    fn settle_answers(&mut self) {
        for Remark { text, key, ts } in take(&mut self.undecided) {
            let still_stands = |earlier: &Answer| {
                let is_report = text.len() > earlier.text.len().max(REPORT_BYTES);
                let is_interim = || WAITING.iter().any(|sign| earlier.text.to_lowercase().contains(sign));
                !is_report && (earlier.text.len() > REPORT_BYTES.max(text.len()) * 2 || !is_interim())
            };
            let is_aside = self.is_notified && self.turn.answer().is_some_and(still_stands);
            self.turn.answers.push(Answer { text, key, ts, is_aside });
        }
        self.intentions.remove(&None);
    }

    fn end_turn(&mut self) {
        self.settle_answers();
        self.intentions.clear();
        let (mut turn, ends_on_plan) = (take(&mut self.turn), take(&mut self.ends_on_plan));
        self.is_notified = false;
        // A harness shows a plan in a dialog, and leaving that to think it over counts as an interruption.
        let is_answer = |plan: &&Plan| {
            ends_on_plan
                && (plan.status != PlanStatus::Accepted || turn.ending == Ending::Answered)
                && turn.ending != Ending::Failed
        };
        if let Some(Plan { text, key, ts, .. }) = turn.plans.last().filter(is_answer).cloned() {
            turn.answers.push(Answer { text, key, ts, is_aside: false });
            turn.ending = Ending::Answered;
        }
        let Some(began) = self.began.take() else {
            // A session that goes on from a summary begins with it.
            self.turn.summary = turn.summary;
            return;
        };
        // A command such as `/compact` is the harness's to carry out, and awaits no answer.
        let is_bare = turn.calls.is_empty() && turn.ending == Ending::Open && turn.handoff.is_none();
        if let ([command], Some(previous), true) = (&turn.prompts[..], self.turns.last_mut(), is_bare)
            && derive::is_command(&command.text)
        {
            previous.prompts.push(Prompt { mid_turn: true, ..command.clone() });
            previous.compacted |= turn.compacted;
            previous.summary = turn.summary.or(previous.summary.take());
            self.positions.pop_if(|(_, number, _)| *number == self.turns.len());
            self.reach.change(self.turns.len() - 1);
            return;
        }
        turn.started = began;
        // A long session has thousands of turns, most with one of each.
        turn.prompts.shrink_to_fit();
        turn.calls.shrink_to_fit();
        turn.edits.shrink_to_fit();
        turn.test_runs.shrink_to_fit();
        turn.answers.shrink_to_fit();
        if turn != (Turn { started: began, ..Turn::default() }) {
            self.turns.push(turn);
        }
    }
}

fn owned(text: Option<String>) -> Option<String> {
    clean(text).map(Into::into)
}

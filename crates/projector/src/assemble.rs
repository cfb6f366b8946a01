//! Builds a session from its reconciled observations.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use envelope::{Action, FileChange, Key, Outcome, Phase, Timestamp, TurnEnd, TurnEndReason};

use crate::candidate::Recorded;
use crate::header::Header;
use crate::observe::{Body, Context, Fact, Observation, Stated, Tool, clean};
use crate::reconcile::group_into_turns;
use crate::text::{neutralised, shorten};
use crate::{
    Answer, Call, Commit, Correction, Edit, Ending, Prompt, Question, Session, Subagent, TestRun, Turn, derive, path,
};

const REASON_CHARS: usize = 200;
const TITLE_CHARS: usize = 120;
/// Files whose change leaves a test result standing.
const PROSE: [&str; 3] = [".md", ".rst", ".adoc"];

pub(crate) fn assemble(header: Header, mut all: Vec<Observation>) -> Session {
    let named = all.iter().rev().filter(|seen| seen.is_main()).find_map(|seen| match &seen.body {
        Body::Title(title) => Some(shorten(title, TITLE_CHARS)).filter(|title| !title.is_empty()),
        _ => None,
    });
    let (mut proposals, mut decisions) = (Vec::new(), Vec::new());
    for seen in &all {
        match &seen.body {
            Body::Proposal(event) => proposals.push(recorded(seen, event)),
            Body::Decision(event) => decisions.push(recorded(seen, event)),
            _ => {}
        }
    }
    all.retain(Observation::is_conversation);
    let key = all.first().map_or(header.first.1, |first| first.key);
    group_into_turns(&mut all);

    let mut builder = Builder { header: &header, state: State::default() };
    let mut all = all.into_iter().peekable();
    while let Some(seen) = all.next() {
        let ends_turn = all.peek().is_none_or(|next| next.rank != seen.rank);
        builder.add(seen);
        if ends_turn {
            builder.end_turn();
        }
    }
    let State { turns, uncommitted, edited_since_test, span, .. } = builder.state;
    let started = header.opened.into_iter().chain(span.map(|(first, _)| first)).min().unwrap_or(header.first.0);
    let mut session = Session {
        source: header.source,
        id: header.id,
        place: header.place,
        cwd: header.cwd,
        branch: header.branch,
        started,
        last_active: span.map_or(started, |(_, last)| last),
        title: String::new(),
        forked_from: header.forked_from,
        turns,
        uncommitted: uncommitted.into_iter().collect(),
        edited_since_test,
        heads: header.heads,
        proposals,
        decisions,
        key,
    };
    session.title = named.unwrap_or_else(|| derive::title(&session));
    session
}

fn recorded<T: Clone>(seen: &Observation, (actor, payload): &(String, T)) -> Recorded<T> {
    Recorded { key: seen.key, ts: seen.ts, actor: actor.clone(), payload: payload.clone() }
}

struct Builder<'a> {
    header: &'a Header,
    state: State,
}

#[derive(Default)]
struct State {
    turns: Vec<Turn>,
    turn: Turn,
    /// When the turn's first activity was.
    began: Option<Timestamp>,
    /// Responses that are answers unless a call follows.
    undecided: Vec<Answer>,
    /// What each agent last said that it would do.
    remarks: HashMap<Option<String>, String>,
    /// The prompts that a rewind can still undo: position, turn and index.
    positions: Vec<(u64, usize, usize)>,
    uncommitted: BTreeSet<String>,
    edited_since_test: bool,
    /// The first and last activity.
    span: Option<(Timestamp, Timestamp)>,
}

impl Builder<'_> {
    fn add(&mut self, seen: Observation) {
        let is_main = seen.is_main();
        let Observation { key, ts, position, context, body, .. } = seen;
        let state = &mut self.state;
        match body {
            Body::Prompt { text, keyword, mid_turn, .. } if is_main => {
                let keyword = keyword.map(String::from).or_else(|| crate::correction_keyword(&text));
                if keyword.is_some() {
                    state.turn.corrections.push(Correction { text: text.clone(), keyword, key });
                }
                state.positions.extend(position.map(|at| (at, state.turns.len(), state.turn.prompts.len())));
                state.turn.prompts.push(Prompt { text, key, ts, reverted: false, mid_turn });
                state.turn.ending = Ending::Open;
            }
            Body::Response { text, phase } if !is_main || phase == Some(Phase::Commentary) => {
                state.remarks.insert(context.agent.clone(), shorten(&text, REASON_CHARS));
            }
            Body::Response { text, phase } => {
                state.undecided.push(Answer { text, key, ts });
                state.turn.ending = Ending::Answered;
                if phase.is_some() {
                    state.settle_answers();
                }
            }
            Body::Tool(tool) => self.add_call(*tool, &context, key, ts),
            Body::Stated(stated) => self.add_stated(*stated, &context, key, ts),
            other => return state.annotate(other, &context, key),
        }
        self.state.began.get_or_insert(ts);
        self.state.span = Some(self.state.span.map_or((ts, ts), |(first, last)| (first.min(ts), last.max(ts))));
    }

    fn add_call(&mut self, tool: Tool, context: &Context, key: Key, ts: Timestamp) {
        if context.agent.is_none() {
            if let Some(remark) = take(&mut self.state.undecided).pop() {
                self.state.remarks.insert(None, shorten(&remark.text, REASON_CHARS));
            }
            self.state.turn.ending = Ending::Open;
        }
        let remark = || self.state.remarks.get(&context.agent).filter(|remark| !remark.is_empty()).cloned();
        let names_file = |target: &str| matches!(tool.action, Action::Read | Action::Edit) && path::is_absolute(target);
        let call = Call {
            id: tool.id.map(Into::into),
            name: tool.name.as_deref().unwrap_or("tool").into(),
            action: tool.action,
            target: tool.target.map(|to| if names_file(&to) { self.header.locate(context, &to) } else { to.into() }),
            reason: tool.reason.map(Into::into).or_else(remark),
            outcome: tool.outcome,
            exit_code: tool.exit_code,
            output: tool.output.map(Into::into),
            agent: context.agent.clone(),
            key,
            ts,
        };
        if call.outcome == Outcome::Succeeded && call.action != Action::Other {
            for change in tool.changes {
                let edit = self.edit(change, context, key, ts);
                self.state.add_edit(edit);
            }
        }
        let (run, commits) = derive::from_command(&call);
        run.into_iter().for_each(|run| self.state.add_test_run(run));
        commits.into_iter().for_each(|commit| self.state.add_commit(commit));
        self.state.turn.calls.push(call);
    }

    fn edit(&self, change: FileChange, context: &Context, key: Key, ts: Timestamp) -> Edit {
        Edit {
            path: self.header.locate(context, change.path.as_str()),
            moved_to: change.moved_to.map(|to| self.header.locate(context, to.as_str())),
            change: change.change,
            added: change.added,
            removed: change.removed,
            key,
            ts,
        }
    }

    /// A producer's word replaces what was derived from the call or prompt that it names.
    fn add_stated(&mut self, Stated { causes, fact }: Stated, context: &Context, key: Key, ts: Timestamp) {
        let cause = derive::cause(&self.state.turn, &causes);
        match fact {
            Fact::File(change) => {
                let edit = self.edit(change, context, key, ts);
                remove_derived(&mut self.state.turn.edits, |old| Some(old.key) == cause && old.path == edit.path);
                self.state.add_edit(edit);
            }
            Fact::Test(run) => {
                let command = neutralised(run.command);
                let (runner, summary) = (command.clone(), owned(run.summary));
                remove_derived(&mut self.state.turn.test_runs, |old| Some(old.key) == cause);
                let outcome = run.outcome;
                self.state.add_test_run(TestRun {
                    command,
                    runner,
                    outcome,
                    summary,
                    error: None,
                    call: None,
                    key,
                    ts,
                });
            }
            Fact::Commit(commit) => {
                let commit = Commit { sha: owned(commit.sha), subject: neutralised(commit.subject), key, ts };
                remove_derived(&mut self.state.turn.commits, |old| Some(old.key) == cause || old.is(&commit));
                self.state.add_commit(commit);
            }
            Fact::Push(_) => {}
            Fact::Correction(said) => {
                let (text, corrections) = (neutralised(said.text), &mut self.state.turn.corrections);
                remove_derived(corrections, |old| Some(old.key) == cause || (!text.is_empty() && old.text == text));
                corrections.push(Correction { text, keyword: owned(said.keyword), key });
            }
        }
    }

    fn end_turn(&mut self) {
        let state = &mut self.state;
        state.settle_answers();
        state.remarks.clear();
        let mut turn = take(&mut state.turn);
        let Some(began) = state.began.take() else { return };
        turn.started = began;
        // A long session has thousands of turns, most with one of each.
        turn.prompts.shrink_to_fit();
        turn.calls.shrink_to_fit();
        turn.edits.shrink_to_fit();
        turn.test_runs.shrink_to_fit();
        turn.answers.shrink_to_fit();
        if turn != (Turn { started: began, ..Turn::default() }) {
            state.turns.push(turn);
        }
    }
}

impl State {
    /// Adds what describes a turn without being activity of its own.
    fn annotate(&mut self, body: Body, context: &Context, key: Key) {
        match body {
            Body::Subagent(agent) => {
                let (role, task, report) = (owned(agent.role), owned(agent.task), owned(agent.report));
                self.turn.subagents.push(Subagent { id: context.agent.clone(), role, task, report, key });
            }
            Body::Question(_, asked) => {
                let reply = owned(asked.answer).or(owned(asked.status));
                self.turn.questions.push(Question { text: owned(asked.question), reply, key });
            }
            Body::Compaction if context.agent.is_none() => self.turn.compacted = true,
            Body::TurnEnd(end) if context.agent.is_none() => self.stop(*end),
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
            self.turns.get_mut(turn).unwrap_or(&mut self.turn).prompts[index].reverted = true;
        }
    }

    fn settle_answers(&mut self) {
        self.turn.answers.append(&mut self.undecided);
        self.remarks.remove(&None);
    }

    fn add_edit(&mut self, edit: Edit) {
        // No commit could hold a file outside the work tree.
        for file in edit.paths().filter(|file| !path::is_absolute(file)) {
            self.uncommitted.insert(file.into());
            self.edited_since_test |= !PROSE.iter().any(|extension| file.ends_with(extension));
        }
        self.turn.edits.push(edit);
    }

    fn add_test_run(&mut self, run: TestRun) {
        self.edited_since_test = false;
        self.turn.test_runs.push(run);
    }

    fn add_commit(&mut self, commit: Commit) {
        self.uncommitted.clear();
        self.turn.commits.push(commit);
    }
}

fn remove_derived<T>(facts: &mut Vec<T>, is_twin: impl Fn(&T) -> bool) {
    if let Some(back) = facts.iter().rev().take(derive::CAUSE_REACH).position(is_twin) {
        facts.remove(facts.len() - 1 - back);
    }
}

fn owned(text: Option<String>) -> Option<String> {
    clean(text).map(Into::into)
}

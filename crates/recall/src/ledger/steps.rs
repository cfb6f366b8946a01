//! What was done in a session, in order and in a few words each.

use std::collections::HashMap;

use envelope::{Action, Change, Key, Outcome, Timestamp};
use projector::{Call, Commit, Edit, Session, TestRun, Turn, shorten};

const COMMAND_CHARS: usize = 100;
const ERROR_CHARS: usize = 160;

pub(super) struct Step<'a> {
    /// The index of its turn.
    pub turn: usize,
    pub ts: Timestamp,
    pub key: Key,
    pub deed: Deed<'a>,
}

pub(super) enum Deed<'a> {
    /// A call that ran no tests.
    Call(&'a Call),
    Test(&'a TestRun, Option<&'a Call>),
    Edit(&'a Edit),
    Commit(&'a Commit),
    /// The error that ended a turn.
    Error(&'a str),
}

pub(super) fn steps(session: &Session) -> Vec<Step<'_>> {
    session.turns.iter().enumerate().flat_map(|(index, turn)| of_turn(index, turn)).collect()
}

pub(super) fn of_turn(index: usize, turn: &Turn) -> Vec<Step<'_>> {
    let positions: HashMap<Key, usize> = turn.calls.iter().enumerate().map(|(at, call)| (call.key, at)).collect();
    let step = |ts, key, deed| Step { turn: index, ts, key, deed };
    let mut steps: Vec<_> = turn.calls.iter().map(|call| step(call.ts, call.key, Deed::Call(call))).collect();
    for run in &turn.test_runs {
        match positions.get(&run.key) {
            Some(&at) => steps[at].deed = Deed::Test(run, Some(&turn.calls[at])),
            None => steps.push(step(run.ts, run.key, Deed::Test(run, None))),
        }
    }
    steps.extend(turn.edits.iter().map(|edit| step(edit.ts, edit.key, Deed::Edit(edit))));
    steps.extend(turn.commits.iter().map(|commit| step(commit.ts, commit.key, Deed::Commit(commit))));
    steps.sort_by_cached_key(|step| (step.ts, positions.get(&step.key).copied()));
    if let (Some(error), Some(prompt)) = (&turn.error, turn.prompts.first()) {
        steps.push(step(steps.last().map_or(turn.started, |last| last.ts), prompt.key, Deed::Error(error)));
    }
    steps
}

impl Deed<'_> {
    /// Whether it worked, if that is known. A runner's verdict beats the exit status of the pipe that it was in.
    pub(super) fn ok(&self) -> Option<bool> {
        match self {
            Self::Call(call) => call.outcome.ok(),
            Self::Test(run, _) => run.outcome.ok(),
            Self::Edit(_) | Self::Commit(_) => Some(true),
            Self::Error(_) => Some(false),
        }
    }

    /// What another attempt at the same thing would share with it.
    pub(super) fn attempt(&self) -> Option<&str> {
        match self {
            Self::Call(call) => call.target.as_deref(),
            Self::Test(run, _) => Some(&run.runner),
            _ => None,
        }
    }

    /// Whether it can have changed anything, as reading and searching cannot.
    pub(super) fn is_work(&self) -> bool {
        !matches!(self, Self::Call(call) if call.action != Action::Command)
    }

    /// What it printed or reported, then what was tried.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let texts = match self {
            Self::Call(call) => [call.output.as_deref(), call.target.as_deref(), None, None],
            Self::Test(run, call) => {
                let output = call.and_then(|call| call.output.as_deref());
                [run.error.as_deref(), output, run.summary.as_deref(), Some(run.command.as_str())]
            }
            Self::Error(error) => [Some(*error), None, None, None],
            Self::Edit(_) | Self::Commit(_) => [None; 4],
        };
        texts.into_iter().flatten()
    }

    /// It in a few words. A failure is told with `cause`, or else with the line that best explains it.
    pub(super) fn describe(&self, cause: Option<&str>) -> String {
        let code = |text: &str| format!("`{}`", shorten(text, COMMAND_CHARS));
        let (what, detail) = match self {
            Self::Call(call) => {
                let what = match (call.action, call.target.as_deref()) {
                    (Action::Command, Some(line)) => code(line),
                    (_, Some(target)) => format!("{} {}", call.name, code(target)),
                    (_, None) => call.name.clone(),
                };
                let output =
                    call.output.as_deref().filter(|_| matches!(call.outcome, Outcome::Failed | Outcome::Invalid));
                (format!("{what} {}", ending(call.outcome, "worked")), output.and_then(telling_line))
            }
            Self::Test(run, _) => {
                let what = format!("{} {}", code(&run.runner), ending(run.outcome, "passed"));
                (what, run.error.as_deref().or(run.summary.as_deref()))
            }
            Self::Edit(edit) => return changed(edit),
            Self::Commit(commit) => {
                let sha = commit.sha.as_ref().map_or(String::new(), |sha| format!(" {sha}"));
                (format!("committed{sha}"), Some(commit.subject.as_str()))
            }
            Self::Error(error) => ("the request ended in an error".into(), Some(*error)),
        };
        match cause.or(detail).filter(|detail| !detail.is_empty()) {
            Some(detail) => format!("{what}: {}", shorten(detail, ERROR_CHARS)),
            None => what,
        }
    }
}

fn ending(outcome: Outcome, success: &'static str) -> &'static str {
    match outcome {
        Outcome::Succeeded => success,
        Outcome::Failed => "failed",
        Outcome::Denied => "was denied",
        Outcome::Invalid => "was invalid",
        Outcome::Interrupted => "was interrupted",
        _ => "ran, with no known result",
    }
}

fn changed(edit: &Edit) -> String {
    match (&edit.moved_to, edit.change) {
        (Some(to), _) => format!("moved {} to {to}", edit.path),
        (_, Change::Created) => format!("created {}", edit.path),
        (_, Change::Deleted) => format!("deleted {}", edit.path),
        _ => format!("edited {}", edit.path),
    }
}

pub(super) fn telling_line(output: &str) -> Option<&str> {
    let names_error = |line: &&str| ["rror", "ERR", "fatal:", "panicked"].iter().any(|mark| line.contains(mark));
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    lines.clone().find(names_error).or_else(|| lines.next_back())
}

//! Occurrences from what the agent ran: fixes, and the commands that test and build the project.

use std::collections::{HashMap, HashSet};

use envelope::{Action, Key, MemoryProposal, Outcome, Timestamp};
use shell::Command;

use super::{CandidateOccurrence, Class};
use crate::derive::{Line, builds, first_error, runs_tests};
use crate::markdown::code;
use crate::text::{list, shorten};
use crate::{Call, Edit, Session, TestRun, is_absolute};

/// A longer line is a script for one occasion.
const COMMAND_BYTES: usize = 120;
/// What takes more files than this is a piece of work, not a fix.
const FIX_FILES: usize = 4;
const FIXES: usize = 3;
const COMMANDS: usize = 4;

/// A command that ended in a known way.
struct Run<'a> {
    /// What is run again: the runner of a test, and the whole line of anything else.
    name: &'a str,
    line: &'a str,
    is_test: bool,
    passed: bool,
    error: Option<String>,
    key: Key,
    ts: Timestamp,
}

pub(super) fn occurrences(session: &Session) -> Vec<CandidateOccurrence> {
    let edits = Vec::from_iter(session.kept_turns().flat_map(|turn| &turn.edits));
    let (mut fixes, mut commands) = (Vec::new(), Vec::new());
    let (mut failures, mut tried) = (HashMap::<&str, Run>::new(), HashSet::new());
    for run in runs(session) {
        if !run.passed {
            failures.insert(run.name, run);
            continue;
        }
        let failure = failures.remove(run.name).filter(|_| fixes.len() < FIXES);
        fixes.extend(failure.and_then(|failure| fix(session, &failure, &run, &edits)));
        if commands.len() < COMMANDS && tried.insert(run.line) {
            commands.extend(command(session, &run));
        }
    }
    fixes.into_iter().chain(commands).collect()
}

fn runs(session: &Session) -> Vec<Run<'_>> {
    let mut runs = Vec::new();
    for turn in session.kept_turns() {
        let (start, tests) = (runs.len(), HashSet::<Key>::from_iter(turn.test_runs.iter().map(|run| run.key)));
        runs.extend(turn.test_runs.iter().filter_map(Run::of_test));
        runs.extend(turn.calls.iter().filter(|call| !tests.contains(&call.key)).filter_map(Run::of_call));
        runs[start..].sort_by_key(|run| run.ts);
    }
    // What a git hook ran is not known.
    runs.retain(|run| !(run.is_test && run.name.starts_with("git ")));
    runs.retain(|run| run.name.len() <= COMMAND_BYTES && !run.name.contains('\n'));
    runs
}

impl<'a> Run<'a> {
    fn of_test(run: &'a TestRun) -> Option<Self> {
        let (passed, error) = (passed(run.outcome)?, run.error.clone().or_else(|| run.summary.clone()));
        Some(Self { name: &run.runner, line: &run.command, is_test: true, passed, error, key: run.key, ts: run.ts })
    }

    fn of_call(call: &'a Call) -> Option<Self> {
        let line = call.target.as_deref().filter(|_| call.action == Action::Command)?;
        let passed = passed(call.outcome)?;
        let error = call.output.as_deref().filter(|_| !passed).and_then(first_error);
        Some(Self { name: line, line, is_test: false, passed, error, key: call.key, ts: call.ts })
    }
}

/// A call that was refused or stopped says nothing about its command.
fn passed(outcome: Outcome) -> Option<bool> {
    outcome.ok().filter(|&ok| ok || outcome == Outcome::Failed)
}

fn fix(session: &Session, failure: &Run, success: &Run, edits: &[&Edit]) -> Option<CandidateOccurrence> {
    let error = failure.error.as_deref()?;
    let later = &edits[edits.partition_point(|edit| edit.ts < failure.ts)..];
    let mut files = HashSet::new();
    let between = later.iter().take_while(|edit| edit.ts <= success.ts).filter(|edit| files.insert(&edit.path));
    let between = Vec::from_iter(between.take(FIX_FILES + 1));
    if !(1..=FIX_FILES).contains(&between.len()) {
        return None;
    }
    let files = list(between.iter().map(|edit| code(&edit.path)), between.len());
    let text = format!("{} failed with {}, and passed after changes to {files}.", code(failure.name), code(error));
    let mut quotes = vec![session.quote("error", error, failure.key, failure.ts)];
    quotes.extend(between.iter().map(|edit| session.quote("edit", &edit.path, edit.key, edit.ts)));
    quotes.push(session.quote("passed", success.line, success.key, success.ts));
    let proposal = MemoryProposal::new(text).with_kind("fix").with_quotes(quotes);
    Some(CandidateOccurrence::derived(Class::Fix, failure.key, failure.ts, proposal))
}

fn command(session: &Session, run: &Run) -> Option<CandidateOccurrence> {
    // Most lines are neither, and are spared the parser.
    let may_build = ["build", "make", "compile", "package", "tsc"].iter().any(|word| run.line.contains(word));
    let line = (run.is_test || may_build).then(|| Line::new(run.name, None, None))?;
    let commands = &line.commands;
    let (kind, verb, at) = match run.is_test {
        true => ("test_command", "Run the tests", commands.iter().rposition(|it| runs_tests(&it.words))?),
        false => ("build_command", "Build", commands.iter().rposition(|it| builds(&it.words))?),
    };
    if !(run.is_test || line.success_proves(at)) || !is_general(&commands[at]) {
        return None;
    }
    let is_outside = |folder: &String| is_absolute(folder) || folder.starts_with(['~', '$', '.']);
    if commands[..at].iter().any(|before| before.program() == "cd" && before.words.get(1).is_none_or(is_outside)) {
        return None;
    }
    let line = line.spell(at);
    let proposal = MemoryProposal::new(format!("{verb} with {}.", code(&shorten(&line, 2 * COMMAND_BYTES))));
    let quotes = vec![session.quote("passed", run.line, run.key, run.ts)];
    Some(CandidateOccurrence::derived(Class::Command, run.key, run.ts, proposal.with_kind(kind).with_quotes(quotes)))
}

/// Whether a command is for the whole project, and would work again as it stands.
fn is_general(command: &Command) -> bool {
    const FILTERS: [&str; 7] = ["-k", "-t", "-run", "--filter", "--grep", "--tests", "--test"];
    let names_test = |word: &String| {
        let name = word.rsplit('/').next().unwrap_or(word).to_lowercase();
        word.contains("::") || (name.contains('.') && (name.contains("test") || name.contains("spec")))
    };
    let is_fleeting = |word: &String| word.contains([' ', '$', '*', '[']) || word.contains("/tmp/");
    !command.words.iter().skip(1).any(|word| FILTERS.contains(&word.as_str()) || names_test(word))
        && !command.assignments.iter().chain(&command.words).any(is_fleeting)
}

//! Occurrences from what the agent ran: workarounds, and the commands that test, build and check the project.

use std::collections::HashSet;

use envelope::{Key, MemoryProposal, Outcome, Timestamp};
use serde::{Deserialize, Serialize};

use super::{CandidateOccurrence, Class};
use crate::checkpoint::settled_turns;
use crate::derive::{Chore, command_runs, fixes_in, is_selective, runs_tests};
use crate::markdown::code;
use crate::text::is_one_line;
use crate::{Fix, Session, is_absolute};

/// A longer line is a script for one occasion.
const COMMAND_BYTES: usize = 120;
/// How many different commands a session gives.
const COMMANDS: usize = 12;
/// What stands around the error in a workaround's text.
pub(super) const AROUND_ERROR: [&str; 2] = [" fails with ", "`, run `"];

/// A command that tested the project, or else did a chore, and would work any day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct UsualCommand {
    chore: Option<Chore>,
    line: String,
    key: Key,
    ts: Timestamp,
}

/// The first few different ones of either sort in the session's first `turns`.
pub(crate) fn usual_commands(session: &Session, turns: usize) -> Vec<UsualCommand> {
    // A script or a git hook that printed a test report may do much else.
    let is_runner = |line: &str| shell::parse(line).iter().any(|command| runs_tests(&command.words));
    let mut found = session.settled.commands.clone();
    for turn in &session.turns[settled_turns(session)..turns] {
        let tests = turn.test_runs.iter().filter(|run| run.outcome == Outcome::Succeeded && !turn.is_reverted());
        let tests = tests.filter(|run| is_runner(&run.runner) && !is_selective(run));
        let tests = tests.map(|run| UsualCommand { chore: None, line: run.runner.clone(), key: run.key, ts: run.ts });
        let chores = command_runs(session, turn).into_iter().filter(|run| run.worked && run.chore.is_some());
        let chores = chores.map(|run| UsualCommand { chore: run.chore, line: run.command, key: run.key, ts: run.ts });
        for new in tests.chain(chores).filter(|new| works_any_day(&new.line)) {
            let mut alike = found.iter().filter(|known| known.chore.is_some() == new.chore.is_some());
            if alike.clone().count() < COMMANDS && alike.all(|known| known.line != new.line) {
                found.push(new);
            }
        }
    }
    found
}

pub(super) fn occurrences(session: &Session) -> Vec<CandidateOccurrence> {
    let (mut runs, mut seen) = (usual_commands(session, session.turns.len()), HashSet::new());
    runs.sort_by_key(|run| run.chore.is_some());
    let runs = runs.into_iter().filter(|run| seen.insert(run.line.clone())).take(COMMANDS);
    let commands = runs.map(|UsualCommand { chore, line, key, ts }| {
        let (kind, verb) = match chore {
            None => ("test_command", "Run the tests"),
            Some(Chore::Build) => ("build_command", "Build"),
            Some(Chore::Lint) => ("lint_command", "Lint"),
            Some(Chore::TypeCheck) => ("typecheck_command", "Check the types"),
            Some(Chore::Format) => ("format_command", "Format the code"),
        };
        let proposal = MemoryProposal::new(format!("{verb} with {}.", code(&line))).with_kind(kind);
        let quotes = vec![session.quote("passed", &line, key, ts)];
        CandidateOccurrence::derived(Class::Command, key, ts, proposal.with_quotes(quotes))
    });
    let workarounds = (settled_turns(session)..session.turns.len()).flat_map(|index| {
        fixes_in(session, index).into_iter().filter_map(move |fix| Some(workaround(session, &fix)?.in_turn(index)))
    });
    workarounds.chain(commands).collect()
}

/// What needed an edit was work on the project, and is no lesson.
fn workaround(session: &Session, fix: &Fix) -> Option<CandidateOccurrence> {
    let (worked, when) = match (&fix.variant, &fix.commands[..]) {
        (Some(variant), []) => (variant, "instead"),
        (None, [command]) => (command, "first"),
        _ => return None,
    };
    if !fix.files.is_empty() || [&fix.failed, worked].iter().any(|text| !is_one_line(text, COMMAND_BYTES)) {
        return None;
    }
    let text = format!("If {} fails with {}, run {} {when}.", code(&fix.failed), code(&fix.error), code(worked));
    let [failure, success] = fix.keys;
    let quotes =
        vec![session.quote("error", &fix.error, failure, fix.ts), session.quote("passed", worked, success, fix.ts)];
    let proposal = MemoryProposal::new(text).with_kind("workaround").with_quotes(quotes);
    Some(CandidateOccurrence::derived(Class::Workaround, failure, fix.ts, proposal))
}

/// Whether a line needs nothing that only its own session had, and stays in the project.
fn works_any_day(line: &str) -> bool {
    let is_outside = |to: &str| is_absolute(to.trim_start_matches(['"', '\''])) || to.starts_with(['~', '.']);
    is_one_line(line, COMMAND_BYTES)
        && !["$", "*", "[", "/tmp/", "|", ";"].iter().any(|sign| line.contains(sign))
        && !line.split("cd ").skip(1).any(is_outside)
}

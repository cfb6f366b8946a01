//! Tells whether a command ran tests, and how they ended.

use envelope::Outcome;
use shell::Joint;

use super::git::invocation;
use super::line::Line;
use super::runner::{may_run_tests, runs_tests};
use super::verdict::{self, Verdict};
use crate::{Call, TestRun};

/// Commands that prepare a run, and that seldom fail.
const PREPARATIONS: [&str; 9] = ["", "cd", "pushd", "export", "source", ".", "set", "unset", "echo"];
/// What a shell, a wrapper or a package manager says when it cannot start the runner, in lower case.
const NOT_STARTED: [&str; 14] = [
    "command not found",
    "not recognized as",
    "unrecognized subcommand",
    "unrecognized argument",
    "unknown option",
    "unknown command",
    "unexpected argument",
    "missing script",
    "script not found",
    "no rule to make target",
    ": no module named",
    "usage: ",
    "cd: ",
    ":cd:",
];
/// What marks the place where hooktrail or a harness left out the middle of an output.
const GAPS: [&str; 3] = ["\n[… ", " truncated", "(last "];

/// `previous` is the session's last test run so far.
pub(crate) fn test_run(call: &Call, line: &Line, previous: Option<&TestRun>) -> Option<TestRun> {
    let output = call.output.as_deref().unwrap_or_default();
    let named = line.commands.iter().rposition(|command| runs_tests(&command.words));
    let hook = |index| invocation(line, index).filter(|git| matches!(git.subcommand, "commit" | "push"));
    let index = named.or_else(|| {
        (0..line.commands.len()).find(|&index| may_run_tests(&line.commands[index].words) || hook(index).is_some())
    })?;
    let is_whole = line.filters(index).all(|filter| ["tee", "cat"].contains(&filter.program()))
        && !GAPS.iter().any(|gap| output.contains(gap));
    let verdict = verdict::read(output, is_whole);
    let runner = hook(index).map_or_else(|| line.spell(index), |git| format!("git {}", git.subcommand));
    let supersedes = |failed: &TestRun| {
        let runs_them_again = failed.runner == runner || is_gate(&line.commands[index].words);
        failed.outcome == Outcome::Failed && call.outcome.ok() != Some(false) && runs_them_again
    };
    let outcome = match (named, verdict.as_ref().filter(|verdict| verdict.is_unmistakable)) {
        (Some(_), _) => outcome(call, line, index, verdict.as_ref())?,
        // Only a runner's own summary shows that a script or a git hook ran tests.
        (None, Some(verdict)) => verdict.passed.into(),
        // It printed none, but the failure can no longer be said to stand.
        (None, None) => previous.is_some_and(supersedes).then_some(Outcome::Unknown)?,
    };
    // Nothing says which of several runners failed.
    let has_several = line.commands[..index].iter().any(|command| runs_tests(&command.words));
    Some(TestRun {
        command: line.text.into(),
        runner: if has_several && outcome == Outcome::Failed { line.spell_whole() } else { runner },
        outcome,
        summary: verdict.and_then(|verdict| verdict.summary).filter(|_| outcome.ok().is_some()),
        error: (outcome == Outcome::Failed || (outcome, call.outcome) == (Outcome::Unknown, Outcome::Failed))
            .then(|| verdict::first_error(output))
            .flatten(),
        call: call.id.clone(),
        key: call.key,
        ts: call.ts,
    })
}

/// Whether a command runs a script with a name that projects give to all their checks together.
fn is_gate(words: &[String]) -> bool {
    const NAMES: [&str; 6] = ["check", "validate", "verify", "ci", "precommit", "preflight"];
    let installs = |program: &String, name: &String| name == "ci" && program == "npm";
    matches!(words, [.., before, name] if NAMES.contains(&name.trim_end_matches(":all")) && !installs(before, name))
}

/// `None` if the runner never started.
fn outcome(call: &Call, line: &Line, index: usize, verdict: Option<&Verdict>) -> Option<Outcome> {
    let output = call.output.as_deref().unwrap_or_default();
    let is_last = index + 1 == line.commands.len();
    let is_theirs = is_last && is_only_prepared(line, index);
    Some(match (verdict, call.outcome) {
        (Some(verdict), _) if !verdict.passed => Outcome::Failed,
        // One suite's summary does not speak for those that never ran, or that were cut from the output.
        (_, Outcome::Interrupted) => Outcome::Interrupted,
        _ if output.lines().any(|line| line.starts_with("Ran 0 tests")) => Outcome::Unknown,
        (Some(_), Outcome::Failed) if is_theirs => Outcome::Unknown,
        (Some(verdict), _) if verdict.is_per_suite && is_cut_short(line, index, output) => Outcome::Unknown,
        (Some(_), _) => Outcome::Succeeded,
        (None, Outcome::Succeeded) if line.success_proves(index) => Outcome::Succeeded,
        (None, _) if matches!(call.exit_code, Some(126 | 127)) || never_started(output) => return None,
        (None, Outcome::Failed) if is_theirs && (output.is_empty() || verdict::shows_failure(output)) => {
            Outcome::Failed
        }
        (None, Outcome::Failed) if !output.is_empty() && !is_only_prepared(line, index) => return None,
        (None, _) => Outcome::Unknown,
    })
}

/// Whether nothing that comes before the runner is likely to have kept it from starting.
fn is_only_prepared(line: &Line, index: usize) -> bool {
    let mut chain = line.commands[..index].iter().rev().take_while(|command| command.then == Joint::And);
    chain.all(|command| PREPARATIONS.contains(&command.program()) || runs_tests(&command.words))
}

fn never_started(output: &str) -> bool {
    const MOST_LINES: usize = 24;
    let is_short = output.lines().nth(MOST_LINES).is_none();
    let says =
        |line: &str| !line.contains("Error: No") && NOT_STARTED.iter().any(|it| line.to_lowercase().contains(it));
    is_short && output.lines().any(says)
}

/// Whether `head` may have dropped the end of the output.
fn is_cut_short(line: &Line, index: usize, output: &str) -> bool {
    line.filters(index).filter(|filter| filter.program() == "head").any(|head| {
        let limit = head.words.iter().find_map(|word| word.trim_start_matches(['-', 'n']).parse().ok());
        output.lines().count() >= limit.unwrap_or(10) || GAPS.iter().any(|gap| output.contains(gap))
    })
}

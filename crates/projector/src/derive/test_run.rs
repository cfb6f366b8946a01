//! Tells whether a command ran tests, and how they ended.

use envelope::Outcome;
use shell::{Command, Joint};

use super::runner::runs_tests;
use super::{success_proves, verdict};
use crate::{Call, TestRun};

/// Commands that prepare a run, and that seldom fail.
const PREPARATIONS: [&str; 9] = ["", "cd", "pushd", "export", "source", ".", "set", "unset", "echo"];

pub(super) fn test_run(call: &Call, line: &str, commands: &[Command]) -> Option<TestRun> {
    let index = commands.iter().rposition(|command| runs_tests(&command.words))?;
    let output = call.output.as_deref().unwrap_or_default();
    let verdict = verdict::read(output);
    let outcome = match (&verdict, call.outcome) {
        (Some(verdict), _) if !verdict.passed => Outcome::Failed,
        // One suite's summary does not speak for those that never ran.
        (_, Outcome::Interrupted) => Outcome::Interrupted,
        (Some(_), _) => Outcome::Succeeded,
        (None, Outcome::Failed) if never_got_there(output) => return None,
        (None, Outcome::Succeeded) if success_proves(commands, index) => Outcome::Succeeded,
        (None, Outcome::Failed) if failure_is_theirs(commands, index) => Outcome::Failed,
        (None, _) => Outcome::Unknown,
    };
    Some(TestRun {
        command: line.into(),
        runner: commands[index].words.join(" "),
        outcome,
        summary: verdict.map(|verdict| verdict.summary),
        error: (outcome == Outcome::Failed).then(|| verdict::first_error(output)).flatten(),
        call: call.id.clone(),
        key: call.key,
        ts: call.ts,
    })
}

/// Whether nothing but tests can have made the line fail.
fn failure_is_theirs(commands: &[Command], index: usize) -> bool {
    let mut chain = commands[..index].iter().rev().take_while(|command| command.then == Joint::And);
    index + 1 == commands.len()
        && chain.all(|command| PREPARATIONS.contains(&command.program()) || runs_tests(&command.words))
}

fn never_got_there(output: &str) -> bool {
    let last = output.trim_end().lines().next_back().unwrap_or_default();
    last.starts_with("cd:") || last.contains(": cd: ") || last.contains(":cd:")
}

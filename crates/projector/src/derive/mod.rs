//! The facts that follow from calls and prompts.

mod commit;
mod runner;
mod test_run;
mod title;
mod verdict;

use envelope::{Action, Key, Outcome};
use shell::{Command, Joint};

pub(crate) use self::runner::{builds, runs_tests};
pub use self::title::is_substantial;
pub(crate) use self::title::{gist, title, typed_lines};
pub(crate) use self::verdict::first_error;
use crate::{Call, Commit, TestRun, Turn};

/// How far back in its turn the cause of a stated fact is looked for, which keeps a huge turn linear.
pub(crate) const CAUSE_REACH: usize = 256;

/// The test run and the commits of a call.
pub(crate) fn from_command(call: &Call) -> (Option<TestRun>, Vec<Commit>) {
    let ran = call.action == Action::Command && !matches!(call.outcome, Outcome::Denied | Outcome::Invalid);
    let Some(line) = call.target.as_deref().filter(|_| ran) else { return (None, Vec::new()) };
    let commands = shell::parse(line);
    (test_run::test_run(call, line, &commands), commit::commits(call, &commands))
}

/// The key of the call or prompt that one of `names` stands for.
pub(crate) fn cause(turn: &Turn, names: &[String]) -> Option<Key> {
    let calls = turn.calls.iter().rev().take(CAUSE_REACH).map(|call| (call.key, call.id.as_ref()));
    let prompts = turn.prompts.iter().rev().take(CAUSE_REACH).map(|prompt| (prompt.key, None));
    let things = calls.chain(prompts);
    names.iter().find_map(|name| {
        let key = name.parse::<Key>().ok();
        things.clone().find(|&(other, id)| Some(other) == key || id == Some(name)).map(|(key, _)| key)
    })
}

/// Whether the line can only have succeeded if the command at `index` ran and succeeded.
pub(crate) fn success_proves(commands: &[Command], index: usize) -> bool {
    let Some((last, chain)) = commands[index..].split_last() else { return false };
    let earlier = &commands[..index];
    let pipes_fail =
        earlier.iter().any(|set| set.program() == "set" && set.words.iter().any(|word| word == "pipefail"));
    let passes_on = |(at, command): (usize, &Command)| match command.then {
        Joint::And => true,
        Joint::Pipe => pipes_fail || chain[..at].iter().any(|before| before.then == Joint::And),
        _ => false,
    };
    earlier.last().is_none_or(|before| before.then != Joint::Or)
        && last.then != Joint::Background
        && chain.iter().enumerate().all(passes_on)
}

//! Finds what made a failed command work.

use std::collections::HashSet;

use envelope::{Action, Key, Outcome, Timestamp};
use serde::{Deserialize, Serialize};
use shell::Joint;

use super::error::printed_errors;
use super::line::Line;
use super::runner::{reads_only, unwrap};
use crate::text::is_one_line;
use crate::{Call, Session, Turn};

/// How many calls after a failure its fix is looked for.
pub(crate) const FIX_REACH: usize = 15;
/// What takes more is a piece of work, not a fix.
const MAX_COMMANDS: usize = 2;
const MAX_FILES: usize = 2;
/// A longer line is a script for one occasion.
const COMMAND_BYTES: usize = 200;

/// A command failed, and then it or a variant worked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// The error, as it was printed.
    pub error: String,
    /// The error without its paths, times and numbers.
    pub signature: Key,
    /// The command that failed.
    pub failed: String,
    /// The commands that were run before it worked.
    pub commands: Vec<String>,
    /// The files that were changed before it worked.
    pub files: Vec<String>,
    /// The command that worked, if it is not the same.
    pub variant: Option<String>,
    /// The citations of the failure and of the success.
    pub keys: [Key; 2],
    /// When it worked.
    pub ts: Timestamp,
}

/// A command line without the pipes, redirections and looking around that differ between two runs of it.
struct Attempt {
    /// Its working commands, as they can be pasted.
    text: String,
    /// Those of their words that say what is run.
    words: HashSet<String>,
    /// How many working commands it has.
    count: usize,
}

impl Attempt {
    fn of(session: &Session, call: &Call) -> Option<Self> {
        let text = call.target.as_deref().filter(|_| call.action == Action::Command)?;
        let line = Line::new(text, session.cwd.as_ref().map(|cwd| cwd.as_str()), call.folder.as_deref());
        let is_filter = |at: usize| at > 0 && line.commands[at - 1].then == Joint::Pipe;
        let working = Vec::from_iter(
            (0..line.commands.len()).filter(|&at| !is_filter(at) && !reads_only(&line.commands[at].words)),
        );
        let text = match working[..] {
            [] => return None,
            [only] => line.spell(only),
            _ => line.spell_whole(),
        };
        let words = working.iter().flat_map(|&at| unwrap(&line.commands[at].words));
        Some(Self {
            text,
            words: words.map(|word| shell::program_name(word).to_owned()).collect(),
            count: working.len(),
        })
    }

    /// Whether it does the job that `failed` was for. A word may give way to a longer form, or to any other if the
    /// error blames it. Otherwise the agent has moved on, as from `pnpm test` to `pnpm lint`.
    fn stands_for(&self, failed: &Self, error: &str) -> bool {
        let is_blamed =
            |word: &String| error.split([' ', '"', '\'', '`', ',']).any(|it| it.trim_end_matches(':') == word);
        let is_extended = |word: &String| self.words.difference(&failed.words).any(|new| new.starts_with(word));
        let mut dropped = failed.words.difference(&self.words);
        let is_unwrapped = failed.text.ends_with(&self.text);
        self.count >= failed.count && (is_unwrapped || dropped.clone().any(is_blamed) || dropped.all(is_extended))
    }

    fn is_like(&self, other: &Self) -> bool {
        let (fewer, shared) = (self.words.len().min(other.words.len()), self.words.intersection(&other.words).count());
        shared + 1 >= fewer && 2 * shared >= self.words.len().max(other.words.len()) || shared == fewer && shared > 1
    }
}

/// The failures in the turn at `index` that something short then fixed, in order.
pub fn fixes_in(session: &Session, index: usize) -> Vec<Fix> {
    let turn = &session.turns[index];
    let failures = turn.calls.iter().enumerate().filter(|(_, call)| call.outcome == Outcome::Failed);
    let fix = |(at, failure): (usize, &Call)| {
        let kept = session.turns[index + 1..].iter().filter(|next| !next.is_reverted());
        let later = [(turn, &turn.calls[at + 1..])].into_iter().chain(kept.map(|next| (next, &next.calls[..])));
        session.fix(failure, later.flat_map(|(turn, calls)| calls.iter().map(move |call| (turn, call))))
    };
    failures.filter(|_| !turn.is_reverted()).filter_map(fix).collect()
}

impl Session {
    /// The failures that something short then fixed, in order.
    pub fn fixes(&self) -> Vec<Fix> {
        (0..self.turns.len()).flat_map(|index| fixes_in(self, index)).collect()
    }

    fn fix<'a>(&self, failure: &Call, later: impl Iterator<Item = (&'a Turn, &'a Call)>) -> Option<Fix> {
        let errors = |call: &Call| {
            printed_errors(call.target.as_deref().unwrap_or_default(), call.output.as_deref().unwrap_or_default())
        };
        let error = (failure.action == Action::Command).then(|| errors(failure))?.into_iter().next()?;
        let failed = Attempt::of(self, failure)?;
        let (mut commands, mut files) = (Vec::new(), Vec::new());
        for (turn, call) in later.take(FIX_REACH).filter(|(_, call)| call.agent == failure.agent) {
            let Some(attempt) = Attempt::of(self, call) else {
                files.extend(turn.edits.iter().filter(|edit| edit.key == call.key).map(|edit| edit.path.clone()));
                continue;
            };
            // A pipe hides the exit status.
            let has_worked =
                call.outcome == Outcome::Succeeded && errors(call).iter().all(|it| it.signature != error.signature);
            match (attempt.is_like(&failed), has_worked) {
                (true, true) if !prepares(&attempt, &failed) => {
                    if !attempt.stands_for(&failed, &error.line) {
                        return None;
                    }
                    files.sort_unstable();
                    files.dedup();
                    let variant = Some(attempt.text).filter(|text| *text != failed.text);
                    let is_ordinary = commands.is_empty()
                        && (files.is_empty() && variant.is_none() || !files.is_empty() && error.is_in_source);
                    let is_short = commands.len() <= MAX_COMMANDS
                        && files.len() <= MAX_FILES
                        && commands.iter().chain(&variant).all(|text| is_one_line(text, COMMAND_BYTES));
                    let (keys, ts, signature) = ([failure.key, call.key], call.ts, error.signature);
                    let fix =
                        Fix { error: error.line, signature, failed: failed.text, commands, files, variant, keys, ts };
                    return (is_short && !is_ordinary).then_some(fix);
                }
                (_, true) => commands.push(attempt.text),
                // What was tried until then did not help.
                (true, false) => return None,
                (false, false) => {}
            }
        }
        None
    }
}

/// Whether a command that resembles the failed one only makes way for it, as `npm install` does for `npm start`.
fn prepares(attempt: &Attempt, failed: &Attempt) -> bool {
    const VERBS: [&str; 14] = [
        "install", "ci", "add", "update", "upgrade", "sync", "pull", "fetch", "generate", "migrate", "clean", "tidy",
        "login", "stash",
    ];
    attempt.words.difference(&failed.words).any(|word| VERBS.contains(&word.as_str()))
}

//! Reads commits from what git printed, or from the message of a quiet one.

use envelope::Outcome;
use shell::{Command, program_name};

use super::runner::{past_options, unwrap};
use super::success_proves;
use crate::{Call, Commit};

/// The subcommands that print `[branch sha] subject`.
const COMMITTING: [&str; 5] = ["commit", "cherry-pick", "revert", "merge", "rebase"];
const REFUSALS: [&str; 4] = ["nothing to commit", "nothing added to commit", "no changes added to commit", "fatal: "];

pub(super) fn commits(call: &Call, commands: &[Command]) -> Vec<Commit> {
    let gits: Vec<_> =
        commands.iter().enumerate().filter_map(|(at, command)| Some((at, committing(command)?))).collect();
    if gits.is_empty() {
        return Vec::new();
    }
    let output = call.output.as_deref().unwrap_or_default();
    let commit = |sha: Option<&str>, subject: &str| Commit {
        sha: sha.map(Into::into),
        subject: subject.into(),
        key: call.key,
        ts: call.ts,
    };
    let printed: Vec<_> =
        output.lines().filter_map(announced).map(|(sha, subject)| commit(Some(sha), subject)).collect();
    if !printed.is_empty() || call.outcome != Outcome::Succeeded {
        return printed;
    }
    let refused = REFUSALS.iter().any(|refusal| output.contains(refusal));
    let quiet = gits.into_iter().filter(|(_, words)| words[0] == "commit").filter_map(|(at, words)| {
        let proven = success_proves(commands, at);
        match subject(&words[1..], &commands[at]) {
            // A `git log` further along the line shows it.
            Some(subject) => (proven || (!refused && output.contains(&subject))).then(|| commit(None, &subject)),
            // Only the names of programs were stored.
            None => (proven && words.len() == 1 && output.is_empty()).then(|| commit(None, "")),
        }
    });
    quiet.collect()
}

impl Commit {
    /// Whether both are the same commit, though one may lack its hash or have it shortened.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (&self.sha, &other.sha) {
            (Some(one), Some(other)) => one.starts_with(other) || other.starts_with(one),
            _ => self.subject == other.subject && (!self.subject.is_empty() || self.key == other.key),
        }
    }
}

/// The words from git's subcommand on, if it makes commits.
fn committing(command: &Command) -> Option<&[String]> {
    let (_, rest) = unwrap(&command.words).split_first().filter(|(program, _)| program_name(program) == "git")?;
    let words = past_options(rest, "-C -c --git-dir --work-tree");
    let pretends = words.iter().any(|word| word == "--dry-run" || word == "--help");
    (COMMITTING.contains(&words.first()?.as_str()) && !pretends).then_some(words)
}

/// The hash and subject of `[main (root-commit) 1a2b3c4] Subject`.
fn announced(line: &str) -> Option<(&str, &str)> {
    let (inside, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_branch, sha) = inside.rsplit_once(' ')?;
    let is_sha = (7..=64).contains(&sha.len()) && sha.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_sha.then(|| (sha, subject.trim()))
}

fn subject(arguments: &[String], command: &Command) -> Option<String> {
    let message = arguments.iter().enumerate().find_map(|(at, word)| {
        let next = arguments.get(at + 1).map(String::as_str);
        match word.as_str() {
            "--message" => next,
            "-F" | "--file" if next == Some("-") => command.here_document.as_deref(),
            "-F-" | "--file=-" => command.here_document.as_deref(),
            _ => word.strip_prefix("--message=").or_else(|| {
                let attached =
                    word.strip_prefix('-')?.trim_start_matches(['a', 'q', 's', 'n', 'v']).strip_prefix('m')?;
                if attached.is_empty() { next } else { Some(attached) }
            }),
        }
    })?;
    // In `"$(cat <<'EOF' … EOF)"` the message starts on the second line; any other substitution is not known.
    let message = match message.strip_prefix("$(") {
        Some(script) => script.split_once('\n').filter(|(first, _)| first.contains("<<"))?.1,
        None => message,
    };
    message.lines().map(str::trim).find(|line| !line.is_empty()).map(Into::into)
}

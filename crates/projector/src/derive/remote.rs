//! Reads pushes and pull requests from what a call printed.

use envelope::{Action, Outcome};

use super::git::Invocation;
use super::line::Line;
use crate::{Call, PullRequest, Push};

/// What precedes the number in the address of a pull request, on the common forges.
const PATHS: [&str; 5] = ["/pull/", "/pulls/", "/merge_requests/", "/pull-requests/", "/pullrequest/"];

pub(super) fn push(call: &Call, line: &Line, run: &Invocation) -> Option<Push> {
    let deletes = |word: &String| word.starts_with(':') || ["--delete", "-d", "-n"].contains(&word.as_str());
    if run.subcommand != "push" || run.arguments.iter().any(deletes) {
        return None;
    }
    let output = call.output.as_deref().unwrap_or_default();
    let branch = output.lines().find_map(updated_branch);
    let is_refused =
        ["Everything up-to-date", "rejected]", "failed to push", "[new tag]"].iter().any(|it| output.contains(it));
    let is_proven = call.outcome == Outcome::Succeeded && line.success_proves(run.index) && !is_refused;
    let named = run.arguments.iter().filter(|word| !word.starts_with('-')).nth(1).and_then(|to| to.rsplit(':').next());
    let named = named.filter(|name| *name != "HEAD" && !name.contains('$'));
    let is_proven = is_proven && !run.arguments.iter().any(|word| word == "--tags");
    (branch.is_some() || is_proven).then(|| Push {
        branch: branch.or(named).map(Into::into),
        key: call.key,
        ts: call.ts,
    })
}

/// The remote's branch in `1a2b3c4..5d6e7f8  main -> main` or `* [new branch]  fix -> fix`. A fetch prints such
/// lines too, with `origin/` in front of the same name.
fn updated_branch(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(" -> ")?;
    let (summary, local) = before.trim().rsplit_once(' ')?;
    let remote = after.split(' ').next()?;
    let is_fetch = remote == "FETCH_HEAD" || remote.strip_suffix(local).is_some_and(|rest| rest.ends_with('/'));
    ((summary.contains("..") || summary.contains("[new branch]")) && !is_fetch).then_some(remote)
}

/// The pull request that a call opened, by a command such as `gh pr create` or by an MCP tool.
pub(crate) fn pull_request(call: &Call, line: Option<&Line>) -> Option<PullRequest> {
    let creates =
        |words: &[String]| words.windows(2).any(|pair| ["pr", "mr"].contains(&&*pair[0]) && pair[1] == "create");
    let by_tool = || ["create_pull_request", "create_merge_request"].iter().any(|name| call.name.ends_with(name));
    let opens = match line {
        Some(line) => line.commands.iter().any(|command| creates(&command.words)),
        None => call.action == Action::Other && call.outcome == Outcome::Succeeded && by_tool(),
    };
    let output = call.output.as_deref().filter(|_| opens)?;
    let words = output.split(|c: char| c.is_whitespace() || "\"'<>()\\,".contains(c));
    let mut addresses = words.filter(|word| is_address(word));
    // A command prints the new address last, and a tool before the description, which may name others.
    let url = if line.is_some() { addresses.next_back() } else { addresses.next() }?;
    Some(PullRequest { url: url.into(), key: call.key, ts: call.ts })
}

fn is_address(word: &str) -> bool {
    let before_number = word.trim_end_matches(|c: char| c.is_ascii_digit());
    word.starts_with("http")
        && !word.contains("://api.")
        && before_number.len() < word.len()
        && PATHS.iter().any(|path| before_number.ends_with(path))
}

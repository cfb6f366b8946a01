//! The facts that follow from calls and prompts.

mod chore;
mod commit;
mod error;
mod fix;
mod git;
mod line;
mod project_command;
mod remark;
mod remote;
mod runner;
mod scope;
mod test_run;
mod title;
mod verdict;

use envelope::{Action, Key, Outcome};
use shell::Joint;

pub(crate) use self::chore::Chore;
pub(crate) use self::commit::same_hash;
pub use self::error::{PrintedError, lasting_words, printed_errors};
pub(crate) use self::fix::FIX_REACH;
pub use self::fix::{Fix, fixes_in};
pub(crate) use self::git::Git;
pub(crate) use self::line::{Line, from_folder};
pub use self::project_command::{CommandRun, command_runs};
pub(crate) use self::remark::{finding, intention};
pub(crate) use self::remote::pull_request;
pub(crate) use self::runner::runs_tests;
pub(crate) use self::scope::{TEST_REACH, is_selective, unresolved_failure};
pub(crate) use self::test_run::test_run;
pub use self::title::is_substantial;
pub(crate) use self::title::{gist, is_command, plan_heading, title, typed_lines};
pub use self::verdict::first_error;
use crate::{Call, Turn};

/// How far back in its turn the cause of a stated fact is looked for, which keeps a huge turn linear.
pub(crate) const CAUSE_REACH: usize = 256;
/// Programs that exit with 1 when they find nothing.
const SEARCHES: [&str; 10] = ["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "pgrep", "findstr", "ugrep"];
/// Programs that put no lines of their own into the files that they are given.
const READERS: [&str; 9] = ["cat", "head", "tail", "nl", "wc", "ls", "diff", "git", "pytest"];

/// The command line of a call that got as far as running.
pub(crate) fn command_line(call: &Call) -> Option<&str> {
    let ran = call.action == Action::Command && !matches!(call.outcome, Outcome::Denied | Outcome::Invalid);
    call.target.as_deref().filter(|_| ran)
}

/// Whether a line's only failure is that the search at its end had no match.
pub(crate) fn found_nothing(call: &Call, line: &Line) -> bool {
    let Some((last, earlier)) = line.commands.split_last() else { return false };
    let is_search = match runner::unwrap(&last.words) {
        [git, grep, ..] if git == "git" => grep == "grep",
        words => words.first().is_some_and(|program| SEARCHES.contains(&shell::program_name(program))),
    };
    // Otherwise what it printed may be the error of a command that came before.
    let stands_alone = earlier.last().is_none_or(|before| before.then == Joint::Sequence);
    let is_silent = matches!(call.output.as_deref().unwrap_or_default().trim(), "" | "0");
    is_search && call.exit_code == Some(1) && (stands_alone || is_silent)
}

/// Whether a call names a file other than to show it.
pub(crate) fn may_write(call: &Call, file: &str) -> bool {
    let names = |text: &String| text.contains(crate::path::name(file));
    let Some(line) = command_line(call) else { return call.target.iter().any(names) };
    shell::parse(line).iter().any(|command| {
        let words = runner::unwrap(&command.words);
        let only_reads = match words.first().map_or("", |program| shell::program_name(program)) {
            "sed" | "awk" => !words.iter().any(|word| word.starts_with("-i") || word.starts_with("--in-place")),
            program => READERS.contains(&program) || SEARCHES.contains(&program),
        };
        command.redirects.iter().any(names) || !only_reads && words.iter().chain(&command.here_document).any(names)
    })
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

/// Whether a harness's own tool only keeps the plan or the to-dos, asks the user or finds tools. Other lines tell that.
pub(crate) fn is_bookkeeping(tool: &str) -> bool {
    let name = tool.to_lowercase();
    !name.contains("__")
        && ["todo", "task", "plan", "question", "user_input", "toolsearch"].iter().any(|word| name.contains(word))
}

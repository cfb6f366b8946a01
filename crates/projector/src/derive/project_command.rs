//! The commands that build, test, check or run a project, as opposed to those that look around in it.

use envelope::{Key, Outcome, Timestamp};
use shell::{Command, Joint, program_name};

use super::runner::{operands, unwrap};
use super::{Chore, Line, command_line, first_error};
use crate::text::is_one_line;
use crate::{Call, Session, Turn};

const COMMAND_BYTES: usize = 160;
/// Keeps a huge line linear.
const MOST_IN_A_LINE: usize = 16;
/// Programs that work alike in every project.
const EVERYDAY: &str = "[ [[ . ag awk base64 basename break case cat cd chmod chown cmp comm continue cp curl cut date \
    df diff dig dirname disown du echo egrep env esac eval exit export false fd file find for gh git grep head history \
    jq kill killall ln local ls lsof md5 md5sum mkdir mktemp mv netstat nl nslookup nvm od open openssl perl pgrep \
    pkill popd printenv printf ps pushd pwd read readlink realpath return rg rm rmdir sed seq set sha256sum shasum \
    sleep sort source ss stat strings tail tar tee test touch tr trap tree true type uname uniq unset unzip wait wc \
    wget where which whoami xargs xxd yq";
/// Arguments with which a program runs code written for the occasion, or only describes itself.
const ONE_OFF: [&str; 8] = ["-", "-c", "-e", "--eval", "-h", "--help", "-v", "--version"];

/// A run of a project's command whose result is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandRun {
    /// As it can be pasted in the session's folder.
    pub command: String,
    /// Its program and subcommand, which it shares with runs on other files or with other options.
    pub kind: String,
    /// Whether it worked.
    pub worked: bool,
    /// When it began.
    pub ts: Timestamp,
    pub(crate) key: Key,
    pub(crate) chore: Option<Chore>,
}

/// A turn's runs of the project's commands, in order.
pub fn command_runs(session: &Session, turn: &Turn) -> Vec<CommandRun> {
    let (home, mut runs) = (session.cwd.as_ref().map(|cwd| cwd.as_str()), Vec::new());
    let tests = std::collections::HashMap::<_, _>::from_iter(turn.test_runs.iter().map(|run| (run.key, run)));
    for (call, text) in turn.calls.iter().filter_map(|call| Some((call, command_line(call)?))) {
        let line = Line::new(text, home, call.folder.as_deref());
        let is_filter = |index: usize| line.commands[..index].last().is_some_and(|it| it.then == Joint::Pipe);
        let own = (0..line.commands.len()).filter(|index| !is_filter(*index));
        let own = Vec::from_iter(own.filter_map(|index| Some((index, kind(&line.commands[index])?))));
        for (index, kind) in own.iter().take(MOST_IN_A_LINE).cloned() {
            let command = line.spell(index);
            // A runner's verdict beats the exit status of the pipe that it was in.
            let worked = match tests.get(&call.key).filter(|run| run.runner == command) {
                Some(run) => run.outcome.ok(),
                None => result(call, &line, index, own.len() == 1),
            };
            let worked = worked.filter(|_| is_reusable(&command));
            let chore = worked.and_then(|_| Chore::of(&line.commands[index].words));
            runs.extend(worked.map(|worked| CommandRun { command, kind, worked, ts: call.ts, key: call.key, chore }));
        }
    }
    runs
}

fn kind(command: &Command) -> Option<String> {
    let (program, arguments) = unwrap(&command.words).split_first()?;
    let program = program_name(program);
    let operands = operands(arguments);
    let is_one_off = arguments
        .first()
        .is_some_and(|first| ONE_OFF.contains(&first.as_str()) && (first != "-v" || operands.is_empty()))
        || arguments.iter().any(|argument| argument == "--help");
    let is_name = program.starts_with(|c: char| c.is_alphanumeric() || c == '-');
    if !is_name || is_one_off || command.here_document.is_some() || EVERYDAY.split(' ').any(|it| it == program) {
        return None;
    }
    let is_subcommand = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase() || "-:_2".contains(c));
    let subcommand = operands.into_iter().find(|word| *word != "run").filter(is_subcommand);
    Some([program].into_iter().chain(subcommand).collect::<Vec<_>>().join(" "))
}

/// Whether the command at `index` worked, if the call shows that.
fn result(call: &Call, line: &Line, index: usize, is_alone: bool) -> Option<bool> {
    let last = index + line.filters(index).count();
    let output = call.output.as_deref().unwrap_or_default();
    match call.outcome {
        Outcome::Succeeded if line.success_proves(index) => Some(true),
        // Behind `| tail` only the output tells, and a filter that picks lines may have hidden the error.
        Outcome::Succeeded if line.success_proves(last) && line.filters(index).all(|it| it.program() == "tail") => {
            let hints_at_failure =
                ["error", "fail", "not found"].iter().any(|word| output.to_lowercase().contains(word));
            if first_error(output).is_some() { is_alone.then_some(false) } else { (!hints_at_failure).then_some(true) }
        }
        Outcome::Failed if is_alone && index + 1 == line.commands.len() => Some(false),
        _ => None,
    }
}

/// Whether it is whole, and needs nothing that only its own session had.
fn is_reusable(command: &str) -> bool {
    is_one_line(command, COMMAND_BYTES)
        && !["$", "`", "/tmp", "…", "[REDACTED", ";", "|"].iter().any(|it| command.contains(it))
}

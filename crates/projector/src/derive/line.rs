//! A command line that an agent ran: where each of its commands ran, and what its exit status proves.

use std::borrow::Cow;

use shell::{Command, Joint};

use crate::path;

/// Commands that set the scene for those that follow.
const SETTINGS: [&str; 6] = ["", "export", "source", ".", "unset", "nvm"];

pub(crate) struct Line<'a> {
    pub text: &'a str,
    pub commands: Vec<Command>,
    /// The folder that the session began in, which shown commands start from.
    home: Option<&'a str>,
    /// The folder that the line starts in.
    start: Option<&'a str>,
}

impl<'a> Line<'a> {
    pub(crate) fn new(text: &'a str, home: Option<&'a str>, start: Option<&'a str>) -> Self {
        Self { text, commands: shell::parse(text), home, start: start.or(home) }
    }

    /// Whether the line can only have succeeded if the command at `index` ran and succeeded.
    pub(crate) fn success_proves(&self, index: usize) -> bool {
        let Some((last, chain)) = self.commands[index..].split_last() else { return false };
        let earlier = &self.commands[..index];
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

    /// The commands that the output of the one at `index` is piped through.
    pub(super) fn filters(&self, index: usize) -> impl Iterator<Item = &Command> {
        self.commands[index..].windows(2).take_while(|pair| pair[0].then == Joint::Pipe).map(|pair| &pair[1])
    }

    /// The folder that the command at `index` ran in, unless only the shell knew it.
    pub(super) fn folder(&self, index: usize) -> Option<String> {
        let mut folder = path::resolve(None, self.start.unwrap_or_default());
        for command in self.commands[..index].iter().filter(|command| moves(command)) {
            if self.is_followed_by_substitution(command) {
                return None;
            }
            // The `pointer` level keeps a `cd` without its folder.
            if command.words == ["cd"] {
                continue;
            }
            let to = command.words.get(1).filter(|to| !to.contains(['$', '`', '*']) && !to.starts_with(['~', '-']))?;
            folder = path::resolve(Some(folder.as_str()).filter(|from| !from.is_empty()), to);
        }
        Some(folder)
    }

    /// The command at `index` as it can be pasted in the session's folder: as written, after the `cd` and the
    /// variables that it ran with. Where it cannot be told apart from the rest, it is the whole line.
    pub(crate) fn spell(&self, index: usize) -> String {
        let written = |command: &Command| self.text.get(command.span.clone()).unwrap_or_default();
        let is_setting = |command: &&Command| SETTINGS.contains(&command.program()) && !command.span.is_empty();
        // A setting may name a path, which a later `cd` would change if it were put first.
        let moves_later = self.commands[..index].iter().skip_while(|it| !is_setting(it)).any(moves);
        let Some(folder) = self.folder(index).filter(|_| self.stands_alone(index) && !moves_later) else {
            return self.spell_whole();
        };
        let mut parts = Vec::from_iter(cd(self.home, &folder));
        parts.extend(self.commands[..index].iter().filter(is_setting).map(|command| written(command).to_owned()));
        parts.push(written(&self.commands[index]).replace("\\\n", ""));
        parts.join(" && ")
    }

    pub(super) fn spell_whole(&self) -> String {
        from_folder(self.home, self.start, self.text.trim()).into_owned()
    }

    /// Whether no subshell, substitution, loop or here-document comes before the end of the command at `index`.
    fn stands_alone(&self, index: usize) -> bool {
        let mut from = 0;
        self.commands[..=index].iter().all(|command| {
            let gap = self.text.get(std::mem::replace(&mut from, command.span.end)..command.span.start);
            let is_plain =
                |gap: &str| !gap.contains(['(', ')', '`', '{']) && !gap.split_whitespace().any(|w| w == "do");
            command.here_document.is_none() && gap.is_some_and(is_plain)
        }) && !self.is_followed_by_substitution(&self.commands[index])
    }

    /// An unquoted substitution is parsed as a command of its own, though it is an argument.
    fn is_followed_by_substitution(&self, command: &Command) -> bool {
        self.text[command.span.end..].trim_start_matches(' ').starts_with(['`', '$', '('])
    }
}

fn moves(command: &Command) -> bool {
    matches!(command.program(), "cd" | "pushd" | "popd")
}

/// A whole line that started in `folder`, as it can be pasted in `home`.
pub(crate) fn from_folder<'t>(home: Option<&str>, folder: Option<&str>, line: &'t str) -> Cow<'t, str> {
    let moves_itself = line.strip_prefix("cd ").is_some_and(|to| path::is_absolute(to.trim_start_matches(['"', '\''])));
    match folder.filter(|_| !moves_itself).and_then(|folder| cd(home, &path::resolve(None, folder))) {
        Some(cd) => format!("{cd} && {line}").into(),
        None => line.into(),
    }
}

/// The command that leads from `home` to `folder`, if they differ.
fn cd(home: Option<&str>, folder: &str) -> Option<String> {
    let home = path::resolve(None, home.unwrap_or_default());
    let to = if home.is_empty() { folder } else { path::below(&home, folder).unwrap_or(folder) };
    let to = shlex::try_quote(to).ok().filter(|_| folder != home)?;
    Some(format!("cd {to}"))
}

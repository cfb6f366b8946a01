//! The command that a hook runs. It is also the mark of ownership, since a harness may drop any key it does not know.

use camino::{Utf8Path, Utf8PathBuf};

use crate::Error;

const IGNORE_FAILURE: &str = " 2>/dev/null || true";
/// PowerShell runs a quoted path only after this.
pub(crate) const CALL: &str = "& ";

/// The shell command that hands one event of a harness to `program`.
pub(crate) fn command_line(program: &Utf8Path, event: &str, harness: &str) -> Result<String, Error> {
    // Every Windows shell takes forward slashes, and Git Bash takes nothing else unquoted.
    let path = if cfg!(windows) { program.as_str().replace('\\', "/") } else { program.to_string() };
    match shlex::try_quote(&path) {
        Ok(quoted) if is_hooktrail(program) => Ok(format!("{quoted} hook {event} --harness={harness}")),
        _ => Err(Error::Program(program.to_owned())),
    }
}

/// A command that cannot fail, even if its program is gone. In PowerShell that gives status 1, which only warns.
pub(crate) fn never_failing(command: String) -> String {
    if cfg!(windows) { format!("{CALL}{command}") } else { command + IGNORE_FAILURE }
}

/// The program of a command that is hooktrail's own. One that the user wrapped or added to is the user's.
pub(crate) fn own_program(command: &str, harness: &str) -> Option<Utf8PathBuf> {
    let words = shlex::split(command.strip_suffix(IGNORE_FAILURE).or(command.strip_prefix(CALL)).unwrap_or(command))?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (program, named) = match words[..] {
        [program, "hook", _, "--harness", named] => (program, named),
        [program, "hook", _, flag] => (program, flag.strip_prefix("--harness=")?),
        _ => return None,
    };
    (named == harness && is_hooktrail(program.into())).then(|| program.into())
}

/// Whether the file's name marks it as hooktrail.
pub(crate) fn is_hooktrail(program: &Utf8Path) -> bool {
    program.file_name().is_some_and(|name| name.starts_with("hooktrail"))
}

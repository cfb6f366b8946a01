//! What Copilot CLI's tools do, and how their results read.

use envelope::{Action, Change, Outcome};

use crate::Detail;
use crate::call::{Call, Ending};
use crate::json::Raw;
use crate::toolbox::Tool;

pub(super) fn call(id: &str, name: &str, arguments: Raw, detail: Detail) -> Call {
    let name = own_name(name, arguments);
    let tool = match name {
        "bash" | "powershell" => Tool::Shell,
        "view" => Tool::Read,
        "create" | "edit" | "apply_patch" => Tool::Edit,
        "grep" | "rg" | "glob" => Tool::Search,
        "web_fetch" | "web_search" => Tool::Web,
        "task" => Tool::Agent,
        "read_bash" | "read_powershell" | "read_agent" | "session_store_sql" | "skill" => Tool::Muted,
        "str_replace_editor" => Tool::Opaque,
        _ if name.starts_with("hooktrail-") => Tool::Muted,
        _ => Tool::Other,
    };
    tool.call(id, name, arguments, detail)
}

/// A hook from Claude Code's settings is given Claude Code's name for the tool.
fn own_name<'a>(name: &'a str, arguments: Raw) -> &'a str {
    match name {
        "Bash" => "bash",
        "Read" => "view",
        "Write" => "create",
        "Edit" if arguments.0.starts_with("\"***") => "apply_patch",
        "Edit" => "edit",
        "Grep" => "grep",
        "Glob" => "glob",
        "WebFetch" => "web_fetch",
        "WebSearch" => "web_search",
        "Agent" => "task",
        _ => name,
    }
}

/// Reads what Copilot CLI calls a success, which any command that ran is.
pub(super) fn success<'a>(call: &mut Call, text: &'a str) -> Ending<'a> {
    if let ([file], true) = (call.changes.as_mut_slice(), text.starts_with("Created file ")) {
        file.change = Change::Created;
    }
    match exit(text) {
        _ if call.action != Action::Command => Ending::new(Outcome::Succeeded, text),
        Some((output, code)) => Ending::exited(code, output),
        None => Ending::new(Outcome::Unknown, text),
    }
}

/// The text of a command that has ended closes with `<shellId: 0 completed with exit code 1>`.
fn exit(text: &str) -> Option<(&str, i64)> {
    let (output, note) = text.trim_end().strip_suffix('>')?.rsplit_once('<')?;
    Some((output, note.rsplit_once(" with exit code ")?.1.parse().ok()?))
}

pub(super) fn failure<'a>(call: &Call, code: &str, text: &'a str) -> Ending<'a> {
    let outcome = match code {
        "denied" | "rejected" => Outcome::Denied,
        _ if text == format!("Tool '{}' does not exist.", call.tool) => Outcome::Invalid,
        _ => Outcome::Failed,
    };
    Ending::new(outcome, text)
}

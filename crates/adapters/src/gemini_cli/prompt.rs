//! Tells what the user typed from what Gemini CLI says in the user's role.

use crate::speaker::Said;
use crate::text::{starts_with_any, without_elements};

const WRAPPERS: &[&str] = &["hook_context", "session_context", "system_note"];
/// The contents of the files that a prompt names with `@` follow this.
const REFERENCES: &str = "\n--- Content from referenced files ---";
const NOTICES: &[&str] = &[
    "System: Potential loop detected",
    "System: Please continue.",
    "[System: You ",
    "This is the Gemini CLI. We are setting up the context",
    "- **Workspace Directories:**",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:\n```",
    "User has manually exited Plan Mode.",
    "Plan approved. Switching to ",
];

/// Who speaks in a text, unless it is only context.
pub(super) fn read(text: &str) -> Option<Said> {
    let typed = text.split_once(REFERENCES).map_or(text, |(typed, _)| typed);
    Said::read(&without_elements(typed, WRAPPERS)).filter(|said| !starts_with_any(&said.text, NOTICES))
}

/// Whether it is the description of the workspace that opens every history.
pub(super) fn is_context(text: &str) -> bool {
    text.trim_start().starts_with("<session_context>")
}

/// Whether it is the summary that takes the place of a compressed history.
pub(super) fn is_summary(text: &str) -> bool {
    starts_with_any(text.trim_start(), &["<state_snapshot>", "<scratchpad>", "```"])
        && text.contains("</state_snapshot>")
}

//! Tells what the user typed from what Gemini CLI says in the user's role.

use crate::text::{replace_elements, starts_with_any, tidy_prompt};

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

/// The user's own words, if there are any.
pub(super) fn words(text: &str) -> Option<String> {
    let typed = text.split_once(REFERENCES).map_or(text, |(typed, _)| typed);
    tidy_prompt(&replace_elements(typed, WRAPPERS, |_, _| "")).filter(|words| !starts_with_any(words, NOTICES))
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

//! Finds prompts and responses in Codex's messages, each of which may be written in up to three forms.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::wire::{Item, Notes};
use crate::scope::remember;
use crate::text::{fingerprint, replace_elements, starts_with_any, tidy_prompt};

const WRAPPERS: &[&str] = &[
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "hook_prompt",
    "user_shell_command",
    "user_action",
    "subagent_notification",
    "skill",
    "system-reminder",
];

/// How the texts start that Codex sends the model in the user's name.
const NOTICES: &[&str] = &[
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "You were originally given instructions from a user",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Warning: Your account was flagged",
];

/// The person's words, the same from a hook as from any form in a rollout.
pub(super) fn words(text: &str) -> Option<String> {
    // Editors put their open files and selection in front, under headings.
    let request = text.split_once("## My request for Codex:").filter(|_| text.trim_start().starts_with('#'));
    let text = request.map_or(text, |(_, request)| request);
    tidy_prompt(&replace_elements(text, WRAPPERS, |_, _| "")).filter(|text| !starts_with_any(text, NOTICES))
}

/// The person's words in a message that the model saw, most of which are Codex's own.
pub(super) fn words_for_model(message: &Item) -> Option<String> {
    let (mut parts, notes) = (message.content.texts(), message.passthrough.get::<Notes>());
    let is_labelled = notes.kinds.len() == parts.len();
    let mut kinds = notes.kinds.iter();
    parts.retain(|part| match kinds.next().filter(|kind| is_labelled && *kind != "unknown") {
        Some(kind) => kind == "user.text" && !is_image_label(part),
        // If a person did type a bare element, the other forms say so.
        None => !is_image_label(part) && !is_one_element(part.trim()) && !starts_with_any(part, NOTICES),
    });
    parts.retain(|part| !part.is_empty());
    words(&parts.join("\n"))
}

fn is_image_label(part: &str) -> bool {
    starts_with_any(part, &["<image>", "<image ", "</image>"])
}

fn is_one_element(text: &str) -> bool {
    let name = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    let closed = text.strip_suffix('>').and_then(|rest| rest.rsplit_once("</"));
    name.zip(closed).is_some_and(|(name, (_, closed))| closed.starts_with(name))
}

/// One of the ways in which a rollout records a message.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// A `response_item`: what the model saw or wrote.
    Model = 1,
    /// A `user_message` or `agent_message` event.
    Event = 2,
    /// An `item_completed` event.
    Item = 4,
}

/// The fingerprints of a turn's messages, each with the forms that it has come in.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Seen(VecDeque<(u32, u8)>);

impl Seen {
    /// Whether this is a new message. The same text in the same form was said again.
    pub(super) fn is_new(&mut self, text: &str, form: Form) -> bool {
        let (print, form) = (fingerprint(text), form as u8);
        match self.0.iter_mut().rfind(|(seen, forms)| *seen == print && forms & form == 0) {
            Some((_, forms)) => {
                *forms |= form;
                false
            }
            None => {
                remember(&mut self.0, (print, form));
                true
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

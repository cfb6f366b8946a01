//! Finds prompts and responses in Codex's messages, each of which may be written in up to three forms.

use std::collections::VecDeque;

use envelope::Author;
use serde::{Deserialize, Serialize};

use super::wire::{Item, Notes};
use crate::scope::remember;
use crate::speaker::Said;
use crate::text::{Element, fingerprint, starts_with_any, tidy, without_elements};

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

/// How the texts start that hand the agent its own plan.
const PLAN_ORDERS: [(&str, &str); 2] = [
    ("PLEASE IMPLEMENT THIS PLAN:", "PLEASE IMPLEMENT THIS PLAN:"),
    ("A previous agent produced the plan below", "through implementation and verification."),
];

/// Who speaks in a text, the same from a hook as from any form in a rollout.
pub(super) fn read(text: &str) -> Option<Said> {
    let text = without_elements(request(text).unwrap_or(text), WRAPPERS);
    let said = Said::read(&text).filter(|said| !starts_with_any(&said.text, NOTICES))?;
    if let Some((order, end)) = PLAN_ORDERS.iter().find(|(order, _)| said.text.starts_with(order))
        && let Some((_, plan)) = said.text.split_once(end)
    {
        return Said::plan(order, plan);
    }
    if said.text.starts_with("Generate a file named AGENTS.md that serves as a contributor guide") {
        return Said::by(said.author, "/init");
    }
    if said.text.starts_with("Automation: ") && said.text.contains("\nAutomation ID: ") {
        return Said::by(Author::Agent, &said.text);
    }
    match split_at_request(&said.text) {
        Some((front, request)) if are_comments(front) => Said::by(said.author, &format!("{request}\n\n{front}")),
        // Attached files alone ask for nothing.
        Some((front, "")) => Said::notice(front.trim_start_matches(['#', ' '])),
        Some((_, request)) => Said::by(said.author, request),
        None => Some(said),
    }
}

fn request(text: &str) -> Option<&str> {
    let (front, request) = split_at_request(text)?;
    (!request.is_empty() && !are_comments(front)).then_some(request)
}

/// Whether what stands before the request is the user's comments on a diff or a page.
fn are_comments(front: &str) -> bool {
    front.trim_start().lines().next().is_some_and(|heading| heading.ends_with(" comments:"))
}

/// Editors put their open files, attachments and guidelines in front of the request, under headings.
fn split_at_request(text: &str) -> Option<(&str, &str)> {
    let (front, rest) = text.split_once("## My request").filter(|_| text.trim_start().starts_with('#'))?;
    let (heading, request) = rest.split_once(':')?;
    (!heading.contains('\n')).then(|| (front, request.trim()))
}

/// What wakes the agent in a message that only the model saw: a hook's feedback, or a subagent's end.
pub(super) fn notice(text: &str) -> Option<Said> {
    match Element::whole(text)? {
        Element { name: "hook_prompt", body, .. } => Said::notice(body),
        Element { name: "subagent_notification", .. } => Said::by(Author::Harness, "A subagent reported back."),
        _ => None,
    }
}

/// What the agent said, without a plan, which has an item of its own.
pub(super) fn response(text: &str) -> Option<String> {
    tidy(&without_elements(text, &["proposed_plan"]))
}

/// What another harness's agent said, without the calls and results that an import writes into its messages.
pub(super) fn imported_response(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("[external_agent_tool_") {
        kept.push_str(before);
        let end = rest.split_once("[/external_agent_tool_").and_then(|(_, end)| end.split_once(']'));
        text = end.map_or("", |(_, after)| after);
    }
    (kept + text).replace("<EXTERNAL SESSION IMPORTED>", "")
}

/// The summary in a compaction's message, without the preamble.
pub(super) fn summary(text: &str) -> &str {
    let after = text.split_once("assist with your own analysis:").filter(|_| starts_with_any(text, NOTICES));
    after.map_or(text, |(_, summary)| summary)
}

/// The parts that someone sent of a message that the model saw. Most such messages are Codex's own.
pub(super) fn sent_text(message: &Item) -> String {
    let (mut parts, notes) = (message.content.texts(), message.passthrough.get::<Notes>());
    let is_labelled = notes.kinds.len() == parts.len();
    let mut kinds = notes.kinds.iter();
    parts.retain(|part| match kinds.next().filter(|kind| is_labelled && *kind != "unknown") {
        Some(kind) => kind == "user.text" && !is_image_label(part),
        // If a person did type a bare element, the other forms say so.
        None => !is_image_label(part) && !is_one_element(part.trim()) && !starts_with_any(part, NOTICES),
    });
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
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
    /// The objective of a goal.
    Goal = 8,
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

//! Turns as a document's text, in the two forms that Hindsight's own hooks send.

use capture::internal::{HindsightSettings, Role};
use envelope::{Action, Timestamp};
use projector::{Call, Turn};
use serde::Serialize;

/// What recall hooks put into a conversation. Storing it again would have the bank feed on itself.
const INJECTED: [&str; 3] = ["hindsight_memories", "relevant_memories", adapters::BRIEFING_TAG];
const MAX_RESULT_CHARS: usize = 2000;

pub(super) struct Content {
    pub text: String,
    pub messages: usize,
    pub started: Timestamp,
}

#[derive(Serialize)]
struct Message<'a> {
    role: Role,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: String },
    ToolUse { name: &'a str, input: Input },
    ToolResult { content: String, is_error: bool },
}

#[derive(Serialize)]
struct Input {
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Content {
    /// `None` if the turns hold nothing to send.
    pub(super) fn of(turns: &[Turn], settings: &HindsightSettings) -> Option<Self> {
        let kept = turns.iter().filter(|turn| !turn.is_reverted());
        let mut messages: Vec<_> = kept.flat_map(|turn| messages(turn, settings.tool_calls)).collect();
        messages.retain(|message| settings.roles.contains(&message.role) && !message.content.is_empty());
        let text = match settings.tool_calls {
            true => serde_json::to_string(&messages).ok()?,
            false => Vec::from_iter(messages.iter().map(Message::as_text)).join("\n\n"),
        };
        (!messages.is_empty()).then_some(Self { text, messages: messages.len(), started: turns.first()?.started })
    }
}

impl Message<'_> {
    fn as_text(&self) -> String {
        let role = if self.role == Role::User { "user" } else { "assistant" };
        let texts = self.content.iter().filter_map(|block| match block {
            // Quoted text must not pass for another speaker's.
            Block::Text { text } => Some(text.replace("[role:", "[role :").replace(":end]", " :end]")),
            _ => None,
        });
        format!("[role: {role}]\n{}\n[{role}:end]", Vec::from_iter(texts).join("\n\n"))
    }
}

fn messages(turn: &Turn, tool_calls: bool) -> impl Iterator<Item = Message<'_>> {
    let said = |text: &str| own_words(text).map(|text| Block::Text { text });
    let prompts = turn.prompts.iter().filter(|prompt| !prompt.reverted);
    let asked = prompts.map(move |prompt| Message { role: Role::User, content: Vec::from_iter(said(&prompt.text)) });
    let calls = turn.calls.iter().filter(|_| tool_calls).flat_map(blocks);
    let content = calls.chain(turn.answers.iter().filter_map(|answer| said(&answer.text))).collect();
    asked.chain([Message { role: Role::Assistant, content }])
}

fn blocks(call: &Call) -> impl Iterator<Item = Block<'_>> {
    let [target, reason, output] = [&call.target, &call.reason, &call.output].map(|text| own_words(text.as_ref()?));
    let is_error = call.outcome.ok() == Some(false);
    let content = output.map(|output| output.chars().take(MAX_RESULT_CHARS).collect());
    let result = content.or(is_error.then(String::new)).map(|content| Block::ToolResult { content, is_error });
    [Block::ToolUse { name: &call.name, input: Input { action: call.action, target, reason } }]
        .into_iter()
        .chain(result)
}

fn own_words(text: &str) -> Option<String> {
    Some(adapters::without_elements(text, &INJECTED).trim().to_owned()).filter(|text| !text.is_empty())
}

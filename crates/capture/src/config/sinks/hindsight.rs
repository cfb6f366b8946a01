//! The settings of a Hindsight sink.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A Hindsight server.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HindsightSettings {
    /// Its address.
    pub url: String,
    /// The bank, as a template.
    pub bank: String,
    /// What the bank is for. It is set once for each bank.
    pub mission: Option<String>,
    /// What the bank should extract. It is set once for each bank.
    pub retain_mission: Option<String>,
    /// Whether a session is one document or several.
    pub mode: RetainMode,
    /// How many new turns are worth a request. Fewer go when the session ends or falls idle, and on `hooktrail sync`.
    pub every_turns: NonZeroUsize,
    /// How many turns of the chunk before it a chunk repeats.
    pub overlap_turns: usize,
    /// Whose messages are sent.
    pub roles: Vec<Role>,
    /// Whether the assistant's messages hold its tool calls and their results.
    pub tool_calls: bool,
    /// Each document's tags, as templates.
    pub tags: Vec<String>,
    /// More metadata for each document. The values are templates.
    pub metadata: BTreeMap<String, String>,
    /// What tells Hindsight where a document comes from, as a template.
    pub context: String,
}

impl Default for HindsightSettings {
    fn default() -> Self {
        Self {
            url: "http://127.0.0.1:8888".into(),
            bank: "hooktrail".into(),
            mission: None,
            retain_mission: None,
            mode: RetainMode::FullSession,
            every_turns: const { NonZeroUsize::new(10).unwrap() },
            overlap_turns: 2,
            roles: vec![Role::User, Role::Assistant],
            tool_calls: true,
            tags: vec!["{session_id}".into()],
            metadata: BTreeMap::new(),
            context: "{source}".into(),
        }
    }
}

/// How a session becomes documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RetainMode {
    /// One document, replaced as the session grows.
    FullSession,
    /// One document for every `every_turns` turns.
    Chunked,
}

/// Who said something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The person.
    User,
    /// The agent.
    Assistant,
}

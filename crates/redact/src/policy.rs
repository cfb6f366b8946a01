//! What a user can ask of redaction.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much of an event is kept. A lower level keeps less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// No text: tools, relative paths, program names and outcomes.
    Pointer,
    /// Prompts, answers, commands and the ends of their output, but no file contents.
    #[default]
    Summary,
    /// File contents too, with larger limits.
    Full,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pointer => "pointer",
            Self::Summary => "summary",
            Self::Full => "full",
        })
    }
}

/// The `[redact]` table of `config.toml`. The deny lists add to the built-in ones.
///
/// ```
/// let mut policy = redact::Policy::default();
/// policy.patterns.push(r"ACME-\d{6}".into());
/// assert_eq!(redact::Redactor::new(&policy)?.text("badge ACME-204817"), "badge [REDACTED:pattern]");
/// # Ok::<(), redact::PolicyError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(description = "The `[redact]` table. The deny lists add to the built-in ones.")]
#[non_exhaustive]
pub struct Policy {
    /// Globs for files and folders whose contents are never stored, such as `*.sqlite` or `customers/**`.
    pub deny_paths: Vec<String>,
    /// Globs for tools whose input and output are never stored, such as `mcp__mail__*`.
    pub deny_tools: Vec<String>,
    /// Globs for environment variables whose values are removed wherever they appear.
    pub deny_variables: Vec<String>,
    /// Regular expressions for more secrets. If one has a group named `secret`, only that group is removed.
    pub patterns: Vec<String>,
    /// Regular expressions for values that are not secret. One must match the whole value that a detector found.
    pub allow: Vec<String>,
    /// The most bytes kept of a prompt, an answer or a report. If absent, the level decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_text_bytes: Option<usize>,
    /// The most bytes kept of a command line, or of a tool's input. If absent, the level decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_input_bytes: Option<usize>,
    /// The most bytes kept of a tool's output. If absent, the level decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_bytes: Option<usize>,
}

/// An entry of a [`Policy`] that does not compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{entry}` in redact.{list} is not valid ({problem}); fix or remove it")]
pub struct PolicyError {
    list: &'static str,
    entry: String,
    problem: String,
}

impl PolicyError {
    pub(crate) fn new(list: &'static str, entry: &str, cause: impl fmt::Display) -> Self {
        // A regex error draws the pattern over several lines, and gives the cause on the last.
        let cause = cause.to_string();
        let problem = cause.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
        Self { list, entry: entry.to_owned(), problem }
    }
}

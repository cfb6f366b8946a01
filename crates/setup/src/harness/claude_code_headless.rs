//! Asks Claude Code's model.

use serde::Deserialize;

use crate::{Error, Headless, Host, Invocation, Question};

pub(super) const HEADLESS: Headless = Headless { harness: &super::claude_code::HARNESS, invoke, answer };

/// `--bare` would turn as much off, but does not read a subscription's login.
const QUIET: [&str; 8] = [
    "--print",
    "--safe-mode",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--tools",
    "",
    "--output-format",
    "json",
];

fn invoke(_: &Host, question: &Question<'_>) -> Result<Invocation, Error> {
    let asked = ["--system-prompt-file", question.instructions_file.as_str(), "--json-schema", question.schema];
    let model = question.model.into_iter().flat_map(|name| ["--model", name]);
    Ok(Invocation {
        arguments: QUIET.into_iter().chain(asked).chain(model).map(str::to_owned).collect(),
        input: without_mentions(question.material),
    })
}

/// Even with no tools, `@path` in a prompt makes Claude Code send that file. The JSON escape means the same to the model.
fn without_mentions(material: &str) -> String {
    material.replace('@', r"\u0040")
}

#[derive(Deserialize)]
struct Printed {
    is_error: bool,
    #[serde(default)]
    subtype: String,
    result: Option<String>,
    structured_output: Option<serde_json::Value>,
}

fn answer(output: &str) -> Result<String, String> {
    // With `verbose` in the user's settings it prints every message, and the result last.
    let printed = match serde_json::from_str(output).unwrap_or_default() {
        serde_json::Value::Array(mut messages) => messages.pop().unwrap_or_default(),
        one => one,
    };
    match Printed::deserialize(printed) {
        Ok(Printed { structured_output: Some(answer), .. }) => Ok(answer.to_string()),
        Ok(Printed { is_error: true, result: Some(error), .. }) => Err(error),
        Ok(printed) => Ok(printed.result.unwrap_or(printed.subtype)),
        Err(_) => Ok(output.to_owned()),
    }
}

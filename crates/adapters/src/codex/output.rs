//! Reads how a call ended from the text that Codex gives the model.

use envelope::{Action, Outcome};

use super::wire::Structured;
use crate::call::{Call, Ending};
use crate::json::{Entries, Raw, Text, first_of};
use crate::question::Answer;
use crate::text::starts_with_any;

/// How Codex starts a text that it gives in place of a tool's own.
const VERDICTS: [(Outcome, &[&str]); 4] = [
    (Outcome::Interrupted, &["aborted"]),
    (Outcome::Invalid, &["unsupported call", "unsupported custom tool call", "failed to parse function arguments"]),
    (
        Outcome::Denied,
        &[
            "exec command rejected",
            "patch rejected",
            "rejected by user",
            "user cancelled MCP tool call",
            "user rejected MCP tool call",
            "approval policy is",
            "Command blocked by PreToolUse hook",
            "Tool call blocked by PreToolUse hook",
        ],
    ),
    (
        Outcome::Failed,
        &[
            "apply_patch verification failed",
            "exec_command failed",
            "write_stdin failed",
            "execution error",
            "failed in sandbox",
            "failed to ",
            "unable to ",
            "collab ",
            "tool call error",
            "tool call failed",
            "err: ",
            "error: ",
        ],
    ),
];

/// How the lines start that Codex puts in front of an output.
const HEADINGS: &[&str] = &[
    "Chunk ID: ",
    "Wall time",
    "Exit code: ",
    "Process ",
    "Script ",
    "Original token count: ",
    "Total output lines: ",
];

/// How `call` ended, and the id of the process that it left running, if it did.
pub(super) fn read(call: &Call, output: Raw) -> (Ending<'static>, Option<String>) {
    if output.0.starts_with('{') {
        return (structured(output).unwrap_or_else(|| unframed(call, output.0)), None);
    }
    let text = output.text();
    if let Some(ending) = text.starts_with('{').then(|| structured(Raw(&text))).flatten() {
        return (ending, None);
    }
    let (mut body, mut verdict, mut process) = (&*text, None, None);
    while starts_with_any(body, HEADINGS) {
        let (heading, rest) = body.split_once('\n').unwrap_or((body, ""));
        body = rest;
        let code = ["Exit code: ", "Process exited with code "].iter().find_map(|start| heading.strip_prefix(start));
        if let Some(code) = code.and_then(|code| code.trim().parse().ok()) {
            verdict = Some(Ending::exited(code, ""));
        } else if let Some(id) = heading.strip_prefix("Process running with session ID ") {
            (verdict, process) = (Some(Ending::default()), Some(id.trim().to_owned()));
        } else if let Some(status) = heading.strip_prefix("Script ") {
            return (script(status, rest), None);
        }
    }
    let body = body.strip_prefix("Output:").map_or(body, |body| body.strip_prefix('\n').unwrap_or(body));
    let ending = verdict.map(|verdict| Ending { output: body.to_owned().into(), ..verdict });
    (ending.unwrap_or_else(|| unframed(call, body)), process)
}

/// Code mode's script prints what its nested calls returned. They are read as calls, so only its error is kept.
fn script(status: &str, output: &str) -> Ending<'static> {
    match status.trim() {
        "completed" => Ending::new(Outcome::Succeeded, ""),
        "failed" => {
            let error = output.rsplit_once("Script error:").map_or("", |(_, error)| error.trim());
            Ending::new(Outcome::Failed, error.to_owned())
        }
        _ => Ending::default(),
    }
}

fn unframed(call: &Call, text: &str) -> Ending<'static> {
    let verdict = VERDICTS.iter().find(|(_, starts)| starts_with_any(text, starts)).map(|&(outcome, _)| outcome);
    let outcome = match verdict {
        Some(Outcome::Failed) if text.lines().next().is_some_and(|line| line.contains("Rejected(")) => Outcome::Denied,
        Some(outcome) => outcome,
        None if call.action == Action::Edit && text.starts_with("Success.") => Outcome::Succeeded,
        None if matches!(call.action, Action::Command | Action::Edit) || call.tool.is_empty() => Outcome::Unknown,
        None => Outcome::Succeeded,
    };
    Ending::new(outcome, text.to_owned())
}

/// Reads a result that is an object of a known shape.
pub(super) fn structured(json: Raw) -> Option<Ending<'static>> {
    let mut result: Structured = json.get();
    if let Some(code) = result.metadata.as_ref().and_then(|metadata| metadata.exit_code) {
        return Some(Ending::exited(code, result.output.into_owned()));
    }
    if result.err.is_given() {
        return Some(error(result.err));
    }
    if result.ok.is_given() {
        result = result.ok.get();
    }
    if result.answers.is_given() {
        let questions: Entries<Structured> = result.answers.get();
        let answers = questions.0.iter().map(|(id, chosen)| answer(id, &chosen.answers.get::<Vec<Text>>())).collect();
        return Some(Ending { answers, ..Ending::new(Outcome::Succeeded, "") });
    }
    let mut text = result.content.text().into_owned();
    // Some servers give the result only as structured content, beside a text such as "Done."
    if result.structured.is_given() && !text.starts_with(['{', '[']) {
        text = format!("{text}\n{}", result.structured.0);
    }
    result.content.is_given().then(|| Ending::new((!result.is_error).into(), text))
}

fn answer(id: &str, chosen: &[Text]) -> Answer {
    const NOTE: &str = "user_note: ";
    let labels = Vec::from_iter(chosen.iter().map(|it| &**it).filter(|it| !it.starts_with(NOTE)));
    let note = chosen.iter().find_map(|it| it.strip_prefix(NOTE)).unwrap_or_default().into();
    Answer { note, ..Answer::new(id, &labels.join(", ")) }
}

/// Reads an error that is a string, or an object with a message.
pub(super) fn error(error: Raw) -> Ending<'static> {
    let text = first_of([&error.text(), &error.get::<Structured>().output]).to_owned();
    let is_denied =
        VERDICTS.iter().any(|(outcome, starts)| *outcome == Outcome::Denied && starts_with_any(&text, starts));
    Ending::new(if is_denied { Outcome::Denied } else { Outcome::Failed }, text)
}

//! Codex's hooks.

use envelope::{Action, Outcome, TurnEndReason};

use super::{SOURCE, message, output, tools};
use crate::call::Ending;
use crate::lifecycle::Payload;
use crate::scope::turn_ended;
use crate::{Detail, Error, Hook};

/// The events that Claude Code does not have.
pub(super) const EVENTS: &[&str] = &["Interrupt", "PreModelRequest", "PostModelRequest"];

pub(super) fn read(event: &str, mut payload: Payload, detail: Detail) -> Result<Hook, Error> {
    payload.last_message = message::response(&payload.last_message).unwrap_or_default().into();
    // Hooks run a namespace and a name together.
    let tool = payload.tool.strip_prefix("collaboration").unwrap_or(&payload.tool);
    let call = || tools::call(&payload.call, tool, payload.input, &payload.cwd, detail);
    let mut out = Vec::new();
    match event {
        "UserPromptSubmit" => out = payload.prompt(message::read(&payload.prompt)),
        "PreToolUse" => call().begin(&mut out),
        "PostToolUse" => {
            let mut call = call();
            let ending = match call.action {
                // This is the command's bare output, whatever it looks like, and there is no exit code.
                Action::Command => Ending::new(Outcome::Unknown, payload.response.text()),
                _ => output::read(&call, payload.response).0,
            };
            call.finish(ending, &mut out);
        }
        "Interrupt" => out.push(turn_ended(TurnEndReason::Interrupted, "")),
        _ => {}
    }
    payload.hook(SOURCE, event, out)
}

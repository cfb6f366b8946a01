//! Claude Code's hooks.

use envelope::{Action, Draft, Elicitation, Event, Outcome, TurnEndReason};

use super::wire::{Input, Response};
use super::{SOURCE, prompt, tools};
use crate::call::{Call, Ending};
use crate::json::{Text, first_of, present};
use crate::lifecycle::Payload;
use crate::scope::{draft, turn_ended};
use crate::text::tidy;
use crate::{Detail, Error, Hook};

/// The events that Codex does not have.
pub(super) const EVENTS: &[&str] = &[
    "PostToolUseFailure",
    "PostToolBatch",
    "PermissionDenied",
    "StopFailure",
    "Elicitation",
    "ElicitationResult",
    "UserPromptExpansion",
    "InstructionsLoaded",
    "Setup",
    "Notification",
    "TaskCreated",
    "TaskCompleted",
    "TeammateIdle",
    "ConfigChange",
    "CwdChanged",
    "FileChanged",
    "WorktreeCreate",
    "WorktreeRemove",
];

pub(super) fn read(event: &str, mut payload: Payload, detail: Detail) -> Result<Hook, Error> {
    // Compaction stops a subagent that has an empty type, no start and no transcript.
    if payload.agent_type.0 == r#""""# && event == "SubagentStop" {
        (payload.agent, payload.agent_transcript) = Default::default();
    }
    payload.hook(SOURCE, event, drafts(event, &payload, detail))
}

fn drafts(event: &str, payload: &Payload, detail: Detail) -> Vec<Draft> {
    let call = |entry: &Payload| tools::call(&entry.call, &entry.tool, entry.input, &payload.cwd, detail);
    let mut out = Vec::new();
    match event {
        "UserPromptSubmit" => {
            let stated = prompt::stated_author(&[&payload.trigger]);
            out = payload.prompt(prompt::read(&payload.prompt).map(|said| said.stated(stated)));
        }
        "PreToolUse" => call(payload).begin(&mut out),
        "PostToolUse" => {
            let mut call = call(payload);
            let ending = success(&mut call, payload);
            call.finish(Ending { duration_ms: payload.duration_ms, ..ending }, &mut out);
        }
        "PostToolUseFailure" => {
            let mut ending = Ending { duration_ms: payload.duration_ms, ..tools::failure(&payload.error) };
            if payload.is_interrupt {
                ending.outcome = Outcome::Interrupted;
            }
            call(payload).finish(ending, &mut out);
        }
        "PermissionDenied" => call(payload).finish(Ending::new(Outcome::Denied, &*payload.reason), &mut out),
        // Only a batch tells of the calls that never ran. The others have had hooks that say more.
        "PostToolBatch" => {
            for entry in &payload.batch {
                if let Some(ending) = tools::refusal(&entry.response.text()) {
                    call(entry).finish(ending, &mut out);
                }
            }
            for draft in out.iter_mut().filter(|draft| matches!(draft.event, Event::ToolFinished(_))) {
                draft.idempotency_key = draft.subject.as_ref().map(|subject| format!("batch:{subject}"));
            }
        }
        "StopFailure" => out.push(turn_ended(TurnEndReason::Failed, first_of([&payload.last_message, &payload.error]))),
        "Elicitation" | "ElicitationResult" => {
            let mut asked = Elicitation::new();
            asked.server = present(&payload.server);
            asked.question = tidy(&payload.message);
            asked.status = present(&payload.action);
            let mut draft = draft(Event::Elicitation(asked));
            draft.subject = present(first_of([&payload.elicitation, &payload.call]));
            out.push(draft);
        }
        _ => {}
    }
    out
}

fn success<'a>(call: &mut Call, payload: &Payload<'a>) -> Ending<'a> {
    let response: Response = payload.response.get();
    // An output that was cut lacks its end, where the verdict is. The transcript will give the whole.
    let is_whole = response.persisted_output.is_empty();
    let output = if call.keeps_output() && is_whole { output(payload, &response) } else { Text::default() };
    let mut ending = Ending::new(Outcome::Succeeded, output);
    tools::refine(call, &response, &mut ending);
    // A command sent to the background has not ended.
    if call.action == Action::Command && payload.input.get::<Input>().in_background {
        ending.outcome = Outcome::Unknown;
    }
    ending
}

fn output<'a>(payload: &Payload<'a>, response: &Response<'a>) -> Text<'a> {
    if !payload.response.0.starts_with('{') {
        return payload.response.text();
    }
    let parts = [response.stdout, response.stderr, response.content, response.file.get::<Response>().content];
    let texts: Vec<Text> = parts.into_iter().map(|part| part.text()).filter(|text| !text.is_empty()).collect();
    texts.join("\n").into()
}

//! Copilot CLI's hooks. A payload's keys are spelt one way for its own hooks and another for Claude Code's.

use envelope::{Event, Subagent, TurnEndReason};

use super::{SOURCE, tools};
use crate::json::{Raw, Text, first_of, present};
use crate::lifecycle;
use crate::scope::{Scope, compaction, draft, session_ended, session_started, turn_ended};
use crate::text::tidy;
use crate::{Detail, Error, Hook, Moment, speaker};

/// The events that it does not share with Claude Code and Codex.
pub(super) const EVENTS: &[&str] = &["userPromptSubmitted", "PostToolUseFailure", "agentStop", "StopFailure"];

wire! {
    Payload {
        session: Text<'a> = "sessionId" | "session_id",
        timestamp: Text<'a> = "timestamp",
        cwd: Text<'a> = "cwd",
        transcript: Text<'a> = "transcriptPath" | "transcript_path",
        agent: Text<'a> = "agentId" | "agent_id",
        parent: Text<'a> = "parentAgentId" | "parent_agent_id",
        role: Text<'a> = "agentType" | "agent_type",
        report: Text<'a> = "response" | "last_assistant_message",
        trigger: Text<'a> = "source" | "trigger",
        reason: Text<'a> = "reason",
        prompt: Text<'a> = "prompt",
        tool: Text<'a> = "toolName" | "tool_name",
        input: Raw<'a> = "toolArgs" | "tool_input",
        result: ToolResult<'a> = "toolResult" | "tool_result",
        error: Text<'a> = "error",
    }
}

wire! {
    ToolResult {
        kind: Text<'a> = "resultType" | "result_type",
        text: Raw<'a> = "textResultForLlm" | "text_result_for_llm",
    }
}

pub(super) fn read(event: &str, payload: &Payload, detail: Detail) -> Result<Hook, Error> {
    // A subagent's hooks give its own id as the session's.
    let mut scope = Scope::of_hook(first_of([&payload.parent, &payload.session]), &payload.cwd)?.at(&payload.timestamp);
    scope.agent = present(&payload.agent);
    let (mut out, mut moment) = (Vec::new(), Moment::Work);
    match event {
        "SessionStart" => {
            out.push(session_started(&payload.trigger, ""));
            moment = Moment::Start(lifecycle::start(&payload.trigger));
        }
        "UserPromptSubmit" | "userPromptSubmitted" => {
            out.extend(speaker::prompt(&payload.prompt, &scope));
        }
        "PostToolUse" | "PostToolUseFailure" => {
            let (mut call, result) = (tools::call("", &payload.tool, payload.input, detail), &payload.result);
            let text = result.text.text();
            let ending = match &*result.kind {
                "success" => tools::success(&mut call, &text),
                code => tools::failure(&call, code, first_of([&payload.error, &text])),
            };
            call.finish(ending, &mut out);
        }
        "SubagentStop" if scope.agent.is_some() => {
            let mut subagent = Subagent::new();
            (subagent.role, subagent.report) = (present(&payload.role), tidy(&payload.report));
            out.push(draft(Event::SubagentFinished(subagent)).with_subject(&*payload.agent));
        }
        _ if scope.agent.is_some() => {}
        "PreCompact" => {
            out.push(compaction(&payload.trigger));
            moment = Moment::Pause;
        }
        "Stop" | "agentStop" => {
            out.push(turn_ended(TurnEndReason::Answered, ""));
            moment = Moment::Pause;
        }
        "SessionEnd" => {
            out.push(session_ended(&payload.reason));
            moment = Moment::End;
        }
        _ => {}
    }
    let transcripts = Vec::from_iter(present(&payload.transcript).map(Into::into));
    Ok(Hook { transcripts, ..scope.hook(SOURCE, moment, out) })
}

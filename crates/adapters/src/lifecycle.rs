//! The hook protocol that Claude Code and Codex share. Each adds its own tools and events.

use envelope::{Draft, Event, Origin, Phase, Provenance, SessionEnd, SessionStart, Subagent, TurnEndReason};
use serde_json::json;

use crate::json::{Raw, Text, first_of, present};
use crate::scope::{Scope, compaction, draft, turn_ended};
use crate::text::tidy;
use crate::{Error, Hook, Moment, Reply, Start};

/// The events on which both harnesses pass context to the model.
const TAKE_CONTEXT: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"];
const OTHER_EVENTS: [&str; 7] =
    ["PermissionRequest", "PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"];

wire! {
    /// What a hook is given. One call of a batch has the same shape.
    Payload {
        session: Text<'a> = "session_id",
        turn: Text<'a> = "prompt_id" | "turn_id" | "generation_id",
        cwd: Text<'a> = "cwd",
        transcript: Text<'a> = "transcript_path",
        agent: Text<'a> = "agent_id",
        agent_type: Raw<'a> = "agent_type",
        agent_transcript: Text<'a> = "agent_transcript_path",
        model: Text<'a> = "model",
        trigger: Text<'a> = "source" | "trigger",
        reason: Text<'a> = "reason",
        prompt: Text<'a> = "prompt",
        last_message: Text<'a> = "last_assistant_message",
        tool: Text<'a> = "tool_name",
        call: Text<'a> = "tool_use_id",
        input: Raw<'a> = "tool_input",
        response: Raw<'a> = "tool_response",
        batch: Vec<Payload<'a>> = "tool_calls",
        error: Text<'a> = "error" | "error_message",
        is_interrupt: bool = "is_interrupt",
        duration_ms: Option<u64> = "duration_ms",
        server: Text<'a> = "mcp_server_name",
        elicitation: Text<'a> = "elicitation_id",
        message: Text<'a> = "message",
        action: Text<'a> = "action",
        cursor_version: Raw<'a> = "cursor_version",
        conversation: Text<'a> = "conversation_id",
        workspace_roots: Vec<Text<'a>> = "workspace_roots",
    }
}

/// The harness's spelling of `event`, which is a shared one or one of `own`.
pub(crate) fn event_name(event: &str, own: &[&'static str]) -> Result<&'static str, Error> {
    let letters = event.replace(['-', '_'], "");
    let mut known = TAKE_CONTEXT.iter().chain(&OTHER_EVENTS).chain(own);
    known.find(|name| name.eq_ignore_ascii_case(&letters)).copied().ok_or(Error::UnknownEvent)
}

/// Prints a reply. Context is left out where the event takes none, since Codex then fails the hook.
pub(crate) fn reply(event: &str, reply: &Reply) -> Option<String> {
    let mut output = serde_json::Map::new();
    if let Some(context) = reply.context.as_ref().filter(|text| !text.is_empty() && TAKE_CONTEXT.contains(&event)) {
        output.insert("hookSpecificOutput".into(), json!({"hookEventName": event, "additionalContext": context}));
    }
    if let Some(warning) = reply.warning.as_deref().and_then(present) {
        output.insert("systemMessage".into(), warning.into());
    }
    (!output.is_empty()).then(|| serde_json::Value::from(output).to_string())
}

/// `command` followed by the quoted id, unless that would be taken for a flag.
pub(crate) fn resume_command(command: &str, session: &str) -> Option<String> {
    let quoted = shlex::try_quote(session).ok().filter(|_| !session.is_empty() && !session.starts_with('-'))?;
    Some(format!("{command} {quoted}"))
}

impl Payload<'_> {
    /// Makes the hook from the harness's own `drafts` and those that `event` gives in either harness.
    pub(crate) fn hook(&self, source: &str, event: &str, mut drafts: Vec<Draft>) -> Result<Hook, Error> {
        let scope = Scope {
            session: present(first_of([&self.session, &self.conversation])).ok_or(Error::Missing("session id"))?,
            agent: present(&self.agent),
            turn: present(&self.turn),
            cwd: present(first_of([&self.cwd, self.workspace_roots.first().map_or("", |root| root)])).map(Into::into),
            ..Scope::default()
        };
        self.add_shared_drafts(event, &scope, &mut drafts);
        for draft in &mut drafts {
            scope.fill(draft, source, Provenance::new(Origin::Hook));
            // A hook's key comes from its subject, which an answer shares with its question.
            if matches!(&draft.event, Event::Elicitation(asked) if asked.status.is_some()) {
                draft.idempotency_key = draft.subject.as_ref().map(|subject| format!("answer:{subject}"));
            }
        }
        let paths = [&self.transcript, &self.agent_transcript].into_iter().filter(|path| !path.is_empty());
        let transcripts = paths.map(|path| path.to_string().into()).collect();
        Ok(Hook { cwd: scope.cwd, drafts, transcripts, moment: self.moment(event), ..Hook::new(source, scope.session) })
    }

    /// The prompt as `words` cleans it. What a subagent is told is no prompt.
    pub(crate) fn prompt(&self, words: impl Fn(&str) -> Option<String>) -> Option<Draft> {
        words(&self.prompt).filter(|_| self.agent.is_empty()).map(|text| Scope::default().asked(text, false))
    }

    fn add_shared_drafts(&self, event: &str, scope: &Scope, out: &mut Vec<Draft>) {
        match event {
            "SessionStart" => {
                let mut start = SessionStart::new();
                start.trigger = present(&self.trigger);
                start.model = present(&self.model);
                out.push(draft(Event::SessionStarted(start)));
            }
            "SessionEnd" => {
                let mut end = SessionEnd::new();
                end.reason = present(&self.reason);
                out.push(draft(Event::SessionEnded(end)));
            }
            "Stop" => {
                out.extend(tidy(&self.last_message).and_then(|text| scope.said(text, Some(Phase::Answer))));
                out.push(turn_ended(TurnEndReason::Answered, ""));
            }
            "PreCompact" => out.push(compaction(&self.trigger)),
            "SubagentStart" | "SubagentStop" if !self.agent.is_empty() => {
                let mut subagent = Subagent::new();
                subagent.role = present(&self.agent_type.text());
                subagent.report = tidy(&self.last_message);
                let kind = if event == "SubagentStart" { Event::SubagentStarted } else { Event::SubagentFinished };
                out.push(draft(kind(subagent)).with_subject(&*self.agent));
            }
            _ => {}
        }
    }

    fn moment(&self, event: &str) -> Moment {
        match event {
            "SessionStart" => Moment::Start(match &*self.trigger {
                "resume" => Start::Resume,
                "fork" => Start::Fork,
                "compact" => Start::Compact,
                _ => Start::Fresh,
            }),
            "Stop" | "StopFailure" | "Interrupt" | "SubagentStop" | "PreCompact" | "PostCompact" => Moment::Pause,
            "SessionEnd" => Moment::End,
            _ => Moment::Work,
        }
    }
}

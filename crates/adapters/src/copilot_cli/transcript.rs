//! Reads a session's `events.jsonl`. Only it has what the agent said, the calls' ids, and the calls that were refused.

use envelope::{Author, Draft, Phase, TurnEndReason};
use serde::{Deserialize, Serialize};

use super::{SOURCE, tools, usage};
use crate::call::{Call, Pending};
use crate::json::{self, Raw, Text, first_of, present};
use crate::scope::{Scope, compacted, compaction, turn_ended};
use crate::speaker::Said;
use crate::text::tidy;
use crate::{Detail, Error, Record, SideFiles, TranscriptReader};

wire! {
    Line {
        kind: Text<'a> = "type",
        id: Text<'a> = "id",
        timestamp: Text<'a> = "timestamp",
        agent: Text<'a> = "agentId",
        data: Data<'a> = "data",
    }
}

wire! {
    Data {
        session: Text<'a> = "sessionId",
        copilot_version: Raw<'a> = "copilotVersion",
        vscode_version: Raw<'a> = "vscodeVersion",
        context: Context<'a> = "context",
        cwd: Text<'a> = "cwd",
        content: Raw<'a> = "content",
        summary: Text<'a> = "summaryContent",
        origin: Text<'a> = "source",
        delivery: Text<'a> = "delivery",
        is_automatic: bool = "isAutopilotContinuation",
        requests: Vec<Raw<'a>> = "toolRequests",
        call: Text<'a> = "toolCallId",
        parent_call: Text<'a> = "parentToolCallId",
        tool: Text<'a> = "toolName",
        arguments: Raw<'a> = "arguments",
        is_success: bool = "success",
        result: ToolResult<'a> = "result",
        error: Failure<'a> = "error",
        message: Text<'a> = "message",
    }
}

wire! {
    Context {
        cwd: Text<'a> = "cwd",
    }
}

wire! {
    ToolResult {
        content: Text<'a> = "content",
    }
}

wire! {
    Failure {
        code: Text<'a> = "code",
        message: Text<'a> = "message",
    }
}

impl Line<'_> {
    /// VS Code writes transcripts of the same form.
    pub(super) fn opens_transcript(&self) -> bool {
        self.kind == "session.start" && self.data.copilot_version.is_given() && !self.data.vscode_version.is_given()
    }
}

impl Data<'_> {
    /// Skills, other agents and autopilot send messages as the user too.
    fn stated_author(&self) -> Option<Author> {
        match &*self.origin {
            "" | "user" if !self.is_automatic => None,
            origin if origin.starts_with("agent-") || origin.starts_with("schedule") => Some(Author::Agent),
            _ => Some(Author::Harness),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    scope: Scope,
    lines: u64,
}

pub(super) struct Reader {
    state: State,
    pending: Pending,
    detail: Detail,
}

impl Reader {
    pub(super) fn new(state: State, detail: Detail) -> Self {
        Self { state, pending: Pending::default(), detail }
    }

    fn drafts(&mut self, line: &Line, text: &str) -> Vec<Draft> {
        let (scope, data, mut out) = (&mut self.state.scope, &line.data, Vec::new());
        match &*line.kind {
            "session.start" | "session.resume" | "session.context_changed" => {
                scope.session = first_of([&scope.session, &data.session]).into();
                scope.cwd = present(first_of([&data.context.cwd, &data.cwd])).map(Into::into).or(scope.cwd.take());
            }
            "tool.execution_start" => {
                let mut call = tools::call(&data.call, &data.tool, data.arguments, self.detail);
                call.begin(&mut out);
                self.pending.add(call);
            }
            "tool.execution_complete" => {
                let mut call = self.pending.take(&data.call).unwrap_or_else(|| Call::unseen(&data.call));
                let ending = match data.is_success {
                    true => tools::success(&mut call, &data.result.content),
                    false => tools::failure(&call, &data.error.code, &data.error.message),
                };
                call.finish(ending, &mut out);
            }
            // A skill's text starts no work.
            "user.message" if !data.origin.starts_with("skill-") => {
                let said = Said::read(&data.content.text()).map(|said| said.stated(data.stated_author()));
                out.extend(said.into_iter().flat_map(|said| said.drafts(scope, data.delivery == "steering")));
            }
            "assistant.message" => {
                let phase = (!data.requests.is_empty()).then_some(Phase::Commentary);
                out.extend(tidy(&data.content.text()).and_then(|text| scope.said(text, phase)));
            }
            _ if scope.agent.is_some() => {}
            "session.compaction_start" => out.push(compaction("")),
            "session.compaction_complete" => out.extend(compacted(&data.summary)),
            "session.error" => out.push(turn_ended(TurnEndReason::Failed, &data.message)),
            "abort" => {
                self.pending.clear();
                out.push(turn_ended(TurnEndReason::Interrupted, ""));
            }
            "session.shutdown" => {
                self.pending.clear();
                out = usage::at_shutdown(text, &scope.session);
            }
            _ => {}
        }
        out
    }
}

impl TranscriptReader for Reader {
    fn read(&mut self, text: &str, _: &dyn SideFiles, out: &mut Vec<Draft>) -> Result<Record, Error> {
        self.state.lines += 1;
        let line: Line = json::parse(text)?;
        self.state.scope.advance_to(&line.timestamp);
        self.state.scope.agent = present(first_of([&line.agent, &line.data.parent_call]));
        let drafts = self.drafts(&line, text);
        if line.id.is_empty() && !drafts.is_empty() {
            return Err(Error::Missing("record id"));
        }
        self.state.scope.emit(SOURCE, (&line.id, self.state.lines), drafts, out)?;
        Ok(if line.kind.is_empty() { Record::Unknown } else { Record::Known })
    }

    fn checkpoint(&self) -> Option<serde_json::Value> {
        serde_json::to_value(&self.state).ok().filter(|_| self.pending.is_empty())
    }
}

//! Gemini CLI's transcripts. One is a log of changes: a message is written again whenever it gains a call or a result.

use std::collections::VecDeque;

use envelope::{Draft, Event, Origin, PlanStatus, Provenance, Subagent, TurnEndReason};
use serde::{Deserialize, Serialize};

use super::plan::PlanFile;
use super::wire::{Content, Line, ToolCall};
use super::{SOURCE, folder, prompt, tools};
use crate::call::Call;
use crate::json::{self, Text, first_of, present};
use crate::scope::{Scope, compacted, compaction, draft, remember, rewound, titled, turn_ended};
use crate::text::{element, fingerprint, tidy};
use crate::{Detail, Error, Record, SideFiles, TranscriptReader, usage};

/// What the CLI has the model say after a summary, and after a turn that got no answer.
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const UNANSWERED: &str = "[The previous response was interrupted";
const ENDED: [&str; 3] = ["success", "error", "cancelled"];
const UNDER_WAY: [&str; 4] = ["validating", "scheduled", "awaiting_approval", "executing"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    scope: Scope,
    /// Counts messages and calls, not lines, so that a document and the log made from it agree.
    position: u64,
    messages: VecDeque<Past>,
    /// Kept apart, so that a rewind can reach further back.
    prompts: VecDeque<Past>,
    /// The fingerprints of the latest calls, each with whether it has ended.
    calls: VecDeque<(u32, bool)>,
    /// Whether the CLI is writing the history out again under new ids, as it does when it compresses.
    is_copying: bool,
    /// The fingerprints of the latest messages whose tokens were counted.
    #[serde(default)]
    counted: VecDeque<u32>,
}

/// The fingerprints of a message's id and text, and its position.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Past(u32, u32, u64);

pub(super) struct Reader {
    state: State,
    detail: Detail,
    plan: PlanFile,
    /// The drafts of the line being read.
    drafts: Vec<Draft>,
}

impl TranscriptReader for Reader {
    fn read(&mut self, line: &str, side: &dyn SideFiles, out: &mut Vec<Draft>) -> Result<Record, Error> {
        self.drafts.clear();
        let record = self.apply(&json::parse(line)?, side);
        if !self.drafts.is_empty() && self.state.scope.session.is_empty() {
            return Err(Error::Missing("session id"));
        }
        if self.drafts.iter().any(|draft| draft.ts.is_none()) {
            return Err(Error::Missing("timestamp"));
        }
        out.append(&mut self.drafts);
        Ok(record)
    }

    /// Every copy of a message repeats its calls' arguments, so only a plan need be remembered.
    fn checkpoint(&self) -> Option<serde_json::Value> {
        serde_json::to_value(&self.state).ok().filter(|_| self.plan.is_empty())
    }
}

impl Reader {
    pub(super) fn new(state: State, detail: Detail) -> Self {
        Self { state, detail, plan: PlanFile::default(), drafts: Vec::new() }
    }

    fn apply(&mut self, line: &Line, side: &dyn SideFiles) -> Record {
        if !line.rewind_to.is_empty() {
            self.rewind(&line.rewind_to);
        } else if line.patch.is_given() {
            // It fits the history to what the model is sent. What happened stays as it was.
            self.state.is_copying = false;
        } else if let Some(metadata) = &line.set {
            return self.metadata(metadata);
        } else if line.is_header() {
            self.header(line, side);
            return self.metadata(line);
        } else {
            return self.message(line);
        }
        Record::Known
    }

    fn header(&mut self, line: &Line, side: &dyn SideFiles) {
        let scope = &mut self.state.scope;
        scope.advance_to(&line.started);
        scope.cwd = folder::of_header(line, side);
        scope.session = line.session.to_string();
        // Earlier versions began a new file for the same session whenever they compressed it.
        scope.stream = present(&line.started);
        if line.role == "subagent" {
            // Only its folder names the parent. Before there were such folders, it bore the parent's id itself.
            let parent = side.transcript().and_then(|path| path.parent()?.file_name()).filter(|name| *name != "chats");
            let agent = if parent.is_some() { &line.session } else { &line.started };
            scope.session = parent.unwrap_or(&line.session).into();
            scope.agent = Some(first_of([agent, "subagent"]).into());
            scope.stream.clone_from(&scope.agent);
        }
    }

    fn metadata(&mut self, line: &Line) -> Record {
        let mut record = Record::Known;
        // The list repeats what has been read, from further back than the reader remembers.
        let known_until = self.state.scope.ts.filter(|_| !self.state.messages.is_empty());
        for message in &line.messages {
            let is_old = known_until.is_some_and(|until| message.timestamp.parse().is_ok_and(|ts| until > ts));
            if !is_old && self.message(message) == Record::Unknown {
                record = Record::Unknown;
            }
        }
        self.state.is_copying &= line.messages.is_empty();
        if let Some(summary) = tidy(&line.summary) {
            // A document has it after the messages and a log before them, so it takes up no position.
            let (scope, place) = (&self.state.scope, self.state.position + 1);
            let record = format!("{}:{}:{place}", scope.session, scope.stream.as_deref().unwrap_or_default());
            let told = match &scope.agent {
                Some(agent) => draft(Event::SubagentFinished(Subagent::new().with_report(summary))).with_subject(agent),
                None => titled(summary),
            };
            self.emit_at(place, None, &record, told);
        }
        record
    }

    fn message(&mut self, message: &Line) -> Record {
        if message.id.is_empty() || !matches!(&*message.kind, "user" | "gemini" | "info" | "warning" | "error") {
            return Record::Unknown;
        }
        let content: Content = message.content.get();
        let has_result = content.0.iter().any(|part| part.function.is_some());
        let text = if has_result { Text::default() } else { content.into_text() };
        let (id, print) = (fingerprint(&message.id), fingerprint(text.trim()));
        let State { scope, messages, position, .. } = &mut self.state;
        scope.advance_to(&message.timestamp);
        match messages.iter_mut().rfind(|past| past.0 == id) {
            Some(past) if past.1 == print => {}
            Some(past) => {
                past.1 = print;
                let place = past.2;
                self.revise(message, &text, place);
            }
            None => {
                let past = Past(id, print, *position + 1);
                self.note_copying(message, &text);
                remember(&mut self.state.messages, past);
                self.add(message, &text, past);
            }
        }
        self.count(message, id);
        for (index, call) in message.calls.iter().enumerate() {
            let id = present(&call.id).unwrap_or_else(|| format!("{}.{index}", message.id));
            self.call(&format!("{}:{id}", message.id), &id, call);
        }
        let is_known = |call: &ToolCall| ENDED.iter().chain(&UNDER_WAY).any(|status| call.status == *status);
        if message.calls.iter().all(is_known) { Record::Known } else { Record::Unknown }
    }

    fn count(&mut self, message: &Line, print: u32) {
        let [input, tool, cached, output, thoughts] =
            ["input", "tool", "cached", "output", "thoughts"].map(|key| message.tokens.count(key));
        if let Some(used) = usage::tokens(&message.model, &[input, tool], cached, &[output, thoughts])
            && !self.state.counted.contains(&print)
        {
            remember(&mut self.state.counted, print);
            self.emit_beside(&message.id, usage::reported(used, &message.id));
        }
    }

    fn note_copying(&mut self, message: &Line, text: &str) {
        let State { scope, messages, is_copying, .. } = &mut self.state;
        match &*message.kind {
            "user" if prompt::is_context(text) => {
                scope.cwd = scope.cwd.take().or_else(|| folder::of_context(text));
                *is_copying |= !messages.is_empty();
            }
            "gemini" if !is_scripted(message) => *is_copying = false,
            "gemini" => *is_copying |= text == ACKNOWLEDGEMENT,
            _ => {}
        }
    }

    fn add(&mut self, message: &Line, text: &str, past: Past) {
        let Some(told) = self.told(message, text).filter(|_| !self.state.is_copying) else {
            self.state.position += 1;
            return;
        };
        let is_summary = matches!(told.event, Event::CompactionImminent(_));
        self.state.is_copying |= is_summary;
        if matches!(told.event, Event::PromptSubmitted(_)) {
            remember(&mut self.state.prompts, past);
        }
        self.emit(&message.id, told);
        if let Some(summary) = compacted(element(text, "state_snapshot")).filter(|_| is_summary) {
            self.emit_beside(&message.id, summary);
        }
    }

    /// The last copy of a message wins, and keeps the place of the first.
    fn revise(&mut self, message: &Line, text: &str, place: u64) {
        let Some(told) = self.told(message, text) else { return };
        self.state.position += 1;
        self.emit_at(place, Some(self.state.position), &message.id, told);
    }

    /// What a message's text tells.
    fn told(&self, message: &Line, text: &str) -> Option<Draft> {
        let scope = &self.state.scope;
        match &*message.kind {
            "user" if prompt::is_summary(text) => Some(compaction("")),
            "user" => prompt::read(text)?.drafts(scope, false).into_iter().next(),
            "gemini" if text.starts_with(UNANSWERED) => Some(turn_ended(TurnEndReason::Interrupted, "")),
            "gemini" if !is_scripted(message) => tidy(text).and_then(|text| scope.said(text, None)),
            "info" if text.starts_with("Request cancelled") => Some(turn_ended(TurnEndReason::Interrupted, "")),
            "error" if text.starts_with("[API Error") => Some(turn_ended(TurnEndReason::Failed, text)),
            _ => None,
        }
    }

    fn call(&mut self, record: &str, id: &str, recorded: &ToolCall) {
        let (print, has_ended) = (fingerprint(record), ENDED.contains(&&*recorded.status));
        let is_new = match self.state.calls.iter_mut().rfind(|(past, _)| *past == print) {
            Some((_, had_ended)) if *had_ended || !has_ended => return,
            Some((_, had_ended)) => std::mem::replace(had_ended, true),
            None => {
                remember(&mut self.state.calls, (print, has_ended));
                true
            }
        };
        let mut call = tools::call(id, &recorded.tool, recorded.arguments, self.detail);
        if let Some(plan) = &mut call.plan {
            self.plan.offered_by(recorded).clone_into(plan);
        }
        let mut drafts = Vec::new();
        call.begin(&mut drafts);
        if is_new {
            self.emit_call(record, id, std::mem::take(&mut drafts));
        }
        if has_ended {
            drafts.clear();
            self.state.scope.advance_to(&recorded.timestamp);
            finish(call, recorded, &self.state.scope, &mut drafts);
            if drafts
                .iter()
                .any(|it| matches!(&it.event, Event::PlanUpdated(plan) if plan.status == PlanStatus::Accepted))
            {
                self.plan = PlanFile::default();
            } else if recorded.status == "success" {
                self.plan.apply(recorded);
            }
            self.emit_call(&format!("{record}:end"), id, drafts);
        }
    }

    /// Gives the drafts of the call `id`. The call and its first question have the record's identity.
    fn emit_call(&mut self, record: &str, id: &str, drafts: Vec<Draft>) {
        for (index, draft) in drafts.into_iter().enumerate() {
            let is_question = matches!(draft.event, Event::Elicitation(_)) && draft.subject.as_deref() == Some(id);
            if index == 0 || is_question {
                self.emit(record, draft);
            } else {
                self.emit_beside(&format!("{record}.{index}"), draft);
            }
        }
    }

    fn rewind(&mut self, id: &str) {
        let State { scope, messages, prompts, is_copying, .. } = &mut self.state;
        *is_copying = false;
        let print = fingerprint(id);
        let target = messages.iter().chain(&*prompts).find(|past| past.0 == print);
        if let (Some(&Past(_, _, position)), None) = (target, &scope.agent) {
            let record = format!("{}:{id}:rewind", scope.session);
            self.emit(&record, rewound(position));
        }
    }

    fn emit(&mut self, record: &str, draft: Draft) {
        self.state.position += 1;
        self.emit_at(self.state.position, None, record, draft);
    }

    /// Takes up no position, so that stored events and rewinds keep theirs.
    fn emit_beside(&mut self, record: &str, draft: Draft) {
        self.emit_at(self.state.position, None, record, draft);
    }

    fn emit_at(&mut self, position: u64, revision: Option<u64>, record: &str, mut draft: Draft) {
        let scope = &self.state.scope;
        let mut provenance = Provenance::new(Origin::Transcript).with_record(record).with_position(position);
        provenance.revision = revision;
        provenance.stream.clone_from(&scope.stream);
        scope.fill(&mut draft, SOURCE, provenance);
        self.drafts.push(draft);
    }
}

/// Whether the CLI, and no model, wrote a message in the model's role.
fn is_scripted(message: &Line) -> bool {
    message.model.is_empty() && message.content.0.starts_with('[')
}

fn finish(mut call: Call, recorded: &ToolCall, scope: &Scope, out: &mut Vec<Draft>) {
    let is_needed = recorded.status != "success" || tools::needs_text(&call);
    let result: Content = if is_needed { recorded.result.get() } else { Content::default() };
    // After a resume, each call of a batch holds the results of all.
    let mut functions = result.0.iter().filter_map(|part| part.function.as_deref());
    let text = match functions.clone().find(|function| function.id == recorded.id).or_else(|| functions.next()) {
        Some(function) if function.response.error.is_given() => function.response.error.text(),
        Some(function) => function.response.output.text(),
        None => recorded.result.get::<Text>(),
    };
    let ending = match &*recorded.status {
        "success" => tools::success(&mut call, &text, recorded.display, scope),
        "error" => tools::failure(&call, &text, recorded.display),
        _ => tools::cancellation(&text),
    };
    call.finish(ending, out);
}

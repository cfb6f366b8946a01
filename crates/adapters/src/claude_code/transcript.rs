//! Claude Code's transcripts: a session's own file, and those of its subagents.

use std::collections::VecDeque;

use envelope::{Author, Draft, Event, Phase, StartedBy, TurnEndReason};
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::queue::Queue;
use super::session::{self, Session};
use super::usage::{self, Reading};
use super::wire::Line;
use super::{SOURCE, prompt, tools};
use crate::json::{self, Text, present};
use crate::scope::{Scope, compacted, compaction, remember, rewound, started_by, titled, turn_ended};
use crate::speaker::Said;
use crate::text::{fingerprint, tidy};
use crate::{Detail, Error, Record, SideFiles, TranscriptReader};

/// Types of record that say nothing about the work.
const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "call-started",
    "content-replacement",
    "declined-call",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "progress",
    "tag",
    "tools-used",
    "worktree-state",
];
const UNREAD_BLOCKS: &[&str] = &["thinking", "redacted_thinking", "image", "document"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    lines: u64,
    scope: Scope,
    /// Whether the file has a record of the main conversation. If not, it is a subagent's.
    is_main: bool,
    /// The first record of the latest sidechain, which names a subagent in versions that gave it no id.
    sidechain: String,
    prompts: VecDeque<PastPrompt>,
    queue: Queue,
    #[serde(flatten)]
    session: Session,
    #[serde(default)]
    calls: Calls,
    reading: Option<Reading>,
    /// The latest subagent that Claude Code ran for its own purposes.
    own_agent: Option<String>,
}

/// The fingerprints of a prompt's `parentUuid` and `uuid`, and its line.
#[derive(Serialize, Deserialize)]
struct PastPrompt(u32, u32, u64);

pub(super) struct Reader {
    state: State,
    detail: Detail,
    /// A title has no time of its own, so one at the top of a file waits for a record that has.
    title: Option<(u64, String)>,
    /// The drafts of the line being read.
    drafts: Vec<Draft>,
}

impl TranscriptReader for Reader {
    fn read(&mut self, line: &str, side: &dyn SideFiles, out: &mut Vec<Draft>) -> Result<Record, Error> {
        self.state.lines += 1;
        self.drafts.clear();
        let line: Line = json::parse(line)?;
        let turn = self.enter(&line);
        if self.begin(&line, out)? == Some(StartedBy::Harness) {
            return Ok(Record::Known);
        }
        let mut record = Record::Known;
        match &*line.kind {
            "user" => record = self.user(&line, side),
            "assistant" => {
                if let Some(reading) = Reading::of(&line, self.state.lines, &self.state.scope) {
                    reading.follow(&mut self.state.reading, out)?;
                }
                record = self.assistant(&line);
            }
            "attachment" if line.attachment.kind == "queued_command" => self.queued_command(&line),
            "system" if line.subtype == "compact_boundary" => self.drafts.push(compaction(&line.compaction.word)),
            "system" if line.subtype == "local_command" && !line.is_sidechain => {
                let said = prompt::read(&line.content.text()).filter(|said| said.text.starts_with('/'));
                self.drafts.extend(said.into_iter().flat_map(|said| said.drafts(&self.state.scope, true)));
            }
            "queue-operation" => {
                // A notification that comes during a turn may have no other record.
                if line.operation == "enqueue" {
                    self.state.calls.notified(&line.content.text(), &mut self.drafts);
                }
                self.state.queue.apply(&line, self.state.lines, self.state.scope.ts);
            }
            "ai-title" | "custom-title" | "summary" => {
                let title = self.state.session.retitle(&line);
                self.title = title.map(|title| (self.state.lines, title)).or(self.title.take());
            }
            "pr-link" => self.drafts.extend(self.state.session.link(&line)),
            "cost-state" => self.drafts.extend(usage::cost(&line).filter(|_| self.state.scope.ts.is_some())),
            "attachment" | "system" => {}
            kind if BOOKKEEPING.contains(&kind) => {}
            _ => record = Record::Unknown,
        }
        self.emit(&line, turn, out).map(|()| record)
    }

    fn finish(&mut self, _: &str, out: &mut Vec<Draft>) -> Result<(), Error> {
        self.state.reading.as_mut().map_or(Ok(()), |reading| reading.report(out))
    }

    fn checkpoint(&self) -> Option<serde_json::Value> {
        let is_clear = self.state.calls.pending.is_empty() && self.title.is_none() && !self.state.queue.holds_text();
        is_clear.then(|| serde_json::to_value(&self.state).ok())?
    }
}

impl Reader {
    pub(super) fn new(state: State, detail: Detail) -> Self {
        Self { state, detail, title: None, drafts: Vec::new() }
    }

    /// Brings the scope up to `line`, and returns the turn that was running.
    fn enter(&mut self, line: &Line) -> Option<String> {
        let State { scope, is_main, sidechain, .. } = &mut self.state;
        let turn = scope.turn.clone();
        scope.advance_to(&line.timestamp);
        if !line.session.is_empty() {
            (*line.session).clone_into(&mut scope.session);
        }
        if !matches!(&*line.kind, "user" | "assistant" | "attachment" | "system") {
            scope.agent.take_if(|_| *is_main);
            return turn;
        }
        if !line.cwd.is_empty() {
            scope.cwd = Some((*line.cwd).into());
            scope.branch = present(&line.branch).filter(|branch| branch != "HEAD");
        }
        if !line.turn.is_empty() {
            scope.turn = present(&line.turn);
        }
        *is_main |= !line.is_sidechain;
        if line.is_sidechain && (line.parent.is_empty() || sidechain.is_empty()) {
            *sidechain = line.uuid.to_string();
        }
        scope.agent = line.is_sidechain.then(|| json::first_of([&line.agent, sidechain, "sidechain"]).into());
        scope.stream = scope.agent.clone().filter(|_| !*is_main);
        turn
    }

    /// Says, at its first record, that a thread is not a person's. The harness's own are known at every record.
    fn begin(&mut self, line: &Line, out: &mut Vec<Draft>) -> Result<Option<StartedBy>, Error> {
        let State { scope, session, own_agent, lines, .. } = &mut self.state;
        if scope.agent.is_some() && scope.agent == *own_agent {
            return Ok(Some(StartedBy::Harness));
        }
        let starter = if session::is_own_sidechain(line) {
            own_agent.clone_from(&scope.agent);
            Some(StartedBy::Harness)
        } else {
            session.follow(line)
        };
        if let Some(starter) = starter {
            // A fork copies the record, yet needs a start of its own.
            let record = format!("{}:{}:start", scope.session, scope.agent.as_deref().unwrap_or_default());
            scope.emit(SOURCE, (&record, *lines), [started_by(starter)], out)?;
        }
        Ok(starter)
    }

    /// Gives out what was held back and is now due, which belongs to `earlier_turn`, and then the line's own drafts.
    fn emit(&mut self, line: &Line, earlier_turn: Option<String>, out: &mut Vec<Draft>) -> Result<(), Error> {
        let State { scope, queue, lines, .. } = &mut self.state;
        let by_line = |number: u64| format!("{}:{number}", scope.session);
        let is_prompt =
            self.drafts.iter().any(|draft| matches!(&draft.event, Event::PromptSubmitted(p) if !p.mid_turn));
        if !line.is_sidechain && (line.kind == "assistant" || is_prompt) {
            for (number, said) in queue.release() {
                let earlier = Scope { turn: earlier_turn.clone(), ..scope.clone() };
                earlier.emit(SOURCE, (&by_line(number), number), said.drafts(&earlier, true), out)?;
            }
        }
        if let Some((number, title)) = self.title.take_if(|_| scope.ts.is_some()) {
            Scope { agent: None, ..scope.clone() }.emit(SOURCE, (&by_line(number), number), [titled(title)], out)?;
        }
        if self.drafts.is_empty() {
            return Ok(());
        }
        let record: Text = if line.uuid.is_empty() { by_line(*lines).into() } else { (*line.uuid).into() };
        scope.emit(SOURCE, (&record, *lines), self.drafts.drain(..), out)
    }

    fn user(&mut self, line: &Line, side: &dyn SideFiles) -> Record {
        let (mut record, mut texts, mut has_result) = (Record::Known, Vec::new(), false);
        for block in &line.message.content.0 {
            match &*block.kind {
                "tool_result" => {
                    has_result = true;
                    let State { scope, queue, calls, .. } = &mut self.state;
                    if !line.is_sidechain {
                        queue.deliver(scope.ts);
                    }
                    calls.result(line, block, side, scope.stream.is_some(), &mut self.drafts);
                }
                "text" if block.text.starts_with(tools::INTERRUPTED) => self.end_turn(TurnEndReason::Interrupted, ""),
                "text" => texts.push(&*block.text),
                kind if UNREAD_BLOCKS.contains(&kind) => {}
                _ => record = Record::Unknown,
            }
        }
        if texts.is_empty() {
            return record;
        }
        let (State { scope, queue, calls, .. }, text) = (&mut self.state, texts.join("\n"));
        calls.notified(&text, &mut self.drafts);
        if line.is_sidechain {
            let is_task = line.parent.is_empty() && !line.is_compact_summary;
            self.drafts.extend(tidy(&text).filter(|_| is_task).map(|task| scope.asked(task, false)));
        } else if line.is_compact_summary {
            self.drafts.extend(prompt::summary(&text).as_deref().and_then(compacted));
        } else if has_result {
            let said = prompt::beside_result(line, &text).filter(|said| queue.claim(&said.text));
            self.drafts.extend(said.into_iter().flat_map(|said| said.drafts(scope, true)));
        } else if let Some(said) = prompt::of_record(line, &texts, |text| queue.was_dequeued(text)) {
            if !line.is_meta && (said.author == Author::User || said.plan.is_some()) {
                self.prompt(line, said);
            } else {
                // Nobody went back to write it, so it undoes nothing.
                if line.is_meta || prompt::stated_author(&[&line.origin.word, &line.prompt_source]).is_some() {
                    queue.attribute(&said);
                } else {
                    queue.claim(&said.text);
                    queue.begin_turn();
                }
                self.drafts.extend(said.drafts(scope, false));
            }
        }
        record
    }

    fn prompt(&mut self, line: &Line, said: Said) {
        let State { scope, prompts, queue, calls, lines, .. } = &mut self.state;
        scope.turn = present(&line.turn);
        calls.pending.clear();
        if !line.parent.is_empty() {
            let (parent, uuid) = (fingerprint(&line.parent), fingerprint(&line.uuid));
            match prompts.iter().position(|past| past.0 == parent) {
                // A record that is written again undoes nothing.
                Some(index) if prompts[index].1 == uuid => {}
                sibling => {
                    if let Some(index) = sibling {
                        self.drafts.push(rewound(prompts[index].2));
                        prompts.truncate(index);
                    }
                    remember(prompts, PastPrompt(parent, uuid, *lines));
                }
            }
        }
        if queue.claim(&said.text) {
            self.drafts.extend(said.drafts(scope, false));
        }
        queue.begin_turn();
    }

    fn queued_command(&mut self, line: &Line) {
        let (State { scope, queue, calls, .. }, queued) = (&mut self.state, &line.attachment);
        let text = queued.prompt.text();
        calls.notified(&text, &mut self.drafts);
        let Some(said) = prompt::read(&text).filter(|_| !line.is_sidechain) else { return };
        let is_typed = matches!(&*queued.mode, "" | "prompt") && !queued.is_meta;
        let stated = prompt::stated_author(&[&queued.origin.word, &queued.mode]);
        let stated = stated.or((!is_typed && said.author == Author::User).then_some(Author::Agent));
        let said = said.stated(stated);
        let is_new =
            if is_typed && said.author == Author::User { queue.claim(&said.text) } else { !queue.attribute(&said) };
        if is_new {
            self.drafts.extend(said.drafts(scope, true));
        }
    }

    fn assistant(&mut self, line: &Line) -> Record {
        let (message, mut record) = (&line.message, Record::Known);
        let has_call = message.content.0.iter().any(|block| block.kind == "tool_use");
        let phase = match &*message.stop_reason {
            "tool_use" => Some(Phase::Commentary),
            _ if has_call => Some(Phase::Commentary),
            "end_turn" | "stop_sequence" => Some(Phase::Answer),
            _ => None,
        };
        for block in &message.content.0 {
            match &*block.kind {
                "text" if line.is_api_error => self.end_turn(TurnEndReason::Failed, &block.text),
                "text" if message.model == "<synthetic>" => {}
                "text" => self.drafts.extend(tidy(&block.text).and_then(|text| self.state.scope.said(text, phase))),
                "tool_use" => {
                    let mut call = tools::call(&block.call, &block.tool, block.input, &line.cwd, self.detail);
                    call.begin(&mut self.drafts);
                    self.state.calls.pending.add(call);
                }
                kind if UNREAD_BLOCKS.contains(&kind) => {}
                _ => record = Record::Unknown,
            }
        }
        if phase == Some(Phase::Answer) && !line.is_sidechain {
            self.state.calls.pending.clear();
        }
        record
    }

    fn end_turn(&mut self, reason: TurnEndReason, detail: &str) {
        if self.state.scope.agent.is_none() {
            self.drafts.push(turn_ended(reason, detail));
            self.state.calls.pending.clear();
        }
    }
}

//! Claude Code's transcripts: a session's own file, and those of its subagents.

use std::collections::VecDeque;

use envelope::{Action, Change, Draft, Event, Outcome, Phase, SessionTitle, TurnEndReason};
use serde::{Deserialize, Serialize};

use super::queue::Queue;
use super::wire::{Block, Line};
use super::{SOURCE, prompt, tools};
use crate::call::{Call, Ending, Pending, Progress};
use crate::json::{self, Text, present};
use crate::scope::{Scope, compaction, draft, remember, rewound, turn_ended};
use crate::text::{element, fingerprint, replace_elements, tidy};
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
    "cost-state",
    "declined-call",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "summary",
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
    title: Option<u32>,
    has_custom_title: bool,
}

/// The fingerprints of a prompt's `parentUuid` and `uuid`, and its line.
#[derive(Serialize, Deserialize)]
struct PastPrompt(u32, u32, u64);

pub(super) struct Reader {
    state: State,
    detail: Detail,
    pending: Pending,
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
        let mut record = Record::Known;
        match &*line.kind {
            "user" => record = self.user(&line, side),
            "assistant" => record = self.assistant(&line),
            "attachment" if line.attachment.kind == "queued_command" => self.queued_command(&line),
            "system" if line.subtype == "compact_boundary" => self.drafts.push(compaction(&line.compaction.word)),
            "queue-operation" => self.state.queue.apply(&line, self.state.lines, self.state.scope.ts),
            "ai-title" | "custom-title" => self.retitle(&line),
            "attachment" | "system" => {}
            kind if BOOKKEEPING.contains(&kind) => {}
            _ => record = Record::Unknown,
        }
        self.emit(&line, turn, out).map(|()| record)
    }

    fn checkpoint(&self) -> Option<serde_json::Value> {
        let is_clear = self.pending.is_empty() && self.title.is_none() && !self.state.queue.holds_text();
        is_clear.then(|| serde_json::to_value(&self.state).ok())?
    }
}

impl Reader {
    pub(super) fn new(state: State, detail: Detail) -> Self {
        Self { state, detail, pending: Pending::default(), title: None, drafts: Vec::new() }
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

    /// Gives out what was held back and is now due, which belongs to `earlier_turn`, and then the line's own drafts.
    fn emit(&mut self, line: &Line, earlier_turn: Option<String>, out: &mut Vec<Draft>) -> Result<(), Error> {
        let State { scope, queue, lines, .. } = &mut self.state;
        let by_line = |number: u64| format!("{}:{number}", scope.session);
        let is_prompt =
            self.drafts.iter().any(|draft| matches!(&draft.event, Event::PromptSubmitted(p) if !p.mid_turn));
        if !line.is_sidechain && (line.kind == "assistant" || is_prompt) {
            for (number, text) in queue.release() {
                let earlier = Scope { turn: earlier_turn.clone(), ..scope.clone() };
                earlier.emit(SOURCE, (&by_line(number), number), [earlier.asked(text, true)], out)?;
            }
        }
        if let Some((number, title)) = self.title.take_if(|_| scope.ts.is_some()) {
            let titled = draft(Event::SessionTitled(SessionTitle::new(title)));
            Scope { agent: None, ..scope.clone() }.emit(SOURCE, (&by_line(number), number), [titled], out)?;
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
                    self.result(line, block, side);
                }
                "text" if block.text.starts_with(tools::INTERRUPTED) => self.end_turn(TurnEndReason::Interrupted, ""),
                "text" => texts.push(&*block.text),
                kind if UNREAD_BLOCKS.contains(&kind) => {}
                _ => record = Record::Unknown,
            }
        }
        if texts.is_empty() || line.is_compact_summary {
            return record;
        }
        let text = texts.join("\n");
        self.notification(&text);
        let is_typed = !has_result && !line.is_meta && line.prompt_source != "system" && is_person(&line.origin.word);
        if line.is_sidechain && line.parent.is_empty() {
            self.drafts.extend(tidy(&text).map(|task| self.state.scope.asked(task, false)));
        } else if let Some(text) = prompt::words(&text).filter(|_| is_typed && !line.is_sidechain) {
            self.prompt(line, text);
        }
        record
    }

    fn prompt(&mut self, line: &Line, text: String) {
        let State { scope, prompts, queue, lines, .. } = &mut self.state;
        scope.turn = present(&line.turn);
        self.pending.clear();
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
        if queue.claim(&text) {
            self.drafts.push(scope.asked(text, false));
        }
        queue.begin_turn();
    }

    fn queued_command(&mut self, line: &Line) {
        let queued = &line.attachment;
        let text = queued.prompt.text();
        self.notification(&text);
        let is_typed = matches!(&*queued.mode, "" | "prompt") && !queued.is_meta && is_person(&queued.origin.word);
        if let Some(text) = prompt::words(&text).filter(|_| is_typed && !line.is_sidechain)
            && self.state.queue.claim(&text)
        {
            self.drafts.push(self.state.scope.asked(text, true));
        }
    }

    /// Ends the background command that a task notification tells of.
    fn notification(&mut self, text: &str) {
        if !text.trim_start().starts_with("<task-notification>") {
            return;
        }
        let id = element(text, "tool-use-id");
        let Some(ending) = tools::background_ending(text) else { return };
        let running = self.pending.take_running(element(text, "task-id")).map(|(call, _)| call);
        let mut call = running.unwrap_or_else(|| {
            let mut call = Call::unseen(id);
            call.action = Action::Command;
            call
        });
        if !call.id.is_empty() && !element(text, "summary").starts_with("Agent ") {
            call.finish(ending, &mut self.drafts);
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
                    let mut call = tools::call(&block.call, &block.tool, block.input, self.detail);
                    call.begin(&mut self.drafts);
                    self.pending.add(call);
                }
                kind if UNREAD_BLOCKS.contains(&kind) => {}
                _ => record = Record::Unknown,
            }
        }
        if phase == Some(Phase::Answer) && !line.is_sidechain {
            self.pending.clear();
        }
        record
    }

    fn end_turn(&mut self, reason: TurnEndReason, detail: &str) {
        if self.state.scope.agent.is_none() {
            self.drafts.push(turn_ended(reason, detail));
            self.pending.clear();
        }
    }

    fn result(&mut self, line: &Line, block: &Block, side: &dyn SideFiles) {
        if !line.is_sidechain {
            self.state.queue.deliver(self.state.scope.ts);
        }
        let mut call = self.pending.take(&block.call).unwrap_or_else(|| Call::unseen(&block.call));
        let is_needed = block.is_error || call.keeps_output() || call.action == Action::Command || call.polls.is_some();
        let text = if is_needed { block.content.text() } else { Text::default() };
        let text = replace_elements(&text, &["system-reminder"], |_, _| "");

        let mut ending = if block.is_error { tools::failure(&text) } else { Ending::new(Outcome::Succeeded, &*text) };
        if block.is_error {
            ending.outcome = tools::stated_outcome(line).unwrap_or(ending.outcome);
        } else if call.action == Action::Agent && line.response.content.is_given() {
            ending.output = line.response.content.text();
        } else if text.ends_with("completed with no output)") && text.starts_with('(') {
            ending.output = Text::default();
        }
        if let Some(whole) = tools::persisted_output(&ending.output, side, self.state.scope.stream.is_some()) {
            ending.output = whole.into();
        }
        if !block.is_error {
            tools::refine(&mut call, &line.response, &mut ending);
        }
        // A subagent's file has no structured results.
        if let Some(file) = call.changes.first_mut().filter(|_| block.content.0.starts_with("\"File created ")) {
            file.change = Change::Created;
        }

        let background = tools::background_task(&line.response, &text).filter(|_| !block.is_error);
        call.finish(if background.is_some() { Ending::default() } else { ending }, &mut self.drafts);
        if let Some(process) = background {
            call.progress = Progress::Running { process: process.into(), output: String::new() };
            self.pending.add(call);
        } else if let Some(process) = &call.polls
            && let Some(ending) = tools::background_ending(&text)
            && let Some((mut command, _)) = self.pending.take_running(process)
        {
            command.finish(ending, &mut self.drafts);
        }
    }

    /// A title that the user gave outranks any that the model makes later.
    fn retitle(&mut self, line: &Line) {
        let is_custom = line.kind == "custom-title";
        let Some(title) = tidy(&line.title).filter(|_| is_custom || !self.state.has_custom_title) else { return };
        self.state.has_custom_title = is_custom;
        let print = fingerprint(&title);
        if self.state.title.replace(print) != Some(print) {
            self.title = Some((self.state.lines, title));
        }
    }
}

/// Whether a record's `origin.kind` leaves room for a person to have typed it.
fn is_person(origin: &str) -> bool {
    !matches!(origin, "task-notification" | "coordinator" | "peer" | "auto-continuation")
}

//! Codex's rollouts: a thread's first file, and those of its reverts, forks and subagents.

use std::collections::VecDeque;

use envelope::{Draft, Event, Git, Key, Phase, SessionStart, SessionTitle, Subagent, TurnEndReason};
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::message::{self, Form, Seen};
use super::wire::{Item, Line, Meta, Notes};
use super::{SOURCE, output};
use crate::call::Pending;
use crate::json::{self, first_of, present};
use crate::scope::{Scope, compaction, draft, remember, rewound, turn_ended};
use crate::text::{element, fingerprint, tidy};
use crate::{Detail, Error, Record, SideFiles, TranscriptReader};

/// Types of line, event and item that say nothing about the work, or repeat what another says.
const UNREAD: &[&str] = &[
    "CollabAgentToolCall",
    "ContextCompaction",
    "DynamicToolCall",
    "EnteredReviewMode",
    "ExitedReviewMode",
    "HookPrompt",
    "ImageGeneration",
    "ImageView",
    "Plan",
    "Reasoning",
    "SubAgentActivity",
    "WebSearch",
    "additional_tools",
    "agent_message",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "collab_agent_interaction_end",
    "collab_agent_spawn_end",
    "collab_close_end",
    "collab_waiting_end",
    "compaction",
    "context_compacted",
    "entered_review_mode",
    "exited_review_mode",
    "ghost_snapshot",
    "image_generation_end",
    "inter_agent_communication_metadata",
    "item_started",
    "reasoning",
    "thread_settings_applied",
    "token_count",
    "token_usage_record",
    "undo_completed",
    "view_image_tool_call",
    "web_search_end",
    "world_state",
];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    lines: u64,
    /// Its stream is the file's identity, which a move or a compression leaves as it is.
    scope: Scope,
    is_fork: bool,
    /// The ordinal at which a subagent's copy of its parent's history ends.
    own_history_from: Option<u64>,
    /// Whether the running turn is part of such a copy, in versions without ordinals.
    is_copied_turn: bool,
    /// Whether this version tells of responses in events. Then one that has no event was never shown to the user.
    announces_responses: bool,
    turn: Turn,
    /// The positions of the prompts that a rollback can undo.
    prompts: VecDeque<u64>,
    title: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct Turn {
    /// Whether its start was recorded, so that a second prompt is known to have come during it.
    is_open: bool,
    has_failed: bool,
    prompts: Seen,
    responses: Seen,
}

pub(super) struct Reader {
    state: State,
    calls: Calls,
    /// The position and the drafts of the line being read.
    position: u64,
    drafts: Vec<Draft>,
}

impl TranscriptReader for Reader {
    fn read(&mut self, text: &str, _: &dyn SideFiles, out: &mut Vec<Draft>) -> Result<Record, Error> {
        self.state.lines += 1;
        self.drafts.clear();
        let line: Line = json::parse(text)?;
        self.position = line.ordinal.unwrap_or(self.state.lines);
        if line.ordinal.zip(self.state.own_history_from).is_some_and(|(ordinal, own)| ordinal < own) {
            return Ok(Record::Known);
        }
        self.state.scope.advance_to(&line.timestamp);
        let record = if line.kind == "session_meta" || line.is_bare_header() {
            let meta: Meta = json::parse(text)?;
            self.meta(meta.payload.as_deref().unwrap_or(&meta))?;
            Record::Known
        } else if let Some(payload) = &line.payload {
            self.payload(&line, payload)
        } else if line.record_type.is_empty() {
            self.response_item(&line, &json::parse(text)?)
        } else {
            Record::Known
        };
        if !self.drafts.is_empty() {
            self.state.scope.emit(SOURCE, (&self.record(), self.position), self.drafts.drain(..), out)?;
        }
        Ok(record)
    }

    fn checkpoint(&self) -> Option<serde_json::Value> {
        self.calls.pending.is_empty().then(|| serde_json::to_value(&self.state).ok())?
    }
}

impl Reader {
    pub(super) fn new(state: State, detail: Detail) -> Self {
        Self { state, calls: Calls { pending: Pending::default(), detail }, position: 0, drafts: Vec::new() }
    }

    fn record(&self) -> String {
        format!("{}:{}", self.state.scope.stream.as_deref().unwrap_or(&self.state.scope.session), self.position)
    }

    fn meta(&mut self, meta: &Meta) -> Result<(), Error> {
        let State { scope, is_fork, own_history_from, .. } = &mut self.state;
        if meta.id.is_empty() {
            return Err(Error::Missing("session id"));
        }
        if scope.stream.is_some() {
            // A later one heads copied history, and may be all that names the parent.
            if meta.id != scope.session && scope.agent.is_none() && !std::mem::replace(is_fork, true) {
                self.drafts.push(started(&meta.id));
            }
            return Ok(());
        }
        scope.stream = Some(Key::of([&*meta.id, &*meta.timestamp]).citation());
        scope.cwd = present(&meta.cwd).map(Into::into);
        scope.branch = present(&meta.git.branch);
        scope.session = meta.id.to_string();
        *is_fork = !meta.forked_from.is_empty();

        let mut sources = std::iter::successors(Some(meta), |meta| meta.spawn.as_deref());
        let mut first = if let Some(spawn) = sources.find(|source| !source.parent.is_empty()) {
            let root = if meta.session == meta.id { "" } else { &meta.session };
            scope.session = first_of([root, &spawn.parent]).into();
            scope.agent = present(&meta.id);
            *own_history_from = meta.own_history_from;
            let mut subagent = Subagent::new();
            subagent.role = present(first_of([&meta.role, &spawn.role]));
            draft(Event::SubagentStarted(subagent)).with_subject(&*meta.id)
        } else {
            reverted_to(meta).map_or_else(|| started(&meta.forked_from), rewound)
        };
        let mut git = Git::new();
        (git.commit, git.remote) = (present(&meta.git.commit), present(&meta.git.remote));
        first.git = Some(git).filter(|git| *git != Git::new());
        self.drafts.push(first);
        Ok(())
    }

    fn payload(&mut self, line: &Line, payload: &Item) -> Record {
        let State { scope, is_fork, is_copied_turn, .. } = &mut self.state;
        // This saves the rest of a file whose first line is broken.
        if scope.session.is_empty() {
            scope.session = payload.thread.to_string();
        }
        if line.kind == "turn_context" || matches!(&*payload.kind, "task_started" | "turn_started") {
            scope.turn = present(&payload.turn).or(scope.turn.take());
            *is_copied_turn = *is_fork && scope.agent.as_ref().is_some_and(|agent| predates(&payload.turn, agent));
        }
        match &*line.kind {
            _ if *is_copied_turn => {}
            "response_item" => return self.response_item(line, payload),
            "event_msg" => return self.event(payload),
            "turn_context" => scope.cwd = present(&payload.cwd).map(Into::into).or(scope.cwd.take()),
            "compacted" => self.drafts.push(compaction("")),
            kind => return unread(kind),
        }
        Record::Known
    }

    fn response_item(&mut self, line: &Line, item: &Item) -> Record {
        match (&*item.kind, &*item.role) {
            ("message", "user") => {
                if self.state.scope.cwd.is_none() {
                    self.state.scope.cwd = present(element(&item.content.text(), "cwd")).map(Into::into);
                }
                self.prompt(message::words_for_model(item), Form::Model);
            }
            ("message", "assistant") if !self.state.announces_responses => {
                if !line.metadata.get::<Notes>().is_compaction_output {
                    self.response(&item.content.text(), &item.phase, Form::Model);
                }
            }
            ("message", _) => {}
            (kind, _) if kind.ends_with("_call") => self.calls.called(item, &self.record(), &mut self.drafts),
            (kind, _) if kind.ends_with("_output") => self.calls.returned(item, &mut self.drafts),
            (kind, _) => return unread(kind),
        }
        Record::Known
    }

    /// Reads an event, or the item that one holds.
    fn event(&mut self, event: &Item) -> Record {
        match &*event.kind {
            "item_completed" => return event.item.as_ref().map_or(Record::Unknown, |item| self.event(item)),
            "user_message" => self.prompt(message::words(&event.message.text()), Form::Event),
            "UserMessage" => self.prompt(message::words(&event.content.text()), Form::Item),
            "agent_message" => self.response(&event.message.text(), &event.phase, Form::Event),
            "AgentMessage" => self.response(&event.content.text(), &event.phase, Form::Item),
            "exec_command_end" | "CommandExecution" => self.calls.command_ended(event, &mut self.drafts),
            "patch_apply_end" | "FileChange" => self.calls.patch_ended(event, &mut self.drafts),
            "mcp_tool_call_end" | "McpToolCall" => self.calls.mcp_ended(event, &mut self.drafts),
            "task_started" | "turn_started" => {
                // A turn that is still open was killed.
                if self.state.turn.is_open {
                    self.state.turn = Turn::default();
                }
                self.state.turn.is_open = true;
                self.calls.pending.clear();
            }
            "task_complete" | "turn_complete" => self.complete(event),
            "turn_aborted" => self.end_turn(Some(turn_ended(TurnEndReason::Interrupted, ""))),
            "error" => {
                self.state.turn.has_failed = true;
                self.drafts.push(turn_ended(TurnEndReason::Failed, &event.message.text()));
            }
            "thread_rolled_back" => {
                let undone = event.num_turns.and_then(|turns| turns.try_into().ok()).unwrap_or(0);
                let kept = self.state.prompts.len().saturating_sub(undone);
                self.drafts.extend(self.state.prompts.drain(kept..).next().map(rewound));
            }
            "thread_name_updated" => self.retitle(&event.name),
            kind => return unread(kind),
        }
        Record::Known
    }

    fn prompt(&mut self, text: Option<String>, form: Form) {
        let State { scope, turn, prompts, .. } = &mut self.state;
        let mid_turn = turn.is_open && !turn.prompts.is_empty();
        let Some(text) = text.filter(|text| turn.prompts.is_new(text, form)) else { return };
        if !mid_turn {
            self.calls.pending.clear();
        }
        remember(prompts, self.position);
        self.drafts.push(scope.asked(text, mid_turn));
    }

    fn response(&mut self, text: &str, phase: &str, form: Form) {
        self.state.announces_responses |= form != Form::Model;
        let phase = match phase {
            "commentary" => Some(Phase::Commentary),
            "final_answer" => Some(Phase::Answer),
            _ => None,
        };
        if let Some(text) = tidy(text).filter(|text| self.state.turn.responses.is_new(text, form)) {
            self.drafts.extend(self.state.scope.said(text, phase));
        }
    }

    fn complete(&mut self, event: &Item) {
        let answer = tidy(&event.message.text());
        let end = if self.state.turn.has_failed && answer.is_none() {
            None
        } else if event.error.is_given() {
            Some(turn_ended(TurnEndReason::Failed, &output::error(event.error).output))
        } else {
            Some(turn_ended(TurnEndReason::Answered, ""))
        };
        if let Some(answer) = answer.filter(|_| self.state.turn.responses.is_empty()) {
            self.drafts.extend(self.state.scope.said(answer, Some(Phase::Answer)));
        }
        self.end_turn(end);
    }

    fn end_turn(&mut self, end: Option<Draft>) {
        self.drafts.extend(end.filter(|_| self.state.scope.agent.is_none()));
        self.state.turn = Turn::default();
        self.calls.pending.clear();
    }

    fn retitle(&mut self, name: &str) {
        let Some(title) = tidy(name).filter(|_| self.state.scope.agent.is_none()) else { return };
        let print = fingerprint(&title);
        if self.state.title.replace(print) != Some(print) {
            self.drafts.push(draft(Event::SessionTitled(SessionTitle::new(title))));
        }
    }
}

fn unread(kind: &str) -> Record {
    if UNREAD.contains(&kind) { Record::Known } else { Record::Unknown }
}

fn started(forked_from: &str) -> Draft {
    let mut start = SessionStart::new().with_trigger(if forked_from.is_empty() { "startup" } else { "fork" });
    start.forked_from = present(forked_from);
    draft(Event::SessionStarted(start))
}

/// The first ordinal that was undone, if the file goes on from its own thread's history and not from a parent's.
fn reverted_to(meta: &Meta) -> Option<u64> {
    let base = meta.base.as_ref()?;
    let has_left_fork_point = meta.forked_at.is_some() && meta.forked_at < base.end;
    base.end.filter(|_| meta.forked_from.is_empty() || base.thread == meta.id || has_left_fork_point)
}

/// Whether both ids are version 7 UUIDs, which start with their time, and `turn` is the older.
fn predates(turn: &str, thread: &str) -> bool {
    fn time(id: &str) -> Option<&str> {
        id.get(..13).filter(|_| id.get(13..15) == Some("-7"))
    }
    time(turn).zip(time(thread)).is_some_and(|(turn, thread)| turn < thread)
}

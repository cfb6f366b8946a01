//! Codex's rollouts: a thread's first file, and those of its reverts, forks and subagents.

use std::collections::VecDeque;

use envelope::{Draft, Event, Git, Key, Phase, Plan, PlanStatus, StartedBy, Subagent, TurnEndReason};
use serde::{Deserialize, Serialize};

use super::calls::{Calls, Context};
use super::goal::Goal;
use super::message::{self, Form, Seen};
use super::thread::{predates, reverted_to, started};
use super::usage::Meter;
use super::wire::{Item, Line, Meta, Notes};
use super::{SOURCE, output, thread};
use crate::claude_code;
use crate::json::{self, first_of, present};
use crate::scope::{
    Scope, compacted, compaction, draft, remember, rewound, session_started, started_by, titled, turn_ended,
};
use crate::speaker::Said;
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
    "thread_goal_cleared",
    "thread_settings_applied",
    "undo_completed",
    "view_image_tool_call",
    "web_search_end",
    "world_state",
];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    lines: u64,
    /// The position of the latest line.
    #[serde(default)]
    position: u64,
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
    /// Whether Codex runs the thread for its own purposes.
    #[serde(default)]
    is_own_thread: bool,
    /// The id of the plan that awaits the user's verdict.
    proposal: Option<String>,
    #[serde(default)]
    goal: Goal,
    #[serde(default)]
    meter: Meter,
    #[serde(default)]
    calls: Calls,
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
    detail: Detail,
    /// The drafts of the line being read.
    drafts: Vec<Draft>,
}

impl TranscriptReader for Reader {
    fn read(&mut self, text: &str, _: &dyn SideFiles, out: &mut Vec<Draft>) -> Result<Record, Error> {
        self.state.lines += 1;
        self.drafts.clear();
        if self.state.is_own_thread {
            return Ok(Record::Known);
        }
        let line: Line = json::parse(text)?;
        self.state.position = line.ordinal.unwrap_or(self.state.lines);
        if line.ordinal.zip(self.state.own_history_from).is_some_and(|(ordinal, own)| ordinal < own) {
            return Ok(Record::Known);
        }
        self.state.scope.advance_to(&line.timestamp);
        let record = if line.kind == "session_meta" || line.is_bare_header() {
            let meta: Meta = json::parse(text)?;
            self.meta(meta.payload.as_deref().unwrap_or(&meta), thread::starter(text))?;
            Record::Known
        } else if let Some(payload) = &line.payload {
            self.payload(&line, payload)
        } else if line.record_type.is_empty() {
            self.response_item(&line, &json::parse(text)?)
        } else {
            Record::Known
        };
        // No record says that a plan was accepted, but nothing is edited until it is.
        let edits = |draft: &Draft| matches!(&draft.event, Event::ToolCalled(call) if !call.changes.is_empty());
        if let Some(plan) = self.state.proposal.take_if(|_| self.drafts.iter().any(edits)) {
            let accepted = Plan::new("").with_status(PlanStatus::Accepted);
            self.drafts.push(draft(Event::PlanUpdated(accepted)).with_subject(plan));
        }
        if !self.drafts.is_empty() {
            self.state.scope.emit(SOURCE, (&self.record(), self.state.position), self.drafts.drain(..), out)?;
        }
        Ok(record)
    }

    fn finish(&mut self, session_index: &str, out: &mut Vec<Draft>) -> Result<(), Error> {
        let State { scope, is_own_thread, .. } = &self.state;
        let Some(entry) = thread::name(session_index, &scope.session).filter(|_| !is_own_thread) else { return Ok(()) };
        let mut scope = Scope { turn: None, ..scope.clone() };
        scope.advance_to(&entry.updated_at);
        let record = format!("{}:name:{}", scope.session, entry.updated_at);
        let title = self.retitle(&entry.name);
        scope.emit(SOURCE, (&record, self.state.position), title, out)
    }

    fn checkpoint(&self) -> Option<serde_json::Value> {
        self.state.calls.is_empty().then(|| serde_json::to_value(&self.state).ok())?
    }
}

impl Reader {
    pub(super) fn new(state: State, detail: Detail) -> Self {
        Self { state, detail, drafts: Vec::new() }
    }

    fn record(&self) -> String {
        format!("{}:{}", self.state.scope.stream.as_deref().unwrap_or(&self.state.scope.session), self.state.position)
    }

    fn meta(&mut self, meta: &Meta, starter: StartedBy) -> Result<(), Error> {
        let State { scope, is_fork, own_history_from, is_own_thread, calls, .. } = &mut self.state;
        if meta.id.is_empty() {
            return Err(Error::Missing("session id"));
        }
        if scope.stream.is_some() {
            // A later one heads copied history, and may be all that names the parent.
            if meta.id != scope.session && scope.agent.is_none() && !std::mem::replace(is_fork, true) {
                self.drafts.push(started(&meta.id, StartedBy::Person));
            }
            return Ok(());
        }
        scope.stream = Some(Key::of([&*meta.id, &*meta.timestamp]).citation());
        scope.cwd = present(&meta.cwd).map(Into::into);
        scope.branch = present(&meta.git.branch);
        scope.session = meta.id.to_string();
        calls.has_command_items = meta.history_mode == "paginated";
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
            reverted_to(meta).map_or_else(|| started(&meta.forked_from, starter), rewound)
        };
        if starter == StartedBy::Harness {
            (*is_own_thread, first) = (true, started_by(starter));
        }
        let mut git = Git::new();
        (git.commit, git.remote) = (present(&meta.git.commit), present(&meta.git.remote));
        first.git = Some(git).filter(|git| *git != Git::new());
        self.drafts.push(first);
        Ok(())
    }

    fn payload(&mut self, line: &Line, payload: &Item) -> Record {
        let State { scope, is_fork, is_copied_turn, meter, .. } = &mut self.state;
        // This saves the rest of a file whose first line is broken.
        if scope.session.is_empty() {
            scope.session = payload.thread.to_string();
        }
        if line.kind == "turn_context" || matches!(&*payload.kind, "task_started" | "turn_started") {
            let was_imported = is_imported(scope);
            scope.turn = present(&payload.turn).or(scope.turn.take());
            if is_imported(scope) && !was_imported {
                self.drafts.push(session_started("import", ""));
            }
            meter.use_model(&payload.model);
            *is_copied_turn = *is_fork && scope.agent.as_ref().is_some_and(|agent| predates(&payload.turn, agent));
        }
        if line.kind == "token_usage_record" || payload.kind == "token_count" {
            // A copy is read too, since the first count after it may repeat its last.
            self.drafts.extend(meter.read(payload, scope).filter(|_| !*is_copied_turn && !is_imported(scope)));
            return Record::Known;
        }
        match &*line.kind {
            _ if *is_copied_turn => {}
            "response_item" => return self.response_item(line, payload),
            "event_msg" => return self.event(payload),
            "turn_context" => scope.cwd = present(&payload.cwd).map(Into::into).or(scope.cwd.take()),
            "compacted" => {
                self.drafts.push(compaction(""));
                self.drafts
                    .extend(compacted(message::summary(&payload.message.text())).filter(|_| scope.agent.is_none()));
            }
            kind => return unread(kind),
        }
        Record::Known
    }

    fn response_item(&mut self, line: &Line, item: &Item) -> Record {
        match (&*item.kind, &*item.role) {
            ("message", "user") => self.for_model(item),
            ("message", "assistant") if !self.state.announces_responses => {
                if !line.metadata.get::<Notes>().is_compaction_output {
                    self.response(&item.content.text(), &item.phase, Form::Model);
                }
            }
            ("message", _) => {}
            (kind, _) if kind.ends_with("_call") => {
                let record = self.record();
                self.state.goal.note_call(item);
                self.with_calls(|calls, context, out| calls.called(item, &record, context, out));
            }
            (kind, _) if kind.ends_with("_output") => self.state.calls.returned(item, &mut self.drafts),
            (kind, _) => return unread(kind),
        }
        Record::Known
    }

    fn with_calls(&mut self, read: impl FnOnce(&mut Calls, Context, &mut Vec<Draft>)) {
        let context =
            Context { cwd: self.state.scope.cwd.as_ref().map_or("", |cwd| cwd.as_str()), detail: self.detail };
        read(&mut self.state.calls, context, &mut self.drafts);
    }

    /// Reads a message that the model was given in the user's role.
    fn for_model(&mut self, item: &Item) {
        let (State { scope, turn, goal, .. }, text) = (&mut self.state, item.content.text());
        if scope.cwd.is_none() {
            scope.cwd = present(element(&text, "cwd")).map(Into::into);
        }
        if let Some(notice) = message::notice(&text) {
            self.drafts.extend(notice.drafts(scope, !turn.prompts.is_empty()));
        } else if let Some(objective) = goal.in_reminder(&text) {
            self.prompt(Some(objective), Form::Goal);
        } else {
            self.sent(&message::sent_text(item), Form::Model);
        }
    }

    /// Reads an event, or the item that one holds.
    fn event(&mut self, event: &Item) -> Record {
        match &*event.kind {
            "item_completed" => return event.item.as_ref().map_or(Record::Unknown, |item| self.event(item)),
            "user_message" => self.sent(&event.message.text(), Form::Event),
            "UserMessage" => self.sent(&event.content.text(), Form::Item),
            "thread_goal_updated" => {
                let objective = self.state.goal.in_event(event);
                // It comes before the turn that it starts.
                self.state.scope.turn.take_if(|_| objective.is_some() && !self.state.turn.is_open);
                self.prompt(objective, Form::Goal);
            }
            "Plan" => {
                if let Some(plan) = tidy(&event.text.text()) {
                    self.state.proposal = Some(first_of([&event.id, &self.record()]).into());
                    let mut proposed = draft(Event::PlanUpdated(Plan::new(plan)));
                    proposed.subject.clone_from(&self.state.proposal);
                    self.drafts.push(proposed);
                }
            }
            "agent_message" => self.response(&event.message.text(), &event.phase, Form::Event),
            "AgentMessage" => self.response(&event.content.text(), &event.phase, Form::Item),
            "exec_command_end" | "CommandExecution" => {
                self.with_calls(|calls, context, out| calls.command_ended(event, context, out))
            }
            "patch_apply_end" | "FileChange" => {
                self.with_calls(|calls, context, out| calls.patch_ended(event, context, out))
            }
            "mcp_tool_call_end" | "McpToolCall" => {
                self.with_calls(|calls, context, out| calls.mcp_ended(event, context, out))
            }
            "task_started" | "turn_started" => {
                // A turn that is still open was killed.
                if self.state.turn.is_open {
                    self.state.turn = Turn::default();
                }
                self.state.turn.is_open = true;
                self.state.calls.clear();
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
            "thread_name_updated" => {
                let title = self.retitle(&event.name);
                self.drafts.extend(title);
            }
            kind => return unread(kind),
        }
        Record::Known
    }

    fn sent(&mut self, text: &str, form: Form) {
        let said = message::read(text);
        if !is_imported(&self.state.scope) {
            return self.prompt(said, form);
        }
        // An import copies Claude Code's texts with its wrappers.
        self.prompt(claude_code::prompt::read(text).or_else(|| Said::notice(&said?.text)), form);
    }

    fn prompt(&mut self, said: Option<Said>, form: Form) {
        let State { scope, turn, prompts, calls, position, .. } = &mut self.state;
        let mid_turn = turn.is_open && !turn.prompts.is_empty();
        let Some(said) = said.filter(|said| turn.prompts.is_new(&said.text, form)) else { return };
        if !mid_turn {
            calls.clear();
        }
        if form != Form::Goal {
            remember(prompts, *position);
        }
        self.drafts.extend(said.drafts(scope, mid_turn));
    }

    fn spoken(&self, text: &str) -> Option<String> {
        if is_imported(&self.state.scope) { tidy(&message::imported_response(text)) } else { message::response(text) }
    }

    fn response(&mut self, text: &str, phase: &str, form: Form) {
        self.state.announces_responses |= form != Form::Model;
        let phase = match phase {
            "commentary" => Some(Phase::Commentary),
            "final_answer" => Some(Phase::Answer),
            _ => None,
        };
        if let Some(text) = self.spoken(text).filter(|text| self.state.turn.responses.is_new(text, form)) {
            self.drafts.extend(self.state.scope.said(text, phase));
        }
    }

    fn complete(&mut self, event: &Item) {
        let answer = self.spoken(&event.message.text());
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
        self.state.calls.clear();
    }

    fn retitle(&mut self, name: &str) -> Option<Draft> {
        let title = tidy(name).filter(|_| self.state.scope.agent.is_none())?;
        let print = fingerprint(&title);
        (self.state.title.replace(print) != Some(print)).then(|| titled(title))
    }
}

/// Whether the turn was copied from another harness's session.
fn is_imported(scope: &Scope) -> bool {
    scope.turn.as_ref().is_some_and(|turn| turn.starts_with("external-import-turn-"))
}

fn unread(kind: &str) -> Record {
    if UNREAD.contains(&kind) { Record::Known } else { Record::Unknown }
}

//! The parts of Codex's rollouts that are read.

use crate::json::{Entries, Raw, Text};
use crate::question::Question;

wire! {
    /// One line of a rollout.
    Line {
        kind: Text<'a> = "type",
        timestamp: Text<'a> = "timestamp",
        ordinal: Option<u64> = "ordinal",
        payload: Option<Box<Item<'a>>> = "payload",
        metadata: Raw<'a> = "metadata",
        id: Text<'a> = "id",
        instructions: Raw<'a> = "instructions",
        record_type: Text<'a> = "record_type",
    }
}

impl Line<'_> {
    /// Whether it opens a rollout of the first versions, whose lines are bare payloads.
    pub(crate) fn is_bare_header(&self) -> bool {
        self.kind.is_empty() && !self.id.is_empty() && !self.timestamp.is_empty() && !self.instructions.0.is_empty()
    }
}

wire! {
    /// A line's payload, or the item in one. Events and the items that replaced them share their fields.
    Item {
        kind: Text<'a> = "type",
        id: Text<'a> = "id",
        call: Text<'a> = "call_id",
        turn: Text<'a> = "turn_id",
        thread: Text<'a> = "thread_id",
        cwd: Text<'a> = "cwd",
        item: Option<Box<Item<'a>>> = "item",
        role: Text<'a> = "role",
        phase: Text<'a> = "phase",
        content: Raw<'a> = "content",
        message: Raw<'a> = "message" | "last_agent_message",
        passthrough: Raw<'a> = "internal_chat_message_metadata_passthrough",
        name: Text<'a> = "name" | "tool" | "thread_name",
        namespace: Text<'a> = "namespace" | "server",
        arguments: Raw<'a> = "arguments" | "input" | "action",
        invocation: Option<Box<Item<'a>>> = "invocation",
        output: Raw<'a> = "output" | "aggregated_output",
        result: Raw<'a> = "result",
        stderr: Raw<'a> = "stderr",
        error: Raw<'a> = "error",
        status: Text<'a> = "status",
        success: Raw<'a> = "success",
        command: Raw<'a> = "command",
        source: Raw<'a> = "source",
        exit_code: Option<i64> = "exit_code",
        duration: Raw<'a> = "duration",
        changes: Entries<'a, FileDiff<'a>> = "changes",
        num_turns: Option<u64> = "num_turns",
        text: Raw<'a> = "text",
        model: Text<'a> = "model",
        goal: Raw<'a> = "goal",
        info: Option<Box<Item<'a>>> = "info",
        usage: Raw<'a> = "usage" | "last_token_usage",
        total_usage: Raw<'a> = "thread_token_usage" | "total_token_usage",
    }
}

wire! {
    FileDiff {
        kind: Text<'a> = "type",
        content: Raw<'a> = "content",
        diff: Raw<'a> = "unified_diff",
        moved_to: Text<'a> = "move_path",
    }
}

wire! {
    /// What Codex notes about a message, beside it or inside it.
    Notes {
        kinds: Vec<Text<'a>> = "content_item_kinds",
        is_compaction_output: bool = "compaction_output",
    }
}

wire! {
    /// A `session_meta` line, or its payload.
    Meta {
        payload: Option<Box<Meta<'a>>> = "payload",
        id: Text<'a> = "id",
        session: Text<'a> = "session_id",
        timestamp: Text<'a> = "timestamp",
        cwd: Text<'a> = "cwd",
        git: Git<'a> = "git",
        forked_from: Text<'a> = "forked_from_id",
        forked_at: Option<u64> = "forked_from_ordinal_exclusive",
        base: Option<Box<HistoryBase<'a>>> = "history_base",
        parent: Text<'a> = "parent_thread_id",
        /// The way down to `source.subagent.thread_spawn`, where older versions name the parent.
        spawn: Option<Box<Meta<'a>>> = "source" | "subagent" | "thread_spawn",
        role: Text<'a> = "agent_role",
        history_mode: Text<'a> = "history_mode",
        own_history_from: Option<u64> = "subagent_history_start_ordinal",
    }
}

wire! {
    Git {
        commit: Text<'a> = "commit_hash",
        branch: Text<'a> = "branch",
        remote: Text<'a> = "repository_url",
    }
}

wire! {
    HistoryBase {
        thread: Text<'a> = "thread_id",
        end: Option<u64> = "end_ordinal_exclusive",
    }
}

wire! {
    /// The arguments of the built-in tools.
    Arguments {
        command: Raw<'a> = "command" | "cmd" | "input" | "patch",
        folder: Text<'a> = "workdir" | "working_directory",
        justification: Text<'a> = "justification",
        process: Text<'a> = "session_id",
        cell: Text<'a> = "cell_id",
        path: Text<'a> = "path" | "file_path" | "dir_path",
        pattern: Text<'a> = "pattern" | "query" | "url",
        task_name: Text<'a> = "task_name",
        message: Text<'a> = "message",
        questions: Vec<Question<'a>> = "questions",
    }
}

wire! {
    /// A result that is a JSON object: a command's, an MCP tool's, or the user's answers.
    Structured {
        output: Text<'a> = "output" | "message",
        metadata: Option<Box<Structured<'a>>> = "metadata",
        exit_code: Option<i64> = "exit_code",
        process: Text<'a> = "session_id",
        chunk: Raw<'a> = "chunk_id" | "wall_time_seconds",
        content: Raw<'a> = "content",
        structured: Raw<'a> = "structuredContent",
        is_error: bool = "isError" | "is_error",
        ok: Raw<'a> = "Ok",
        err: Raw<'a> = "Err",
        answers: Raw<'a> = "answers",
    }
}

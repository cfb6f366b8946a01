//! What is known of a thread as a whole: who started it, where its history comes from, and its name.

use envelope::{Draft, Event, SessionStart, StartedBy};

use super::wire::Meta;
use crate::json::{self, Raw, Text, present};
use crate::scope::draft;

/// Words in the `thread_source` of the threads that Codex runs for its own purposes.
const OWN_PURPOSES: [&str; 6] = ["guardian", "memory", "suggestion", "compact", "title", "system"];

wire! {
    /// What a `session_meta` line says of who started the thread.
    Origin {
        payload: Option<Box<Origin<'a>>> = "payload",
        originator: Text<'a> = "originator",
        source: Raw<'a> = "source",
        purpose: Text<'a> = "thread_source",
        parent: Text<'a> = "parent_thread_id",
        cwd: Text<'a> = "cwd",
        custom: Raw<'a> = "custom",
        subagent: Raw<'a> = "subagent",
        spawn: Option<Box<Origin<'a>>> = "thread_spawn",
    }
}

wire! {
    /// A line of the session index.
    Name {
        id: Text<'a> = "id",
        name: Text<'a> = "thread_name",
        updated_at: Text<'a> = "updated_at",
    }
}

/// Who started the thread that a `session_meta` line heads.
pub(super) fn starter(line: &str) -> StartedBy {
    let Some(meta) = Raw(line).get::<Origin>().payload else { return StartedBy::Person };
    let subagent = meta.source.get::<Origin>().subagent;
    let is_linked = match subagent.get::<Origin>().spawn {
        Some(spawn) => !spawn.parent.is_empty() || !meta.parent.is_empty(),
        None => subagent.text() == "review" && !meta.parent.is_empty(),
    };
    let is_host_app = meta.source.get::<Origin>().custom.is_given();
    let keeps_memories = meta.cwd.replace('\\', "/").contains("/.codex/memories");
    if (meta.source.0.starts_with('{') && !is_linked && !is_host_app)
        || keeps_memories
        || OWN_PURPOSES.iter().any(|word| meta.purpose.contains(word))
    {
        return StartedBy::Harness;
    }
    let is_program = matches!(&*meta.source.text(), "exec" | "mcp")
        || matches!(&*meta.purpose, "subagent" | "automation")
        || meta.originator == "codex_exec"
        || meta.originator.starts_with("codex_sdk");
    if is_program { StartedBy::Program } else { StartedBy::Person }
}

/// The last line of the session `index` that names `thread`.
pub(super) fn name<'a>(index: &'a str, thread: &str) -> Option<Name<'a>> {
    let lines = index.lines().rev().filter(|line| !thread.is_empty() && line.contains(thread));
    lines.filter_map(|line| json::parse::<Name>(line).ok()).find(|entry| entry.id == thread)
}

pub(super) fn started(forked_from: &str, starter: StartedBy) -> Draft {
    let mut start = SessionStart::new().with_trigger(if forked_from.is_empty() { "startup" } else { "fork" });
    start.forked_from = present(forked_from);
    start.started_by = Some(starter).filter(|&starter| starter != StartedBy::Person);
    draft(Event::SessionStarted(start))
}

/// The first ordinal that was undone, if the file goes on from its own thread's history and not from a parent's.
pub(super) fn reverted_to(meta: &Meta) -> Option<u64> {
    let base = meta.base.as_ref()?;
    let has_left_fork_point = meta.forked_at.is_some() && meta.forked_at < base.end;
    base.end.filter(|_| meta.forked_from.is_empty() || base.thread == meta.id || has_left_fork_point)
}

/// Whether both ids are version 7 UUIDs, which start with their time, and `turn` is the older.
pub(super) fn predates(turn: &str, thread: &str) -> bool {
    fn time(id: &str) -> Option<&str> {
        id.get(..13).filter(|_| id.get(13..15) == Some("-7"))
    }
    time(turn).zip(time(thread)).is_some_and(|(turn, thread)| turn < thread)
}

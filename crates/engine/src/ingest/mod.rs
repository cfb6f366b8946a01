//! Turns outside input into events: transcripts, envelopes and the files of other tools.

mod envelopes;
mod import;
mod importers;
mod inputs;
mod transcripts;
mod work_tree;

pub use self::envelopes::Emitted;
pub(crate) use self::envelopes::{
    create_spool, drain_spools, emit, forget_quarantined, has_spooled, quarantined_sessions, readable_later,
    retry_later, scrub_quarantine,
};
pub(crate) use self::import::import;
pub use self::import::{AgentHistory, Imported};
pub use self::importers::Posted;
pub(crate) use self::importers::{Kind, Line, memory_events, post_event};
pub use self::transcripts::Skipped;
pub(crate) use self::transcripts::{
    Reading, catch_up, forget_cursors, has_unread_history, has_unread_transcripts, is_transcript_name, read_followed,
    watched_transcripts,
};
pub(crate) use self::work_tree::{forget_work_trees, observe_for};

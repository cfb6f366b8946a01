//! Turns hooktrail events into sessions and Markdown notes, deterministically.
//!
//! Fold each session's envelopes into [`Observations`], and [`project`] them together with those of the sessions
//! that it shares history with. What a hook and a transcript both saw becomes one thing in the [`Session`], and file
//! changes, test runs, commits and corrections are derived. [`render_note`] and [`render_ledger`] write a session
//! out; its [`Digest`] is enough for [`render_daily`], a listing or a briefing.
//!
//! The result depends only on the set of events: not on their order, nor on how often each was added. The crate does
//! no I/O and never reads the clock.
//!
//! ```
//! use envelope::{Action, Draft, Event, Outcome, Prompt, ToolUse};
//! use jiff::tz::TimeZone;
//! use projector::{Observations, Page, project, render_note};
//!
//! let run = ToolUse::new(Action::Command).with_target("pytest | tail -1").with_outcome(Outcome::Succeeded);
//! let mut seen = Observations::default();
//! for event in [Event::PromptSubmitted(Prompt::new("Fix the build")), Event::ToolFinished(run.with_output("1 failed"))] {
//!     seen.add(Draft::new("my-agent", "run-1", event).seal("2026-03-02T09:14:07Z".parse()?)?);
//! }
//!
//! let session = &project(vec![seen])[0];
//! assert_eq!(session.title, "Fix the build");
//! assert!(render_note(session, &Page::new("shop", &TimeZone::UTC, None)).contains("Tests fail"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assemble;
mod candidate;
mod checkpoint;
mod derive;
mod digest;
mod family;
mod handover;
mod header;
mod join;
mod markdown;
mod merge;
mod observe;
mod outline;
mod path;
mod place;
mod pruned;
mod query;
mod reconcile;
mod render;
mod session;
mod status;
mod text;
mod todos;
mod turns;
mod usage;
mod wording;
mod work_tree;

pub use derive::{Fix, PrintedError, is_substantial, printed_errors};
pub use digest::{Day, Digest};
pub use family::project;
pub use handover::{Attempt, BranchChange, Choice, Dropped, Handover, PlanOutline};
pub use observe::Observations;
pub use path::{is_absolute, resolve};
pub use place::Place;
pub use render::{Page, file_stem, render_daily, render_ledger, render_note};
pub use session::{
    Answer, Call, Commit, Correction, Edit, Ending, OtherAuthor, OtherEdit, Plan, Prompt, PullRequest, Push, Question,
    Remark, Session, Subagent, TestRun, Todo, TreeState, Turn,
};
pub use text::{neutralise, shorten};
pub use usage::{Tokens, Usage, UsageTotal};
pub use wording::correction_keyword;

/// What hooktrail's other crates need beyond the public API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::candidate::{CandidateOccurrence, Class, Gist, Recorded};
    pub use crate::checkpoint::{
        Advance, Checkpoint, Earlier, Mark, StoredTurn, call_marks, project_from, read_stored_turn, settled_turns,
        stored_turns, test_marks,
    };
    pub use crate::derive::{CommandRun, command_runs, first_error, fixes_in, lasting_words};
    pub use crate::markdown::{inline, yaml};
    pub use crate::place::{BranchKind, Clues, is_default as is_default_branch, normalise_remote};
    pub use crate::pruned::PrunedSession;
    pub use crate::render::{render_account, render_turn};
    pub use crate::text::{count, short_id};
    pub use crate::wording::{Wording, listed};

    /// What a folder's path says about it.
    pub mod path {
        pub use crate::path::{ancestors, holds_work_trees, is_home, is_shared, name, repository_name};
    }
}

/// Changes whenever the same events would give different notes, digests or checkpoints.
pub const RENDERER_VERSION: u32 = 6;

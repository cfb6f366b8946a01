//! The durable log of hooktrail: one JSON Lines file for each session on each machine.
//!
//! An [`Inbox`] takes only [`Redacted`](redact::Redacted) envelopes, so skipping redaction does not compile. An append
//! is one write under a lock, then one sync; a line torn by a crash costs only itself. Most programs want the
//! `capture` crate, which adds the user's config and the gate.
//!
//! Idle logs are compressed. Reading one takes the `archive` feature, and is an error without it.
//!
//! ```
//! use envelope::{Draft, Event, Prompt};
//! use inbox::{Inbox, LogId};
//! use redact::{Level, Redactor};
//!
//! # let folder = tempfile::tempdir()?;
//! # let root = camino::Utf8Path::from_path(folder.path()).unwrap();
//! let inbox = Inbox::open(root)?;
//! let draft = Draft::new("my-agent", "run-1", Event::PromptSubmitted(Prompt::new("Fix the build")));
//! inbox.append(&[Redactor::default().redact(draft, Level::Summary, "2026-03-02T09:14:07Z".parse()?)?])?;
//!
//! let mut kinds = Vec::new();
//! inbox.read(&LogId::new("my-agent", "run-1"), |envelope| kinds.push(envelope.event().kind().to_owned()))?;
//! assert_eq!(kinds, ["prompt_submitted"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod append;
mod archive;
mod archive_file;
mod control;
mod error;
pub mod files;
mod follow;
mod forgotten_turns;
mod identity;
mod in_use;
mod key_table;
pub mod lines;
mod lock;
mod log_id;
mod paths;
mod pauses;
mod pending;
mod pulled;
mod read;
mod record_limits;
mod removals;
mod reserve;
mod rewrite;
mod store;
mod uptime;

pub use control::{CONTROL_FOLDER, Control, Rule};
pub use error::Error;
pub use follow::{Bookmark, Follower, LogEnd};
pub use forgotten_turns::{CopiedTurns, ForgottenTurn};
pub use identity::original_id;
pub use lock::FileLock;
pub use log_id::LogId;
pub use paths::StorePaths;
pub use pauses::Pauses;
pub use pulled::PulledFrom;
pub use read::Opening;
pub use read::{Extent, Reading};
pub use record_limits::RecordLimits;
pub use removals::Removal;
pub use store::{FORMAT, Inbox};

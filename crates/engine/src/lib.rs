//! The operations of hooktrail: import, flush, recall and upkeep. The command line is a thin layer over this crate.
//!
//! An [`Engine`] wraps a [`Capture`](capture::Capture). Its reading methods first catch up with the log and with the
//! transcripts of recent sessions, so they never show a stale picture. Nothing here prints.
//!
//! ```
//! use capture::{Capture, Home};
//! use engine::Engine;
//! use envelope::{Draft, Event, Prompt};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = camino::Utf8Path::from_path(folder.path()).unwrap();
//! # std::fs::write(folder.join("config.toml"), "capture_events = true")?;
//! let engine = Engine::new(Capture::open(Home::at(folder))?);
//! engine.capture().record(Draft::new("my-agent", "run-1", Event::PromptSubmitted(Prompt::new("Fix the build"))))?;
//!
//! let session = engine.find_session("last")?;
//! assert_eq!(session.title, "Fix the build");
//! assert!(session.note.is_file());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod ask;
mod brief;
mod brief_once;
mod compile;
mod config;
mod demo;
mod doctor;
mod doors;
mod error;
mod facts;
mod faults;
mod flush;
mod handle;
mod hook;
mod import;
mod install;
mod ledger;
mod links;
mod lint;
mod memories;
mod model;
mod neighbours;
mod parallel;
mod pause;
mod peers;
mod present;
mod projects;
mod removal;
mod review;
mod search;
mod sessions;
mod settings;
mod sites;
mod stats;
mod status;
mod sync;
mod transcripts;
mod upkeep;
#[doc(hidden)]
pub mod views;

pub use archive::Archived;
pub use ask::{Answer, Passage, Statement};
pub use compile::{Compilation, Compiled, Drafted};
pub use config::ConfigFile;
pub use demo::{Demo, demo};
pub use doctor::{Check, Diagnosis, Examination, Verdict, doctor};
pub use doors::Emitted;
pub use error::Error;
pub use facts::{AnsweredQuestion, Call, Commit, Facts, PullRequest, Push, TestRun};
pub use faults::{Fault, Faults};
pub use flush::Flushed;
pub use handle::{Engine, Progress};
pub use hook::{FlushRequest, HookOutcome, run_hook};
pub use import::Imported;
pub use install::{Machine, Setup, Wired, install, is_harness, remove};
pub use ledger::{LedgerQuery, LedgerRow};
pub use lint::{Finding, LintCheck, Linted, Severity};
pub use memories::Article;
pub use model::Model;
pub use neighbours::{Exported, MemoryEventsFile};
pub use projector::{Todo, Tokens, UsageTotal};
pub use projects::{ProjectInfo, Refiled};
pub use removal::{Forgetting, Pruned, Purged, Scrub, Scrubbed, Selection};
pub use review::{Acceptance, Accepted, Actor, Candidate, Change, Decided, Proposal, Rejection, Trace, Why};
pub use search::{Found, Hit, HitKind, Query, SessionOutcome};
pub use sessions::SessionInfo;
pub use stats::{Counts, Stats};
pub use status::{HarnessStatus, Status, status};
pub use sync::{ImportedSink, SinkStatus, SyncRequest, Synced};
pub use transcripts::Skipped;
pub use upkeep::{purge_backups, uninstall, update};

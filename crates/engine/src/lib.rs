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

#[path = "maintenance/archive.rs"]
mod archive;
#[path = "llm/ask/mod.rs"]
mod ask;
#[path = "query/brief.rs"]
mod brief;
#[path = "hook/brief_once.rs"]
mod brief_once;
#[path = "llm/compile/mod.rs"]
mod compile;
#[path = "admin/config/mod.rs"]
mod config;
#[path = "admin/demo.rs"]
mod demo;
#[path = "admin/doctor/mod.rs"]
mod doctor;
#[path = "ingest/envelopes/mod.rs"]
mod doors;
#[path = "store/error.rs"]
mod error;
#[path = "query/facts.rs"]
mod facts;
#[path = "store/faults.rs"]
mod faults;
mod flush;
#[path = "store/mod.rs"]
mod handle;
mod hook;
#[path = "ingest/import.rs"]
mod import;
#[path = "admin/install.rs"]
mod install;
#[path = "query/ledger/mod.rs"]
mod ledger;
#[path = "query/links.rs"]
mod links;
#[path = "memory/lint/mod.rs"]
mod lint;
#[path = "query/memories.rs"]
mod memories;
#[path = "llm/model/mod.rs"]
mod model;
#[path = "ingest/importers/mod.rs"]
mod neighbours;
#[path = "store/parallel.rs"]
mod parallel;
#[path = "admin/pause.rs"]
mod pause;
#[path = "sync/replication/mod.rs"]
mod peers;
#[path = "query/work_tree.rs"]
mod present;
#[path = "maintenance/rename.rs"]
mod projects;
#[path = "flush/removals.rs"]
mod removal;
#[path = "memory/mod.rs"]
mod review;
#[path = "query/search.rs"]
mod search;
#[path = "query/sessions.rs"]
mod sessions;
#[path = "admin/settings.rs"]
mod settings;
#[path = "admin/installations.rs"]
mod sites;
#[path = "query/stats.rs"]
mod stats;
#[path = "admin/status.rs"]
mod status;
mod sync;
#[path = "ingest/transcripts/mod.rs"]
mod transcripts;
#[path = "admin/update.rs"]
mod upkeep;
#[doc(hidden)]
#[path = "query/views/mod.rs"]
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

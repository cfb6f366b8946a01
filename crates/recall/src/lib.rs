//! The index and the briefing of a hooktrail store. Internal: use it through `engine`.
//!
//! Everything that this crate keeps can be rebuilt from the log. The [`Index`] is an SQLite file that is written only
//! under the store's lock, and read through read-only transactions that wait for no writer.
//! A hook never opens it: it reads the small [`BriefingCache`] files that each flush leaves ready.

mod activity;
mod briefing;
mod briefing_cache;
mod checkpoints;
mod commands;
mod error;
mod index;
mod ledger;
mod related;
mod review;
mod search;
mod usage;

pub use activity::{Removals, SessionDay, Work};
pub use briefing::{
    Briefing, BriefingRequest, CurrentState, Drift, Material, MemoryText, briefing, harmless, with_open_todos,
};
pub use briefing_cache::{BriefingCache, Recent};
pub use commands::{CommandRows, KnownCommand};
pub use error::Error;
pub use index::{Entry, Index};
pub use ledger::{CommitName, Finding, IndexedEdit, LedgerRows, PastedError, Subject, Tally, findings};
pub use related::{Addition, KnownFix, Overlap, Prompt, Reference, Related, RelatedRows, Telling, Told, Topic};
pub use review::{Decision, Filed, Group, ReviewRows, offered, queue, standing, words_key};
pub use search::{
    Chunking, Document, Filter, GeneratedFile, Indexer, Kind, Match, Period, Request, SessionOutcome, keywords,
};
pub use usage::SessionUsage;

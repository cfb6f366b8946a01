//! The questions that only a ledger answers: who changed a file, who made a commit, what followed an error.
//!
//! Small tables say which sessions hold an answer. The answer itself is read from those sessions alone.

mod answers;
mod changes;
mod edits;
mod pasted;
mod steps;
mod tables;

use std::collections::BTreeMap;

use envelope::Timestamp;
use jiff::SignedDuration;

pub use self::answers::{Finding, findings};
pub use self::edits::IndexedEdit;
pub(crate) use self::edits::SCHEMA as EDITS_SCHEMA;
pub use self::pasted::PastedError;
pub(crate) use self::tables::SCHEMA;
pub use self::tables::{LedgerRows, Tally};

/// What is asked of the ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Every request.
    Requests,
    /// The changes to these paths, each up to the time at which it stopped naming the file.
    Files(BTreeMap<String, Timestamp>),
    /// The making of a commit.
    Commit(CommitName),
    /// `HEAD` being seen to move to the commit with this hash.
    Head(String),
    /// The failures whose command or output holds this text, whatever its case and spacing.
    Failures(String),
    /// The last failure in each turn that met this error, whatever its paths, times and numbers.
    Error(PastedError),
}

/// What a commit is recognised by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitName {
    /// Its hash or the start of it, in lower case.
    pub sha: String,
    /// Its subject and the time at which it was authored, which it keeps through a rebase or a cherry-pick.
    pub original: Option<(String, Timestamp)>,
}

impl CommitName {
    /// The times at which the call that made it may have begun. It may have waited for permission or run hooks.
    fn call_times(authored: Timestamp) -> std::ops::Range<Timestamp> {
        let [from, to] = [-30 * 60, 1].map(|seconds| authored.saturating_add(SignedDuration::from_secs(seconds)));
        from.unwrap_or(authored)..to.unwrap_or(authored)
    }
}

/// `text` as failures are compared.
fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

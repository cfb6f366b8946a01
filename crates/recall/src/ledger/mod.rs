//! The questions that only a ledger answers: who changed a file, who made a commit, what followed an error.
//!
//! Small tables say which sessions hold an answer. The answer itself is read from those sessions alone.

mod answers;
mod steps;
mod tables;

use std::collections::BTreeMap;

use envelope::Timestamp;

pub use self::answers::{Finding, findings};
pub(crate) use self::tables::SCHEMA;
pub use self::tables::{LedgerRows, Tally};

/// What is asked of the ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Every request.
    Requests,
    /// The changes to these paths, each up to the time at which it stopped naming the file.
    Files(BTreeMap<String, Timestamp>),
    /// The making of the commit whose lower-case hash starts with this, or is the start of it.
    Commit(String),
    /// A hook seeing `HEAD` move to such a commit.
    Head(String),
    /// The failures whose command or output holds this text, whatever its case and spacing.
    Failures(String),
}

/// `text` as failures are compared.
fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

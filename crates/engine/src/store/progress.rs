//! What an operation reports as it goes, and what a flush reports at its end.

use camino::Utf8PathBuf;

/// How far a long operation has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// This many bytes of transcripts are about to be read.
    Reading(u64),
    /// This many sessions are about to be projected.
    Projecting(u64),
    /// This many daily logs, a project's part counting as one, are about to be compiled.
    Compiling(u64),
    /// This many more of them are done.
    Advanced(u64),
    /// The store cannot be brought up to date, for this reason, so an answer may be stale.
    Behind(String),
    /// A read waits for a removal or a long write, since there is no earlier state that it may show.
    Waiting,
}

/// What a flush did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flushed {
    /// How many sessions' notes were brought up to date.
    pub sessions: usize,
    /// Where hand-edited notes were saved before they were replaced.
    pub saved_edits: Vec<Utf8PathBuf>,
    /// Why some notes could not be written. The others were not held up, and the next flush tries again.
    pub failures: Vec<String>,
}

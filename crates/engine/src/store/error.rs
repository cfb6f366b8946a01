//! Why an operation failed.

use camino::Utf8PathBuf;

use super::bad_request::BadRequest;

/// Why an operation failed. Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The config or an event cannot be used.
    #[error(transparent)]
    Capture(#[from] capture::Error),
    /// A file cannot be read or written.
    #[error(transparent)]
    Store(#[from] inbox::Error),
    /// The index cannot be used.
    #[error(transparent)]
    Index(Cause),
    /// A harness's settings cannot be changed.
    #[error(transparent)]
    Setup(Cause),
    /// A file is not one that hooktrail reads.
    #[error("{path}: {reason}")]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: Utf8PathBuf,
        /// Why not.
        reason: String,
    },
    /// Nothing has this name.
    #[error("no {what} matches {name:?}; {hint}")]
    #[non_exhaustive]
    NotFound {
        /// What was looked for, such as `session`.
        what: &'static str,
        /// The name that was given.
        name: String,
        /// How to find the right one.
        hint: String,
    },
    /// More than one thing has this name.
    #[error("{name:?} matches {}; give more of the name", candidates.join(", "))]
    #[non_exhaustive]
    Ambiguous {
        /// The name that was given.
        name: String,
        /// Some of the matches.
        candidates: Vec<String>,
    },
    /// The request cannot be carried out as it stands.
    #[error(transparent)]
    BadRequest(#[from] BadRequest),
    /// The index is being replaced, or may hold text that must not be shown.
    #[error("the index is not ready; run `hooktrail flush`")]
    IndexUnavailable,
    /// The index is missing or outdated, and the store is not writable.
    #[error("{0}. The index must be rebuilt before the store can be read; a writable copy of the store will do")]
    IndexNotRebuilt(Cause),
    /// Git gave no answer.
    #[error(transparent)]
    Git(#[from] crate::git::GitError),
    /// A value has no JSON form.
    #[error("cannot write JSON: {0}; please report this")]
    Json(#[from] serde_json::Error),
    /// The system gives no random numbers.
    #[error("cannot make a token: {0}")]
    Random(String),
    /// No scratch store can be made.
    #[error("the temporary folder's path is not UTF-8; set TMPDIR")]
    TemporaryFolder,
    /// Why the model gave no answer.
    #[error("{0}")]
    Model(String),
    /// A compile lost its material.
    #[error("a session was forgotten while it was being compiled; compile again")]
    ForgottenMeanwhile,
    /// A memory's file that was there a moment ago.
    #[error("{0} is gone, or a link leads it out of the vault")]
    MemoryGone(String),
    /// Why a file did not get a memory's line, and the memory's id.
    #[error("{0}. The memory is kept; `hooktrail review accept {1} --to FILE` tries the file again")]
    LineNotAdded(Cause, String),
    /// Why a note is missing.
    #[error("{0}; `hooktrail flush` writes that note again")]
    NoteNotWritten(String),
    /// Why a project's files were not all moved, from where and to where.
    #[error("{0}. Files of {2} are still in {1}; `hooktrail flush` moves them")]
    MoveUnfinished(Cause, String, String),
    /// Why a forget stopped, and where text is left.
    #[error("{0}. What you asked to forget is still visible in {1}; `hooktrail flush` finishes removing it")]
    ForgetUnfinished(String, &'static str),
    /// What is kept of a pruned session no longer parses once it is redacted.
    #[error("a session's summary cannot be redacted; `hooktrail forget` removes it")]
    Unredactable,
    /// Why a note was not written again after a scrub.
    #[error("{0}. That file is not scrubbed; run the scrub again")]
    NoteNotScrubbed(String),
    /// What a scrub could not rewrite.
    #[error("{0}. All but that is scrubbed")]
    ScrubUnfinished(String),
}

/// An internal crate's error, whose type is not part of the API.
type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Error {
    /// Whether the caller must change the request. Any other error is a failure of the store, the config or the system.
    pub fn is_bad_request(&self) -> bool {
        matches!(
            self,
            Self::NotFound { .. }
                | Self::Ambiguous { .. }
                | Self::BadRequest(_)
                | Self::Capture(capture::Error::NoScope { .. })
        )
    }

    pub(crate) fn not_found(what: &'static str, name: &str, hint: impl Into<String>) -> Self {
        Self::NotFound { what, name: name.to_owned(), hint: hint.into() }
    }

    pub(crate) fn is_unwritable(&self) -> bool {
        use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};

        match self {
            Self::Store(inbox::Error::Io { source, .. })
            | Self::Capture(capture::Error::Store(inbox::Error::Io { source, .. })) => {
                matches!(source.kind(), PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull)
            }
            Self::Index(_) => !self.is_index_damage(),
            _ => false,
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        matches!(self, Self::Store(error) | Self::Capture(capture::Error::Store(error)) if error.is_full())
    }

    pub(crate) fn is_index_damage(&self) -> bool {
        matches!(self, Self::Index(cause) if cause.downcast_ref().is_some_and(recall::Error::is_damage))
    }
}

impl From<recall::Error> for Error {
    fn from(error: recall::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<setup::Error> for Error {
    fn from(error: setup::Error) -> Self {
        Self::Setup(error.into())
    }
}

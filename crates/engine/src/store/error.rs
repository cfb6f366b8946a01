//! Why an operation failed.

use camino::Utf8PathBuf;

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
    #[error("{0}")]
    Refused(String),
}

/// An internal crate's error, whose type is not part of the API.
type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Error {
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

    pub(crate) fn is_index_damage(&self) -> bool {
        matches!(self, Self::Index(cause) if cause.downcast_ref().is_some_and(recall::Error::is_damage))
    }
}

#[doc(hidden)]
impl From<recall::Error> for Error {
    fn from(error: recall::Error) -> Self {
        Self::Index(error.into())
    }
}

#[doc(hidden)]
impl From<setup::Error> for Error {
    fn from(error: setup::Error) -> Self {
        Self::Setup(error.into())
    }
}

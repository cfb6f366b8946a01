//! What can go wrong with the index.

use rusqlite::ErrorCode;

/// What can go wrong with the index.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// SQLite refused.
    #[error("cannot use the index: {0}; check that the store's disk is writable and has room")]
    Index(#[from] rusqlite::Error),
    /// A value has no JSON form.
    #[error("cannot write JSON: {0}; please report this")]
    Json(#[from] serde_json::Error),
    /// A file cannot be read or written.
    #[error(transparent)]
    Store(#[from] inbox::Error),
}

impl Error {
    /// Whether discarding the index and building it again would fix this.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Index(rusqlite::Error::SqliteFailure(failure, _)) => matches!(
                failure.code,
                ErrorCode::DatabaseCorrupt
                    | ErrorCode::NotADatabase
                    | ErrorCode::ConstraintViolation
                    | ErrorCode::Unknown
            ),
            Self::Index(_) => true,
            Self::Json(_) | Self::Store(_) => false,
        }
    }
}

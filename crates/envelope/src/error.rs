//! Why a draft is not a valid envelope.

/// Why a draft is not a valid envelope. No message quotes the event's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A field is missing or holds a value that is not allowed.
    #[error("{path}: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The JSON path of the field, such as `$.payload.text`.
        path: String,
        /// What is wrong, and what would be right.
        problem: String,
    },
    /// It was written for a later version of the envelope.
    #[error("envelope_version {0} is newer than this hooktrail reads; upgrade hooktrail")]
    NewerVersion(u32),
}

impl Error {
    pub(crate) fn invalid(field: &str, problem: impl Into<String>) -> Self {
        Self::at(format!("$.{field}"), problem)
    }

    pub(crate) fn at(path: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { path: path.into(), problem: problem.into() }
    }
}

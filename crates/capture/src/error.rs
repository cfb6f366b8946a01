//! Why something could not be captured.

use camino::Utf8PathBuf;

/// Why something could not be captured. No message quotes an event's text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no folder to keep the store in.
    #[error("cannot find a home folder whose path is valid UTF-8; set HOOKTRAIL_HOME")]
    NoHome,
    /// A config file cannot be used. Nothing is captured until it is fixed.
    #[error("{path}: {problem}")]
    #[non_exhaustive]
    Config {
        /// The file.
        path: Utf8PathBuf,
        /// What is wrong, and where.
        problem: String,
    },
    /// The config has no scope of that name.
    #[error("there is no scope named `{name}`; the scopes are: {known}")]
    #[non_exhaustive]
    NoScope {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: String,
    },
    /// The store's files cannot be read or written.
    #[error(transparent)]
    Store(#[from] inbox::Error),
    /// A hook's payload is not what its harness sends.
    #[error(transparent)]
    Adapter(#[from] adapters::Error),
    /// An event is not valid.
    #[error(transparent)]
    Envelope(#[from] envelope::Error),
}

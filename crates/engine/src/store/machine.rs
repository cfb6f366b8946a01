//! The user's home folder and variables.

use camino::Utf8PathBuf;
use setup::Host;

/// The user's machine, as far as finding harnesses goes.
pub struct Machine {
    pub(crate) host: Host,
}

impl std::fmt::Debug for Machine {
    /// Leaves out the variables, which may hold credentials.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Machine").finish_non_exhaustive()
    }
}

impl Machine {
    /// From the user's home folder and environment variables.
    pub fn new(home: impl Into<Utf8PathBuf>, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { host: Host::new(home.into(), variables) }
    }

    /// The folders in which harnesses have left transcripts.
    pub fn history(&self) -> Vec<Utf8PathBuf> {
        setup::harnesses().iter().flat_map(|harness| harness.history(&self.host)).collect()
    }

    /// The same, of the harness with this name.
    pub fn history_of(&self, harness: &str) -> Vec<Utf8PathBuf> {
        setup::named(harness).map(|harness| harness.history(&self.host)).unwrap_or_default()
    }
}

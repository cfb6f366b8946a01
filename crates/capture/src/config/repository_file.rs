//! A repository's `.hooktrail.toml`. Anyone may have written it, so it can only restrict capture.

use camino::Utf8Path;
use envelope::Visibility;
use redact::{Level, Policy};
use serde::Deserialize;

use super::file::read_toml;
use crate::Error;

pub(crate) const NAME: &str = ".hooktrail.toml";
const MAX_BYTES: u64 = 64 << 10;

/// Any other key is refused: it is either a misspelt privacy setting, or something that a repository may not set.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RepositoryFile {
    pub capture_events: Option<bool>,
    pub level: Option<Level>,
    pub visibility: Option<Visibility>,
    pub redact: Denials,
}

/// The part of a [`Policy`] that only ever removes more.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Denials {
    deny_paths: Vec<String>,
    deny_tools: Vec<String>,
    deny_variables: Vec<String>,
    patterns: Vec<String>,
}

impl RepositoryFile {
    pub(crate) fn read(path: &Utf8Path) -> Result<Option<Self>, Error> {
        if path.exists() { read_toml(path, MAX_BYTES) } else { Ok(None) }
    }
}

impl Denials {
    pub(crate) fn add_to(&self, policy: &mut Policy) {
        policy.deny_paths.extend_from_slice(&self.deny_paths);
        policy.deny_tools.extend_from_slice(&self.deny_tools);
        policy.deny_variables.extend_from_slice(&self.deny_variables);
        policy.patterns.extend_from_slice(&self.patterns);
    }
}

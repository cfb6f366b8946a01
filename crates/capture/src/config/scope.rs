//! The `[[scopes]]` tables.

use camino::Utf8PathBuf;
use inbox::StorePaths;
use schemars::JsonSchema;
use serde::Deserialize;

use super::home::Home;

/// The scope of every folder outside those that the config lists.
pub(crate) const DEFAULT_SCOPE: &str = "default";

/// Folders whose sessions are kept apart from all others.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scope {
    /// Its name, as `--scope` takes it.
    pub name: String,
    /// Its folders.
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<Utf8PathBuf>,
    /// Its store. By default, `scopes/NAME` in the default store.
    #[schemars(with = "Option<String>")]
    store: Option<Utf8PathBuf>,
    /// The folder for its notes. By default, `vault` in its store.
    #[schemars(with = "Option<String>")]
    pub vault: Option<Utf8PathBuf>,
}

impl Scope {
    pub(crate) fn store_of(scope: Option<&Self>, home: &Home) -> Utf8PathBuf {
        match scope {
            Some(Self { store: Some(store), .. }) => home.resolve(store),
            Some(Self { name, .. }) => StorePaths::of(home.main_store()).scopes().join(name),
            None => home.main_store().to_owned(),
        }
    }
}

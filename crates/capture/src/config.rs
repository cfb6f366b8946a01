//! The user's config, and the gate in it.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::num::NonZeroU32;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Visibility;
use inbox::{StorePaths, files};
use redact::{Level, Policy};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::folder::{components, is_windows, spellings};
use crate::sinks::{self, SinkSettings};
use crate::spelling::with_suggestion;
use crate::{Error, Home};

/// The scope of every folder outside those that the config lists.
pub(crate) const DEFAULT_SCOPE: &str = "default";
/// The size past which a config is refused.
pub const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// The user's `config.toml`. An unknown key is an error, since a misspelt privacy setting must not be skipped.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The gate: hooks and producers capture nothing unless this is `true`.
    #[serde(alias = "captureEvents")]
    pub capture_events: bool,
    /// How much text is stored.
    pub level: Level,
    /// Who may see what is stored.
    pub visibility: Visibility,
    /// The folder for the Markdown notes. By default, `vault` in the store.
    #[schemars(with = "Option<String>")]
    pub vault: Option<Utf8PathBuf>,
    /// The days after which an idle session loses its events and keeps its note. If absent, events are kept.
    pub retention_days: Option<NonZeroU32>,
    /// What is removed before anything is written.
    pub redact: Policy,
    /// What a new session is told.
    pub recall: Recall,
    /// What becomes a candidate for memory.
    pub review: Review,
    /// The model that `compile`, `ask` and `lint` call. If absent, none is ever called.
    pub model: Option<crate::ModelSettings>,
    /// When daily logs are compiled without being asked.
    pub compile: crate::CompileSettings,
    /// Folders in which nothing is captured, and whose files' contents are never stored.
    #[schemars(with = "Vec<String>")]
    pub(crate) exclude: Vec<Utf8PathBuf>,
    /// Settings for a folder and all below it, or for the repositories whose folder has this name.
    pub(crate) projects: BTreeMap<String, Project>,
    /// Groups of folders that each have a store of their own.
    pub(crate) scopes: Vec<Scope>,
    /// Other systems and machines that events are sent to.
    pub(crate) sinks: Vec<SinkSettings>,
}

/// The `[recall]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Recall {
    /// Whether a session is briefed when it starts. Capture does not depend on it.
    pub enabled: bool,
    /// The most tokens that a briefing takes, by estimate. Each harness's own cap holds too.
    pub budget: usize,
}

impl Default for Recall {
    fn default() -> Self {
        Self { enabled: true, budget: 1500 }
    }
}

/// The `[review]` table: phrases to add to the built-in word lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Review {
    /// Phrases that make a prompt a correction.
    pub corrections: Vec<String>,
    /// Phrases that make a prompt a rule.
    pub rules: Vec<String>,
    /// Phrases that make their clause neither.
    pub harmless: Vec<String>,
}

/// What one project sets differently.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Project {
    /// How much text is stored.
    pub level: Option<Level>,
    /// Who may see what is stored.
    pub visibility: Option<Visibility>,
}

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
    vault: Option<Utf8PathBuf>,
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

impl Config {
    /// The JSON Schema of `config.toml`, for editors.
    pub fn schema() -> serde_json::Value {
        // Strict validators refuse the formats by which schemars names Rust's integer widths.
        let portable = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format")));
        let generator = SchemaSettings::draft2020_12().with_transform(portable).into_generator();
        let mut schema = generator.into_root_schema_for::<Self>().to_value();
        schema["properties"]["captureEvents"] = schema["properties"]["capture_events"].clone();
        schema["examples"] = serde_json::json!([{"capture_events": true, "level": "summary", "exclude": ["~/diary"]}]);
        schema.sort_all_objects();
        schema
    }

    pub(crate) fn vault_of(&self, scope: Option<&Scope>, home: &Home) -> Utf8PathBuf {
        let vault = scope.map_or(&self.vault, |scope| &scope.vault).as_ref();
        vault.map_or_else(|| StorePaths::of(&Scope::store_of(scope, home)).vault(), |vault| home.resolve(vault))
    }

    /// The user's redaction rules, with the files in excluded folders denied.
    pub(crate) fn policy(&self, home: &Home) -> Policy {
        let mut policy = self.redact.clone();
        for folder in self.exclude.iter().flat_map(|folder| spellings(&home.resolve(folder))) {
            // A command line may leave the home folder for the shell to fill in.
            let in_home = home.user_folder().and_then(|user| folder.strip_prefix(user).ok());
            let unexpanded =
                in_home.into_iter().flat_map(|rest| ["~", "$HOME"].map(|home| Utf8Path::new(home).join(rest)));
            policy.deny_paths.extend(unexpanded.chain([folder.clone()]).map(|folder| glob_of(&folder)));
        }
        policy
    }

    /// Refuses settings that could never match, or that would let two scopes meet.
    pub(crate) fn check(&self, home: &Home) -> Result<(), String> {
        let keys = self.projects.keys().filter(|key| is_path(key)).map(Utf8Path::new);
        let listed = self.exclude.iter().chain(self.scopes.iter().flat_map(|scope| &scope.paths));
        for folder in listed.map(Utf8PathBuf::as_path).chain(keys) {
            let in_home = folder.as_str().split(['/', '\\']).next() == Some("~") && home.user_folder().is_some();
            if !in_home && !folder.has_root() && !is_windows(folder.as_str()) {
                return Err(format!("cannot tell which folder `{folder}` is; write its whole path"));
            }
        }
        sinks::check(&self.sinks, &self.scopes)?;
        if self.scopes.is_empty() {
            return Ok(());
        }
        let mut names = HashSet::from([DEFAULT_SCOPE.to_owned()]);
        let mut outputs = HashSet::from([components(home.main_store()), components(&self.vault_of(None, home))]);
        let mut folders = HashSet::new();
        for scope @ Scope { name, paths, .. } in &self.scopes {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
                return Err(format!("the scope name `{name}` must be made of letters, digits, `-` and `_`"));
            }
            if !names.insert(name.to_lowercase()) {
                return Err(format!("there is already a scope named `{name}`; choose another name"));
            }
            let own = HashSet::from([Scope::store_of(Some(scope), home), self.vault_of(Some(scope), home)]);
            if !own.iter().all(|folder| outputs.insert(components(folder))) {
                return Err(format!("the scope `{name}` shares its store or vault with another; give it its own"));
            }
            if let Some(path) = paths.iter().find(|path| !folders.insert(components(&home.resolve(path)))) {
                return Err(format!("`{path}` is listed twice among the scopes; keep one"));
            }
        }
        Ok(())
    }
}

/// Whether a key of `projects` is a folder's path rather than a repository's name.
pub(crate) fn is_path(key: &str) -> bool {
    key == "~" || key.contains(['/', '\\'])
}

/// A glob that matches only this folder.
fn glob_of(folder: &Utf8Path) -> String {
    let literal = |c: char| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.to_string() };
    let root = if folder.has_root() { "/" } else { "**/" };
    root.chars().map(String::from).chain(components(folder).join("/").chars().map(literal)).collect()
}

/// Whether hooks and producers may capture, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gate {
    /// They may.
    Open,
    /// There is no config file.
    NoConfig,
    /// The config does not say `capture_events = true`.
    Closed,
    /// `HOOKTRAIL_DISABLE` or `HOOKTRAIL_INTERNAL` is set for this run.
    Disabled,
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Open => "capture is on",
            Self::Disabled => "capture is off for this run, because HOOKTRAIL_DISABLE or HOOKTRAIL_INTERNAL is set",
            Self::NoConfig => "capture is off because there is no config file; run `hooktrail install`",
            Self::Closed => "capture is off because the config does not say `capture_events = true`",
        })
    }
}

/// Reads a TOML file of at most `limit` bytes as people save it. `None` if it is missing.
pub(crate) fn read_toml<T: DeserializeOwned>(path: &Utf8Path, limit: u64) -> Result<Option<T>, Error> {
    let Some(bytes) = files::read_at_most(path, limit)? else { return Ok(None) };
    parse_toml(path, &bytes).map(Some)
}

pub(crate) fn parse_toml<T: DeserializeOwned>(path: &Utf8Path, bytes: &[u8]) -> Result<T, Error> {
    let invalid = |problem: String| Error::Config { path: path.to_owned(), problem };
    let text = std::str::from_utf8(bytes).map_err(|_| invalid("the file is not UTF-8; save it as UTF-8".into()))?;
    let text = text.trim_start_matches('\u{feff}');
    // The parser's own rendering quotes the line, which may be a secret that the user asked to have removed.
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&b| b == b'\n').count() + 1);
        invalid(format!("line {line}: {}", with_suggestion(error.message().trim_end())))
    })
}

//! The user's config, and the gate in it.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use inbox::files;
use redact::{Level, Policy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// The user's `config.toml`. An unknown key is an error, since a misspelt privacy setting must not be passed over.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The gate: hooks and producers capture nothing unless this is `true`.
    #[serde(alias = "captureEvents")]
    pub capture_events: bool,
    /// How much text is stored.
    pub level: Level,
    /// The folder for the Markdown notes. By default, `vault` in the store.
    #[schemars(with = "Option<String>")]
    pub vault: Option<Utf8PathBuf>,
    /// What is removed before anything is written.
    pub redact: Policy,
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

/// Reads a TOML file as people save it. `None` if it is missing.
pub(crate) fn read_toml<T: DeserializeOwned>(path: &Utf8Path) -> Result<Option<T>, Error> {
    let Some(bytes) = files::read(path)? else { return Ok(None) };
    let invalid = |problem: String| Error::Config { path: path.to_owned(), problem };
    let text = std::str::from_utf8(&bytes).map_err(|_| invalid("the file is not UTF-8; save it as UTF-8".into()))?;
    let text = text.trim_start_matches('\u{feff}');
    // The parser's own rendering quotes the line, which may be a secret that the user asked to have removed.
    toml::from_str(text).map(Some).map_err(|error| {
        let line = error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&b| b == b'\n').count() + 1);
        invalid(format!("line {line}: {}", error.message().trim_end()))
    })
}

//! Reads a TOML file, with errors that name the line and quote none of it.

use camino::Utf8Path;
use inbox::files;
use serde::de::DeserializeOwned;

use super::suggestion::{nearest, with_suggestion};
use super::{Config, MAX_CONFIG_BYTES};
use crate::Error;

const PRIVACY_KEYS: &str = "capture_events enabled level visibility vault retention_days exclude projects scopes paths \
    redact patterns deny_paths deny_tools deny_variables max_text_bytes sinks";

/// Reads a TOML file of at most `limit` bytes. `None` if it is missing.
pub(crate) fn read_toml<T: DeserializeOwned>(path: &Utf8Path, limit: u64) -> Result<Option<T>, Error> {
    read_text(path, limit)?.map(|text| parse_toml(path, &text)).transpose()
}

/// Reads the user's config. A faulty setting that cannot bear on privacy is left out, and noted in the result.
pub(crate) fn read_config(path: &Utf8Path) -> Result<Option<Config>, Error> {
    let Some(text) = read_text(path, MAX_CONFIG_BYTES)? else { return Ok(None) };
    parse_toml(path, &text).map(Some).or_else(|error| match without_harmless_faults(&text) {
        Some(config) => Ok(Some(Config { ignored: Some(error.to_string()), ..config })),
        None => Err(error),
    })
}

fn without_harmless_faults(text: &str) -> Option<Config> {
    let mut config: toml::Table = text.parse().ok()?;
    for name in ["recall", "review"] {
        let Some(table) = config.get_mut(name).and_then(toml::Value::as_table_mut) else { continue };
        table.retain(|key, value| {
            let alone = toml::Table::from_iter([(key.to_owned(), value.clone())]);
            let is_valid = toml::Table::from_iter([(name.to_owned(), alone.into())]).try_into::<Config>().is_ok();
            // A line that is added at the end of the file lands in its last table.
            is_valid || nearest(key, PRIVACY_KEYS.split(' ')).is_some()
        });
    }
    config.try_into().ok()
}

/// Whether what happens under a config that cannot be parsed may be read later. A line must try to turn capture on,
/// and none may deny variables, whose values no later reader would know to remove.
pub(crate) fn allows_later_reading(path: &Utf8Path) -> bool {
    let text = read_text(path, MAX_CONFIG_BYTES).ok().flatten().unwrap_or_default();
    let mut settings = text.lines().filter_map(|line| line.parse::<toml::Table>().ok()).flatten();
    !text.contains("deny_var")
        && settings.any(|(key, value)| value.as_bool() == Some(true) && nearest(&key, ["capture_events"]).is_some())
}

fn read_text(path: &Utf8Path, limit: u64) -> Result<Option<String>, Error> {
    let Some(bytes) = files::read_at_most(path, limit)? else { return Ok(None) };
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(Some(text.into_owned())),
        _ => Err(Error::Config { path: path.to_owned(), problem: "the file is not UTF-8; save it as UTF-8".into() }),
    }
}

pub(crate) fn parse_toml<T: DeserializeOwned>(path: &Utf8Path, text: &str) -> Result<T, Error> {
    // The parser's own rendering quotes the line, which may be a secret that the user asked to have removed.
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&b| b == b'\n').count() + 1);
        let problem = format!("line {line}: {}", with_suggestion(error.message().trim_end()));
        Error::Config { path: path.to_owned(), problem }
    })
}

//! Reads a TOML file, with errors that name the line and quote none of it.

use camino::Utf8Path;
use inbox::files;
use serde::de::DeserializeOwned;

use super::suggestion::with_suggestion;
use crate::Error;

/// Reads a TOML file of at most `limit` bytes. `None` if it is missing.
pub(crate) fn read_toml<T: DeserializeOwned>(path: &Utf8Path, limit: u64) -> Result<Option<T>, Error> {
    let Some(bytes) = files::read_at_most(path, limit)? else { return Ok(None) };
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => parse_toml(path, &text).map(Some),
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

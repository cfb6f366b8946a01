//! A credential that cannot be printed by accident.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use inbox::files::{self, At};

const MAX_FILE_BYTES: u64 = 16 << 10;

/// A bearer token or an API key: one word of printable ASCII.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

/// Why there is no token to use. No message quotes one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The file cannot be read.
    #[error(transparent)]
    File(#[from] inbox::Error),
    /// Other users can read or write the file.
    #[error("other users can open {0}; run `chmod 600` on it")]
    Exposed(Utf8PathBuf),
    /// The variable is not set.
    #[error("the variable {0} is not set")]
    Unset(String),
    /// What the file or variable holds cannot be a token.
    #[error("{0} must hold only the token: one word of printable ASCII, saved as UTF-8")]
    Malformed(String),
}

impl Token {
    /// Reads a file that only its owner can open. Blank lines and `#` comments are skipped.
    ///
    /// # Errors
    ///
    /// If the file is missing, is open to others, or holds anything but one token.
    pub fn from_file(path: &Utf8Path) -> Result<Self, TokenError> {
        Self::check_private(path)?;
        let text = files::read_text(path, MAX_FILE_BYTES)?.unwrap_or_default();
        let mut lines: Vec<_> = text.lines().map(str::trim).collect();
        lines.retain(|line| !line.is_empty());
        // A token that starts with `#` is no comment if it is all there is.
        if lines.len() > 1 {
            lines.retain(|line| !line.starts_with('#'));
        }
        Self::parse(&lines.join("\n")).ok_or_else(|| TokenError::Malformed(path.to_string()))
    }

    /// The `value` of the variable `name`, which the caller has looked up. An empty one counts as unset.
    ///
    /// # Errors
    ///
    /// If it is unset, or is not one token.
    pub fn from_variable(name: &str, value: Option<&str>) -> Result<Self, TokenError> {
        let value = value.map(str::trim).filter(|value| !value.is_empty());
        Self::parse(value.ok_or_else(|| TokenError::Unset(name.to_owned()))?)
            .ok_or_else(|| TokenError::Malformed(format!("the variable {name}")))
    }

    /// Refuses a file of credentials that is missing, or that other users can open.
    ///
    /// # Errors
    ///
    /// Names the file and the fix.
    pub fn check_private(path: &Utf8Path) -> Result<(), TokenError> {
        match files::plain(path).at("read", path)? {
            #[cfg(unix)]
            metadata if metadata.is_file() && std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0 => {
                Err(TokenError::Exposed(path.to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// The token itself, for the request that carries it.
    pub fn expose(&self) -> &str {
        &self.0
    }

    fn parse(text: &str) -> Option<Self> {
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())).then(|| Self(text.to_owned()))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

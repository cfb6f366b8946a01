//! Changes one switch in the user's config, and keeps the rest as they wrote it.

use camino::Utf8Path;
use inbox::files::{self, At, Durability};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::{Engine, Error};

impl Engine {
    /// Switches the briefing of new sessions on or off, in every scope. Capture is not touched, and this engine keeps
    /// the config that it was opened with.
    ///
    /// # Errors
    ///
    /// If the config cannot be read or written.
    pub fn set_recall(&self, enabled: bool) -> Result<(), Error> {
        edit(self.capture().home().config_file(), |config| {
            if let Some(recall) = config.entry("recall").or_insert_with(toml_edit::table).as_table_like_mut() {
                set(recall, "enabled", enabled);
            }
        })
    }
}

/// Writes through a link. A missing file is made.
pub(crate) fn edit(path: &Utf8Path, change: impl FnOnce(&mut DocumentMut)) -> Result<(), Error> {
    let bytes = files::read(path)?.unwrap_or_default();
    let old = String::from_utf8_lossy(&bytes);
    let unreadable =
        |error: toml_edit::TomlError| Error::Unreadable { path: path.to_owned(), reason: error.message().into() };
    let mut config: DocumentMut = old.trim_start_matches('\u{feff}').parse().map_err(unreadable)?;
    change(&mut config);
    let mut new = config.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let target = path.canonicalize_utf8().if_present("read", path)?;
    Ok(files::replace(target.as_deref().unwrap_or(path), new.as_bytes(), Durability::Synced)?)
}

/// Keeps the comments above and beside the key.
pub(crate) fn set(table: &mut dyn TableLike, key: &str, on: bool) {
    let item = table.entry(key).or_insert(Item::None);
    let mut value = Value::from(on);
    *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
    *item = value.into();
}

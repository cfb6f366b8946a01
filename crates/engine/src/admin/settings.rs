//! Changes one switch in the user's config, and keeps the rest as they wrote it.

use std::io::Write;

use camino::Utf8Path;
use capture::internal::MAX_CONFIG_BYTES;
use inbox::files::{self, At, Durability};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::store::{Error, Store};

pub(super) const GATE: &str = "capture_events";
pub(super) const GATE_ALIAS: &str = "captureEvents";
const BOM: char = '\u{feff}';

pub(crate) fn set_recall(store: &Store, enabled: bool) -> Result<(), Error> {
    edit(store.home().config_file(), |config| {
        if let Some(recall) = config.entry("recall").or_insert_with(toml_edit::table).as_table_like_mut() {
            set(recall, "enabled", enabled);
        }
    })
}

/// The config as it is written. A missing file is empty.
pub(super) fn read(path: &Utf8Path) -> Result<DocumentMut, Error> {
    parse(path, &text_of(path)?)
}

/// Writes through a link. A missing file is made.
pub(super) fn edit(path: &Utf8Path, change: impl FnOnce(&mut DocumentMut)) -> Result<(), Error> {
    try_edit(path, |config| {
        change(config);
        Ok(())
    })
}

/// Like [`edit`], but writes nothing if `change` fails.
pub(super) fn try_edit(
    path: &Utf8Path,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), Error>,
) -> Result<(), Error> {
    let old = text_of(path)?;
    let mut config = parse(path, &old)?;
    let unchanged = config.to_string();
    change(&mut config)?;
    let mut new = config.to_string();
    if new == unchanged {
        return Ok(());
    }
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if old.starts_with(BOM) {
        new.insert(0, BOM);
    }
    let target = path.canonicalize_utf8().if_present("read", path)?;
    let permissions = path.metadata().map(|old| old.permissions());
    Ok(files::replace_with(target.as_deref().unwrap_or(path), Durability::Synced, |file| {
        file.write_all(new.as_bytes()).at("write", path)?;
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions)).at("write", path)
    })?)
}

/// Keeps the comments above and beside the key.
pub(super) fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    let (item, mut value) = (table.entry(key).or_insert(Item::None), value.into());
    *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
    *item = value.into();
}

/// The key of the gate in this file: hooktrail's spelling, or Basic Memory's.
pub(super) fn gate_key(config: &DocumentMut) -> &'static str {
    if config.contains_key(GATE_ALIAS) { GATE_ALIAS } else { GATE }
}

fn text_of(path: &Utf8Path) -> Result<String, Error> {
    let bytes = files::read_at_most(path, MAX_CONFIG_BYTES)?.unwrap_or_default();
    let reason = "the file is not UTF-8; save it as UTF-8";
    String::from_utf8(bytes).map_err(|_| Error::Unreadable { path: path.to_owned(), reason: reason.into() })
}

fn parse(path: &Utf8Path, text: &str) -> Result<DocumentMut, Error> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = 1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&b| b == b'\n').count();
        Error::Unreadable { path: path.to_owned(), reason: format!("line {line}: {}", error.message().trim_end()) }
    })
}

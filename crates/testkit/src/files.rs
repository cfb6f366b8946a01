//! Files on disk, and the recordings in `fixtures/`.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

/// Every file below a folder, by relative path. A detached flush may still be removing some.
pub fn files(folder: &Utf8Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
        let name = entry.file_name();
        found.extend(fs::read(entry.path()).map(|bytes| (name.to_owned(), bytes)));
        found.extend(files(entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
    }
    found
}

/// A path below `fixtures/`.
pub fn fixture(path: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

//! What a folder holds, to be put back later.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::SystemTime;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub(super) struct Entry {
    /// A folder has none.
    pub bytes: Option<Vec<u8>>,
    pub modified: SystemTime,
}

/// Entries by their whole path, so that a folder comes before what it holds.
#[derive(Default)]
pub(super) struct Image(pub BTreeMap<Utf8PathBuf, Entry>);

impl Image {
    pub(super) fn of(folder: &Utf8Path) -> Result<Self> {
        let mut image = Self::default();
        image.add(folder)?;
        Ok(image)
    }

    fn add(&mut self, folder: &Utf8Path) -> Result<()> {
        for entry in folder.read_dir_utf8()? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            let bytes =
                if metadata.is_dir() { self.add(entry.path()).map(|()| None)? } else { Some(fs::read(entry.path())?) };
            self.0.insert(entry.into_path(), Entry { bytes, modified: metadata.modified()? });
        }
        Ok(())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&Utf8PathBuf, &Vec<u8>)> {
        self.0.iter().filter_map(|(path, entry)| Some((path, entry.bytes.as_ref()?)))
    }

    /// Touches only what differs, since a store whose files are all new takes itself for a copy.
    pub(super) fn restore(&self, folder: &Utf8Path) -> Result<()> {
        let found = Self::of(folder)?.0;
        for (path, entry) in found.iter().rev().filter(|(path, _)| !self.0.contains_key(*path)) {
            if entry.bytes.is_some() { fs::remove_file(path) } else { fs::remove_dir(path) }?;
        }
        for (path, entry) in &self.0 {
            if found.get(path).is_none_or(|found| found.bytes != entry.bytes) {
                entry.bytes.as_ref().map_or_else(|| fs::create_dir(path), |bytes| fs::write(path, bytes))?;
            }
        }
        for (path, entry) in &self.0 {
            if path.metadata()?.modified()? != entry.modified {
                File::open(path)?.set_modified(entry.modified)?;
            }
        }
        Ok(())
    }
}

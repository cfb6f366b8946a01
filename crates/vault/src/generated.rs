//! Writing, moving and removing generated files without losing what a person wrote in them.

use camino::{Utf8Path, Utf8PathBuf};
use encoding_rs::UTF_8;
use envelope::Key;
use inbox::Error;
use inbox::files::{self, At, Durability};

use crate::trailer::{self, Found};

/// Marks the copy of a generated file that a person had edited.
pub(crate) const EDITED: &str = ".edited-";

/// A folder of Markdown notes. The paths that its methods take are relative to it.
#[derive(Clone, Debug)]
pub struct Vault {
    root: Utf8PathBuf,
}

/// What [`Vault::write`] left.
#[derive(Debug)]
pub struct Written {
    /// The copy of a version that a person had edited.
    pub saved: Option<Utf8PathBuf>,
    /// The file's length, unless it holds a person's notes.
    pub bytes_without_notes: Option<u64>,
}

impl Vault {
    /// The vault in `root`, which is created with its first file.
    pub fn new(root: impl Into<Utf8PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Its folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Writes a generated file for `owner`, a word without spaces. A `## My notes` section is kept. If a person
    /// changed anything else, their version is first saved beside it.
    pub fn write(&self, file: &str, owner: &str, body: impl Into<String>) -> Result<Written, Error> {
        let path = self.root.join(file);
        let old = files::read(&path)?.unwrap_or_default();
        let is_untouched = str::from_utf8(&old).is_ok_and(trailer::is_untouched);
        let found = if is_untouched { Found::default() } else { examine(&path, &old) };
        let new = trailer::compose(path.file_name().unwrap_or_default(), owner, body, &found.theirs);
        let bytes_without_notes = found.theirs.is_empty().then_some(new.len() as u64);
        if new.as_bytes() == old {
            return Ok(Written { saved: None, bytes_without_notes });
        }
        // A power cut can leave only the start of a file, and zeros after it.
        let is_cut_short = || {
            old.split(|byte| *byte == 0).next().is_some_and(|start| {
                new.as_bytes().starts_with(start) && old[start.len()..].iter().all(|byte| *byte == 0)
            })
        };
        let saved = (found.edited && !is_cut_short()).then(|| save_beside(&path, &old)).transpose()?;
        let durability = if found.theirs.is_empty() { Durability::Rebuildable } else { Durability::Synced };
        files::replace(&path, new.as_bytes(), durability)?;
        Ok(Written { saved, bytes_without_notes })
    }

    /// What a person added to a generated file, without the heading `## My notes`.
    pub fn my_notes(&self, file: &str) -> Result<String, Error> {
        let bytes = files::read(&self.root.join(file))?.unwrap_or_default();
        Ok(trailer::my_notes(&UTF_8.decode(&bytes).0))
    }

    /// Moves a generated file, so that a person's notes in it follow. If the new name is taken, it is removed instead.
    pub fn relocate(&self, from: &str, to: &str) -> Result<Option<Utf8PathBuf>, Error> {
        let (old, new) = (self.root.join(from), self.root.join(to));
        let Some(folder) = new.parent().filter(|_| old.exists() && !new.exists()) else { return self.remove(from) };
        files::create_folder(folder, Durability::Rebuildable)?;
        files::rename(&old, &new).at("move", &old)?;
        self.remove_empty_folders(&old);
        Ok(None)
    }

    /// Removes a generated file. One that holds a person's words is saved beside its place, and that path is returned.
    pub fn remove(&self, file: &str) -> Result<Option<Utf8PathBuf>, Error> {
        let path = self.root.join(file);
        let Some(old) = files::read(&path)? else { return Ok(None) };
        let found = examine(&path, &old);
        let saved = (found.edited || !found.theirs.is_empty()).then(|| save_beside(&path, &old)).transpose()?;
        files::remove(&files::temporary(&path))?;
        files::remove(&path)?;
        self.remove_empty_folders(&path);
        Ok(saved)
    }

    /// Every generated file in the folders named `kind` at the top or one level down, with its owner.
    pub fn generated(&self, kind: &str) -> Result<Vec<(String, String)>, Error> {
        let nested = files::names(&self.root)?.into_iter().map(|project| format!("{project}/{kind}"));
        let mut found = Vec::new();
        for folder in nested.chain([kind.to_owned()]).filter(|folder| self.root.join(folder).is_dir()) {
            let names = files::names(&self.root.join(&folder))?;
            for name in names.iter().filter(|name| name.ends_with(".md") && !name.contains(EDITED)) {
                let file = format!("{folder}/{name}");
                let owner =
                    files::read(&self.root.join(&file))?.and_then(|bytes| examine(file.as_str().into(), &bytes).owner);
                found.extend(owner.map(|owner| (file, owner)));
            }
        }
        Ok(found)
    }

    fn remove_empty_folders(&self, file: &Utf8Path) {
        for folder in file.ancestors().skip(1).take_while(|folder| *folder != self.root) {
            if std::fs::remove_dir(folder).is_err() {
                break;
            }
        }
    }
}

pub(crate) fn examine(path: &Utf8Path, bytes: &[u8]) -> Found {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let mut found = trailer::examine(path.file_name().unwrap_or_default(), &text);
    // A rewrite would change the encoding or lose bytes, so the original is saved first.
    found.edited |= encoding != UTF_8 || is_malformed;
    found
}

fn save_beside(path: &Utf8Path, contents: &[u8]) -> Result<Utf8PathBuf, Error> {
    let copy =
        path.with_file_name(format!("{}{EDITED}{:.8}.md", path.file_stem().unwrap_or_default(), Key::of([contents])));
    files::replace(&copy, contents, Durability::Synced)?;
    Ok(copy)
}

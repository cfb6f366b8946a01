//! Deletes all that was captured, and keeps all that a person wrote.

use camino::{Utf8Path, Utf8PathBuf};
use inbox::files::{self, At};
use vault::Document;

use crate::{Engine, Error};

/// What a purge left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purged {
    /// Notes that a person had edited, and the `## My notes` sections of the others.
    pub kept: Vec<Utf8PathBuf>,
}

impl Engine {
    /// Deletes this scope's events, index and generated notes. Knowledge folders stay, as does all else that a person
    /// wrote. So do the control records, which hold no text, so that no import brings back what was kept out.
    ///
    /// # Errors
    ///
    /// If a file cannot be deleted. Running it again goes on.
    pub fn purge(&self) -> Result<Purged, Error> {
        let (paths, vault) = (self.inbox().paths(), self.vault_folder());
        if !self.inbox().root().exists() {
            return Ok(Purged::default());
        }
        self.exclusively(|| {
            self.finish_forgetting()?;
            // Whoever waits for a lock must go on waiting for the same file.
            let stays = |path: &Utf8Path| {
                path == vault || path.file_name() == Some(inbox::CONTROL_FOLDER) || path.extension() == Some("lock")
            };
            [paths.inbox(), paths.state(), paths.compiled()].iter().try_for_each(|folder| empty(folder, &stays))?;
            let mut purged = Purged::default();
            let is_generated = |document: &Document| {
                let folder = document.path.parent().and_then(Utf8Path::file_name);
                let in_knowledge =
                    document.path.strip_prefix(&vault).is_ok_and(|path| path.iter().any(|part| part == "knowledge"));
                document.owner.is_some() && matches!(folder, Some("sessions" | "ledgers" | "daily")) && !in_knowledge
            };
            self.vault().documents(|document| match (is_generated(&document), document.is_edited()) {
                (false, _) => Ok(()),
                (true, true) => {
                    purged.kept.push(document.path);
                    Ok(())
                }
                (true, false) => {
                    purged.kept.extend(document.my_notes_file());
                    document.erase()
                }
            })?;
            self.drop_unused_aliases()?;
            self.create_spool()?;
            Ok(purged)
        })
    }
}

/// Deletes what is in a folder, hidden files too. Links are not followed.
fn empty(folder: &Utf8Path, stays: &impl Fn(&Utf8Path) -> bool) -> Result<(), inbox::Error> {
    for entry in folder.read_dir_utf8().if_present("list", folder)?.into_iter().flatten() {
        let path = entry.at("list", folder)?.into_path();
        if stays(&path) {
            continue;
        }
        if path.is_dir() && !path.is_symlink() {
            empty(&path, stays)?;
            // This fails, as it should, if something in it stays.
            let _ = std::fs::remove_dir(&path);
        } else {
            files::remove(&path)?;
        }
    }
    Ok(())
}

//! Every Markdown file of the vault, for the operations that must find text wherever it is.

use camino::{Utf8Path, Utf8PathBuf};
use encoding_rs::UTF_8;
use inbox::Error;
use inbox::files::{self, Durability};

use crate::generated::{EDITED, examine};
use crate::knowledge::is_markdown;
use crate::{Vault, trailer};

/// The extension of the file that keeps the `## My notes` of an erased one.
pub(crate) const MY_NOTES: &str = "my-notes.md";

/// A Markdown file, generated or not.
#[derive(Debug)]
pub struct Document {
    /// Where it is.
    pub path: Utf8PathBuf,
    /// What it was generated from, unless it is a copy or a person wrote it.
    pub owner: Option<String>,
    /// The text that no flush replaces: the `## My notes` of a generated file, and the whole of any other.
    pub personal: String,
    /// Whether it is in UTF-8. Text in another encoding would not survive being written again.
    pub is_utf8: bool,
    my_notes: String,
    generated: Option<String>,
}

impl Vault {
    /// Every Markdown file outside hidden folders.
    pub fn markdown_files(&self) -> Result<Vec<Utf8PathBuf>, Error> {
        Ok(files::walk(self.root())?.into_iter().filter(|path| is_markdown(path)).collect())
    }

    /// Calls `each` with every one of them.
    pub fn documents(&self, mut each: impl FnMut(Document) -> Result<(), Error>) -> Result<(), Error> {
        self.markdown_files()?.iter().try_for_each(|path| Document::read(path)?.map_or(Ok(()), &mut each))
    }
}

impl Document {
    /// `None` if the file is gone.
    pub fn read(path: &Utf8Path) -> Result<Option<Self>, Error> {
        let Some(bytes) = files::read(path)? else { return Ok(None) };
        let found = examine(path, &bytes);
        let is_generated = found.owner.is_some() && !found.edited;
        let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
        Ok(Some(Self {
            personal: if is_generated { found.theirs.clone() } else { text.into_owned() },
            is_utf8: encoding == UTF_8 && !is_malformed,
            generated: is_generated.then(|| format!("{}\n", found.body.trim_end())),
            my_notes: found.theirs,
            owner: found.owner,
            path: path.to_owned(),
        }))
    }

    /// Whether it is the note or ledger named `stem`, or an edited copy of one.
    pub fn is_version_of(&self, stem: &str) -> bool {
        let rest = self.path.file_name().and_then(|name| name.strip_prefix(stem));
        matches!(self.path.parent().and_then(Utf8Path::file_name), Some("sessions" | "ledgers"))
            && rest.is_some_and(|rest| rest == ".md" || rest.starts_with(EDITED) && !rest.ends_with(MY_NOTES))
    }

    /// Whether a person changed it outside `## My notes`.
    pub fn is_edited(&self) -> bool {
        self.generated.is_none()
    }

    /// Where [`erase`](Self::erase) keeps its `## My notes`, if it has any.
    pub fn my_notes_file(&self) -> Option<Utf8PathBuf> {
        (!self.my_notes.is_empty()).then(|| self.path.with_extension(MY_NOTES))
    }

    /// Removes it with no copy, apart from its `## My notes`.
    pub fn erase(self) -> Result<(), Error> {
        if let Some(kept) = self.my_notes_file() {
            files::replace(&kept, self.my_notes.as_bytes(), Durability::Synced)?;
        }
        files::remove(&files::temporary(&self.path))?;
        files::remove(&self.path)?;
        // An empty folder would still name the project.
        let _ = self.path.ancestors().skip(1).take(2).try_for_each(std::fs::remove_dir);
        Ok(())
    }

    /// Replaces its [`personal`](Self::personal) text.
    pub fn set_personal(&self, text: &str) -> Result<(), Error> {
        let whole = match (&self.owner, &self.generated) {
            (Some(owner), Some(body)) => trailer::compose(self.path.file_name().unwrap_or_default(), owner, body, text),
            _ => text.to_owned(),
        };
        // Through a link, or the text would stay in its target.
        let path = self.path.canonicalize_utf8().unwrap_or_else(|_| self.path.clone());
        files::replace(&path, whole.as_bytes(), Durability::Synced)
    }
}

//! Copies of settings files, and receipts that say which copy is a file's original.
//!
//! The text alone cannot tell whether an empty `hooks` object, or the file itself, was there before the install. The
//! receipt can, and so `remove` gives back the very bytes that `install` found.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, disk};

/// The folder that holds copies and receipts.
pub(crate) struct Backups<'a>(pub &'a Utf8Path);

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// The copy of the file as it was; none if there was no file.
    copy: Option<String>,
    /// How many of the folders above the file the install made.
    #[serde(default)]
    new_folders: usize,
    /// The digest of the installed text without hooktrail's entries. While it holds, nothing else has changed.
    rest: String,
}

/// What stood at a path before the first install.
pub(crate) struct Original {
    pub text: Option<String>,
    pub new_folders: usize,
}

impl Backups<'_> {
    /// Keeps a private copy. It is named after its content, so the same text is kept once.
    pub(crate) fn keep(&self, file: &Utf8Path, text: &str) -> Result<(), Error> {
        disk::write(&self.0.join(copy_name(file, text)), text)
    }

    /// Notes that `text`, already kept, is the original, and that taking hooktrail's entries out again would leave `rest`.
    pub(crate) fn mark_original(
        &self,
        file: &Utf8Path,
        text: Option<&str>,
        new_folders: usize,
        rest: &str,
    ) -> Result<(), Error> {
        let receipt = Receipt { copy: text.map(|text| copy_name(file, text)), new_folders, rest: sha256(rest) };
        let path = self.receipt(file);
        let json = serde_json::to_string(&receipt).map_err(|error| Error::io("write", &path)(error.into()))?;
        disk::write(&path, &json)
    }

    /// The original, if it is still kept and `rest` shows that nothing but hooktrail's entries changed since.
    pub(crate) fn original(&self, file: &Utf8Path, rest: &str) -> Option<Original> {
        let receipt: Receipt = serde_json::from_slice(&fs::read(self.receipt(file)).ok()?).ok()?;
        let text = match receipt.copy {
            Some(name) => Some(fs::read_to_string(self.0.join(&name)).ok().filter(|it| copy_name(file, it) == name)?),
            None => None,
        };
        (receipt.rest == sha256(rest)).then_some(Original { text, new_folders: receipt.new_folders })
    }

    fn receipt(&self, file: &Utf8Path) -> Utf8PathBuf {
        self.0.join(format!("{:.12}.receipt", sha256(file.as_str())))
    }
}

fn copy_name(file: &Utf8Path, text: &str) -> String {
    format!("{:.12}.{}", sha256(text), file.file_name().unwrap_or_default())
}

/// The digest in lower-case hexadecimal.
pub(crate) fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

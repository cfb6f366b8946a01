//! Finds a few among all the Markdown files of the vault.

use vault::Document;

use super::error::Error;
use super::{Store, parallel};

/// Calls `each` with those that are `wanted`, in order. Every file has to be read for that, so all cores do it.
pub(crate) fn documents_where(
    store: &Store,
    wanted: impl Fn(&Document) -> bool + Sync,
    mut each: impl FnMut(Document) -> Result<(), Error>,
) -> Result<(), Error> {
    let all = store.vault().markdown_files()?;
    for path in parallel::filter(&all, |path| Ok(Document::read(path)?.is_some_and(|document| wanted(&document))))? {
        Document::read(path)?.map(&mut each).transpose()?;
    }
    Ok(())
}

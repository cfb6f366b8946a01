//! Memories about files that are gone.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use recall::Index;

use super::{Finding, LintCheck, Page, Severity};
use crate::store::{Error, Snapshot, project_names};

/// Only projects that have a folder on this machine can be checked.
pub(super) fn missing_files(snapshot: &Snapshot, pages: &[Page]) -> Result<Vec<Finding>, Error> {
    let (folders, mut findings) = (project_folders(snapshot)?, Vec::new());
    for page in pages {
        let Some((project, roots)) = page.article.project.as_ref().and_then(|name| folders.get_key_value(name)) else {
            continue;
        };
        let words = page.references.words.iter().map(String::as_str).chain(page.article.title.split(' '));
        for file in words.filter_map(file_name).collect::<BTreeSet<_>>() {
            if is_gone(&snapshot.index, project, roots, file)? {
                let message = format!("it names {file}, which is not in {}", roots[0]);
                findings.push(page.finding(Severity::Warning, LintCheck::MissingFile, message));
            }
        }
    }
    Ok(findings)
}

fn project_folders(snapshot: &Snapshot) -> Result<BTreeMap<String, Vec<Utf8PathBuf>>, Error> {
    let (places, mut folders) = (snapshot.index.places()?, BTreeMap::<_, Vec<_>>::new());
    let mut projects = project_names(snapshot, places.clone())?;
    for (place, since) in places {
        if let Some(root) = place.root.clone().filter(|root| root.is_dir()) {
            folders.entry(projects.name(&place, since)).or_default().push(root);
        }
    }
    Ok(folders)
}

/// A word is surely a file if a session changed one of that name, or if it begins with one of the project's folders.
fn is_gone(index: &Index, project: &str, roots: &[Utf8PathBuf], file: &str) -> Result<bool, Error> {
    let exists = |path: &str| roots.iter().any(|root| root.join(path).symlink_metadata().is_ok());
    if exists(file) {
        return Ok(false);
    }
    let changed = [index.files_at(Some(project), file)?, index.files_ending(Some(project), file)?].concat();
    let in_own_folder = file.split_once('/').is_some_and(|(folder, _)| exists(folder));
    Ok((in_own_folder || !changed.is_empty()) && !changed.iter().any(|path| exists(path)))
}

/// The relative path with an extension that a word of prose may be, without its punctuation or line number.
fn file_name(word: &str) -> Option<&str> {
    let word = word.trim_start_matches(['(', '"', '\'', '“', '‘']).trim_start_matches("./");
    let word = word.split([':', ',', ';', ')', '"', '\'', '”', '’']).next()?.trim_end_matches(['.', '!', '?']);
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
    let stays_inside = word.split('/').all(|part| !matches!(part, "" | ".."));
    let has_extension = Utf8Path::new(word).extension().is_some_and(|ending| ending.starts_with(char::is_alphabetic));
    (is_plain && stays_inside && has_extension).then_some(word)
}

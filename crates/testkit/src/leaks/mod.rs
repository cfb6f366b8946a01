//! The leak check. Text can be asserted absent only after the same search has found it, so that no check is vacuous.
//!
//! A file holds a text if its name or bytes do, in any case and with any backslashes among it, or if a zstd frame
//! anywhere in it does. What is derived from the log also holds it if it has one of the text's search terms that
//! nothing else in the log or the vault accounts for.

mod frames;
mod postings;
mod sqlite;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use regex::bytes::{Regex, RegexBuilder};

use crate::{Sandbox, files};

/// Text that the leak check has found, and so can be trusted to find again.
#[must_use = "assert that it is gone"]
pub struct Planted {
    text: String,
    folder: Utf8PathBuf,
}

impl Planted {
    /// Finds `text` below `folder`, or panics.
    #[track_caller]
    pub fn in_folder(folder: &Utf8Path, text: &str) -> Self {
        assert!(!holders(folder, text).is_empty(), "{text:?} is not in {folder}, so its absence would prove nothing");
        Self { text: text.into(), folder: folder.into() }
    }

    /// Asserts that the folder in which it was found holds it no longer.
    #[track_caller]
    pub fn assert_gone(&self) {
        self.assert_not_in(&self.folder);
    }

    /// Asserts that no file below `folder` holds it.
    #[track_caller]
    pub fn assert_not_in(&self, folder: &Utf8Path) {
        let holders = holders(folder, &self.text);
        assert!(holders.is_empty(), "{:?} has leaked into {holders:?}, in {folder}", self.text);
    }
}

impl Sandbox {
    /// Finds `text` in the store, or panics. Call it before what is to remove the text.
    #[track_caller]
    pub fn find_stored(&self, text: &str) -> Planted {
        Planted::in_folder(&self.store, text)
    }

    /// Asserts that the store holds `text`.
    #[track_caller]
    pub fn assert_stored(&self, text: &str) {
        self.files_holding(text);
    }

    /// Asserts that the test sent `text` in, and that the store does not hold it.
    #[track_caller]
    pub fn assert_kept_out(&self, text: &str) {
        let pattern = pattern(text);
        let was_sent = self.inputs.lock().unwrap().iter().any(|input| pattern.is_match(input));
        assert!(was_sent, "{text:?} was never sent in, so its absence would prove nothing");
        Planted { text: text.into(), folder: self.store.clone() }.assert_gone();
    }

    /// The store's files that hold `text`. There must be one.
    #[track_caller]
    pub fn files_holding(&self, text: &str) -> Vec<String> {
        let holders = holders(&self.store, text);
        assert!(!holders.is_empty(), "no file holds {text:?}");
        holders
    }
}

/// All that can be read out of one file.
struct Contents {
    path: String,
    /// Its name, its bytes, and what can be put together and decompressed from them.
    parts: Vec<Vec<u8>>,
    /// The terms of a search index.
    terms: BTreeSet<Vec<u8>>,
    is_derived: bool,
}

impl Contents {
    fn of(folder: &Utf8Path, path: String, bytes: Vec<u8>) -> Self {
        let is_database = path.contains(".sqlite");
        let mut parts = if is_database { sqlite::pieces(&folder.join(&path), &bytes) } else { Vec::new() };
        parts.push(bytes);
        let terms = parts.iter().filter(|_| is_database).flat_map(|part| postings::terms(part)).collect();
        let unpacked = Vec::from_iter(parts.iter().flat_map(|part| frames::unpack_all(part)));
        parts.extend(unpacked.into_iter().chain([path.clone().into_bytes()]));
        Self { is_derived: is_database || path.split('/').any(|name| name == "state"), path, parts, terms }
    }

    fn has(&self, pattern: &Regex) -> bool {
        self.parts.iter().any(|part| pattern.is_match(part))
    }
}

fn holders(folder: &Utf8Path, text: &str) -> Vec<String> {
    let all = Vec::from_iter(files(folder).into_iter().map(|(path, bytes)| Contents::of(folder, path, bytes)));
    let whole = pattern(text);
    let other_text = LazyCell::new(|| {
        let sources = all.iter().filter(|file| !file.is_derived).flat_map(|file| &file.parts);
        let others = sources.map(|part| String::from_utf8_lossy(&whole.replace_all(part, b" ")).replace("\\n", " "));
        Vec::from_iter(others).join(" ")
    });
    let other_terms = LazyCell::new(|| recall::keywords(&other_text));
    let terms = Vec::from_iter(recall::keywords(text).into_iter().map(|term| (pattern(&term), term)));
    let has_term = |file: &Contents| {
        terms.iter().any(|(pattern, term)| {
            let is_in_bytes = || is_distinctive(term) && file.has(pattern) && !pattern.is_match(other_text.as_bytes());
            (file.terms.contains(term.as_bytes()) || is_in_bytes()) && !other_terms.contains(term)
        })
    };
    let holders = all.iter().filter(|file| file.has(&whole) || file.is_derived && has_term(file));
    holders.map(|file| file.path.clone()).collect()
}

/// Whether a term is too long to turn up by chance, in bytes that are full of hashes.
fn is_distinctive(term: &str) -> bool {
    term.len() >= if term.bytes().all(|byte| byte.is_ascii_hexdigit()) { 7 } else { 5 }
}

/// Matches `text` in any case, also as JSON or Markdown would escape it.
fn pattern(text: &str) -> Regex {
    assert!(!text.is_empty(), "there is no text to look for");
    let forms = text.chars().map(|c| {
        let [plain, json] = [c.to_string(), serde_json::Value::from(c.to_string()).to_string()];
        format!("(?:{}|{})", regex::escape(&plain), regex::escape(&json[1..json.len() - 1]))
    });
    RegexBuilder::new(&Vec::from_iter(forms).join(r"\\*")).case_insensitive(true).build().unwrap()
}

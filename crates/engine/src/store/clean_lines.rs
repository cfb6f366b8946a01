//! Remembers which lines of a long log the rules leave as they are, so that a flush scans only the new ones.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;

use camino::Utf8PathBuf;
use envelope::Key;
use inbox::files::{self, Durability};
use inbox::{Inbox, LogId};

/// A shorter log is scanned in a few milliseconds.
const FEWEST_LINES: usize = 1000;

/// A hash of the rules and of a line. After a change to either, or damage to the file, a line is scanned again.
type Digest = [u8; 16];

pub(crate) struct CleanLines {
    file: Utf8PathBuf,
    rules: String,
    earlier: HashSet<Digest>,
    found: Vec<Digest>,
}

impl CleanLines {
    pub(super) fn load(inbox: &Inbox, log: &LogId, rules: String) -> Self {
        let blank = Self::unloaded(inbox, log, rules);
        Self {
            earlier: std::fs::read(&blank.file).unwrap_or_default().as_chunks().0.iter().copied().collect(),
            ..blank
        }
    }

    /// For lines that are new, and will be [appended](Self::append).
    pub(super) fn unloaded(inbox: &Inbox, log: &LogId, rules: String) -> Self {
        let file = inbox.paths().clean_lines().join(format!("{:.24}", Key::of([log.to_string()])));
        Self { file, rules, earlier: HashSet::new(), found: Vec::new() }
    }

    pub(crate) fn forget_all(inbox: &Inbox) -> Result<(), inbox::Error> {
        files::walk(&inbox.paths().clean_lines())?.iter().try_for_each(|file| files::remove(file))
    }

    /// Whether the log was long enough to be remembered when it was last read.
    pub(super) fn is_of_long_log(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Whether a line is clean. Only for one that is not known to be, `scan` is asked.
    pub(super) fn check(&mut self, line: &[u8], scan: impl FnOnce() -> bool) -> bool {
        let key = Key::of([self.rules.as_bytes(), line]);
        let digest = std::array::from_fn(|at| key.as_bytes()[at]);
        let is_clean = self.earlier.contains(&digest) || scan();
        self.found.extend(is_clean.then_some(digest));
        is_clean
    }

    /// A failure costs only time, so it stops no flush.
    pub(super) fn save(self) {
        if self.found.len() >= FEWEST_LINES {
            let _ = files::replace(&self.file, self.found.as_flattened(), Durability::Rebuildable);
        }
    }

    pub(super) fn append(self) {
        if let Ok(mut file) = files::create(&self.file, File::options().append(true), Durability::Rebuildable) {
            let _ = file.write_all(self.found.as_flattened());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_trusted_only_if_the_same_rules_found_the_same_bytes_clean() {
        let folder = tempfile::tempdir().unwrap();
        let inbox = Inbox::open(camino::Utf8Path::from_path(folder.path()).unwrap()).unwrap();
        let load = |rules: &str| CleanLines::load(&inbox, &LogId::new("agent", "run-1"), rules.into());
        let mut first = load("today's");
        for line in 0..=FEWEST_LINES {
            first.check(line.to_string().as_bytes(), || line != 7);
        }
        first.save();

        let is_trusted = |rules, line: &str| load(rules).check(line.as_bytes(), || false);
        assert!(is_trusted("today's", "6"));
        assert!(!is_trusted("today's", "7") && !is_trusted("today's", "new") && !is_trusted("tomorrow's", "6"));
        CleanLines::forget_all(&inbox).unwrap();
        assert!(!is_trusted("today's", "6"));
    }
}

//! Says where a session's work stands.

use envelope::Outcome;

use crate::text::{count, head, list, sentence, shorten};
use crate::{Commit, Digest, Ending, markdown};

const FILES_NAMED: usize = 3;
const COMMAND_CHARS: usize = 70;
const SHA_CHARS: usize = 10;

/// How captured text is set among our own words.
#[derive(Clone, Copy)]
pub(crate) enum Style<'a> {
    Plain,
    Markdown,
    Custom { code: Setter<'a>, quote: Setter<'a> },
}

type Setter<'a> = &'a dyn Fn(&str) -> String;

impl Style<'_> {
    fn code(self, text: &str) -> String {
        match self {
            Self::Plain => text.into(),
            Self::Markdown => markdown::code(text),
            Self::Custom { code, .. } => code(text),
        }
    }

    pub(crate) fn quote(self, text: &str) -> String {
        match self {
            Self::Plain => format!("“{text}”"),
            Self::Markdown => format!("“{}”", markdown::inline(text)),
            Self::Custom { quote, .. } => quote(text),
        }
    }

    /// `a41f0c2 “Subject”` after a space, or as much of that as is known.
    pub(crate) fn commit(self, commit: &Commit) -> String {
        let sha = commit.sha.as_deref().map(|sha| self.code(head(sha, SHA_CHARS)));
        let subject = (!commit.subject.is_empty()).then(|| self.quote(&commit.subject));
        sha.into_iter().chain(subject).map(|part| format!(" {part}")).collect()
    }
}

impl Digest {
    /// One or two plain sentences on where the work stands, what is still open first.
    pub fn standing(&self) -> String {
        self.standing_in(Style::Plain)
    }

    /// The open request, the tests and the changes, a sentence each, with captured text set by `code` and `quote`.
    #[doc(hidden)]
    pub fn standing_with(&self, code: Setter<'_>, quote: Setter<'_>) -> [Option<String>; 3] {
        let style = Style::Custom { code, quote };
        [self.open_request(style), self.tests(style), self.changes(style)].map(|clause| clause.as_deref().map(sentence))
    }

    /// How many of the first `files` the standing names.
    #[doc(hidden)]
    pub fn files_in_standing(&self) -> usize {
        FILES_NAMED.min(if self.uncommitted == 0 && self.commits.is_empty() {
            self.files.len()
        } else {
            self.uncommitted
        })
    }

    pub(crate) fn standing_in(&self, style: Style) -> String {
        let work: Vec<String> = [self.tests(style), self.changes(style)].into_iter().flatten().collect();
        let work = (!work.is_empty()).then(|| work.join("; "));
        let sentences: Vec<String> =
            self.open_request(style).iter().chain(&work).map(|clause| sentence(clause)).collect();
        if sentences.is_empty() { "No edits, test runs or commits were recorded.".into() } else { sentences.join(" ") }
    }

    pub(crate) fn open_request(&self, style: Style) -> Option<String> {
        let what = match self.ending? {
            Ending::Interrupted => "the last request was interrupted",
            Ending::Failed => "the last request ended in an error",
            _ => self.unanswered.as_ref().map(|_| "the last request has no answer")?,
        };
        Some(match self.unanswered.as_deref().filter(|text| !text.is_empty()) {
            Some(text) => format!("{what}: {}", style.quote(text)),
            None => what.into(),
        })
    }

    pub(crate) fn tests(&self, style: Style) -> Option<String> {
        let run = self.last_test.as_ref()?;
        let state = match (run.outcome, self.edited_since_test) {
            (Outcome::Succeeded, false) => "tests pass",
            (Outcome::Succeeded, true) => "tests passed, but were not run after the last edit",
            (Outcome::Failed, false) => "tests fail",
            (Outcome::Failed, true) => "tests failed, and were not run after the last edit",
            (Outcome::Unknown, _) => "the last test run's result is unknown",
            _ => "the last test run did not finish",
        };
        let command = Some(shorten(&run.runner, COMMAND_CHARS)).filter(|command| !command.is_empty());
        let parts = command.as_ref().into_iter().chain(run.error.as_ref().or(run.summary.as_ref()));
        let detail: Vec<String> = parts.map(|part| style.code(part)).collect();
        Some(if detail.is_empty() { state.into() } else { format!("{state} ({})", detail.join(": ")) })
    }

    pub(crate) fn changes(&self, style: Style) -> Option<String> {
        let names = |files: &[String], total| list(files.iter().take(FILES_NAMED).map(|file| style.code(file)), total);
        let open = names(self.uncommitted_files(), self.uncommitted);
        Some(match (self.commits.last(), self.uncommitted) {
            (Some(commit), 0) => format!("committed{}", style.commit(commit)),
            (Some(commit), _) => format!("committed{}, but not the later changes to {open}", style.commit(commit)),
            (None, 0) if self.file_count == 0 => return None,
            (None, 0) => format!("changed {}", names(&self.files, self.file_count)),
            (None, files) => format!("{} changed and not committed: {open}", count(files, "file")),
        })
    }
}

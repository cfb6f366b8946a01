//! A memory as it is shown.

use envelope::{Key, Revision};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use projector::neutralise;
use redact::Redactor;
use serde::Serialize;
use vault::Memory;

/// A memory: a Markdown file under `knowledge`, which a person accepted or wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Article {
    /// The `id` of its front matter, or else one made from its path.
    pub id: String,
    /// Its project's name, or `None` if it is for all projects.
    pub project: Option<String>,
    /// Its file, relative to the vault, with forward slashes.
    pub path: String,
    /// Its title.
    pub title: String,
    /// Its Markdown, without front matter and title. Only the first 256 KiB of a file are read.
    pub text: String,
    /// The day that its front matter gives, or else that on which its file was last written.
    pub updated: Option<Date>,
}

impl Article {
    /// A memory as it may be shown.
    pub(crate) fn new(memory: Memory, rules: &Redactor, zone: &TimeZone) -> Self {
        let clean = |text: &str| rules.text(&neutralise(text)).into_owned();
        Self {
            updated: memory.day(zone),
            id: clean(&memory.id),
            project: memory.project,
            path: clean(&memory.file),
            title: clean(&memory.title),
            text: clean(&memory.body),
        }
    }

    /// Its title and text, without a title that only repeats the text's start.
    pub(crate) fn as_prose(&self) -> String {
        let is_repeat = self.text.starts_with(self.title.trim_end_matches('…'));
        if is_repeat { self.text.clone() } else { format!("{}: {}", self.title, self.text) }
    }

    /// Names it as it is now, for a proposal that would change it.
    pub fn revision(&self) -> Revision {
        Revision::new(&self.id).with_version(Key::of([&self.text]).citation())
    }
}

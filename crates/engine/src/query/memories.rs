//! Reads the memories in the vault.

use envelope::{Key, Revision};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use projector::neutralise;
use serde::Serialize;
use vault::Memory;

use crate::sessions::MATCHES_NAMED;
use crate::{Engine, Error, Faults};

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
    /// Names it as it is now, for a proposal that would change it.
    pub fn revision(&self) -> Revision {
        Revision::new(&self.id).with_version(Key::of([&self.text]).citation())
    }
}

impl Engine {
    /// The memories of one project, given by name or folder, with those for all projects; or else every memory.
    /// They are read from their files, and redacted by today's rules.
    ///
    /// # Errors
    ///
    /// If there is no such project, or the vault cannot be listed.
    pub fn memories(&self, project: Option<&str>) -> Result<Vec<Article>, Error> {
        let project = project.map(|given| self.read(|index| self.project_named(index, given))).transpose()?;
        let zone = self.zone()?;
        Ok(self.vault().memories(project.as_deref())?.into_iter().map(|memory| self.article(memory, &zone)).collect())
    }

    /// The memory that `name` stands for: its id, or its path or the end of it, with or without `.md`. Where that fits
    /// several, those of `project` and those for all projects come first. No path is opened on the caller's word.
    ///
    /// # Errors
    ///
    /// If no memory or more than one matches.
    pub fn memory(&self, name: &str, project: Option<&str>) -> Result<Article, Error> {
        let ending = format!("/{}.md", name.replace('\\', "/").trim_end_matches(".md"));
        for project in project.into_iter().map(Some).chain([None]) {
            let mut matches = self.memories(project)?;
            // The whole path of a memory for all projects is also the end of the path of a project's.
            let is_exact = |article: &Article| article.id == name || article.path == name;
            if matches.iter().any(is_exact) {
                matches.retain(is_exact);
            } else {
                matches.retain(|article| format!("/{}", article.path).ends_with(&ending));
            }
            if matches.len() > 1 {
                let candidates = matches.into_iter().take(MATCHES_NAMED).map(|article| article.path).collect();
                return Err(Error::Ambiguous { name: name.into(), candidates });
            }
            if let Some(article) = matches.pop() {
                return Ok(article);
            }
        }
        Err(Error::not_found("memory", name, "list or search the memories to find its id"))
    }

    /// Brings each `index.md` up to date. One that cannot be written holds up nothing.
    pub(crate) fn write_indexes(&self) {
        if let Err(error) = self.vault().write_indexes(|title| self.rules().text(&neutralise(title)).into_owned()) {
            Faults::of(self.capture().home()).record("an index of memories was not written", &error.to_string());
        }
    }

    /// A memory as it may be shown.
    pub(crate) fn article(&self, memory: Memory, zone: &TimeZone) -> Article {
        let clean = |text: &str| self.rules().text(&neutralise(text)).into_owned();
        Article {
            updated: memory.day(zone),
            id: clean(&memory.id),
            project: memory.project,
            path: clean(&memory.file),
            title: clean(&memory.title),
            text: clean(&memory.body),
        }
    }
}

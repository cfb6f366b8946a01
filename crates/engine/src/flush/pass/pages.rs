//! Writes notes, ledgers and daily logs, and lists them in the index.

use inbox::LogId;
use jiff::civil::Date;
use projector::{Page, Session};
use recall::{Entry, GeneratedFile};

use super::{DAILY, Pass, Shared};
use crate::flush::my_notes::version_as_written;
use crate::store::{Error, locked};

/// One of a session's pages.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Note,
    Ledger,
}

/// A file, and its version unless it may have a `## My notes`. Those are left for the next search to read, since the
/// flush in a scrub would index the value that is being removed.
type Written = (GeneratedFile, Option<String>);

impl Pass<'_> {
    /// With no `new` session, it only removes the page.
    pub(super) fn write_page(
        &self,
        kind: Kind,
        owner: &str,
        old: Option<&Entry>,
        new: Option<(&Session, &Entry)>,
    ) -> Option<Written> {
        let file_of = |entry: &Entry| if kind == Kind::Note { entry.note() } else { entry.ledger() };
        let is_of_kind = |file: &&String| (file.split('/').nth(1) == Some("sessions")) == (kind == Kind::Note);
        let found = self.found.iter().filter_map(|found| found.get(owner)).flatten().filter(is_of_kind).cloned();
        let previous = Vec::from_iter(old.map(file_of).into_iter().chain(found));
        let Some((session, entry)) = new else {
            self.put(owner, &previous, None);
            return None;
        };
        let resume = self.lock.adapter(&session.source).and_then(|adapter| adapter.resume_command(&session.id));
        let mut page = Page::new(&entry.project, &self.zone, resume.as_deref());
        page.digest = Some(&entry.digest);
        let body = match kind {
            Kind::Note => Some(projector::render_note(session, &page)),
            Kind::Ledger => projector::render_ledger(session, &page),
        };
        let (file, day) = (file_of(entry), self.zone.to_datetime(entry.digest.last_active).date());
        let project = Some(entry.project.clone());
        let page = body.is_some().then(|| GeneratedFile { file: file.clone(), log: owner.into(), project, day });
        let version = self.put(owner, &previous, body.map(|body| (file, body)));
        page.map(|page| (page, version))
    }

    pub(super) fn write_daily(&self, day: Date) -> Result<(), Error> {
        let entries = locked(&self.shared).index.on_day(day)?;
        let sessions: Vec<_> = entries.iter().map(|entry| (entry.project.as_str(), &entry.digest)).collect();
        let file = format!("{DAILY}/{day}.md");
        let body = (!sessions.is_empty()).then(|| projector::render_daily(day, &self.zone, &sessions));
        let page = body.is_some().then(|| GeneratedFile { file: file.clone(), log: String::new(), project: None, day });
        let version = self.put(DAILY, std::slice::from_ref(&file), body.map(|body| (file.clone(), body)));
        self.list_pages([file], page.map(|page| (page, version)).as_slice())
    }

    /// Lists the files that were just written, whose `## My notes` a search looks for, in place of the `previous` ones.
    pub(super) fn list_pages(
        &self,
        previous: impl IntoIterator<Item = String>,
        pages: &[Written],
    ) -> Result<(), Error> {
        let Shared { index, indexer, .. } = &mut *locked(&self.shared);
        for file in previous.into_iter().filter(|file| pages.iter().all(|(page, _)| page.file != *file)) {
            indexer.remove_page(index, &file)?;
        }
        Ok(pages.iter().try_for_each(|(page, version)| indexer.set_page(index, page, version.as_deref(), ""))?)
    }

    /// Writes a generated file, taking over from the `previous` places of it; or with no new file, removes those.
    /// Returns its version, if it has no notes.
    fn put(&self, owner: &str, previous: &[String], new: Option<(String, String)>) -> Option<String> {
        // One file that cannot be written must not hold up the others. Its session stays pending.
        self.try_put(owner, previous, new).unwrap_or_else(|error| {
            let mut shared = locked(&self.shared);
            shared.flushed.failures.push(error.to_string());
            LogId::parse(owner).map(|log| shared.projected.remove(&log));
            None
        })
    }

    fn try_put(
        &self,
        owner: &str,
        previous: &[String],
        new: Option<(String, String)>,
    ) -> Result<Option<String>, Error> {
        let (mut saved, mut version) = (Vec::new(), None);
        for old in previous {
            saved.extend(match &new {
                Some((file, _)) if file == old => None,
                Some((file, _)) => self.vault.relocate(old, file)?,
                None => self.vault.remove(old)?,
            });
        }
        if let Some((file, body)) = new {
            let written = self.vault.write(&file, owner, body)?;
            saved.extend(written.saved);
            version = written.bytes_without_notes.and_then(|bytes| version_as_written(self.lock, &file, bytes));
        }
        locked(&self.shared).flushed.saved_edits.append(&mut saved);
        Ok(version)
    }
}

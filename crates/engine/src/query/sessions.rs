//! Lists sessions, and shows one.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::place_of;
use envelope::{Envelope, StartedBy, Timestamp};
use inbox::files::At;
use inbox::{LogId, files};
use projector::Session;
use recall::{Entry, Index};
use serde::Serialize;

use crate::{Engine, Error, Facts};

pub(crate) const MATCHES_NAMED: usize = 5;

/// A session in which something happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The harness's own id for it.
    pub id: String,
    /// The harness or producer.
    pub source: String,
    /// Its project's name.
    pub project: String,
    /// The branch that it was last on.
    pub branch: Option<String>,
    /// When it began, in RFC 3339 with the offset of the store's time zone.
    pub started: String,
    /// When something was last asked, said or done, in the same form.
    pub last_active: String,
    /// Who started it: a person, or a program.
    pub started_by: StartedBy,
    /// Its title.
    pub title: String,
    /// Its note.
    pub note: Utf8PathBuf,
}

impl Engine {
    /// The sessions of one project, given by name or folder, or of all, in the order in which they began.
    ///
    /// # Errors
    ///
    /// If there is no such project, or the store cannot be brought up to date.
    pub fn sessions(&self, project: Option<&str>) -> Result<Vec<SessionInfo>, Error> {
        let entries = self.read(|index| {
            let project = project.map(|project| self.project_named(index, project)).transpose()?;
            Ok(index.entries(project.as_deref())?)
        })?;
        let describe = self.describer()?;
        Ok(entries.iter().map(describe).collect())
    }

    /// The session that `name` stands for: its id, the start of its id or of its note's name, or `last`.
    ///
    /// # Errors
    ///
    /// If no session or more than one matches.
    pub fn find_session(&self, name: &str) -> Result<SessionInfo, Error> {
        Ok(self.describer()?(&self.read(|index| find(index, name))?))
    }

    /// The text of a session's note. One that was deleted is written again.
    ///
    /// # Errors
    ///
    /// As for [`find_session`](Self::find_session).
    pub fn note(&self, name: &str) -> Result<String, Error> {
        let entry = self.read(|index| find(index, name))?;
        let path = self.vault_folder().join(entry.note());
        if files::is_lost(&path) {
            self.inbox().mark_pending(&entry.log)?;
            self.flush()?;
        }
        Ok(String::from_utf8_lossy(&std::fs::read(&path).at("read", &path)?).into_owned())
    }

    /// What happened in a session.
    ///
    /// # Errors
    ///
    /// As for [`find_session`](Self::find_session).
    pub fn facts(&self, name: &str) -> Result<Facts, Error> {
        let (entry, session) = self.read(|index| self.load_session(index, name))?;
        Ok(Facts::of(&session, self.describer()?(&entry), self.pruned_through(&entry.log)?))
    }

    /// Calls `each` once with every stored envelope of one session or of all, session by session in the order written.
    ///
    /// # Errors
    ///
    /// As for [`find_session`](Self::find_session).
    pub fn events(&self, session: Option<&str>, mut each: impl FnMut(Envelope)) -> Result<(), Error> {
        let logs: Vec<LogId> = self.read(|index| {
            let all = index.extents()?.into_keys();
            let Some(name) = session else { return Ok(all.collect()) };
            // A session in which nothing happened has events, but is not listed.
            let exact: Vec<_> = all.filter(|log| log.is_session(name)).collect();
            if exact.is_empty() { Ok(vec![find(index, name)?.log]) } else { Ok(exact) }
        })?;
        for log in logs {
            let revision = |envelope: &Envelope| envelope.provenance_ref().and_then(|provenance| provenance.revision);
            let mut last = HashMap::new();
            self.inbox().read(&log, |envelope| {
                let highest = last.entry(envelope.key()).or_insert(None);
                *highest = revision(&envelope).max(*highest);
            })?;
            self.read_log(&log, |envelope| {
                if last.get(&envelope.key()) == Some(&revision(&envelope)) {
                    last.remove(&envelope.key());
                    each(envelope);
                }
            })?;
        }
        Ok(())
    }

    pub(crate) fn load_session(&self, index: &Index, name: &str) -> Result<(Entry, Session), Error> {
        let entry = find(index, name)?;
        let family = self.project_family(&index.family(&entry.log)?)?;
        let session = family.into_iter().find(|(log, ..)| *log == entry.log).and_then(|(.., session)| session);
        let session = self.with_remains(&entry.log, session)?;
        Ok((entry, session.ok_or_else(|| Error::not_found("log", name, "run `hooktrail flush --rebuild`"))?))
    }

    /// A project's name, from its name or from a folder.
    pub(crate) fn project_named(&self, index: &Index, given: &str) -> Result<String, Error> {
        let known = index.projects()?;
        if let Some(name) = known.keys().find(|name| name.to_lowercase() == given.to_lowercase()) {
            return Ok(name.clone());
        }
        let folder = Utf8Path::new(given);
        if folder.is_dir() || given.contains(['/', '\\']) {
            let folder = if cfg!(unix) { folder.canonicalize_utf8() } else { camino::absolute_utf8(folder) }
                .unwrap_or(folder.into());
            return Ok(self.project_names(index.places()?)?.name(&place_of(&folder), self.capture().now()));
        }
        // A project may have memories before it has sessions.
        if self.vault_folder().join(given).join("knowledge").is_dir() {
            return Ok(given.to_owned());
        }
        if let Some(name) = self.renamed(given)? {
            return Ok(name);
        }
        let names = known.into_keys().collect::<Vec<_>>().join(", ");
        let hint =
            if names.is_empty() { "nothing has been captured yet".into() } else { format!("the projects are {names}") };
        Err(Error::not_found("project", given, hint))
    }

    pub(crate) fn describer(&self) -> Result<impl Fn(&Entry) -> SessionInfo + use<>, Error> {
        let (zone, vault) = (self.zone()?, self.vault_folder());
        let local = move |ts: Timestamp| format!("{:.0}", ts.display_with_offset(zone.to_offset(ts)));
        Ok(move |entry: &Entry| SessionInfo {
            id: entry.digest.id.clone(),
            source: entry.digest.source.clone(),
            project: entry.project.clone(),
            branch: entry.digest.branch.clone(),
            started: local(entry.digest.started),
            last_active: local(entry.digest.last_active),
            started_by: entry.digest.started_by,
            title: entry.digest.title.clone(),
            note: vault.join(entry.note()),
        })
    }
}

pub(crate) fn find(index: &Index, name: &str) -> Result<Entry, Error> {
    let mut matches = if name == "last" { index.latest(None, 1)? } else { index.matching(name)? };
    matches.retain(|_| !name.is_empty());
    if matches.iter().any(|entry| entry.digest.id == name) {
        matches.retain(|entry| entry.digest.id == name);
    }
    if matches.len() > 1 {
        let describe = |entry: &Entry| format!("{} ({})", entry.digest.id, entry.stem);
        return Err(Error::Ambiguous {
            name: name.into(),
            candidates: matches.iter().take(MATCHES_NAMED).map(describe).collect(),
        });
    }
    let hint = match name {
        "last" => "none is stored yet: `hooktrail install` captures new ones, and `hooktrail import` reads old ones",
        _ => "`hooktrail sessions` lists them",
    };
    matches.pop().ok_or_else(|| Error::not_found("session", name, hint))
}

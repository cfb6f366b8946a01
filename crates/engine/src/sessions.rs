//! Lists sessions, and shows one.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::place_of;
use envelope::{Envelope, Outcome, Timestamp};
use inbox::files::At;
use inbox::{LogId, files};
use projector::Session;
use recall::{Catalog, Entry};
use serde::Serialize;

use crate::{Engine, Error};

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
    /// Its title.
    pub title: String,
    /// Its note.
    pub note: Utf8PathBuf,
}

/// What happened in a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Facts {
    /// Which session it is.
    #[serde(flatten)]
    pub session: SessionInfo,
    /// What the user typed, in order.
    pub prompts: Vec<String>,
    /// Every tool call, in order.
    pub tool_calls: Vec<Call>,
    /// The files that successful edits changed, relative to the work tree.
    pub files_changed: Vec<String>,
    /// Every test run, in order.
    pub test_runs: Vec<TestRun>,
    /// Every commit, in order.
    pub commits: Vec<Commit>,
    /// The agent's last answer.
    pub final_answer: Option<String>,
    /// Set if its events up to this time were pruned. The facts up to then are those that were kept for its note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pruned_through: Option<Timestamp>,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The harness's id for it.
    pub id: Option<String>,
    /// The tool.
    pub name: String,
    /// The path, command line, pattern, URL or task.
    pub target: Option<String>,
    /// Whether it worked, if that is known.
    pub ok: Option<bool>,
    /// How it ended.
    pub outcome: Outcome,
}

/// A run of a test suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TestRun {
    /// The command line.
    pub command: String,
    /// Whether the tests passed, if that is known.
    pub ok: Option<bool>,
}

/// A commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Commit {
    /// Its hash, if git printed one.
    pub sha: Option<String>,
    /// The first line of its message.
    pub subject: String,
}

impl Engine {
    /// The sessions of one project, given by name or folder, or of all, in the order in which they began.
    ///
    /// # Errors
    ///
    /// If there is no such project, or the store cannot be brought up to date.
    pub fn sessions(&self, project: Option<&str>) -> Result<Vec<SessionInfo>, Error> {
        let entries = self.read(|catalog| {
            let project = project.map(|project| self.project_named(catalog, project)).transpose()?;
            Ok(catalog.entries(project.as_deref())?)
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
        Ok(self.describer()?(&self.read(|catalog| find(catalog, name))?))
    }

    /// The text of a session's note. One that was deleted is written again.
    ///
    /// # Errors
    ///
    /// As for [`find_session`](Self::find_session).
    pub fn note(&self, name: &str) -> Result<String, Error> {
        let entry = self.read(|catalog| find(catalog, name))?;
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
        let (entry, session) = self.read(|catalog| self.load_session(catalog, name))?;
        let call = |call: &projector::Call| Call {
            id: call.id.clone(),
            name: call.name.clone(),
            target: call.target.clone(),
            ok: call.outcome.ok(),
            outcome: call.outcome,
        };
        Ok(Facts {
            session: self.describer()?(&entry),
            prompts: session.prompts().map(|prompt| prompt.text.clone()).collect(),
            tool_calls: session.calls().map(call).collect(),
            files_changed: session.files_changed().into_iter().map(str::to_owned).collect(),
            test_runs: session
                .test_runs()
                .map(|run| TestRun { command: run.command.clone(), ok: run.outcome.ok() })
                .collect(),
            commits: session.commits().map(|c| Commit { sha: c.sha.clone(), subject: c.subject.clone() }).collect(),
            pruned_through: self.pruned_through(&entry.log)?,
            final_answer: session.final_answer().map(str::to_owned),
        })
    }

    /// Calls `each` once with every stored envelope of one session or of all, session by session in the order written.
    ///
    /// # Errors
    ///
    /// As for [`find_session`](Self::find_session).
    pub fn events(&self, session: Option<&str>, mut each: impl FnMut(Envelope)) -> Result<(), Error> {
        let logs: Vec<LogId> = self.read(|catalog| {
            let all = catalog.extents()?.into_keys();
            let Some(name) = session else { return Ok(all.collect()) };
            // A session in which nothing happened has events, but is not listed.
            let exact: Vec<_> = all.filter(|log| log.is_session(name)).collect();
            if exact.is_empty() { Ok(vec![find(catalog, name)?.log]) } else { Ok(exact) }
        })?;
        for log in logs {
            let mut seen = HashSet::new();
            self.read_log(&log, |envelope| {
                if seen.insert((envelope.key(), envelope.provenance_ref().and_then(|provenance| provenance.revision))) {
                    each(envelope);
                }
            })?;
        }
        Ok(())
    }

    pub(crate) fn load_session(&self, catalog: &Catalog, name: &str) -> Result<(Entry, Session), Error> {
        let entry = find(catalog, name)?;
        let family = self.project_family(&catalog.family(&entry.log)?)?;
        let session = family.into_iter().find(|(log, ..)| *log == entry.log).and_then(|(.., session)| session);
        let session = self.with_remains(&entry.log, session)?;
        Ok((entry, session.ok_or_else(|| Error::not_found("log", name, "run `hooktrail flush --rebuild`"))?))
    }

    /// A project's name, from its name or from a folder.
    pub(crate) fn project_named(&self, catalog: &Catalog, given: &str) -> Result<String, Error> {
        let known = catalog.projects()?;
        if let Some(name) = known.keys().find(|name| name.to_lowercase() == given.to_lowercase()) {
            return Ok(name.clone());
        }
        let folder = Utf8Path::new(given);
        if folder.is_dir() || given.contains(['/', '\\']) {
            let folder = if cfg!(unix) { folder.canonicalize_utf8() } else { camino::absolute_utf8(folder) }
                .unwrap_or(folder.into());
            return Ok(self.project_names(catalog.places()?)?.name(&place_of(&folder), self.capture().now()));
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
            title: entry.digest.title.clone(),
            note: vault.join(entry.note()),
        })
    }
}

pub(crate) fn find(catalog: &Catalog, name: &str) -> Result<Entry, Error> {
    let mut matches = if name == "last" { catalog.latest(None, 1)? } else { catalog.matching(name)? };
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

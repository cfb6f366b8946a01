//! Answers who changed a file, who made a commit, what failed and what was done about it.

mod path;

use std::cmp::Reverse;
use std::collections::HashMap;

use camino::Utf8PathBuf;
use recall::{Entry, Finding, Index, Subject};
use serde::Serialize;

use crate::{Engine, Error};

/// A question for [`Engine::ledger`]. Set at most one of `file`, `commit` and `error` or `failed`; with none, every
/// request is listed.
///
/// ```
/// let mut query = engine::LedgerQuery::default();
/// query.file = Some("src/invoice.py".into());
/// query.limit = 10;
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LedgerQuery {
    /// Only this project, by name or folder.
    pub project: Option<String>,
    /// The changes to this file, under its earlier names too, or to the files in this folder. A relative path is
    /// taken from `project` if that is a folder, else from the top of the work tree, else as the end of a path.
    pub file: Option<String>,
    /// The making of this commit: four or more digits of its hash.
    pub commit: Option<String>,
    /// The failures whose output or command holds this text, whatever its case and spacing.
    pub error: Option<String>,
    /// Every failure.
    pub failed: bool,
    /// The most rows to return, or 0 for all.
    pub limit: usize,
    /// How many rows to pass over first.
    pub offset: usize,
}

/// One thing that happened in a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LedgerRow {
    /// The harness's own id for the session.
    pub session: String,
    /// The harness or producer.
    pub source: String,
    /// The project's name.
    pub project: String,
    /// When it happened, in RFC 3339 with the offset of the store's time zone.
    pub ts: String,
    /// The session's title.
    pub title: String,
    /// The number of the turn, from 1.
    pub turn: usize,
    /// The request that led to it, on one line. It is empty where none was stored.
    pub asked: String,
    /// What happened, in a few words.
    pub what: String,
    /// What was done after it. After a failure, the last is the attempt that worked, or else the agent's answer.
    pub then: Vec<String>,
    /// The citation of its evidence, as `hooktrail events` lists it.
    pub key: String,
    /// The session's note.
    pub note: Utf8PathBuf,
}

impl Engine {
    /// Answers a question about what was done, the latest first. Only the sessions that hold an answer are read.
    ///
    /// # Errors
    ///
    /// If there is no such project, the query asks several things or gives no hash as a commit, or the store cannot
    /// be brought up to date.
    pub fn ledger(&self, query: &LedgerQuery) -> Result<Vec<LedgerRow>, Error> {
        let asks = [query.file.is_some(), query.commit.is_some(), query.error.is_some() || query.failed];
        if asks.into_iter().filter(|&asked| asked).count() > 1 {
            return Err(Error::Refused("ask about a file, a commit or failures, one at a time".into()));
        }
        let wanted = if query.limit == 0 { usize::MAX } else { query.offset.saturating_add(query.limit) };
        let rows = self.read(|index| {
            let mut project = query.project.as_deref().map(|given| self.project_named(index, given)).transpose()?;
            let subject = if let Some(file) = &query.file {
                let files;
                (project, files) = self.files_meant(index, file, query.project.as_deref(), project)?;
                Subject::Files(index.with_former_names(project.as_deref(), files)?)
            } else if let Some(sha) = &query.commit {
                let made = Subject::Commit(hash(sha)?);
                if index.witnesses(project.as_deref(), &made)?.is_empty() { Subject::Head(hash(sha)?) } else { made }
            } else if query.failed || query.error.is_some() {
                Subject::Failures(query.error.clone().unwrap_or_default())
            } else {
                Subject::Requests
            };
            self.latest_rows(index, project.as_deref(), &subject, wanted)
        })?;
        Ok(rows.into_iter().skip(query.offset).collect())
    }

    fn latest_rows(
        &self,
        index: &Index,
        project: Option<&str>,
        subject: &Subject,
        wanted: usize,
    ) -> Result<Vec<LedgerRow>, Error> {
        let (zone, vault) = (self.zone()?, self.vault_folder());
        let row = |entry: &Entry, found: Finding| LedgerRow {
            session: entry.digest.id.clone(),
            source: entry.digest.source.clone(),
            project: entry.project.clone(),
            ts: format!("{:.0}", found.ts.display_with_offset(zone.to_offset(found.ts))),
            title: entry.digest.title.clone(),
            turn: found.turn,
            asked: found.asked,
            what: found.what,
            then: found.then,
            key: found.key.citation(),
            note: vault.join(entry.note()),
        };
        let (mut rows, mut family) = (Vec::new(), HashMap::new());
        for (last_active, log) in index.witnesses(project, subject)? {
            if rows.get(wanted - 1).is_some_and(|(ts, _)| *ts > last_active) {
                break;
            }
            if !family.contains_key(&log) {
                let members = self.project_family(&index.family(&log)?)?;
                family = members.into_iter().map(|(log, _, session)| (log, session)).collect();
            }
            let session = self.with_remains(&log, family.remove(&log).flatten())?;
            let Some((session, entry)) = session.zip(index.entry(&log)?) else { continue };
            rows.extend(
                recall::findings(&session, subject).into_iter().rev().map(|found| (found.ts, row(&entry, found))),
            );
            rows.sort_by_key(|(ts, _)| Reverse(*ts));
            rows.truncate(wanted);
        }
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }
}

fn hash(given: &str) -> Result<String, Error> {
    let sha = given.trim().to_lowercase();
    if sha.len() < 4 || !sha.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let fix = "give four or more of its digits, which `git rev-parse` prints";
        return Err(Error::Refused(format!("{given:?} is not a commit's hash; {fix}")));
    }
    Ok(sha)
}
